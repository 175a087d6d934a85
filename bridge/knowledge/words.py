"""Searches passages by their words, in an SQLite FTS5 table."""

import json
import sqlite3
from pathlib import Path

from bridge.knowledge.passages import Passage
from bridge.knowledge.terms import Terms, is_unspaced, related_prefixes

MOST_PASSAGES = 3
"""Limit: The passages of notes that one search by words finds. The best matches are sent."""

_LONGEST_QUESTION = 2000
"""Limit: The characters of a question that are searched for in the notes. The rest are ignored."""
_MOST_TERMS = 48
"""Limit: The different words of a question that are searched for in the notes. Later words are
ignored.
"""
_MOST_MATCHES = 5000
"""Limit: The matches that one search of the notes ranks. The commonest words are dropped from the
search.
"""
_LEAST_SHARE_OF_BEST = 0.5

# The text is stored as stemmed terms, so the tokenizer only has to split at spaces.
SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(title, body, json UNINDEXED, tokenize=ascii);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5vocab(passages, row);
"""
_EXACT_TERM = "SELECT doc, term FROM terms WHERE term = ?"
_TERMS_WITH_PREFIX = (
    "SELECT doc, term FROM terms WHERE term >= ?1 AND term < ?1 || char(1114111) LIMIT 3"
)


class WordSearch:
    """A full-text index of passages, in a database that has the tables in SCHEMA."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._terms = Terms()

    def add(self, row: int, passage: Passage) -> None:
        """Index a passage under the given row id."""
        title = " ".join(self._terms.of(" ".join([Path(passage.file).stem, *passage.headings])))
        body = " ".join(self._terms.of(passage.text))
        self._database.execute(
            "INSERT INTO passages (rowid, title, body, json) VALUES (?, ?, ?, ?)",
            (row, title, body, json.dumps(passage, ensure_ascii=False)),
        )

    def remove(self, row: int) -> None:
        """Take the passage with this row id out of the index."""
        self._database.execute("DELETE FROM passages WHERE rowid = ?", [row])

    def load(self, row: int) -> Passage:
        """Return the passage with this row id."""
        query = "SELECT json FROM passages WHERE rowid = ?"
        file, headings, text = json.loads(self._database.execute(query, [row]).fetchone()[0])
        return Passage(file, tuple(headings), text)

    def find(self, question: str) -> list[Passage]:
        """Return the passages that match the question best, ranked by BM25."""
        terms = self._query_terms(question)
        if not terms:
            return []
        query = " OR ".join(f'"{term}"' for term in terms)
        ranked = self._database.execute(
            "SELECT rowid, -bm25(passages, 2.0, 1.0) AS score FROM passages WHERE passages MATCH ? "
            "ORDER BY score DESC LIMIT ?",
            (query, MOST_PASSAGES),
        ).fetchall()
        least_score = ranked[0][1] * _LEAST_SHARE_OF_BEST
        return [self.load(row) for row, score in ranked if score >= least_score]

    def has_word(self, word: str) -> bool:
        """Return True if any passage has the word or a related one.

        A word can have several terms. One match is enough for slang. A word in a script without
        spaces needs all of them, because its terms are only pieces of it.
        """
        matches = (bool(self._indexed_forms(term)) for term in self._terms.of(word))
        return all(matches) if is_unspaced(word) else any(matches)

    def _query_terms(self, question: str) -> list[str]:
        """Return the indexed terms to search for, rarest first.

        The commonest are dropped: they say the least, and ranking takes time for each match.
        """
        asked = list(dict.fromkeys(self._terms.of(question[:_LONGEST_QUESTION])))[:_MOST_TERMS]
        rarest_first = sorted({form for term in asked for form in self._indexed_forms(term)})
        chosen: list[str] = []
        matches = 0
        for count, term in rarest_first:
            if chosen:  # The rarest term is always used, and does not count toward the limit.
                matches += count
            if matches > _MOST_MATCHES:
                break
            chosen.append(term)
        return chosen

    def _indexed_forms(self, term: str) -> list[tuple[int, str]]:
        """Return (number of passages, term) for the term if indexed, or else for related terms."""
        forms = self._database.execute(_EXACT_TERM, [term]).fetchall()
        if not forms:
            for prefix in related_prefixes(term):
                forms += self._database.execute(_TERMS_WITH_PREFIX, [prefix])
        return forms
