"""The tables of both config files, from the `About` of each field."""

import json
from collections.abc import Iterator

from bridge.common.paths import Paths
from bridge.config.catalog import Kind, Setting, describe, describe_fields
from bridge.config.keynames import KeyEntry, KeyNames, ModelEntry, Price
from bridge.config.typed_values import what_it_takes
from bridge.features import build_host
from bridge.features.assistant.settings import Parameter
from bridge.plugins.settings import PLUGINS, describe_plugins
from tests.harness import ROOT
from tests.rigs.manual import table

_HEADINGS = ("Key", "Default", "Allowed values", "Meaning", "From the game")
_PARTS_OF_KEY_FILE = {"": KeyNames, "Key names": KeyEntry, "Models": ModelEntry, "Prices": Price}
_PLUGIN = "<name>"


def render(file: str) -> str:
    return "\n".join({"common": _settings_file, "keynames": _key_file}[file]())


def _settings_file() -> Iterator[str]:
    settings = build_host(Paths(ROOT)).config.settings
    everything = describe(settings).settings
    sections = [one for one in everything if one.has_settings or one.key == PLUGINS.key]
    yield table(_HEADINGS, [_row(one) for one in everything if one not in sections])
    for section in sections:
        title, fields = f"[{section.key}]", section.settings
        if section.kind is Kind.BLOCKS:
            title, fields = f"[{title}]", section.item("").settings
        elif section.key == PLUGINS.key:
            (plugin,) = describe_plugins(settings, {_PLUGIN: None}).settings
            title, fields = f"[{plugin.key}]", plugin.settings
        first_row = (f"`{title}`", "", "", section.about.meaning, "")
        yield f"### `{title}`\n\n{table(_HEADINGS, [first_row, *map(_row, fields)])}"
        if any(field.name == "parameters" for field in fields):
            rows = [_row(field, _from_the_game(section)) for field in describe_fields(Parameter)]
            yield f"### `parameters.<name>`\n\n{table(_HEADINGS, rows)}"


def _key_file() -> Iterator[str]:
    for title, kind in _PARTS_OF_KEY_FILE.items():
        rows = [
            _row(field, f"Yes: `{field.about.command}`" if field.about.command else "No")
            for field in describe_fields(kind)
        ]
        yield (f"### {title}\n\n" if title else "") + table(_HEADINGS, rows)


def _row(setting: Setting, from_the_game: str = "") -> tuple[str, ...]:
    return (
        f"`{setting.name}`",
        _default(setting),
        _allowed(setting),
        setting.about.meaning.replace("*", r"\*"),
        from_the_game or _from_the_game(setting),
    )


def _default(setting: Setting) -> str:
    if setting.is_required:
        return "required"
    return "not set" if setting.default is None else f"`{json.dumps(setting.default)}`"


def _allowed(setting: Setting) -> str:
    """Say what a setting allows. A list or a group is written differently in each file."""
    if setting.kind in (Kind.LIST, Kind.BLOCKS):
        return "a list"
    if setting.kind in (Kind.TABLE, Kind.SECTION):
        return "a group of keys"
    return what_it_takes(setting)


def _from_the_game(setting: Setting) -> str:
    return "No" if setting.about.is_shell_only else "Yes"
