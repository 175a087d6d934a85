"""Finds the runs of a question's words that name things."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from bridge.knowledge.catalog.spellings import Form
from bridge.knowledge.question.fitting import Closeness, Fit, Fitter
from bridge.knowledge.question.model import Certainty, Subject
from bridge.knowledge.question.words import Role, Word
from bridge.knowledge.terms import folded
from bridge.minecraft.content.names import ENGLISH, RUSSIAN
from bridge.minecraft.content.summary import plain_name
from bridge.minecraft.content.things import GAME, id_of, is_measured, mod_of, registry_of

MOST_SUBJECTS = 4
"""Limit: The items or other things that one question can be about. Only the first ones are looked
up.
"""

_WORDS_IN_A_NAME = 6
_SHORTEST_SURE_TYPO = 6
_SURE_LIKENESS = 0.85
_WORDS_OF_SURE_PART = 3
_AFTER_COUNT = frozenset({"of", "the", "me"})
_SENTENCE_MARKS = frozenset(",.;?!+/、。")


class Mention(NamedTuple):
    """A run of words, and the things that it fits, best first."""

    start: int
    end: int
    fits: list[Fit]

    def with_usual_first(self, count_uses: Callable[[str], int]) -> "Mention":
        """Put first, of the names that the words are a part of, the one that is used the most.

        "Planks" and "a bed" are then the plain ones, and not some mod's or some colour's.
        """
        best = self.fits[0]
        if best.closeness or best.is_guess:
            return self

        def rank(fit: Fit) -> tuple[int, ...]:
            thing = fit.spelling.thing
            return mod_of(thing) != GAME, fit.words_missing, -count_uses(thing)

        return self._replace(fits=sorted((f for f in self.fits if f.grade == best.grade), key=rank))

    def subject(self, words: Sequence[Word]) -> Subject:
        """Return the likeliest thing, with its count and its rivals."""
        best = self.fits[0]
        thing = best.spelling.thing
        equal = [fit for fit in self.fits if fit.grade == best.grade]
        if best.spelling.is_mentioned:  # Packs also name blocks that no player ever holds.
            equal = [fit for fit in equal if fit.spelling.is_mentioned]
        if best.closeness is Closeness.FOLLOW_UP or best.is_guess:
            equal = [fit for fit in equal if fit.words_missing == best.words_missing]
        others = dict.fromkeys(fit.spelling.thing for fit in equal if fit.spelling.thing != thing)
        materials = {fit.spelling.thing for fit in equal if fit.spelling.form is Form.MATERIAL}
        # "Lead" is the game's leash as much as a mod's ingot.
        rivals = tuple(other for other in others if other in materials or _is_rival(other, best))
        namesakes = tuple(other for other in others if other not in rivals and best.closeness)
        if best.is_guess:
            certainty = Certainty.GUESS
        elif rivals:
            certainty = Certainty.ONE_OF_SEVERAL
        elif best.closeness >= Closeness.WHOLE or (best.closeness and not best.words_missing):
            certainty = Certainty.CERTAIN
        else:
            certainty = Certainty.LIKELY
        is_unmistakable = certainty is Certainty.CERTAIN or (
            not rivals and _is_nearly_whole(best, words[self.start : self.end])
        )
        return Subject(thing, certainty, self._count(words), rivals, namesakes, is_unmistakable)

    def _count(self, words: Sequence[Word]) -> int | None:
        """Return the number before the name, as in "4 pistons", or after it, as in "piston x4".

        A bare number after a name counts only if there is no other word, since in "how do I make
        a drill 2" it may be a tier.
        """
        start = self.start
        while start and words[start - 1].names_a_mod and not words[start].gap:
            start -= 1
        may_follow_count = _AFTER_COUNT.issuperset(words[start].gap) and (
            start == 1 or not words[start].is_japanese
        )
        if start and may_follow_count and words[start - 1].count is not None:
            return words[start - 1].count
        after = words[self.end : self.end + 2]
        is_first = not start and _AFTER_COUNT.issuperset(words[0].gap)
        is_alone = is_first and len(after) == 1 and not after[0].gap
        if after and (is_alone or after[0].text.startswith("x") or after[-1].text.startswith("шт")):
            return after[0].count
        return None


def _is_nearly_whole(fit: Fit, run: Sequence[Word]) -> bool:
    """Return True if words that are not quite a name can hardly mean anything else.

    Words may be left off a name's start or be shortened, but "iron armor" is no Iron Horse Armor.
    """
    name_words = folded(fit.spelling.name).split()
    pairs = zip(reversed(run), reversed(name_words), strict=False)
    is_ending = 1 < len(run) <= len(name_words) and all(
        part.startswith(word.text.removesuffix("s")) for word, part in pairs
    )
    if fit.is_guess:
        return bool(fit.closeness) and (is_ending or _has_only_a_typo(fit, run))
    # In another language the words may be all of a name of the game's, which a server lacks.
    is_most = len(run) >= _WORDS_OF_SURE_PART and fit.words_missing <= 1
    return fit.spelling.language == ENGLISH and (is_ending or is_most)


def _has_only_a_typo(fit: Fit, run: Sequence[Word]) -> bool:
    """Return True if words are a name with a slip in it.

    A short word that differs by a letter is likely to be another word: a "wooden home" is no
    Wooden Hoe. So in a short one, only a letter that is left out counts.
    Nor is "plastic" a PlaStick.
    """
    typed = " ".join(word.text for word in run)
    own_name = folded(fit.spelling.name).replace("'", "")  # Leaving that out is no typo.
    names = own_name, plain_name(id_of(fit.spelling.thing)).casefold()
    misspelt = (word.text for word in run if not word.terms <= fit.spelling.terms)
    is_long = all(len(text) >= _SHORTEST_SURE_TYPO for text in misspelt)
    for name in names:
        likeness = SequenceMatcher(None, typed, name)
        matched = sum(block.size for block in likeness.get_matching_blocks())
        lacks_a_letter = len(run) > 1 and matched == len(typed) == len(name) - 1
        is_alike = is_long and likeness.ratio() >= _SURE_LIKENESS
        if (lacks_a_letter or is_alike) and not name.startswith(typed):
            return True
    return False


def _is_rival(other: str, best: Fit) -> bool:
    """Return True if a thing that fits as well as the best may as well be the one that is meant.

    "Chest" is the game's own, and "osmium" is the ingot. "Hydrogen" may be a fluid or a chemical.
    """
    thing = best.spelling.thing
    if best.closeness and mod_of(thing) == GAME and mod_of(other) != GAME:
        return False
    if registry_of(other) is registry_of(thing):
        return True
    return is_measured(other) and best.spelling.form is not Form.MATERIAL and mod_of(thing) != GAME


def find_mentions(words: Sequence[Word], fitter: Fitter) -> list[Mention]:
    """Return the runs of words that name things, in order. A longer run wins over those in it."""
    found: list[Mention] = []
    taken: set[int] = set()
    for start, end in _runs(words):
        if taken.isdisjoint(range(start, end)) and (fits := fitter.fits(words[start:end])):
            mention = Mention(start, end, fits)
            if not _has_needless_filler(mention, words):
                found.append(mention)
                taken.update(range(start, end))
    whole = [mention for mention in found if _stands_alone(mention, words, fitter)]
    nouns = [mention for mention in whole if not _is_only_a_verb(mention, words)]
    nouns = [mention for mention in nouns if not _is_kind_asked_for(mention, words)] or nouns
    return sorted(nouns or whole, key=lambda mention: mention.start)[:MOST_SUBJECTS]


def _runs(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each run that may be a name, longest and last first."""
    for length in range(min(len(words), _WORDS_IN_A_NAME), 0, -1):
        for start in range(len(words) - length, -1, -1):
            run = words[start : start + length]
            gaps = {stop_word for word in run[1:] for stop_word in word.gap}
            has_topic = any(word.role is not Role.FILLER for word in run)
            if has_topic and gaps.isdisjoint(_SENTENCE_MARKS):
                yield start, start + length


