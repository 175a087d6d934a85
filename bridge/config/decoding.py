"""Turns a file as people save it into typed values, or into an error that says what to mend."""

import json
import re
import tomllib
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import inspect

from bridge.common.errors import ConfigError
from bridge.common.files import cause
from bridge.common.secrets import mask_possible_keys
from bridge.common.wording import did_you_mean

T = TypeVar("T")
MAX_FILE_BYTES = 4 * 2**20

UNLIMITED = -1
Limit = Annotated[int, msgspec.Meta(ge=UNLIMITED, le=2**53)]

_TYPE_WORDS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "str": "text in quotes",
    "array": "a list in [ ]",
    "object": "a group of keys",
}


class Strict(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A section of one of our files, where an unknown key is a mistake worth reporting."""


class _MistakeError(ValueError):
    pass


def read_bytes(path: Path) -> bytes | None:
    """Return the file's content, or None if there is no such file."""
    try:
        with path.open("rb") as file:
            size = file.seek(0, 2)
            if size > MAX_FILE_BYTES:
                raise ConfigError(
                    f"{path} is over {MAX_FILE_BYTES >> 20} MiB. Put back a copy of the right file."
                )
            file.seek(0)
            return file.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ConfigError(
            f"Cannot read {path}: {cause(error)}. Run the bridge as the account that owns it."
        ) from None


def decode(path: Path, data: bytes, kind: type[T]) -> T:
    """Decode TOML or JSON, by the file's name, forgiving letter case and stray spaces in keys."""
    try:
        text = data.decode("utf-8-sig")
        if path.suffix == ".toml":
            return _convert(tomllib.loads(text), kind)
        if not text.strip():
            raise _MistakeError("it is empty. Put back a copy, or delete it to start afresh")
        return _convert(json.loads(text, object_pairs_hook=refuse_repeats), kind)
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text. In your editor, save it with the encoding UTF-8"
    except json.JSONDecodeError as error:
        problem = f"line {error.lineno}, column {error.colno}: {error.msg}"
        problem += ". Look there for a missing or extra comma, quote or bracket"
    except tomllib.TOMLDecodeError as error:
        problem = f"{error}. Text goes in quotes, and true and false are lower case"
    except RecursionError:
        problem = "it is nested too deeply"
    except ValueError as error:
        problem = str(error).rstrip(".")
    end = "" if problem.endswith("?") else "."
    raise ConfigError(f"Cannot load {path}: {problem}{end} The file is left as it is; mend it.")


def _convert(raw: object, kind: type[T]) -> T:
    described = inspect.type_info(kind)
    fields = described.fields if isinstance(described, inspect.StructType) else ()
    tidied = _tidy(raw, described, "", {same_key(field.encode_name) for field in fields})
    try:
        return msgspec.convert(tidied, kind, strict=False)
    except msgspec.ValidationError as error:
        raise _MistakeError(_in_plain_words(str(error), "")) from None


def refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers keep only the last of a repeated key, and a later save would lose the rest."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise _MistakeError(f"the key {key!r} is there twice. Keep one")
        found[key] = value
    return found


def same_key(key: str) -> str:
    """Return the form in which `Debug_Logging ` and `debugLogging` are one key."""
    return re.sub(r"[\s_-]", "", key).casefold()


def _tidy(raw: object, kind: inspect.Type, where: str, top_keys: Container[str]) -> object:
    match kind, raw:
        case inspect.StructType(), dict():
            return _tidy_struct(raw, kind, where, top_keys)
        case inspect.DictType(value_type=inner), dict():
            pairs = [(key.strip(), value) for key, value in raw.items()]
            return {
                key: _tidy(value, inner, f"{where}.{key}", top_keys)
                for key, value in refuse_repeats(pairs).items()
            }
        case inspect.CollectionType(item_type=inner), list():
            return [
                _tidy(item, inner, f"{where}[{index}]", top_keys) for index, item in enumerate(raw)
            ]
        case inspect.CollectionType(item_type=inspect.StructType()), dict() if (
            where.count(".") == 1
        ):
            raise _MistakeError(f"write [[{where[1:]}]], with two brackets, above each one")
        case inspect.FloatType(
            ge=float() | int() as low, le=float() | int() as high
        ), int() | float():
            if not low <= raw <= high:
                raise _MistakeError(
                    f"{where[1:]} is {raw}, but must be from {low:.12g} to {high:.12g}"
                )
        case inspect.LiteralType(values=choices), str():
            for choice in choices:
                if same_key(str(choice)) == same_key(raw):
                    return choice
            raise _MistakeError(f"{where[1:]} must be one of {', '.join(map(str, choices))}")
        case inspect.UnionType(types=[inner, inspect.NoneType()]), _:
            return _tidy(raw, inner, where, top_keys)
        case inspect.AnyType(), _:
            return raw
    return raw.strip() if isinstance(raw, str) else raw


def _tidy_struct(
    raw: Mapping[str, object], kind: inspect.StructType, where: str, top_keys: Container[str]
) -> object:
    fields = {same_key(field.encode_name): field for field in kind.fields}
    pairs = []
    for key, value in raw.items():
        if field := fields.get(same_key(key)):
            name = field.encode_name
            pairs.append((name, _tidy(value, field.type, f"{where}.{name}", top_keys)))
        elif kind.forbid_unknown_fields:
            raise _MistakeError(
                _unknown_key(key, [f.encode_name for f in kind.fields], where, top_keys)
            )
    # Converted here, where the names of the enclosing keys are still known.
    try:
        return msgspec.convert(refuse_repeats(pairs), kind.cls, strict=False)
    except msgspec.ValidationError as error:
        raise _MistakeError(_in_plain_words(str(error), where)) from None


def _unknown_key(key: str, known: list[str], where: str, top_keys: Container[str]) -> str:
    place = f" in {where[1:]}" if where else ""
    if same_key(key) in top_keys:  # A line added at the end of a TOML file joins the last section.
        return f"unknown key {key}{place}. Move it above the first [section]"
    if hint := did_you_mean(key, known):
        return f"unknown key {key}{place}.{hint}"
    return f"unknown key {mask_possible_keys(key)}{place}. The keys there are {', '.join(known)}"


def _in_plain_words(message: str, where: str) -> str:
    problem, _, inner = message.partition(" - at `$")
    problem = re.sub(r"`(\w+)(?: \| null)?`", lambda m: _TYPE_WORDS.get(m[1], m[1]), problem)
    problem = problem.replace("Object missing required field", "it needs the key")
    problem = problem.replace(">=", "of at least").replace("<=", "of at most")
    place = (where + inner.rstrip("`")).lstrip(".")
    return f"{place}: {problem}" if place else problem
