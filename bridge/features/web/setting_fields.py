"""Turns a setting, as `config list` describes it, into a form's text, and back into a value."""

import json
from typing import Any

Setting = dict[str, Any]

_TEXT_TYPES = ("text", "longText", "choice")


def is_group(setting: Setting) -> bool:
    """Return True if the setting holds other settings."""
    return setting["type"] in ("section", "blocks")


def is_lines(setting: Setting) -> bool:
    """Return True if a list can be edited as one entry on each line. Any other is shown as JSON."""
    return setting["type"] == "list" and all(
        isinstance(entry, str) and _lines_of(entry) == [entry] for entry in setting["value"] or []
    )


def as_text(setting: Setting) -> str:
    """Return what the setting's field shows. That of a secret is always empty."""
    value = setting["value"]
    if setting["isSecret"] or value is None or value == {}:
        return ""
    if is_lines(setting):
        return "\n".join(value)
    if setting["type"] in _TEXT_TYPES:
        return str(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, ensure_ascii=False)


def as_argument(setting: Setting, text: str) -> str | None:
    """Return a field's text as `config set` takes it, or None if the setting is to be reset.

    Nothing is checked here: the command does that.
    """
    shown = as_text(setting)
    if shown == shown.strip():  # Spaces at the ends are stray, unless the value has some already.
        text = text.strip()
    if not text and (setting["isOptional"] or setting["type"] not in ("list", "text", "longText")):
        return None
    if is_lines(setting) or (setting["type"] == "list" and not text):
        return json.dumps(_lines_of(text), ensure_ascii=False)
    return json.dumps(text, ensure_ascii=False) if setting["type"] in _TEXT_TYPES else text


def _lines_of(text: str) -> list[str]:
    """Return the lines that are not blank, without the spaces around them."""
    return [line.strip() for line in text.split("\n") if line.strip()]
