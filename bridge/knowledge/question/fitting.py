"""Judges how well a few words of a question fit the names of things."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from bridge.knowledge.catalog.spellings import Form, Spelling, SpellingIndex
from bridge.knowledge.question.words import Role, Word, known_halves
from bridge.knowledge.terms import folded, is_unspaced
from bridge.minecraft.content.names import ENGLISH, JAPANESE, RUSSIAN
from bridge.minecraft.content.things import GAME, Registry, is_measured, mod_of, registry_of

_SHORTEST_TYPO = 4
_SHORTEST_ABBREVIATION = 3
_LEAST_JAPANESE_SHARE = 0.55
_PAIRS_SEARCHED = 10
# These may stand between the words of any name. Another stop word must be in the name itself.
_CONNECTORS = frozenset({"of", "me", "s", "из", "для"})


class Closeness(IntEnum):
    """How much of a name some words are."""

    PART = 0
    ID = 1
    """They are the thing's whole id, which differs from its name."""
    WHOLE = 2
    FOLLOW_UP = 3
    """They are the whole name, together with words of the name in the question before."""


class Fit(NamedTuple):
    """A spelling that has all of some words."""

    spelling: Spelling
    closeness: Closeness
    is_guess: bool
    is_of_named_mod: bool
    words_missing: int

    @property
    def grade(self) -> tuple[int, ...]:
        """What makes one fit better than another. Those of one grade are rivals."""
        is_english = self.spelling.language == ENGLISH
        return not self.is_guess, self.is_of_named_mod, self.closeness, is_english

    @property
    def order(self) -> tuple[int, ...]:
        """Where it comes among its rivals, lowest first."""
        thing = self.spelling.thing
        kind = registry_of(thing) is not Registry.ITEM, not is_measured(thing)
        is_unused = not self.spelling.is_mentioned
        is_modded = mod_of(thing) != GAME
        return *kind, is_unused, self.words_missing, is_modded, self.spelling.form


class _Reading(NamedTuple):
    """One way to read some words: for each word, the terms that it may stand for."""

    groups: Sequence[Collection[str]]
    is_guess: bool = False


