"""Reads `[plugins.<name>]`, the section with each plugin's own settings."""

import dataclasses
from typing import Any, TypeVar

from bridge.common.errors import ConfigError, InvalidError
from bridge.common.strict_json import find_repeat
from bridge.config.decoding import decode_section, normalize_key
from bridge.config.settings import Section, Settings

T = TypeVar("T")

_ENABLED = "enabled"


def _check(settings: Settings) -> None:
    """Check that no plugin has two sections, and that each `enabled` is true or false."""
    sections = PLUGINS.of(settings)
    if repeated := find_repeat([*map(normalize_key, sections)]):
        raise InvalidError("two sections are for the plugin {name}. Keep one", name=repeated)
    for name in sections:
        is_enabled(settings, name)


PLUGINS: Section[dict[str, dict[str, Any]]] = Section(
    "plugins", dict[str, dict[str, Any]], {}, _check
)


def is_enabled(settings: Settings, name: str) -> bool:
    """Return whether a plugin is turned on, which it is unless `enabled = false`."""
    given = (
        value for key, value in _section(settings, name).items() if normalize_key(key) == _ENABLED
    )
    return decode_section(next(given, True), bool, f"plugins.{name}.{_ENABLED}")


def read_section(settings: Settings, name: str, kind: type[T]) -> T:
    """Return a plugin's section as an instance of the dataclass `kind`. Raises ConfigError."""
    if not (dataclasses.is_dataclass(kind) and dataclasses.fields(kind)):
        raise TypeError("own_settings takes a @dataclass with fields such as size: int = 3")
    if any(field.name == _ENABLED for field in dataclasses.fields(kind)):
        raise TypeError(f"{_ENABLED} turns the whole plugin off. Give that field another name")
    own = {
        key: value
        for key, value in _section(settings, name).items()
        if normalize_key(key) != _ENABLED
    }
    try:
        return decode_section(own, kind, f"plugins.{name}")
    except ValueError as error:
        raise ConfigError(error) from None


def _section(settings: Settings, name: str) -> dict[str, Any]:
    """Return a plugin's raw section, whatever the spelling of its name, or an empty one."""
    sections = PLUGINS.of(settings).items()
    return next((own for key, own in sections if normalize_key(key) == normalize_key(name)), {})