def _has_needless_filler(mention: Mention, words: Sequence[Word]) -> bool:
    """Return True if a word such as "craft" or "4" was taken into a name that it hardly fits."""
    best = mention.fits[0]
    run = words[mention.start : mention.end]
    if best.closeness:
        return False
    if any(word.count and not word.terms <= best.spelling.terms for word in run):
        return True
    topics = [word for word in run if word.role is Role.TOPIC]
    return len(run) > 1 and run[0].role is not Role.TOPIC and len(topics) < 2 and not run[1].gap


def _stands_alone(mention: Mention, words: Sequence[Word], fitter: Fitter) -> bool:
    """Return False if the words are only a part of a longer name, as "iron" is in "iron farm"."""
    best = mention.fits[0]
    run = words[mention.start : mention.end]
    is_whole = bool(best.closeness) and not best.is_guess
    if is_whole and best.spelling.language not in (ENGLISH, RUSSIAN):
        return True  # In other languages we cannot tell which words are only grammar.
    after = words[mention.end] if mention.end < len(words) else None
    before = words[mention.start - 1] if mention.start else None
    if before and before.count and not before.gap and mention.start > 1:
        before = words[mention.start - 2]  # The number is in the name, as in "speed 2 potion".
    has_word_after = bool(after and after.role is Role.TOPIC and not after.gap)
    if after and after.gap == ("of",) and after.role is not Role.FILLER:
        return False
    has_word_before = bool(before and before.role is Role.TOPIC and not run[0].gap)
    if len(run) == 1:
        return not (has_word_before or has_word_after)
    if has_word_after and fitter.wants_a_thing:
        return False
    return is_whole or not has_word_before


def _is_only_a_verb(mention: Mention, words: Sequence[Word]) -> bool:
    """Return True for a word such as "smoke" in "how do I smoke fish"."""
    return mention.end - mention.start == 1 and words[mention.start].role is Role.VERB


def _is_kind_asked_for(mention: Mention, words: Sequence[Word]) -> bool:
    """Return True for "fuel" in "what fuel does a stove take", which is no one thing's name."""
    follows_what = words[mention.start].gap[-1:] in (("what",), ("which",))
    return follows_what and not mention.fits[0].closeness
