"""The base of the classes that query the catalog."""

import sqlite3
from typing import Any


class Part:
    """Queries some of the catalog's tables."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def _column(self, query: str, *values: object) -> list[Any]:
        """Run a query, and return the first column of each row."""
        return [row[0] for row in self._database.execute(query, values)]
