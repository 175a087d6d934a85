"""Decodes a hand-edited file into typed values, or raises an error that says what to fix."""

import json
import re
import tomllib
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import inspect

from bridge.common import strict_json
from bridge.common.errors import ConfigError, InvalidError
from bridge.common.files import cannot_read
from bridge.common.i18n import N_, _, did_you_mean, sentence
from bridge.common.secrets import mask_possible_keys

T = TypeVar("T")
MAX_CONFIG_BYTES = 4 * 2**20
"""Limit: REWRITE Either file, or one of the server's own. Not loaded."""

UNLIMITED = -1
LimitValue = Annotated[int, msgspec.Meta(ge=UNLIMITED, le=2**53)]

_TYPE_WORDS = {
    "int": N_("a whole number"),
    "float": N_("a number"),
    "bool": N_("true or false"),
    "str": N_("text in quotes"),
    "array": N_("a list in [ ]"),
    "object": N_("a group of keys"),
}
_MISMATCHES = {
    "Object missing required field (?P<key>.*)": N_("it needs the key {key}"),
    "Expected (?P<kind>.*), got (?P<other>.*)": N_("Expected {kind}, got {other}"),
    "Expected (?P<kind>.*) >= (?P<least>.*)": N_("Expected {kind} of at least {least}"),
    "Expected (?P<kind>.*) <= (?P<most>.*)": N_("Expected {kind} of at most {most}"),
}


