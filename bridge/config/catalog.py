"""Describes every setting, from the structs that the file is decoded into."""

import contextlib
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import NODEFAULT, inspect, structs

from bridge.common.errors import BridgeError
from bridge.common.i18n import did_you_mean
from bridge.common.secrets import mask_unless_name
from bridge.config.about import About
from bridge.config.settings import Settings
from bridge.text.spans import shorten


class Kind(StrEnum):
    """The kinds of setting, as `--json` names them."""

    BOOLEAN = "boolean"
    INTEGER = "integer"
    NUMBER = "number"
    TEXT = "text"
    LONG_TEXT = "longText"
    CHOICE = "choice"
    LIST = "list"
    TABLE = "table"
    """A table whose keys the admin chooses."""
    ANY = "any"
    SECTION = "section"
    BLOCKS = "blocks"
    """A list of sections, such as `[[triggers]]`. The first field of each is its name."""


_KINDS: dict[type, Kind] = {
    inspect.BoolType: Kind.BOOLEAN,
    inspect.IntType: Kind.INTEGER,
    inspect.FloatType: Kind.NUMBER,
    inspect.StrType: Kind.TEXT,
    inspect.LiteralType: Kind.CHOICE,
    inspect.DictType: Kind.TABLE,
    inspect.StructType: Kind.SECTION,
    inspect.DataclassType: Kind.SECTION,
}


@dataclass(frozen=True)
class Setting:
    """A setting, or a section of them, with its value as plain data."""

    path: tuple[str, ...]
    """The names that lead to it, such as `("triggers", "!ai", "system")`."""
    type: inspect.Type
    about: About
    default: Any = None
    value: Any = None
    is_optional: bool = False
    """Whether it may have no value."""
    is_required: bool = False
    settings: tuple["Setting", ...] = ()
    """What is in a section, or each of the blocks."""

    @property
    def key(self) -> str:
        """The name that commands know it by, such as `gateway.port`."""
        return ".".join(self.path)

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def kind(self) -> Kind:
        if isinstance(self.type, inspect.CollectionType):
            has_blocks = isinstance(self.type.item_type, inspect.StructType)
            return Kind.BLOCKS if has_blocks else Kind.LIST
        if self.about.choices:
            return Kind.CHOICE
        return Kind.LONG_TEXT if self.about.is_long else _KINDS.get(type(self.type), Kind.ANY)

    @property
    def has_settings(self) -> bool:
        """True for a section or a list of blocks, even an empty one."""
        return self.kind in (Kind.SECTION, Kind.BLOCKS)

    @property
    def choices(self) -> list[Any]:
        return list(
            self.about.choices() if self.about.choices else getattr(self.type, "values", ())
        )

    @property
    def minimum(self) -> float | None:
        return getattr(self.type, "ge", None) if self.above is None else self.above

    @property
    def above(self) -> float | None:
        """The minimum, if that itself is not allowed."""
        return getattr(self.type, "gt", None)

    @property
    def maximum(self) -> float | None:
        return getattr(self.type, "le", None)

    def item(self, name: str) -> "Setting":
        """Return a blank entry of this list, or a blank block, under a name."""
        assert isinstance(self.type, inspect.CollectionType)
        return _filled(Setting((*self.path, name), self.type.item_type, self.about), None)

    def walk(self) -> Iterator["Setting"]:
        """Yield all that is in this setting, at any depth."""
        for inner in self.settings:
            yield inner
            yield from inner.walk()

    def child(self, name: str) -> "Setting":
        """Return a field of this section, or one of these blocks. Raises BridgeError."""
        return self._named(name, {inner.name: inner for inner in self.settings})

    def find(self, key: str) -> "Setting":
        """Return the setting with this dotted key. Raises BridgeError."""
        return self._named(key, {inner.key: inner for inner in self.walk()})

    def _named(self, typed: str, by_name: Mapping[str, "Setting"]) -> "Setting":
        """Look a name up, forgiving letter case, and marks such as `_` or the `!` of a prefix."""
        for fold in (str, str.casefold, letters_and_dots):
            found = [one for name, one in by_name.items() if fold(name) == fold(typed)]
            if len(found) == 1:
                return found[0]
        # Someone who types `port` has left out the section.
        inside = [name for name in by_name if name.casefold().endswith(f".{typed.casefold()}")]
        listing = f"config get {self.key}" if self.path else "config list"
        others = [name for name in by_name if not typed.startswith(f"{name}.")]
        hint = did_you_mean(inside[0] if inside else typed, others, listing)
        key = ".".join([*self.path, typed if inside else shorten(mask_unless_name(typed), 80)])
        raise BridgeError("There is no setting {key}. {hint}", key=key, hint=hint)


