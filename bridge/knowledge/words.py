"""Searches passages by their words, in an SQLite FTS5 table."""

import json
import sqlite3
from pathlib import Path

from bridge.knowledge.passages import Passage
from bridge.knowledge.terms import Terms, beginnings, is_unspaced

MOST_PASSAGES = 3

_LONGEST_QUESTION = 2000
_MOST_TERMS = 48
_MOST_MATCHES = 5000  # Ranking takes time for each, and the commonest terms tell the least.
_LEAST_SHARE_OF_BEST = 0.5

# The terms come ready made, so the tokenizer has only to split at spaces.
SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(title, body, json UNINDEXED, tokenize=ascii);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5vocab(passages, row);
"""


class WordSearch:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._terms = Terms()

    def add(self, row: int, passage: Passage) -> None:
        title = " ".join(self._terms.of(" ".join([Path(passage.file).stem, *passage.headings])))
        body = " ".join(self._terms.of(passage.text))
        self._database.execute(
            "INSERT INTO passages (rowid, title, body, json) VALUES (?, ?, ?, ?)",
            (row, title, body, json.dumps(passage, ensure_ascii=False)),
        )

    def first(self, count: int) -> list[Passage]:
        rows = self._database.execute("SELECT rowid FROM passages LIMIT ?", [count]).fetchall()
        return [self._passage(row) for (row,) in rows]

    def find(self, question: str) -> list[Passage]:
        asked = list(dict.fromkeys(self._terms.of(question[:_LONGEST_QUESTION])))[:_MOST_TERMS]
        known = sorted({match for term in asked for match in self._known_forms(term)})
        wanted: list[str] = []
        matches = 0
        for count, term in known:
            if wanted and (matches := matches + count) > _MOST_MATCHES:
                break
            wanted.append(f'"{term}"')
        if not wanted:
            return []
        ranked = self._database.execute(
            "SELECT rowid, -bm25(passages, 2.0, 1.0) AS score FROM passages WHERE passages MATCH ? "
            "ORDER BY score DESC LIMIT ?",
            (" OR ".join(wanted), MOST_PASSAGES),
        ).fetchall()
        least = ranked[0][1] * _LEAST_SHARE_OF_BEST
        return [self._passage(row) for row, score in ranked if score >= least]

    def knows(self, word: str) -> bool:
        """Whether any passage has it, or its kin. One term is enough for slang, but not for a
        word of an unspaced script, whose terms are only pieces."""
        known = (bool(self._known_forms(term)) for term in self._terms.of(word))
        return all(known) if is_unspaced(word) else any(known)

    def _known_forms(self, term: str) -> list[tuple[int, str]]:
        """Return the term, or else its kin, each after the number of passages that have it."""
        exact = self._database.execute("SELECT doc, term FROM terms WHERE term = ?", [term])
        kin = "SELECT doc, term FROM terms WHERE term >= ?1 AND term < ?1 || char(1114111) LIMIT 3"
        return exact.fetchall() or [
            row for start in beginnings(term) for row in self._database.execute(kin, [start])
        ]

    def _passage(self, row: int) -> Passage:
        query = "SELECT json FROM passages WHERE rowid = ?"
        file, headings, text = json.loads(self._database.execute(query, [row]).fetchone()[0])
        return Passage(file, tuple(headings), text)
