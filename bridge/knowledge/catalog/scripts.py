"""The part of the catalog that says which things a pack's scripts affect."""

import sqlite3
from collections.abc import Mapping

from bridge.knowledge.catalog.part import Part
from bridge.minecraft.content.scripts.changes import EVERY_THING, Change
from bridge.minecraft.content.things import id_of

_SCHEMA = "CREATE TABLE scripted (id TEXT PRIMARY KEY, changes INTEGER) WITHOUT ROWID;"


class ScriptIndex(Part):
    """Tells what the scripts do to a thing."""

    def changes(self, thing: str) -> Change:
        """Return every way in which the scripts affect a thing. It is false if there is none."""
        query = "SELECT changes FROM scripted WHERE id IN (?, ?)"
        changes = Change(0)
        for row in self._column(query, id_of(thing), EVERY_THING):
            changes |= Change(row)
        return changes


def write_script_changes(database: sqlite3.Connection, changes: Mapping[str, Change]) -> None:
    """Store what the scripts do to each id."""
    database.executescript(_SCHEMA)
    rows = ((thing_id, int(change)) for thing_id, change in changes.items())
    database.executemany("INSERT INTO scripted VALUES (?, ?)", rows)
