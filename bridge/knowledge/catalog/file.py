"""Opens the catalog's file. It is only read here, so it costs no memory."""

import hashlib
import sqlite3
from pathlib import Path

import msgspec

from bridge.common.version import VERSION
from bridge.knowledge.catalog.guides import GuideIndex
from bridge.knowledge.catalog.names import NameIndex
from bridge.knowledge.catalog.origins import OriginIndex
from bridge.knowledge.catalog.quests import QuestIndex
from bridge.knowledge.catalog.recipes import RecipeIndex
from bridge.knowledge.catalog.scripts import ScriptIndex
from bridge.knowledge.catalog.spellings import SpellingIndex
from bridge.minecraft.content.sources import Source
from bridge.minecraft.content.summary import Summary
from bridge.minecraft.server_kind import ServerKind

FORMAT = 9
"""The version of the file's tables."""


class CatalogInputs(msgspec.Struct):
    """Everything that a catalog is built from."""

    root: bytes
    server: ServerKind
    sources: list[Source]
    language: str
    """The language in which the builder says why it leaves a file out."""

    @property
    def fingerprint(self) -> bytes:
        """A hash that changes whenever the catalog must be rebuilt."""
        return hashlib.sha256(msgspec.json.encode([FORMAT, VERSION, self])).digest()


class BuildJob(msgspec.Struct):
    """The instructions that are sent to the builder process."""

    inputs: CatalogInputs
    seconds_per_jar: float
    left_out: list[int] = []
    """The indexes in `inputs.sources` of those that made the builder crash or time out."""


class Catalog:
    """An open catalog file, for one thread at a time.

    Raises sqlite3.Error if the file is missing, damaged or in another format.
    """

    def __init__(self, file: Path) -> None:
        self._database = sqlite3.connect(file, check_same_thread=False)
        try:
            if self._database.execute("PRAGMA user_version").fetchone() != (FORMAT,):
                raise sqlite3.DatabaseError("The catalog is in another format.")
            self.fingerprint, summary = self._database.execute("SELECT * FROM about").fetchone()
        except sqlite3.Error:
            self.close()
            raise
        self.summary = msgspec.json.decode(summary, type=Summary)
        self.names = NameIndex(self._database)
        self.spellings = SpellingIndex(self._database)
        self.recipes = RecipeIndex(self._database, self.names)
        self.scripts = ScriptIndex(self._database)
        self.guides = GuideIndex(self._database, self.names)
        self.quests = QuestIndex(self._database)
        self.origins = OriginIndex(self._database)

    def close(self) -> None:
        self._database.close()
