"""Turns a change of a setting into an edit of the settings file's text.

An edit finds a block by its name and an entry by its value, never by a position. So it means the
same in the text that was loaded and in a file that has been edited by hand since.
"""

from dataclasses import dataclass
from typing import Any

from bridge.common.errors import BridgeError, InvalidError
from bridge.config.catalog import Kind, Setting
from bridge.config.toml_edits import Place, existing_spelling, value_at, with_value, without


@dataclass
class Editor:
    """Changes settings in one text. Each method raises LookupError if the text lacks its target."""

    root: Setting
    text: str

    def set(self, setting: Setting, value: Any) -> None:
        """Give a setting a value. For a section, set the keys that are given and keep the rest."""
        place = self._place_of(setting)
        self._put(setting, place, value)

    def reset(self, setting: Setting) -> None:
        """Put a setting back to its default. Raises InvalidError if it has none."""
        if setting.is_required:
            raise InvalidError(
                "{key} has no default, so it cannot be reset. Set it to a new value instead",
                key=setting.key,
            )
        if setting.kind is Kind.SECTION:
            for inner in setting.settings:
                if not inner.is_required:
                    self.reset(inner)
            return
        place = self._place_of(setting)
        if setting.default is None or setting.kind is Kind.BLOCKS:
            self.text = without(self.text, place)
        elif value_at(self.text, place) is not None:
            # The line stays, since the comments around it are about it.
            self.text = with_value(self.text, place, setting.default)

    def add(self, setting: Setting, entry: Any) -> None:
        """Add an entry to a list, or a block to the blocks."""
        entries = self._written_entries(setting)
        if entry not in entries:
            place = self._place_of(setting)
            self.text = with_value(self.text, (*place, len(entries)), entry)

    def remove(self, setting: Setting, name: str) -> None:
        """Remove an entry from a list, or the block with this name.

        Removing the last persona leaves none. Only `reset` brings back the default `!ai`.
        """
        index = self._index_of(setting, name)
        place = self._place_of(setting)
        self.text = without(self.text, (*place, index))
        if setting.default and value_at(self.text, place) is None:
            self.text = with_value(self.text, place, [])  # Or the default would come back.

    def _put(self, setting: Setting, place: Place, value: Any) -> None:
        if setting.kind is Kind.SECTION and isinstance(value, dict):
            for key, inner in value.items():
                field = setting.child(key)
                self._put(field, (*place, field.name), inner)
        else:
            self.text = with_value(self.text, place, value)

    def _place_of(self, setting: Setting) -> Place:
        """Return where a setting is written, or would be."""
        section, *rest = setting.path
        top = self.root.child(section)
        if top.kind is Kind.BLOCKS and rest:
            return (section, self._index_of(top, rest[0]), *rest[1:])
        return setting.path

    def _index_of(self, setting: Setting, name: str) -> int:
        """Return the position of a list's entry, or of the block with this name."""
        for index, entry in enumerate(self._written_entries(setting)):
            if setting.kind is Kind.BLOCKS:
                entry = entry[existing_spelling(entry, setting.item("").settings[0].name)]
            if str(entry).strip() == name:
                return index
        raise LookupError(name)

    def _written_entries(self, setting: Setting) -> list[Any]:
        """Return a list as the text has it. If it is left to its default, write that out first."""
        place = self._place_of(setting)
        if value_at(self.text, place) is None:
            self.text = with_value(self.text, place, _default_entries(setting))
        entries = value_at(self.text, place)
        if not isinstance(entries, list):  # The file does not check a plugin's own settings.
            raise BridgeError(
                "{key} is not a list. To change it, use dbwapi config set.", key=setting.key
            )
        return entries


def _default_entries(setting: Setting) -> list[Any]:
    """Return a list's default. A block gets only the keys that it needs."""
    if setting.kind is not Kind.BLOCKS:
        return list(setting.default or ())
    defaults = {field.name: field.default for field in setting.item("").settings}
    return [
        {key: value for key, value in block.items() if value != defaults[key]}
        for block in setting.default
    ]
