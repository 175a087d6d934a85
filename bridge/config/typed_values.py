"""Reads a setting's value as an admin types it in a command."""

import contextlib
import json
import re
import tomllib
from typing import Any

from bridge.common.errors import InvalidError
from bridge.common.i18n import N_, _
from bridge.config.allowed import with_range
from bridge.config.catalog import Kind, Setting
from bridge.config.decoding import UNLIMITED, normalize_key

_BOOLEANS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
_TAKES = {
    Kind.BOOLEAN: N_("true or false"),
    Kind.INTEGER: N_("a whole number"),
    Kind.NUMBER: N_("a number"),
    Kind.LIST: N_('a list, such as a, b or ["a", "b"]'),
    Kind.BLOCKS: N_("a list in [ ]"),
    Kind.TABLE: N_("keys and values, such as {a = 1, b = 2}"),
    Kind.SECTION: N_("keys and values, such as {a = 1, b = 2}"),
}


def read_value(setting: Setting, typed: str) -> Any:
    """Return the value that some text stands for. Raises InvalidError if it is of another kind.

    Its range and every other rule are checked later, by loading the file that would result.
    """
    literal = _literal(typed.strip())
    text = literal if isinstance(literal, str) else typed.strip()
    match setting.kind, literal:
        case Kind.TEXT | Kind.LONG_TEXT, _:
            return text
        case Kind.ANY, _:
            return text if literal is None else literal
        case Kind.CHOICE, _:
            same = (c for c in setting.choices if normalize_key(str(c)) == normalize_key(text))
            return next(same, text)
        case Kind.BOOLEAN, _ if text.casefold() in _BOOLEANS:
            return _BOOLEANS[text.casefold()]
        case Kind.INTEGER | Kind.NUMBER, _ if re.fullmatch(r"[+-]?[0-9]{1,18}", text):
            return int(text)
        case (Kind.NUMBER, float()) | (Kind.LIST | Kind.BLOCKS, list()):
            return literal
        case Kind.TABLE | Kind.SECTION, dict():
            return literal
        case Kind.LIST, _ if not text.startswith("["):
            parts = filter(str.strip, re.split("[,、，]", typed if literal is None else text))
            return [read_value(setting.item(""), part) for part in parts]
    raise InvalidError(
        "{key} must be {what}", key=setting.key.rstrip("."), what=what_it_takes(setting)
    )


def what_it_takes(setting: Setting) -> str:
    """Say which values a setting takes, such as `a whole number from 0 to 4`."""
    if setting.choices:
        return ", ".join(map(str, setting.choices))
    return with_range(_(_TAKES.get(setting.kind, N_("text"))), setting.type)


def usual_values(setting: Setting) -> list[str]:
    """Return the values that Tab offers for a setting."""
    if setting.kind is Kind.BOOLEAN:
        return ["false", "true"]
    if setting.kind in (Kind.INTEGER, Kind.NUMBER):
        numbers = [setting.default, UNLIMITED if setting.minimum == UNLIMITED else None]
        return [f"{number:.12g}" for number in numbers if number is not None]
    return [str(choice) for choice in setting.choices]


def _literal(typed: str) -> Any:
    """Return the value of one whole TOML or JSON literal, or None if the text is not one."""
    with contextlib.suppress(ValueError, RecursionError):
        # In brackets, nothing can follow the value: `"a" # b` is text, and not `a`.
        match tomllib.loads(f"value = [{typed}]"):
            case {"value": [value], **others} if not others:
                return value
    with contextlib.suppress(ValueError, RecursionError):
        return _without_nulls(json.loads(typed, strict=False))
    # Quotes around a pattern such as "\w+" are not part of it, though TOML has no such escape.
    quoted = re.fullmatch(r'"([^"]*)"', typed)
    return quoted and quoted[1]


def _without_nulls(value: Any) -> Any:
    """Return JSON with each null left out, since TOML has none."""
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return [_without_nulls(inner) for inner in value if inner is not None]
    return value