@dataclass
class Fitter:
    """Finds the spellings that fit some words, in the light of the rest of their question."""

    spellings: SpellingIndex
    mods: frozenset[str]
    """The ids of the mods that the question names."""
    is_english: bool
    wants_a_thing: bool
    """Whether the question is surely about some thing, so that a loose fit is better than none."""
    earlier_terms: frozenset[str] = frozenset()
    """The terms of the name that the question follows up."""

    def __post_init__(self) -> None:
        self._loose_terms = cache(self._find_loose_terms)

    def fits(self, words: Sequence[Word]) -> list[Fit]:
        """Return the spellings that account for every one of the words, best first."""
        found = [fit for reading in self._readings(words) for fit in self._fit(words, reading)]
        if len(words) == 1 and not any(fit.closeness for fit in found):
            found += self._fits_in_two(words)
        if not found:
            found = list(self._loose_fits(words))
        if self.earlier_terms:
            found += self._follow_ups(words, has_whole=any(fit.closeness for fit in found))
        found.sort(key=lambda fit: fit.order)
        return sorted(found, key=lambda fit: fit.grade, reverse=True)

    def _readings(self, words: Sequence[Word]) -> Iterator[_Reading]:
        """Yield the words as typed, and with each two joined: "cog wheel" is a Cogwheel."""
        yield _Reading(_groups(words))
        for at in range(1, len(words)):
            first, second = words[at - 1], words[at]
            joined = self.spellings.terms.of(first.text + second.text)
            if not second.gap and len(joined) == 1 and self.spellings.has_term(min(joined)):
                yield _Reading([*_groups(words[: at - 1]), joined, *_groups(words[at + 1 :])])

    def _fits_in_two(self, words: Sequence[Word]) -> Iterator[Fit]:
        """Yield the whole names that one word is when it is parted, as "waterwheel" is."""
        for halves in known_halves(words[0].text, self.spellings):
            reading = _Reading([self.spellings.terms.of(half) for half in halves])
            yield from (fit for fit in self._fit(words, reading) if fit.closeness)

    def _loose_fits(self, words: Sequence[Word]) -> Iterator[Fit]:
        """Yield what the words fit if they have typos or abbreviations, or are initials."""
        if any(word.is_japanese for word in words):
            yield from self._loose_japanese_fits(words)
            return
        is_alone = len(words) == 1
        if is_alone and not self.wants_a_thing:
            return
        groups: list[Collection[str]] = []
        for word in words:
            if word.role is Role.TOPIC:
                groups += [self._loose_terms(term, is_alone) for term in word.terms]
            else:
                groups += _groups([word])
        found = list(self._fit(words, _Reading(groups, is_guess=True)))
        # One misspelt word is too little to go by, unless it is a whole name.
        yield from (fit for fit in found if fit.closeness or not is_alone)
        if is_alone:
            yield from self._fits_as_initials(words[0])

    def _fits_as_initials(self, word: Word) -> Iterator[Fit]:
        """Yield the mods' things whose initials a word is, unless English names have the word."""
        found = self.spellings.with_initials(word.text)
        if found and all(one.language != ENGLISH for one in self.spellings.having([word.terms])):
            for spelling in found:
                if mod_of(spelling.thing) != GAME:
                    yield self._make_fit(spelling, Closeness.PART, 0, is_guess=True)

    def _find_loose_terms(self, term: str, is_alone: bool) -> set[str]:
        """Return a term, with those that it may be a typo for or the beginning of."""
        terms = {term}
        is_russian = not term.isascii()  # The stemmer takes more off some endings than off others.
        if self.spellings.has_term(term) and is_alone:
            return terms
        if len(term) >= _SHORTEST_ABBREVIATION and (is_russian or not is_alone):
            terms.update(self.spellings.completions(term))
        if len(term) >= _SHORTEST_TYPO and not self.spellings.has_term(term):
            terms.update(self.spellings.corrections(term))
        return terms

    def _loose_japanese_fits(self, words: Sequence[Word]) -> Iterator[Fit]:
        """Yield the names that share most of their characters with the words."""
        if len(words) > 1 or not self.wants_a_thing:
            return
        typed = words[0].terms
        pairs = [term for term in sorted(typed) if len(term) > 1][:_PAIRS_SEARCHED]
        searches = (self.spellings.having([[pair]]) for pair in pairs)
        for spelling in dict.fromkeys(spelling for found in searches for spelling in found):
            shared = len(typed & spelling.terms)
            if 2 * shared / (len(typed) + len(spelling.terms)) >= _LEAST_JAPANESE_SHARE:
                differences = len(typed ^ spelling.terms)
                yield self._make_fit(spelling, Closeness.PART, differences, is_guess=True)

    def _follow_ups(self, words: Sequence[Word], *, has_whole: bool) -> Iterator[Fit]:
        """Yield the names that the words make with those of the name before.

        After Brass Ingot, "the casing" is the Brass Casing. But after Ender Pearl, "a chest" is
        a Chest, since that is a whole name already.
        """
        typed = frozenset[str]().union(*(word.terms for word in words))
        if typed <= self.earlier_terms:
            return
        for spelling in self.spellings.having([*_groups(words), self.earlier_terms - typed]):
            is_head = not typed.isdisjoint(self.spellings.terms.of_head(spelling))
            is_covered = typed < spelling.terms and _is_covered(
                spelling, typed | self.earlier_terms
            )
            if is_covered and not (has_whole and is_head) and spelling.form is not Form.MATERIAL:
                yield self._make_fit(spelling, Closeness.FOLLOW_UP, -len(spelling.terms))

    def _fit(self, words: Sequence[Word], reading: _Reading) -> Iterator[Fit]:
        """Yield the spellings that have a reading's terms, and of which enough was typed."""
        typed = frozenset[str]().union(*reading.groups)
        gaps = {stop_word for word in words[1:] for stop_word in word.gap} - _CONNECTORS
        is_latin = all(word.text.isascii() for word in words)
        for spelling in self.spellings.having(reading.groups, self.mods):
            if not gaps.issubset(folded(spelling.name).split()):
                continue
            closeness = _closeness(spelling, typed)
            if not (closeness or self._is_telling_part(words, spelling, typed)):
                continue
            missing = (spelling.terms if closeness else self._main_terms(spelling)) - typed
            # A translation may have Latin letters, as in "QIO", which do not make it the language.
            is_foreign = is_latin and spelling.language != ENGLISH
            if not (is_foreign and (self.is_english or not closeness or not _is_latin(spelling))):
                yield self._make_fit(spelling, closeness, len(missing), is_guess=reading.is_guess)

    def _is_telling_part(
        self, words: Sequence[Word], spelling: Spelling, typed: frozenset[str]
    ) -> bool:
        """Return True if a part of a name is enough to mean it: "kettle", but not "copper"."""
        shared = typed & spelling.terms
        if spelling.form is Form.MATERIAL or not shared:
            return False
        has_head = not shared.isdisjoint(self.spellings.terms.of_head(spelling))
        if sum(word.role is not Role.FILLER for word in words) == 1:
            # A "house" is no Cell Housing, though the two have one stem.
            is_other_word = spelling.name.endswith("ing") and "ing" not in words[-1].text
            return has_head and self.wants_a_thing and not is_other_word
        return has_head or len(shared) * 2 > len(self._main_terms(spelling))

    def _main_terms(self, spelling: Spelling) -> frozenset[str]:
        """Return the terms of a name, without those of a remark in brackets."""
        return self.spellings.terms.of(spelling.name.partition("(")[0])

    def _make_fit(
        self, spelling: Spelling, closeness: Closeness, missing: int, *, is_guess: bool = False
    ) -> Fit:
        """Return a fit. A mod's add-ons, whose ids start with its own, count as the mod."""
        is_of_named_mod = mod_of(spelling.thing).startswith(tuple(self.mods))
        return Fit(spelling, closeness, is_guess, is_of_named_mod, missing)


def _closeness(spelling: Spelling, typed: frozenset[str]) -> Closeness:
    """Return how much of a spelling was typed. Players know the game's own ids, as "redstone"."""
    has_id = bool(spelling.id_terms) and spelling.id_terms <= typed
    if has_id and mod_of(spelling.thing) == GAME:
        return Closeness.WHOLE
    if spelling.terms <= typed and spelling.form is not Form.ID:
        return Closeness.WHOLE
    return Closeness.ID if has_id or spelling.terms <= typed else Closeness.PART


def _is_covered(spelling: Spelling, terms: frozenset[str]) -> bool:
    """Return True if the terms have all of a spelling, but for Japanese pairs across two words."""
    letters = set("".join(terms))
    return all(is_unspaced(term) and set(term) <= letters for term in spelling.terms - terms)


def _groups(words: Sequence[Word]) -> list[Collection[str]]:
    """Return each term of the words as a group of its own, so that all of them are required."""
    return [[term] for word in words for term in word.terms]


def _is_latin(spelling: Spelling) -> bool:
    """Return False for a name in Russian or Japanese, even one that has only Latin letters."""
    return spelling.language not in (RUSSIAN, JAPANESE)
