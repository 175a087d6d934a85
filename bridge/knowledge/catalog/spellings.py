"""The part of the catalog that finds things by the words that players call them."""

import difflib
import re
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from bridge.knowledge.catalog.part import Part
from bridge.knowledge.terms import Terms, is_unspaced
from bridge.minecraft.content.names import ENGLISH
from bridge.minecraft.content.things import id_of, mod_of, variety_of

_CANDIDATES = 80
_TYPO_SIMILARITY = 0.79
_CORRECTIONS = 8
_SHORTEST_SURE_STEM = 6
_FEWEST_INITIALS = 3

_WORD = re.compile(r"[^\W_]+")
_HYPHEN_BETWEEN_LETTERS = re.compile(r"(?i)(?<=\b[a-z])-(?=[a-z]\b)")
_RUSSIAN_ADJECTIVE = re.compile(r"([ыио]й|[ая]я|[оеы]е)$")
_AFTER_HEAD = re.compile(r" (of|with|on|in) .*|\s*\(.*")
# Without these endings an adjective meets its noun: "golden" and "gold", "стальной" and "сталь".
_ADJECTIVE_ENDING = re.compile(r"(?<=gold|wood)en$|(?<=...)(и?ев|ов|ь?н+)$")

# The rows are stored shortest first, so a search can stop early and still have the closest.
_SCHEMA = """
CREATE VIRTUAL TABLE spellings USING fts5(
    terms, id_terms, initials, mod,
    thing UNINDEXED, language UNINDEXED, name UNINDEXED, form UNINDEXED, is_mentioned UNINDEXED,
    tokenize=ascii, detail=column, columnsize=0
);
CREATE TABLE spelling_terms (term TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_SIMILAR_TERMS_QUERY = """
SELECT term FROM spelling_terms
WHERE term >= substr(?1, 1, 1) AND term < substr(?1, 1, 1) || char(1114111)
    AND abs(length(term) - length(?1)) <= 2
    AND (substr(term, 2, 1) = substr(?1, 2, 1) OR substr(term, -2) = substr(?1, -2))
LIMIT 1000
"""
_LONGER_TERMS_QUERY = """
SELECT term FROM spelling_terms WHERE term > ?1 AND term < ?1 || char(1114111) LIMIT 20
"""


class Form(IntEnum):
    """The kind of a spelling."""

    NAME = 0
    MATERIAL = 1
    """The name of an ingot or a gem without that word: "Brass" for the Brass Ingot."""
    ID = 2
    """A name made from the id. No language file has the thing, so it may not exist at all."""


class Named(NamedTuple):
    """A thing's name in one language."""

    thing: str
    language: str
    name: str


class Spelling(NamedTuple):
    """One way to call a thing."""

    terms: frozenset[str]
    id_terms: frozenset[str]
    """The terms of the thing's id. Only an English name has them."""
    thing: str
    language: str
    name: str
    form: Form
    is_mentioned: bool
    """Whether the catalog's other parts say anything of the thing."""


class NameTerms:
    """Splits names, and what players type for them, into terms."""

    def __init__(self) -> None:
        self._terms = Terms()

    def of(self, text: str) -> frozenset[str]:
        """Return the terms of a name. A hyphen parts words as a space does."""
        terms = self._terms.of_name(join_letters(text).replace("-", " "))
        return frozenset(_ADJECTIVE_ENDING.sub("", term) for term in terms)

    def of_head(self, spelling: Spelling) -> frozenset[str]:
        """Return the terms of the word that says what a thing is: "Block" in "Block of Iron".

        It is the last word in English and Japanese, and the first that is no adjective in Russian.
        """
        name = _AFTER_HEAD.sub("", spelling.name)
        if is_unspaced(name[-1:]):
            return self.of(name[-2:])
        if spelling.language != ENGLISH:
            nouns = (word for word in name.split() if not _RUSSIAN_ADJECTIVE.search(word))
            return next(filter(None, map(self.of, nouns)), spelling.terms)
        return self.of(name.rpartition(" ")[2])


