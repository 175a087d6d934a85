"""The registered categories, and the folder they live in."""

import re
from pathlib import Path

from bridge.common.errorlog import ErrorLog
from bridge.common.errors import StoreError
from bridge.common.wording import did_you_mean, shorten
from bridge.store.category import Category

LOG_FOLDER = "log"
PACK_PREFIX = "pack."
"""Starts the name of each datapack's category, and of no other, so the two never meet."""

_NAME = re.compile(r"\w[\w-]*(\.[\w-]+)*")
_MAX_NAME_LENGTH = 64
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


class Store:
    def __init__(self, folder: Path, errors: ErrorLog) -> None:
        self.folder = folder
        self.categories: dict[str, Category] = {}
        self._errors = errors

    def register(self, name: str) -> Category:
        """Return the category, making it if it is new. Nothing is written until a value is."""
        if name not in self.categories:
            check_name(name)
            for other in (*self.categories, *self.names_on_disk()):
                if other != name and other.casefold() == name.casefold():
                    raise StoreError(
                        f"The category {other} exists, and on Windows {name} would be the same "
                        f"folder. Spell it {other}."
                    )
            self.categories[name] = Category(name, self.folder, self._errors)
        return self.categories[name]

    def category(self, name: str) -> Category:
        if name not in self.categories:
            hint = did_you_mean(name, self.categories) or " See dbwapi db list."
            raise StoreError(f"No category {shorten(name, 64)} is registered.{hint}")
        return self.categories[name]

    def names_on_disk(self) -> list[str]:
        found = (path.name for path in self.folder.glob("*") if path.is_dir())
        return sorted(name for name in found if _fault(name) is None)

    def drop_cache(self, folder: Path) -> None:
        """Read everything afresh from this folder: the world may have been renamed or restored."""
        self.folder = folder
        for category in self.categories.values():
            category.drop_cache(folder)


def check_name(name: str) -> None:
    if fault := _fault(name):
        raise StoreError(f"{shorten(repr(name), 70)} cannot be a category's name: {fault}.")


def _fault(name: str) -> str | None:
    if not (isinstance(name, str) and len(name) <= _MAX_NAME_LENGTH and _NAME.fullmatch(name)):
        return f"use up to {_MAX_NAME_LENGTH} letters, digits, _ and -, such as guild_mod"
    if name.casefold() == LOG_FOLDER or _WINDOWS_DEVICE.fullmatch(name):
        return "it is reserved. Choose another"
    return None
