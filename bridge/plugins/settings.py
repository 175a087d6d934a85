"""Reads `[plugins.<name>]`, the section with each plugin's own settings."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec import inspect

from bridge.common.errors import ConfigError, InvalidError
from bridge.common.i18n import N_
from bridge.common.strict_json import find_repeat
from bridge.config.about import About
from bridge.config.catalog import Setting, describe_table
from bridge.config.decoding import decode_section, normalize_key
from bridge.config.settings import Section, Settings

T = TypeVar("T")

_ENABLED = "enabled"
# Any of a plugin's settings might decide who is trusted, so all of them are shell-only.
_ABOUT = About(
    N_("Each plugin can have its own settings. The plugin's author documents what they mean."),
    is_shell_only=True,
)
_ABOUT_ENABLED = About(N_("Whether this plugin is enabled."), is_shell_only=True)


def _check(settings: Settings) -> None:
    """Check that no plugin has two sections, and that each `enabled` is true or false."""
    sections = PLUGINS.of(settings)
    if repeated := find_repeat([*map(normalize_key, sections)]):
        raise InvalidError(
            "the plugin {name} has two sections under [plugins]. Merge them into one section",
            name=repeated,
        )
    for name in sections:
        is_enabled(settings, name)


PLUGINS: Section[dict[str, dict[str, Any]]] = Section(
    "plugins", dict[str, dict[str, Any]], {}, _check, _ABOUT
)


def is_enabled(settings: Settings, name: str) -> bool:
    """Return whether a plugin is turned on, which it is unless `enabled = false`."""
    given = (
        value for key, value in section_of(settings, name).items() if normalize_key(key) == _ENABLED
    )
    return decode_section(next(given, True), bool, f"plugins.{name}.{_ENABLED}")


def read_section(settings: Settings, name: str, kind: type[T]) -> T:
    """Return a plugin's section as an instance of the dataclass `kind`. Raises ConfigError."""
    if not (dataclasses.is_dataclass(kind) and dataclasses.fields(kind)):
        raise TypeError("own_settings takes a @dataclass with fields such as size: int = 3")
    if any(field.name == _ENABLED for field in dataclasses.fields(kind)):
        raise TypeError(f"{_ENABLED} turns the whole plugin off. Give that field another name")
    try:
        return decode_section(_own_keys(settings, name), kind, f"plugins.{name}")
    except ValueError as error:
        raise ConfigError(error) from None


def describe_plugins(settings: Settings, kinds: Mapping[str, type | None]) -> Setting:
    """Describe `[plugins]`. `kinds` has the loaded plugins, each with its dataclass if any."""
    names = {normalize_key(name): name for name in (*PLUGINS.of(settings), *kinds)}
    sections = []
    for name in names.values():
        path = (PLUGINS.key, name)
        own = describe_table(path, _ABOUT, _own_keys(settings, name), kinds.get(name))
        is_on = is_enabled(settings, name)
        switch = Setting((*path, _ENABLED), inspect.BoolType(), _ABOUT_ENABLED, True, is_on)
        sections.append(dataclasses.replace(own, settings=(switch, *own.settings)))
    return dataclasses.replace(
        describe_table((PLUGINS.key,), _ABOUT, {}, None), settings=(*sections,)
    )


def check_own_settings(before: Settings, after: Settings, kinds: Mapping[str, type | None]) -> None:
    """Raise InvalidError if a change leaves a plugin with settings that it does not take.

    A plugin whose settings were wrong before is left alone, so that they can be fixed one by one.
    """
    for name, kind in kinds.items():
        if kind and not _problem(before, name, kind) and (problem := _problem(after, name, kind)):
            raise InvalidError(problem)


def _problem(settings: Settings, name: str, kind: type) -> str | None:
    """Return why a plugin's section does not fit its dataclass, or None if it does."""
    try:
        read_section(settings, name, kind)
    except (ConfigError, TypeError, NameError) as error:
        return str(error).rstrip(".")
    return None


def _own_keys(settings: Settings, name: str) -> dict[str, Any]:
    """Return a plugin's raw section, without `enabled`."""
    section = section_of(settings, name)
    return {key: value for key, value in section.items() if normalize_key(key) != _ENABLED}


def section_of(settings: Settings, name: str) -> dict[str, Any]:
    """Return a plugin's raw section, whatever the spelling of its name, or an empty one."""
    sections = PLUGINS.of(settings).items()
    return next((own for key, own in sections if normalize_key(key) == normalize_key(name)), {})
