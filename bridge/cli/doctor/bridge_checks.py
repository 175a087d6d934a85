"""`dbwapi doctor` on the bridge's side: its settings, keys, models and plugins."""

import asyncio
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bridge.ai.outcomes import Outcome
from bridge.ai.routing.health import ModelState
from bridge.cli.server import probes
from bridge.cli.server.findings import Finding, broken, fine, note
from bridge.cli.server.inspection import Inspection
from bridge.commands.parser.reader import quote
from bridge.common.errors import StoreError
from bridge.common.i18n import N_, _, duration, ngettext, sentence
from bridge.config.keynames import NO_PROXY, Model
from bridge.features.assistant.settings import small_token_limits
from bridge.state.error_log import ErrorLog
from bridge.state.file import StateFile, copy_state
from bridge.store import document
from bridge.store.store import STORE_FOLDER

_MODELS_AT_ONCE = 8
_CHECKED_ELSEWHERE = ("rcon", "log", "chat", "models")
_MENDS = {
    Outcome.BAD_KEY: N_("Get a new key from the provider, then: dbwapi keyname setkey {name}"),
    Outcome.UNKNOWN_MODEL: N_("Check the address, or pick a model from its list with dbwapi init."),
    Outcome.OUT_OF_QUOTA: N_("Wait for the quota to reset, or add credit at the provider."),
    Outcome.TIMED_OUT: N_("Allow it longer with dbwapi config timeout, or use a smaller model."),
    Outcome.UNREACHABLE: N_(
        "Start it, or change its address: dbwapi keyname seturl {name} <apiUrl>"
    ),
    Outcome.SERVER_ERROR: N_(
        "Try later. If it lasts, check the address: dbwapi keyname info {name}"
    ),
}
_OTHER_MEND = N_("Check the model's params in the key names file, or use a model that is for chat.")


def settings(server: Inspection) -> Iterator[Finding]:
    server.config.read_settings()
    is_there = server.paths.settings.exists()
    yield fine(
        _("{file} loads.", file=server.paths.settings.name) if is_there else _("The defaults.")
    )
    if server.config.settings.max_concurrent_requests == 1:
        yield note(
            "Questions are answered one at a time, and a model that hangs holds them all up.",
            N_("Set maxConcurrentRequests = 8. A slow endpoint then gets fewer by itself."),
        )
    for warning in small_token_limits(server.config.settings):
        yield note(warning)
    for prefix in server.prefixes:
        if prefix.startswith("/") and not server.kind.is_bukkit:
            mend = _("Make the prefix !{word}.", word=prefix[1:])
            yield broken(
                "This server does not log {prefix}, so it gets no answer.", mend, prefix=prefix
            )


def keys(server: Inspection) -> Iterator[Finding]:
    server.config.read_key_names()
    entries = server.config.key_names
    models = sum(model.entry.enabled for model in server.config.chat_models)
    if not models:
        yield broken("No model is in use, so no question can be answered.", N_("Run dbwapi init."))
        return
    in_use = ngettext(
        "{names}, with {count} model in use.", "{names}, with {count} models in use.", models
    )
    yield fine(in_use, names=ngettext("{count} key name", "{count} key names", len(entries)))
    if models == 1:
        yield note(
            "There is nothing to fail over to.", N_("Add a second provider with dbwapi init.")
        )
    for name, entry in entries.items():
        if not entry.models:
            mend = f"dbwapi model add {name}.<model>"
            yield note("{name} has no model, so its key was not tried.", mend, name=name)


def models(server: Inspection) -> Iterator[Finding]:
    statuses = {row["model"]: row for row in server.listing("model")}

    async def check_all() -> list[list[Finding]]:
        room = asyncio.Semaphore(_MODELS_AT_ONCE)

        async def in_turn(name: str) -> list[Finding]:
            async with room:  # One at a time for each key: a burst may trip its rate limit.
                models = [m for m in server.config.chat_models if m.provider.name == name]
                return [await _check_model(server, m, statuses.get(m.id, {})) for m in models]

        return await asyncio.gather(*map(in_turn, server.config.key_names))

    for findings in asyncio.run(check_all()):
        yield from findings


