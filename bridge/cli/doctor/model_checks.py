"""The `dbwapi doctor` check that sends each model a short request.

The request goes straight to the provider where it can, and is then not counted against any limit.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from bridge.ai.outcomes import Outcome
from bridge.ai.routing.health import ModelState
from bridge.cli.server import probes
from bridge.cli.server.findings import Finding, Verdict, broken, fine, note
from bridge.cli.server.inspection import Inspection
from bridge.commands.parser.reader import quote
from bridge.common.i18n import N_, _, duration
from bridge.config.keynames import NO_PROXY, Model

_PROVIDERS_AT_ONCE = 8
"""Limit: The key names whose models `doctor` tests at the same time. The others wait."""
_ANSWERED = N_("{model} answered in {seconds:.2f} s.")
_FIXES = {
    Outcome.BAD_KEY: N_(
        "Get a new API key from the provider. Then run: dbwapi keyname setkey {name}"
    ),
    Outcome.UNKNOWN_MODEL: N_(
        "Check the provider's URL and the model's name. To choose from the provider's models, run: "
        "dbwapi init"
    ),
    Outcome.OUT_OF_QUOTA: N_("Wait for the quota to reset, or add credit at the provider."),
    Outcome.TIMED_OUT: N_(
        "Use a smaller model, or give models more time with: dbwapi config timeout <seconds>"
    ),
    Outcome.UNREACHABLE: N_(
        "Check that the provider is running and online. If its URL is wrong, run: dbwapi keyname "
        "seturl {name} <apiUrl>"
    ),
    Outcome.SERVER_ERROR: N_(
        "Try again later. If the error stays, check the URL with: dbwapi keyname info {name}"
    ),
}
_OTHER_FIX = N_(
    "Check that this is a chat model. If you gave it params in the key names file, check those too."
)
_ENABLE = "dbwapi model enable {model}"


class _Result(NamedTuple):
    """What was found about one model."""

    model: Model
    finding: Finding
    fix: str = ""
    """The advice, not yet translated. Its places are `{model}`, and `{name}` for the key name."""


def check_models(server: Inspection) -> Iterator[Finding]:
    """Test every chat model. A problem that several models share is reported once."""
    results = asyncio.run(_check_all(server))
    yield from _merged(results)
    verdicts = [result.finding.verdict for result in results]
    if Verdict.OK in verdicts and Verdict.BROKEN in verdicts:
        yield fine(
            "Models that work: {working} of {total}. The bridge can still answer questions.",
            working=verdicts.count(Verdict.OK),
            total=len(results),
        )


def _merged(results: Iterable[_Result]) -> Iterator[Finding]:
    """Yield one finding for all the models whose problems differ only in the model's name."""
    alike: defaultdict[tuple[object, ...], list[_Result]] = defaultdict(list)
    for result in results:
        verdict, text, _fix = result.finding
        wording = text if verdict is Verdict.OK else tuple(text.split(result.model.id, 1))
        alike[verdict, wording, result.fix].append(result)
    for group in alike.values():
        first = group[0]
        ids = [result.model.id for result in group]
        text = first.finding.text.replace(first.model.id, ", ".join(ids), 1)
        key_names = [result.model.provider.name for result in group]
        fix = _(first.fix, model=_argument(ids, "<model>"), name=_argument(key_names, "<keyName>"))
        yield Finding(first.finding.verdict, text, fix)


def _argument(names: list[str], placeholder: str) -> str:
    """Return the name to put in a command, or a placeholder if there are several names."""
    return quote(names[0]) if len(set(names)) == 1 else placeholder


async def _check_all(server: Inspection) -> list[_Result]:
    """Test the models, with several providers in parallel."""
    rows = await asyncio.to_thread(server.listing, "model")
    statuses = {row["model"]: row for row in rows}
    semaphore = asyncio.Semaphore(_PROVIDERS_AT_ONCE)

    async def check_key_name(name: str) -> list[_Result]:
        # One key's models are tried one at a time, since a burst may trip its rate limit.
        async with semaphore:
            models = [m for m in server.config.chat_models if m.provider.name == name]
            return [await _check_model(server, m, statuses.get(m.id, {})) for m in models]

    by_key_name = await asyncio.gather(*map(check_key_name, server.config.key_names))
    return [result for results in by_key_name for result in results]


async def _check_model(server: Inspection, model: Model, status: dict[str, Any]) -> _Result:
    """Test one model, unless it is disabled or at a limit. `status` is its `model list` row."""
    if not model.entry.enabled:
        return _Result(model, note("An admin has disabled {model}.", model=model.id), _ENABLE)
    if status.get("state") == ModelState.LIMITED:
        message = N_("Did not test {model}: {reason}. That ends in {wait}.")
        wait = duration(status["secondsLeft"])
        return _Result(model, note(message, model=model.id, reason=_reason(status), wait=wait))
    if model.provider.problem or model.provider.budget is not None:
        return await _test_through_daemon(server, model, status)
    return await _test_directly(server, model, status)


async def _test_through_daemon(server: Inspection, model: Model, status: dict[str, Any]) -> _Result:
    """Have the running bridge test a model that cannot be tested from this process.

    A service has environment variables that this shell lacks, and only the bridge keeps a budget.
    """
    answer = await asyncio.to_thread(server.ask_bridge, "ai", "test", model.id)
    if answer and answer["ok"]:
        return _Result(model, fine(_ANSWERED, **answer["data"]))
    # A warning names every model that has its problem, and has its own advice.
    if answer:
        warnings = (answer["data"] or {}).get("warnings")
        message = " ".join(warnings or [answer["message"]])
        return _Result(model, broken(message))
    if model.provider.problem:
        return _Result(model, broken(model.provider.problem))
    if status.get("state") == ModelState.DISABLED:
        reason = _reason(status)
        message = _("The bridge cannot use {model}: {reason}.", model=model.id, reason=reason)
        message = " ".join(status.get("warnings") or [message])
        return _Result(model, broken(message))
    message = N_("Did not test {model}, because only a running bridge can count the cost.")
    return _Result(model, note(message, model=model.id), "dbwapi ai test {model}")


async def _test_directly(server: Inspection, model: Model, status: dict[str, Any]) -> _Result:
    """Send a model one request, and check that the bridge can use the model too."""
    result, seconds = await probes.try_model(model, server.config.settings)
    reason = probes.describe_failure(result)
    failure = _("{model} did not answer: {reason}.", model=model.id, reason=reason)
    if result.outcome is Outcome.RATE_LIMITED:
        return _Result(model, note(failure), N_("The API key works. Try again in a minute."))
    if result.outcome is not Outcome.OK:
        fix = _FIXES.get(result.outcome, _OTHER_FIX)
        if result.outcome is Outcome.UNREACHABLE and model.provider.proxy not in ("", NO_PROXY):
            fix = N_("Check the proxy of {name} in the key names file.")
        return _Result(model, broken(failure), fix)
    if status.get("state") == ModelState.DISABLED:
        message = N_("{model} answered this test, but had been disabled: {reason}.")
        return _Result(model, broken(message, model=model.id, reason=_reason(status)), _ENABLE)
    if not status:
        message = N_("{model} answered this test, but the bridge has not loaded your changes yet.")
        return _Result(model, broken(message, model=model.id), "dbwapi reload")
    return _Result(model, fine(_ANSWERED, model=model.id, seconds=seconds))


def _reason(status: dict[str, Any]) -> str:
    """Return why a model is out of use, as a clause with no full stop."""
    reason: str = status.get("reason", "")
    return reason.rstrip(".")
