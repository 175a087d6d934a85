"""The tables of a request's outcomes and errors, from the code that applies them."""

from types import SimpleNamespace
from typing import cast

import msgspec

from bridge.ai.outcomes import DISABLING, LIMITS, OUTAGES, Outcome
from bridge.ai.routing.model_record import DISABLED_RETRY_SECONDS
from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import duration
from bridge.config.settings import Settings
from tests.rigs.manual import table
from tests.rigs.manual.attribute_docs import attribute_docs

_PENALTIES = LIMITS | OUTAGES
# Given these in place of the settings, a penalty returns the name of the setting that it reads.
_SETTING_NAMES = cast(
    "Settings",
    SimpleNamespace(**{one.name: one.encode_name for one in msgspec.structs.fields(Settings)}),
)


def render(which: str) -> str:
    return {"outcomes": _outcomes, "errors": _errors}[which]()


def _outcomes() -> str:
    meanings = attribute_docs(Outcome)
    rows = [
        (f"`{outcome}`", meanings[outcome.name], _points(outcome), _cooldown(outcome))
        for outcome in Outcome
    ]
    return table(("Outcome", "Meaning", "Penalty points", "Cooldown"), rows)


def _points(outcome: Outcome) -> str:
    return f"+{_PENALTIES[outcome].points}" if outcome in _PENALTIES else ""


def _cooldown(outcome: Outcome) -> str:
    if outcome in DISABLING:
        return f"Disabled, and retried every {duration(DISABLED_RETRY_SECONDS)}"
    if outcome not in _PENALTIES:
        return ""
    wait = _PENALTIES[outcome].wait
    default, setting = duration(wait(Settings())), wait(_SETTING_NAMES)
    return f"`{setting}` ({default} by default)" if isinstance(setting, str) else default


def _errors() -> str:
    rows = [(f"`{kind}`", AiError(kind, "").plain_words) for kind in AiErrorKind]
    return table(("Code", "What the player reads"), rows)
