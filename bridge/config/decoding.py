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
from bridge.common.paths import path_to_show
from bridge.common.secrets import mask_unless_name
from bridge.config.allowed import TYPE_WORDS, with_range

T = TypeVar("T")
MAX_CONFIG_BYTES = 4 * 2**20
"""Limit: The size of a config file, or of a server file such as `ops.json`. A larger file is not
loaded, and an error says so."""

UNLIMITED = -1
LimitValue = Annotated[int, msgspec.Meta(ge=UNLIMITED, le=2**53)]

_TRY_AGAIN = N_("Fix the file, and try again.")
_WRONG_TYPE_OR_RANGE = re.compile(r"Expected `[^`]*`(?:, got | [<>]=? )")


class Strict(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A section of one of our files, where an unknown key is a mistake worth reporting."""


def read_bytes(path: Path) -> bytes | None:
    """Return the file's content, or None if there is no such file."""
    try:
        with path.open("rb") as file:
            size = file.seek(0, 2)
            if size > MAX_CONFIG_BYTES:
                message = N_(
                    "{path} is larger than {limit} MiB, so it is probably damaged or the wrong "
                    "file. Restore it from a backup."
                )
                raise ConfigError(message, path=path_to_show(path), limit=MAX_CONFIG_BYTES >> 20)
            file.seek(0)
            return file.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ConfigError(cannot_read(path, error)) from None


def decode(path: Path, data: bytes, kind: type[T], next_step: str = _TRY_AGAIN) -> T:
    """Decode TOML or JSON, by the file's name, forgiving letter case and stray spaces in keys.

    Raises ConfigError, which names the file and the mistake, and ends with `next_step`.
    """
    try:
        return decode_text(data, kind, is_toml=path.suffix == ".toml")
    except ValueError as error:
        problem = str(error)
    problem = problem if problem.endswith(("?", "？")) else sentence(problem)
    message = N_("Cannot load {path}: {problem} {next_step}")
    raise ConfigError(message, path=path_to_show(path), problem=problem, next_step=_(next_step))


def decode_text(data: bytes, kind: type[T], *, is_toml: bool) -> T:
    """Decode a file's content, or raise ValueError with a clause that says what to fix."""
    try:
        text = data.decode("utf-8-sig")
        if not is_toml and not text.strip():
            raise InvalidError(
                "the file is empty. Restore it from a backup, or delete it to start again"
            )
        raw = tomllib.loads(text) if is_toml else strict_json.loads(text)
        described = inspect.type_info(kind)
        top_keys = {normalize_key(field.encode_name) for field in getattr(described, "fields", ())}
        return _convert(_normalize(raw, described, "", top_keys), kind, "")
    except UnicodeDecodeError:
        problem = _(
            "the file is not UTF-8 text. Save it again as UTF-8. In Notepad, choose File > Save "
            "as, set Encoding to UTF-8, and click Save"
        )
    except json.JSONDecodeError as error:
        problem = _(
            "line {line}, column {column}: {error}. Look there for a missing or extra comma, quote "
            "or bracket",
            line=error.lineno,
            column=error.colno,
            error=error.msg,
        )
    except tomllib.TOMLDecodeError as error:
        problem = _(
            "{error}. Check that text is in quotes, and that true and false are lower case",
            error=error,
        )
    except RecursionError:
        problem = _("lists or groups are nested too deeply. Remove the extra brackets")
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
        raise ValueError(_reword_validation_error(str(error), kind, where)) from None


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
                _normalize(item, inner, _place_of_item(where, index, item, inner), top_keys)
                for index, item in enumerate(raw)
            ]
        case inspect.CollectionType(item_type=inspect.StructType()), dict() if (
            where.count(".") == 1
        ):
            raise InvalidError("write [[{key}]], with two brackets, instead of [{key}]", key=key)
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


def _place_of_item(where: str, index: int, item: object, kind: inspect.Type) -> str:
    """Return the path of a list's item. A block goes by its name, as it does in commands."""
    if where.count(".") == 1 and isinstance(kind, inspect.StructType) and isinstance(item, dict):
        naming_key = kind.fields[0].encode_name
        name = str(item.get(naming_key, ""))
        if naming_key in ("name", "prefix") and re.fullmatch(r"\S{1,48}", name):
            return f"{where}.{name}"
    return f"{where}[{index}]"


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
        hint = _("This setting belongs to no section. Move it above the first [section]")
    elif suggestion := did_you_mean(key, known):
        hint = suggestion
    else:
        key = mask_unless_name(key)
        hint = _("The allowed keys are {keys}", keys=", ".join(known))
    if where:
        return _("unknown key {key} in {section}. {hint}", key=key, section=where[1:], hint=hint)
    return _("unknown key {key}. {hint}", key=key, hint=hint)


def _reword_validation_error(message: str, kind: type, where: str) -> str:
    """Reword one of msgspec's messages, which are for programmers, for an admin."""
    problem, _at, inner = message.partition(" - at `$")
    inner = inner.rstrip("`")
    place = (where + inner).lstrip(".")
    expected = _type_at(inspect.type_info(kind), inner)
    if _WRONG_TYPE_OR_RANGE.match(problem) and type(expected) in TYPE_WORDS:
        what = with_range(_(TYPE_WORDS[type(expected)]), expected, is_too_high="<=" in problem)
        return _("{key} must be {what}", key=place or _("its content"), what=what)
    if isinstance(expected, inspect.LiteralType):
        choices = ", ".join(map(str, expected.values))
        return _("{key} must be one of {choices}", key=place, choices=choices)
    if problem.endswith("of length >= 1"):
        return _("{key} must not be empty", key=place)
    if missing := re.fullmatch("Object missing required field `(.*)`", problem):
        problem = _("the key {key} is missing. Add it", key=missing[1])
    problem = problem.replace("`", "")
    return f"{place}: {problem}" if place else problem


def _type_at(kind: inspect.Type, path: str) -> inspect.Type:
    """Return the type at one of msgspec's paths, such as `.players[0]`, without its `| None`."""
    step = re.match(r"\.(\w+)|\[[^]]*]", path)
    match kind:
        case inspect.UnionType(types=[inner, inspect.NoneType()]):
            return _type_at(inner, path)
        case inspect.StructType(fields=fields) | inspect.DataclassType(fields=fields) if step:
            types = {field.encode_name: field.type for field in fields}
            return _type_at(types.get(step[1], inspect.AnyType()), path[step.end() :])
        case inspect.CollectionType(item_type=inner) | inspect.DictType(value_type=inner) if step:
            return _type_at(inner, path[step.end() :])
    return inspect.AnyType() if path else kind
