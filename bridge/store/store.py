"""The registered categories, and the folder they live in."""

import asyncio
import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bridge.common.errors import StoreError
from bridge.common.i18n import N_, _, did_you_mean
from bridge.common.server_folder import LOCAL, ServerFolder
from bridge.common.tasks import report
from bridge.state.error_log import ErrorLog
from bridge.store.category import Category
from bridge.text.spans import shorten

STORE_FOLDER = "aidbwapi_core"
LOG_FOLDER = "log"
PACK_PREFIX = "pack."
"""The prefix of each datapack's category. No other category has it, so names cannot collide."""

_THREADS = 16
_NAME = re.compile(r"\w[\w-]*(\.[\w-]+)*")
_MAX_CATEGORY_LENGTH = 64
"""Limit: The length of a category's name, including the prefix that a datapack's category gets. A
longer name is refused.
"""
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


class Store:
    """Every registered category, by name, and the threads that read and write their files."""

    def __init__(self, folder: Path, errors: ErrorLog, server: ServerFolder = LOCAL) -> None:
        self.folder = folder
        self._server = server
        self.categories: dict[str, Category] = {}
        self._errors = errors
        self._threads = ThreadPoolExecutor(_THREADS, "store")
        self._outside_threads = ThreadPoolExecutor(_THREADS, "private store")

    def register(self, name: str) -> Category:
        """Return the category, making it if it is new. Nothing is written until a value is."""
        if name not in self.categories:
            check_name(name)
            for other in (*self.categories, *self.names_on_disk()):
                if other != name and other.casefold() == name.casefold():
                    raise StoreError(
                        "The name {name} differs from the existing category {other} only in upper "
                        "and lower case, so on Windows they would share a folder. Spell it "
                        "{other}.",
                        other=other,
                        name=name,
                    )
            category = Category(name, self.folder, self._errors, self._threads, self._server)
            self.categories[name] = category
        return self.categories[name]

    def keep_outside_world(self, category: Category, folder: Path) -> None:
        """Keep a category's player files under this folder, and move any that the world has."""
        category.keep_players_in(folder / category.name / "players", self._outside_threads)

    def restore(self, names: Iterable[str]) -> None:
        """Register the categories of an earlier run. One that fails is logged and skipped."""
        for name in names:
            try:
                self.register(name)
            except StoreError as error:
                report(error)

    def category(self, name: str) -> Category:
        """Return a registered category, or raise StoreError with a hint."""
        if name not in self.categories:
            hint = did_you_mean(name, self.categories, "db list")
            raise StoreError(
                "No category {name} is registered. {hint}", name=shorten(name, 64), hint=hint
            )
        return self.categories[name]

    def names_on_disk(self) -> list[str]:
        """Return the names of the categories that have a folder, registered or not."""
        found = (path.name for path in self.folder.glob("*") if path.is_dir())
        return sorted(name for name in found if _name_problem(name) is None)

    def drop_cache(self, folder: Path) -> None:
        """Read everything afresh from this folder: the world may have been renamed or restored."""
        self.folder = folder
        for category in self.categories.values():
            category.drop_cache(folder)

    def close(self) -> None:
        """Wait for the writes that have begun."""
        for threads in (self._threads, self._outside_threads):
            threads.shutdown(cancel_futures=True)


async def refresh_store(folder: Path, server: ServerFolder) -> bool:
    """Download a remote server's store files. Return False if the link is down."""
    done = await asyncio.gather(
        server.refresh(folder, "*/global.json", "*/players/*.json"),
        server.refresh(folder / LOG_FOLDER, "*.json", names_only=True),
    )
    return all(done)


def check_name(name: str) -> None:
    """Raise StoreError if the name is not valid for a category."""
    if fault := _name_problem(name):
        message = N_("{name} cannot be a category's name: {fault}.")
        raise StoreError(message, name=shorten(repr(name), 70), fault=fault)


def _name_problem(name: str) -> str | None:
    """Return why the name is not valid for a category, or None if it is valid."""
    if not (isinstance(name, str) and len(name) <= _MAX_CATEGORY_LENGTH and _NAME.fullmatch(name)):
        return _(
            "use up to {limit} letters, digits, _ and -, such as guild_mod",
            limit=_MAX_CATEGORY_LENGTH,
        )
    if name.casefold() == LOG_FOLDER or _WINDOWS_DEVICE.fullmatch(name):
        return _("it is reserved. Choose another name")
    return None