async def _check_model(server: Inspection, model: Model, status: dict[str, Any]) -> Finding:
    name, reason = model.id, status.get("reason", "").rstrip(".")
    enable = f"dbwapi model enable {quote(name)}"
    if not model.entry.enabled:
        return note("{model} was turned off by an admin.", enable, model=name)
    if status.get("state") == ModelState.LIMITED:
        message = N_("{model} was not tried: {reason}, with {wait} left.")
        return note(message, model=name, reason=reason, wait=duration(status["secondsLeft"]))
    has_budget = model.provider.budget is not None
    if model.provider.problem or has_budget:
        # A service has variables that this shell has not, and only the bridge keeps a budget.
        answer = await asyncio.to_thread(server.ask_bridge, "ai", "test", name)
        if answer and answer["ok"]:
            return fine("{model} answered the bridge in {seconds:.2f} s.", **answer["data"])
        if answer or model.provider.problem or status.get("state") == ModelState.DISABLED:
            # A key name's problem does not name the model: it is one thing to mend for them all.
            why = model.provider.problem or sentence(f"{name}: {reason}")
            return broken(answer["message"] if answer and why not in answer["message"] else why)
        message = N_("{model} was not tried, since that would not count towards its budget.")
        return note(message, f"dbwapi ai test {quote(name)}", model=name)
    result, seconds = await probes.try_model(model, server.config.settings)
    failure = sentence(f"{name}: {probes.why_not(result)}")
    if result.outcome is Outcome.RATE_LIMITED:
        return note(failure, N_("Its key works. Try again in a minute."))
    if result.outcome is not Outcome.OK:
        mend = _MENDS.get(result.outcome, _OTHER_MEND)
        if result.outcome is Outcome.UNREACHABLE and model.provider.proxy not in ("", NO_PROXY):
            mend = N_("Check the proxy of {name} in the key names file.")
        return broken(failure, _(mend, name=quote(model.provider.name)))
    if status.get("state") == ModelState.DISABLED:
        message = N_("{model} answers now, but the bridge has it disabled: {reason}.")
        return broken(message, enable, model=name, reason=reason)
    if not status:
        return broken(
            "{model} answers, but the bridge has not loaded it.", "dbwapi reload", model=name
        )
    return fine("{model} answered in {seconds:.2f} s.", model=name, seconds=seconds)


def knowledge(server: Inspection) -> Iterator[Finding]:
    files = server.listing("knowledge")
    for file in files:
        if file["problem"]:  # A mod's faulty file is seldom the admin's to mend.
            yield (broken if file["isNote"] else note)("{name} is left out: {problem}.", **file)
    if (model := server.config.embedding_model) and model.provider.budget is None:
        result = asyncio.run(probes.try_embedding(model, server.config.settings))
        if result.outcome is Outcome.OK:
            yield fine("{model} gives embeddings.", model=model.id)
        else:
            mend = N_("Check embeddingModel. Until then, notes are searched by words alone.")
            yield broken(sentence(f"{model.id}: {probes.why_not(result)}"), mend)
    if searched := sum(not file["problem"] for file in files):
        yield fine(
            ngettext("{count} file to answer from.", "{count} files to answer from.", searched)
        )


def store(server: Inspection) -> Iterator[Finding]:
    folder, faults = server.game.properties.world / STORE_FOLDER, []
    paths = [*folder.glob("*/global.json"), *folder.glob("*/players/*.json")]
    paths += server.paths.private_store.glob("*/players/*.json")
    for path in paths:
        try:
            document.load(path, ErrorLog(), server.folder)
        except StoreError as error:
            faults.append(broken(str(error)))
    whole = ngettext("{count} file, none damaged.", "{count} files, none damaged.", len(paths))
    yield from faults or [fine(whole)]


def state(server: Inspection) -> Iterator[Finding]:
    losses: list[str] = []
    if not server.ask_bridge("version"):  # A bridge that runs has seen to it.
        with tempfile.TemporaryDirectory(prefix="dbwapi-") as folder:
            copy = copy_state(server.paths.state, Path(folder))
            StateFile(copy, losses.append, is_new=True).close()
    if losses:
        mend = N_("Put back a copy. Else the bridge sets it aside, and says what was lost.")
        yield broken("{path} is damaged.", mend, path=server.paths.state)


def plugins(server: Inspection) -> Iterator[Finding]:
    listed = server.listing("plugin")
    mend = _("Mend it, or take it out of config/aidbwapi_plugins. Then: dbwapi reload")
    for plugin in listed:
        if plugin["state"] == "waiting":
            yield note("{name} is waiting for the server.", _("Start the server."), **plugin)
        elif plugin["state"] != "loaded":
            yield broken("{name} does not load: {lastError}", mend, **plugin)
        elif plugin["errors"]:
            message = ngettext(
                "{name} has had {count} error, the last at {lastError}",
                "{name} has had {count} errors, the last at {lastError}",
                plugin["errors"],
            )
            yield note(message, mend, **plugin)
    if loaded := [plugin["name"] for plugin in listed if plugin["state"] == "loaded"]:
        yield fine("Loaded: {plugins}.", plugins=", ".join(loaded))


def daemon(server: Inspection) -> Iterator[Finding]:
    if answer := server.ask_bridge("version"):
        yield fine("Running, version {version}.", version=answer["data"]["version"])
        status = (server.ask_bridge("status") or {}).get("data") or {}
        for name, problem in status.get("problems", {}).items():
            if name not in _CHECKED_ELSEWHERE:
                yield broken(problem)
    else:
        yield note("It is not running, so nobody is being answered.", N_("Start it: dbwapi run"))
