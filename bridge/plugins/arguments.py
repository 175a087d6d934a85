"""Checks what a plugin passes to `request_ai` and `ask`, so that a mistake gets a clear error."""

from collections.abc import Mapping
from typing import Any

from bridge.ai.messages import Message
from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import _
from bridge.conversations.personas import Voice
from bridge.ledger.records import Limit


def checked_voice(voice: object) -> Voice:
    """Return the voice with its models as a list, or raise TypeError for a field that is wrong."""
    if not isinstance(voice, Voice):
        raise TypeError("the persona must be a prefix, a Voice, or a function that returns a Voice")
    models = [voice.models] if isinstance(voice.models, str) else voice.models
    if not (isinstance(voice.source, str) and isinstance(voice.system, str)):
        raise TypeError("a Voice's source and system must be text")
    if not _is_list_of(str, models):
        raise TypeError("the models must be one name as text, or a list of names")
    if not models and not voice.failover:
        raise TypeError("failover=False needs a model. Name at least one model that may answer")
    if not _is_list_of(Limit, voice.limits):
        raise TypeError("a Voice's limits must be a list, as in limits=[Limit(account, 20)]")
    if not (isinstance(voice.memory, int) and voice.memory >= 0):
        raise TypeError("a Voice's memory must be a whole number, 0 or more")
    return voice._replace(models=models)


def _is_list_of(kind: type, items: object) -> bool:
    return isinstance(items, list | tuple) and all(isinstance(item, kind) for item in items)


def checked_params(max_tokens: int | None, temperature: float | None) -> dict[str, Any]:
    """Check the options that are passed on to the model, and return those that are given."""
    if max_tokens is not None and not (type(max_tokens) is int and max_tokens > 0):
        raise ValueError("max_tokens must be a whole number, 1 or more")
    if temperature is not None and not 0 <= temperature <= 2:
        raise ValueError("temperature must be a number from 0 to 2")
    given = {"max_tokens": max_tokens, "temperature": temperature}
    return {name: value for name, value in given.items() if value is not None}


def checked_messages(prompt: object) -> list[Message]:
    """Return a prompt as a list of messages, or raise AiError if it is neither text nor that."""
    if isinstance(prompt, str) and prompt.strip():
        prompt = [{"role": "user", "content": prompt}]
    if not (
        isinstance(prompt, list | tuple)
        and prompt
        and all(isinstance(item, Mapping) and "role" in item for item in prompt)
    ):
        message = _(
            'The prompt must be text that is not empty, or a list of messages such as [{"role": '
            '"user", "content": "Hello"}].'
        )
        raise AiError(AiErrorKind.BAD_REQUEST, message)
    return [
        {
            key: without_half_characters(part) if isinstance(part, str) else part
            for key, part in item.items()
        }
        for item in prompt
    ]


def without_half_characters(text: str) -> str:
    """Replace lone surrogates, which cutting UTF-16 text leaves. Some providers fail on one."""
    return text.encode(errors="replace").decode()