class Strict(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A section of one of our files, where an unknown key is a mistake worth reporting."""


def read_bytes(path: Path) -> bytes | None:
    """Return the file's content, or None if there is no such file."""
    try:
        with path.open("rb") as file:
            size = file.seek(0, 2)
            if size > MAX_CONFIG_BYTES:
                message = N_("{path} is over {limit} MiB. Put back a copy of the right file.")
                raise ConfigError(message, path=path, limit=MAX_CONFIG_BYTES >> 20)
            file.seek(0)
            return file.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ConfigError(cannot_read(path, error)) from None


def decode(path: Path, data: bytes, kind: type[T]) -> T:
    """Decode TOML or JSON, by the file's name, forgiving letter case and stray spaces in keys."""
    try:
        return decode_text(data, kind, is_toml=path.suffix == ".toml")
    except ValueError as error:
        problem = str(error)
    problem = problem if problem.endswith(("?", "？")) else sentence(problem)
    message = N_("Cannot load {path}: {problem} The file is left as it is; fix it.")
    raise ConfigError(message, path=path, problem=problem)


def decode_text(data: bytes, kind: type[T], *, is_toml: bool) -> T:
    """Decode a file's content, or raise ValueError with a clause that says what to fix."""
    try:
        text = data.decode("utf-8-sig")
        if not is_toml and not text.strip():
            raise InvalidError("it is empty. Put back a copy, or delete it to start afresh")
        raw = tomllib.loads(text) if is_toml else strict_json.loads(text)
        described = inspect.type_info(kind)
        top_keys = {normalize_key(field.encode_name) for field in getattr(described, "fields", ())}
        return _convert(_normalize(raw, described, "", top_keys), kind, "")
    except UnicodeDecodeError:
        problem = _("it is not UTF-8 text. In your editor, save it with the encoding UTF-8")
    except json.JSONDecodeError as error:
        problem = _(
            "line {line}, column {column}: {error}. Look there for a missing or extra comma, quote "
            "or bracket",
            line=error.lineno,
            column=error.colno,
            error=error.msg,
        )
    except tomllib.TOMLDecodeError as error:
        problem = _("{error}. Text goes in quotes, and true and false are lower case", error=error)
    except RecursionError:
        problem = _("it is nested too deeply. Flatten it")
    except ValueError as error:
        problem = str(error).rstrip(". ")
    raise ValueError(problem)


def decode_section(raw: object, kind: type[T], name: str) -> T:
    """Decode a section whose type was not known when its file was read. Raises ValueError."""
    where = f".{name}"
    return _convert(_normalize(raw, inspect.type_info(kind), where, ()), kind, where)


def _convert(raw: object, kind: type[T], where: str) -> T:
    """Convert raw values to a type, or raise ValueError with a message for an admin."""
    try:
        return msgspec.convert(raw, kind, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(_reword_validation_error(str(error), where)) from None


def normalize_key(key: str) -> str:
    """Return the form in which `Debug_Logging ` and `debugLogging` are one key."""
    return re.sub(r"[\s_-]", "", key).casefold()


def _normalize(raw: object, kind: inspect.Type, where: str, top_keys: Container[str]) -> object:
    """Fix the spelling of keys and choices, and strip spaces from text, at every depth.

    Raises ValueError for the mistakes that we can explain better than msgspec. `where` is the
    value's path, such as `.gateway.port`, and `top_keys` are the file's top-level keys.
    """
    key = where[1:]
    match kind, raw:
        case inspect.StructType() | inspect.DataclassType(), dict():
            return _normalize_struct(raw, kind, where, top_keys)
        case inspect.DictType(value_type=inner), dict():
            pairs = [(name.strip(), value) for name, value in raw.items()]
            return {
                name: _normalize(value, inner, f"{where}.{name}", top_keys)
                for name, value in strict_json.unique_keys(pairs).items()
            }
        case inspect.CollectionType(item_type=inner), list():
            return [
                _normalize(item, inner, f"{where}[{index}]", top_keys)
                for index, item in enumerate(raw)
            ]
        case inspect.CollectionType(item_type=inspect.StructType()), dict() if (
            where.count(".") == 1
        ):
            raise InvalidError("write [[{key}]], with two brackets, above each one", key=key)
        case inspect.FloatType(
            ge=float() | int() as low, le=float() | int() as high
        ), int() | float():
            if not low <= raw <= high:
                message = N_("{key} is {value}, but must be from {low:.12g} to {high:.12g}")
                raise InvalidError(message, key=key, value=raw, low=low, high=high)
        case inspect.LiteralType(values=choices), str():
            for choice in choices:
                if normalize_key(str(choice)) == normalize_key(raw):
                    return choice
            listed = ", ".join(map(str, choices))
            raise InvalidError("{key} must be one of {choices}", key=key, choices=listed)
        case inspect.UnionType(types=[inner, inspect.NoneType()]), _:
            return _normalize(raw, inner, where, top_keys)
        case inspect.AnyType(), _:
            return raw
    return raw.strip() if isinstance(raw, str) else raw


def _normalize_struct(
    raw: Mapping[str, object],
    kind: inspect.StructType | inspect.DataclassType,
    where: str,
    top_keys: Container[str],
) -> object:
    """Match a table's keys to a struct's fields, and return the struct. Raises ValueError."""
    fields = {normalize_key(field.encode_name): field for field in kind.fields}
    pairs = []
    for key, value in raw.items():
        if field := fields.get(normalize_key(key)):
            name = field.encode_name
            pairs.append((name, _normalize(value, field.type, f"{where}.{name}", top_keys)))
        elif isinstance(kind, inspect.DataclassType) or kind.forbid_unknown_fields:
            known = [field.encode_name for field in kind.fields]
            raise ValueError(_unknown_key_message(key, known, where, top_keys))
    # Converted here, where the names of the enclosing keys are still known.
    return _convert(strict_json.unique_keys(pairs), kind.cls, where)


def _unknown_key_message(key: str, known: list[str], where: str, top_keys: Container[str]) -> str:
    """Return the error message for an unknown key, with a hint. A possible secret is masked."""
    if normalize_key(key) in top_keys:
        # A line added at the end of a TOML file joins the last section.
        hint = _("Move it above the first [section]")
    elif suggestion := did_you_mean(key, known):
        hint = suggestion
    else:
        key = key if _looks_like_words(key) else mask_possible_keys(key)
        hint = _("The keys there are {keys}", keys=", ".join(known))
    if where:
        return _("unknown key {key} in {section}. {hint}", key=key, section=where[1:], hint=hint)
    return _("unknown key {key}. {hint}", key=key, hint=hint)


def _looks_like_words(key: str) -> bool:
    """Return True if the key looks like a misspelt setting, and not like a pasted secret.

    A secret splits into short runs of letters and digits.
    """
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", key)
    lengths = [len(word) for word in words] or [0]
    has_number = re.search(r"\d{4}|\d\D+\d", key)
    return not has_number and max(lengths) <= 24 and sum(lengths) >= 3 * len(words)


def _reword_validation_error(message: str, where: str) -> str:
    """Reword one of msgspec's messages, which are for programmers, for an admin."""
    problem, _at, inner = message.partition(" - at `$")
    problem = re.sub(r"`(\w+)(?: \| null)?`", lambda m: _(_TYPE_WORDS.get(m[1], m[1])), problem)
    for pattern, plain in _MISMATCHES.items():
        if found := re.fullmatch(pattern, problem):
            problem = _(plain, **found.groupdict())
    place = (where + inner.rstrip("`")).lstrip(".")
    return f"{place}: {problem}" if place else problem