class SpellingIndex(Part):
    """Searches the spellings of things."""

    def __init__(self, database: sqlite3.Connection) -> None:
        super().__init__(database)
        self.terms = NameTerms()

    def having(
        self, groups: Sequence[Collection[str]], mods: Collection[str] = ()
    ) -> list[Spelling]:
        """Return the shortest spellings that have a term of each group, in the name or the id.

        Those of the given mods are added, even if they are longer.
        """
        query = "{terms id_terms}: (" + " AND ".join(map(_any_of, groups)) + ")"
        found = self._search(query)
        if mods and len(found) == _CANDIDATES:
            found += self._search(f"{query} AND mod: {_any_of(map(_squeezed, mods))}")
        return found

    def with_initials(self, letters: str) -> list[Spelling]:
        """Return the English names whose words start with these letters."""
        return self._search(f"initials: {_any_of([letters])}")

    def has_term(self, term: str) -> bool:
        """Return True if some name has the term."""
        return bool(self._column("SELECT 1 FROM spelling_terms WHERE term = ?", term))

    def corrections(self, term: str) -> list[str]:
        """Return the known terms that this one may be a typo for."""
        similar = self._column(_SIMILAR_TERMS_QUERY, term)
        # A typo in a word's ending keeps the stemmer from taking it off, as in "comparitor".
        stems = [term[:-cut] for cut in (3, 4) if len(term) - cut >= _SHORTEST_SURE_STEM]
        close = difflib.get_close_matches(term, similar, _CORRECTIONS, _TYPO_SIMILARITY)
        return close + list(filter(self.has_term, stems))

    def completions(self, term: str) -> list[str]:
        """Return known terms that start with this one, as "generator" starts with "gen"."""
        return self._column(_LONGER_TERMS_QUERY, term)

    def _search(self, query: str) -> list[Spelling]:
        """Return the first rows that match a full-text query."""
        rows = self._database.execute(
            "SELECT terms, id_terms, thing, language, name, form, is_mentioned FROM spellings "
            "WHERE spellings MATCH ? ORDER BY rowid LIMIT ?",
            (query, _CANDIDATES),
        )
        return [
            Spelling(
                frozenset(terms.split()),
                frozenset(id_terms.split()),
                thing,
                language,
                name,
                Form(form),
                bool(is_mentioned),
            )
            for terms, id_terms, thing, language, name, form, is_mentioned in rows
        ]


def join_letters(text: str) -> str:
    """Return "DT Fuel" for "D-T Fuel". Alone, the letters would be dropped as stop words."""
    return _HYPHEN_BETWEEN_LETTERS.sub("", text)


def write_spellings(
    database: sqlite3.Connection, names: Iterable[tuple[Named, Form]], mentioned: set[str]
) -> None:
    """Index the names. `mentioned` has the things that the catalog's other parts know of."""
    name_terms = NameTerms()
    known: set[str] = set()
    rows = []
    for (thing, language, name), form in names:
        terms = name_terms.of(name)
        id_terms: frozenset[str] = frozenset()
        initials = ""
        if language == ENGLISH and form is not Form.MATERIAL:
            paths = (one.partition(":")[2] for one in (id_of(thing), variety_of(thing)))
            id_terms = name_terms.of(" ".join(paths))
            initials = _initials(name)
        known.update(terms)
        searched = " ".join(terms), " ".join(id_terms), initials, _squeezed(mod_of(thing))
        if terms:
            rows.append((*searched, thing, language, name, form, thing in mentioned))
    rows.sort(key=lambda row: row[0].count(" "))
    database.executescript(_SCHEMA)
    database.executemany("INSERT INTO spellings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    database.executemany("INSERT INTO spelling_terms VALUES (?)", zip(sorted(known)))


def _initials(name: str) -> str:
    """Return the first letters of a name's words, if there are enough to tell it by."""
    letters = "".join(word[0] for word in _WORD.findall(name.casefold()))
    return letters if len(letters) >= _FEWEST_INITIALS else ""


def _squeezed(mod: str) -> str:
    """Return a mod's id as one term."""
    return "".join(_WORD.findall(mod))


def _any_of(terms: Iterable[str]) -> str:
    """Return a full-text query for any of the terms, which have no quotation marks."""
    return "(" + " OR ".join(f'"{term}"' for term in terms) + ")"
