"""The `dbwapi doctor` checks of the bridge: its settings, keys, models, data and plugins."""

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
from bridge.features.plugin_manager.game_jar import warning_from_folder
from bridge.knowledge.left_out import say_left_out
from bridge.state.error_log import ErrorLog
from bridge.state.file import StateFile, copy_state
from bridge.store import document
from bridge.store.store import STORE_FOLDER

_MODELS_AT_ONCE = 8
"""Limit: REWRITE Models tested at once. The others wait."""
_EARLIER_DEFAULT_CONCURRENCY = 8  # A settings file that version 0.2.0 wrote still says this.
_CHECKED_ELSEWHERE = ("rcon", "log", "chat", "models")
_FIXES = {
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
_OTHER_FIX = N_("Check the model's params in the key names file, or use a model that is for chat.")


def check_settings(server: Inspection) -> Iterator[Finding]:
    """Check that the settings file loads, and point out settings that are likely mistakes."""
    server.config.read_settings()
    is_there = server.paths.settings.exists()
    yield fine(
        _("{file} loads.", file=server.paths.settings.name) if is_there else _("The defaults.")
    )
    widen = N_("Set maxConcurrentRequests = 64. A slow endpoint then gets fewer by itself.")
    if server.config.settings.max_concurrent_requests == 1:
        yield note(
            "Questions are answered one at a time, and a model that hangs holds them all up.", widen
        )
    elif server.config.settings.max_concurrent_requests == _EARLIER_DEFAULT_CONCURRENCY:
        yield note("At most 8 questions are answered at once, so a crowd has to wait.", widen)
    for warning in small_token_limits(server.config.settings):
        yield note(warning)
    for prefix in server.prefixes:
        if prefix.startswith("/") and not server.kind.is_bukkit:
            fix = _("Make the prefix !{word}.", word=prefix[1:])
            yield broken(
                "This server does not log {prefix}, so it gets no answer.", fix, prefix=prefix
            )


def check_keys(server: Inspection) -> Iterator[Finding]:
    """Check that the key names file loads, and that it has enough models in use."""
    server.config.read_key_names()
    entries = server.config.key_names
    models = sum(model.entry.enabled for model in server.config.chat_models)
    if not models:
        # Having no provider is a choice that `init` offers. Having one that is unused is a fault.
        finding = broken if entries else note
        yield finding(
            N_("No model is in use, so only look-ups such as recipes can be answered."),
            N_("For other questions, add a model with dbwapi init."),
        )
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
            fix = f"dbwapi model add {name}.<model>"
            yield note("{name} has no model, so its key was not tried.", fix, name=name)


def check_models(server: Inspection) -> Iterator[Finding]:
    """Test every chat model, with several providers in parallel."""
    statuses = {row["model"]: row for row in server.listing("model")}

    async def check_all() -> list[list[Finding]]:
        semaphore = asyncio.Semaphore(_MODELS_AT_ONCE)

        async def check_key_name(name: str) -> list[Finding]:
            # One key's models are tried one at a time, since a burst may trip its rate limit.
            async with semaphore:
                models = [m for m in server.config.chat_models if m.provider.name == name]
                return [await _check_model(server, m, statuses.get(m.id, {})) for m in models]

        return await asyncio.gather(*map(check_key_name, server.config.key_names))

    for findings in asyncio.run(check_all()):
        yield from findings


async def _check_model(server: Inspection, model: Model, status: dict[str, Any]) -> Finding:
    """Test one model, unless it is turned off or at a limit. `status` is its `model list` row."""
    if not model.entry.enabled:
        return note("{model} was turned off by an admin.", _enable_command(model), model=model.id)
    if status.get("state") == ModelState.LIMITED:
        message = N_("{model} was not tried: {reason}, with {wait} left.")
        wait = duration(status["secondsLeft"])
        return note(message, model=model.id, reason=_reason(status), wait=wait)
    if model.provider.problem or model.provider.budget is not None:
        return await _test_through_daemon(server, model, status)
    return await _test_directly(server, model, status)


async def _test_through_daemon(server: Inspection, model: Model, status: dict[str, Any]) -> Finding:
    """Have the running bridge test a model that cannot be tested from this process.

    A service has environment variables that this shell lacks, and only the bridge keeps a budget.
    """
    name = model.id
    answer = await asyncio.to_thread(server.ask_bridge, "ai", "test", name)
    if answer and answer["ok"]:
        return fine("{model} answered the bridge in {seconds:.2f} s.", **answer["data"])
    if answer or model.provider.problem or status.get("state") == ModelState.DISABLED:
        # A key name's problem does not name the model, so it is reported once for all its models.
        why = model.provider.problem or sentence(f"{name}: {_reason(status)}")
        if answer and why not in answer["message"]:
            return broken(answer["message"])
        return broken(why)
    message = N_("{model} was not tried, since that would not count towards its budget.")
    return note(message, f"dbwapi ai test {quote(name)}", model=name)


async def _test_directly(server: Inspection, model: Model, status: dict[str, Any]) -> Finding:
    """Send a model one request, and check that the bridge can use the model too."""
    name = model.id
    result, seconds = await probes.try_model(model, server.config.settings)
    failure = sentence(f"{name}: {probes.describe_failure(result)}")
    if result.outcome is Outcome.RATE_LIMITED:
        return note(failure, N_("Its key works. Try again in a minute."))
    if result.outcome is not Outcome.OK:
        fix = _FIXES.get(result.outcome, _OTHER_FIX)
        if result.outcome is Outcome.UNREACHABLE and model.provider.proxy not in ("", NO_PROXY):
            fix = N_("Check the proxy of {name} in the key names file.")
        return broken(failure, _(fix, name=quote(model.provider.name)))
    if status.get("state") == ModelState.DISABLED:
        message = N_("{model} answers now, but the bridge has it disabled: {reason}.")
        return broken(message, _enable_command(model), model=name, reason=_reason(status))
    if not status:
        return broken(
            "{model} answers, but the bridge has not loaded it.", "dbwapi reload", model=name
        )
    return fine("{model} answered in {seconds:.2f} s.", model=name, seconds=seconds)


def _enable_command(model: Model) -> str:
    """Return the shell command that enables a model."""
    return f"dbwapi model enable {quote(model.id)}"


def _reason(status: dict[str, Any]) -> str:
    """Return why a model is out of use, as a clause with no full stop."""
    reason: str = status.get("reason", "")
    return reason.rstrip(".")


def check_knowledge(server: Inspection) -> Iterator[Finding]:
    """Check that the notes and the server's files can be read, and test the embedding model."""
    files = server.listing("knowledge")
    for file in files:
        if file["problem"]:  # A mod's faulty file is seldom the admin's to fix.
            make_finding = broken if file["isNote"] or file.get("isTable") else note
            yield make_finding(say_left_out(file["name"], file["problem"]))
        for warning in file.get("warnings", ()):
            yield note(f"{file['name']}: {warning}")
    model = server.config.embedding_model
    if model and model.provider.budget is None:
        result = asyncio.run(probes.try_embedding(model, server.config.settings))
        if result.outcome is Outcome.OK:
            yield fine("{model} gives embeddings.", model=model.id)
        else:
            fix = N_("Check embeddingModel. Until then, notes are searched by words alone.")
            yield broken(sentence(f"{model.id}: {probes.describe_failure(result)}"), fix)
    if searched := sum(not file["problem"] for file in files):
        yield fine(
            ngettext("{count} file to answer from.", "{count} files to answer from.", searched)
        )


def check_store(server: Inspection) -> Iterator[Finding]:
    """Check that every store file loads."""
    folder = server.game.properties.world / STORE_FOLDER
    faults = []
    paths = [*folder.glob("*/global.json"), *folder.glob("*/players/*.json")]
    paths += server.paths.private_store.glob("*/players/*.json")
    for path in paths:
        try:
            document.load(path, ErrorLog(), server.folder)
        except StoreError as error:
            faults.append(broken(str(error)))
    whole = ngettext("{count} file, none damaged.", "{count} files, none damaged.", len(paths))
    yield from faults or [fine(whole)]


def check_state(server: Inspection) -> Iterator[Finding]:
    """Check a copy of the state database for damage."""
    losses: list[str] = []
    if not server.ask_bridge("version"):  # A running bridge has checked the file already.
        with tempfile.TemporaryDirectory(prefix="dbwapi-") as folder:
            copy = copy_state(server.paths.state, Path(folder))
            StateFile(copy, losses.append, is_new=True).close()
    if losses:
        fix = N_("Put back a copy. Else the bridge sets it aside, and says what was lost.")
        yield broken("{path} is damaged.", fix, path=server.paths.state)


def check_plugins(server: Inspection) -> Iterator[Finding]:
    """Check that each plugin loads, and report any errors that it has had."""
    listed = server.listing("plugin")
    fix = _("Fix it, or take it out of config/aidbwapi_plugins. Then: dbwapi reload")
    for plugin in listed:
        if plugin["state"] == "waiting":
            yield note("{name} is waiting for the server.", _("Start the server."), **plugin)
        elif plugin["state"] != "loaded":
            yield broken("{name} does not load: {lastError}", fix, **plugin)
        elif plugin["errors"]:
            message = ngettext(
                "{name} has had {count} error, the last at {lastError}",
                "{name} has had {count} errors, the last at {lastError}",
                plugin["errors"],
            )
            yield note(message, fix, **plugin)
    listeners = [plugin["name"] for plugin in listed if plugin.get("needsGameJar")]
    if warning := asyncio.run(warning_from_folder(listeners, server.paths, server.game)):
        yield note(warning)
    if loaded := [plugin["name"] for plugin in listed if plugin["state"] == "loaded"]:
        yield fine("Loaded: {plugins}.", plugins=", ".join(loaded))


def check_daemon(server: Inspection) -> Iterator[Finding]:
    """Check that the bridge is running, and report the problems that no other check covers."""
    if answer := server.ask_bridge("version"):
        yield fine("Running, version {version}.", version=answer["data"]["version"])
        status = (server.ask_bridge("status") or {}).get("data") or {}
        for name, problem in status.get("problems", {}).items():
            if name not in _CHECKED_ELSEWHERE:
                yield broken(problem)
    else:
        yield note("It is not running, so nobody is being answered.", N_("Start it: dbwapi run"))