def describe(settings: Settings) -> Setting:
    """Return the whole settings file as one section."""
    return _filled(Setting((), _type_of(type(settings)), About("")), as_plain(settings))


def describe_fields(kind: type[msgspec.Struct]) -> list[Setting]:
    """Return the fields of a struct that no command lists, such as those of the key file."""
    described = _type_of(kind)
    assert isinstance(described, inspect.StructType)
    return list(_fields_of(Setting((), described, About("")), described))


def describe_table(
    path: tuple[str, ...], about: About, values: Mapping[str, object], kind: type | None
) -> Setting:
    """Describe a table that the file does not check: by a dataclass, or else by its values."""
    fields = tuple(inspect.Field(key, key, inspect.AnyType(), False) for key in values)
    with contextlib.suppress(TypeError, NameError):  # Its plugin is told what is wrong with it.
        fields = getattr(inspect.type_info(kind), "fields", fields)
    by_letters = {letters_and_dots(key): value for key, value in values.items()}
    settings = []
    for field in fields:
        blank = _blank((*path, field.encode_name), field, about)
        value = by_letters.get(letters_and_dots(blank.name), blank.default)
        own_type = inspect.AnyType() if blank.has_settings else blank.type
        settings.append(replace(blank, type=own_type, value=as_plain(value)))
    return Setting(path, inspect.DataclassType(object, fields), about, settings=tuple(settings))


def as_plain(value: object) -> Any:
    """Return a value as JSON has it: dicts, lists, text, numbers and booleans."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=str))


def _filled(blank: Setting, value: Any) -> Setting:
    """Return a setting with its value, and with the settings that are in it."""
    inner: Sequence[Setting] = ()
    if isinstance(blank.type, inspect.StructType):
        inner = [
            _filled(field, (value or {}).get(field.name, field.default))
            for field in _fields_of(blank, blank.type)
        ]
    elif blank.kind is Kind.BLOCKS:
        inner = [_filled(blank.item(next(iter(block.values()))), block) for block in value]
    return replace(blank, value=value, settings=tuple(inner))


def _fields_of(section: Setting, kind: inspect.StructType) -> Iterator[Setting]:
    """Yield a section's fields, with no values. They are shell-only if the section is."""
    for field, about in zip(kind.fields, _abouts_of(kind.cls), strict=True):
        is_shell_only = about.is_shell_only or section.about.is_shell_only
        path = (*section.path, field.encode_name)
        yield _blank(path, field, about._replace(is_shell_only=is_shell_only))


def _blank(path: tuple[str, ...], field: inspect.Field, about: About) -> Setting:
    """Return the setting that a field declares, with no value."""
    default = field.default if field.default_factory is NODEFAULT else field.default_factory()
    default = None if default is NODEFAULT else as_plain(default)
    match field.type:
        case inspect.UnionType(types=[inner, inspect.NoneType()]):
            return Setting(path, inner, about, default, is_optional=True)
    return Setting(path, field.type, about, default, is_required=field.required)


@functools.lru_cache(64)
def _type_of(kind: type) -> inspect.Type:
    return inspect.type_info(kind)


@functools.lru_cache(64)
def _abouts_of(struct: type[msgspec.Struct]) -> list[About]:
    """Return the About of each field of a struct."""
    marks = (getattr(field.type, "__metadata__", ()) for field in structs.fields(struct))
    return [next((m for m in own if isinstance(m, About)), About("")) for own in marks]


def letters_and_dots(name: str) -> str:
    """Return the form in which all the spellings of a dotted key are the same."""
    return re.sub(r"[^\w.]|_", "", name).casefold()
