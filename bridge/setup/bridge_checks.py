"""`dbwapi doctor` on the bridge's side: its settings, keys, models and plugins."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any

from bridge.ai.health import Condition
from bridge.ai.outcomes import Outcome
from bridge.common.errorlog import ErrorLog
from bridge.common.errors import StoreError
from bridge.common.wording import count, duration
from bridge.config.keynames import ModelEntry, Provider, make_provider
from bridge.core import STORE_FOLDER
from bridge.parser.reader import quote
from bridge.setup import probes
from bridge.setup.findings import Finding, broken, fine, note
from bridge.setup.own_files import read_key_names, read_settings
from bridge.setup.survey import Survey
from bridge.store import document

_AT_ONCE = 8
_FAULTS_SHOWN = 10
_MENDS = {
    Outcome.BAD_KEY: "Get a new key from the provider, then: dbwapi keyname setkey {name}",
    Outcome.UNKNOWN_MODEL: "Check the address, or pick a model from its list with dbwapi init.",
    Outcome.OUT_OF_QUOTA: "Wait for the quota to reset, or add credit at the provider.",
    Outcome.TIMED_OUT: "Allow it longer with dbwapi config timeout, or use a smaller model.",
    Outcome.UNREACHABLE: "Start it, or change its address: dbwapi keyname seturl {name} <apiUrl>",
    Outcome.SERVER_ERROR: "Try later. If it lasts, check the address: dbwapi keyname info {name}",
}
_OTHER_MEND = "Check the model's params in the key names file, or use a model that is for chat."


def settings(survey: Survey) -> Iterator[Finding]:
    read_settings(survey.paths)
    is_there = survey.paths.settings.exists()
    yield fine(f"{survey.paths.settings.name} loads." if is_there else "The defaults.")
    for trigger in survey.settings.triggers:
        if trigger.prefix.startswith("/") and not survey.kind.is_bukkit:
            mend = f"Make the prefix !{trigger.prefix[1:]}."
            yield broken(f"This server does not log {trigger.prefix}, so it gets no answer.", mend)


def keys(survey: Survey) -> Iterator[Finding]:
    entries = read_key_names(survey.paths)
    models = sum(model.enabled for entry in entries.values() for model in entry.models)
    if not models:
        yield broken("No model is in use, so no question can be answered.", "Run dbwapi init.")
        return
    yield fine(f"{count(len(entries), 'key name')}, with {count(models, 'model')} in use.")
    if models == 1:
        yield note("There is nothing to fail over to.", "Add a second provider with dbwapi init.")
    for name, entry in entries.items():
        if not entry.models:
            mend = f"dbwapi model add {name}.<model>"
            yield note(f"{name} has no model, so its key was not tried.", mend)


def models(survey: Survey) -> Iterator[Finding]:
    standings = {row["model"]: row for row in survey.listing("model")}

    async def check_all() -> list[list[Finding]]:
        room = asyncio.Semaphore(_AT_ONCE)

        async def in_turn(provider: Provider, entries: tuple[ModelEntry, ...]) -> list[Finding]:
            async with room:  # One at a time for each key: a burst may trip its rate limit.
                return [await _check_model(survey, provider, m, standings) for m in entries]

        entries = survey.key_names.items()
        return await asyncio.gather(*(in_turn(make_provider(n, e), e.models) for n, e in entries))

    for findings in asyncio.run(check_all()):
        yield from findings


async def _check_model(
    survey: Survey, provider: Provider, model: ModelEntry, standings: dict[str, dict[str, Any]]
) -> Finding:
    model_id = f"{provider.name}.{model.name}"
    standing, enable = standings.get(model_id, {}), f"dbwapi model enable {quote(model_id)}"
    if not model.enabled:
        return note(f"{model_id} was turned off by an admin.", enable)
    if standing.get("state") == Condition.LIMITED:
        left = duration(standing["secondsLeft"])
        return note(f"{model_id} was not tried: {standing['reason']}, with {left} left.")
    if provider.problem:
        # A service has variables that this shell has not.
        answer = await asyncio.to_thread(survey.ask_bridge, "ai", "test", model_id)
        if answer and answer["ok"]:
            return fine(f"{model_id} answered the bridge in {answer['data']['seconds']:.2f} s.")
        return broken(answer["message"] if answer else f"{model_id}: {provider.problem}")

    timeout = survey.settings.request_timeout_seconds
    result, seconds = await probes.try_model(provider, model, timeout)
    failure = f"{model_id}: {probes.why_not(result)}."
    if result.outcome is Outcome.RATE_LIMITED:
        return note(failure, "Its key works. Try again in a minute.")
    if result.outcome is not Outcome.OK:
        mend = _MENDS.get(result.outcome, _OTHER_MEND)
        return broken(failure, mend.format(name=quote(provider.name)))
    if standing.get("state") == Condition.DISABLED:
        why = standing["reason"].rstrip(".")
        return broken(f"{model_id} answers now, but the bridge has it disabled: {why}.", enable)
    if not standing:
        return broken(f"{model_id} answers, but the bridge has not loaded it.", "dbwapi reload")
    return fine(f"{model_id} answered in {seconds:.2f} s.")


def knowledge(survey: Survey) -> Iterator[Finding]:
    files = survey.listing("knowledge")
    for file in files:
        if file["problem"]:
            yield broken(f"{file['name']} is left out: {file['problem']}.")
    if searched := sum(not file["problem"] for file in files):
        yield fine(f"{count(searched, 'file')} to answer from.")


def store(survey: Survey) -> Iterator[Finding]:
    folder, errors = survey.properties.world / STORE_FOLDER, ErrorLog()
    paths = [*folder.glob("*/global.json"), *folder.glob("*/players/*.json")]
    for path in paths:
        with contextlib.suppress(StoreError):
            document.load(path, errors)
    faults = [broken(error.message) for error in errors.held["db"]][:_FAULTS_SHOWN]
    yield from faults or [fine(f"{count(len(paths), 'file')}, none damaged.")]


def plugins(survey: Survey) -> Iterator[Finding]:
    listed = survey.listing("plugin")
    mend = "Mend it, or take it out of config/aidbwapi_plugins. Then: dbwapi reload"
    for plugin in listed:
        if plugin["state"] != "loaded":
            yield broken(f"{plugin['name']} does not load: {plugin['lastError']}", mend)
        elif plugin["errors"]:
            errors = count(plugin["errors"], "error")
            yield note(
                f"{plugin['name']} has had {errors}, the last at {plugin['lastError']}", mend
            )
    if loaded := [plugin["name"] for plugin in listed if plugin["state"] == "loaded"]:
        yield fine(f"Loaded: {', '.join(loaded)}.")


def daemon(survey: Survey) -> Iterator[Finding]:
    if answer := survey.ask_bridge("version"):
        yield fine(f"Running, version {answer['data']['version']}.")
    else:
        yield note("It is not running, so nobody is being answered.", "Start it: dbwapi run")
