"""Splits a question into words, and tells those that may name a thing from the rest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from bridge.knowledge.catalog.spellings import SpellingIndex, join_letters
from bridge.knowledge.intent import is_intent_word
from bridge.knowledge.terms import folded

MOST_QUESTION_WORDS = 24
"""Limit: The words of a question that are searched for the names of items. Later words are skipped.
"""

_SHORTEST_HALF = 3
_COMPOUND_LENGTH = 24

_JAPANESE = "\u3041-\u3096\u30a1-\u30faー\u3400-\u9fff々"
_TOKEN = re.compile(rf"[{_JAPANESE}]+|[^\W_{_JAPANESE}]+|[,.;?!+&/、。](?!\d)")
_POSSESSIVE = re.compile(r"['’]s\b")
_CONTRACTION = re.compile(r"(?<=n)['’](?=t\b)")
JAPANESE_COUNT = re.compile(r"(\d+)\s*(?:個|つ|台|本|枚|基)分?")
_JAPANESE_COUNT_OF = re.compile(f"{JAPANESE_COUNT.pattern}の?")
# Japanese has no spaces, so a name is what is left between these.
_JAPANESE_GRAMMAR = re.compile(
    r"^(?:じゃあ?|では|それで|あと|ねえ)|(?:って|[のをはがにでも])?"
    r"(?:(?:どう|どこ|どれ|いくつ|これ|それ|なに|教え|つく[りるれっ]|つか[えいう]|ほしい|欲し|"
    r"作[りるれっ]|使[いうえっ]|手に入|掘[りるれ]|見つ|取れ|落と|売っ|洗[うっ]|砕[くい]|何[個枚本]?)"
    r"[\u3041-\u3096方道]*|(?:レシピ|[原全総]?材料|素材|入手(?:方法)?|用途|必要|合計|全部|場所|高さ|"
    r"作成(?:方法)?|クラフト(?![\u30a1-\u30fa])|ドロップ)[\u3041-\u3096]*)"
    r"|(?<![\u3041-\u3096])(?:から|[をはがにでと])(?![\u3041-\u3096])"
    r"|(?:って|について|とは|[はをの])(?![\w])"
)
_COUNT = re.compile(r"x?(\d{1,9})[xх]?")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}\b)")
_STACK_SIZE = 64
_NUMBER_WORDS = {
    "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9,
    "ten": 10, "twelve": 12, "dozen": 12, "sixteen": 16, "twenty": 20, "два": 2, "две": 2,
    "двух": 2, "три": 3, "трех": 3, "четыре": 4, "четырех": 4, "пять": 5, "пяти": 5, "шесть": 6,
    "шести": 6, "восемь": 8, "восьми": 8, "десять": 10, "десяти": 10,
}  # fmt: skip
_STACKS = re.compile(rf"\b(a|one|\d{{1,6}}|{'|'.join(_NUMBER_WORDS)}) (stacks? of|стак(а|ов)?)\b")
# What players say for a word of a name, where no rule leads from the one to the other.
_SHORT_FORMS = {
    "cobble": "cobblestone", "obby": "obsidian", "obi": "obsidian", "pick": "pickaxe",
    "gapple": "golden apple", "gapples": "golden apple",
    "echest": "ender chest", "workbench": "crafting table", "lapis": "lapis lazuli",
    "big": "large", "armour": "armor", "grey": "gray",
}  # fmt: skip
# These words often stand beside a name without being a part of it.
_FILLERS = frozenset(
    """
    actually again already another anyway asap auto automatic automatically best better bro btw
    burn burns carry cheap cheapest cost costs dude early easier easiest easily easy else enough
    even exactly extra fast faster fastest first forgot game give gives good guys help hmm hold
    holds idk item items kind like located look max mean min mod more most need needed needs new
    next normal now obtainable oh one ones other out over possible put quick quickly really
    regular remember require required requires right same set show simple spawn spawns stack
    stacks still stuff take takes thing things those these though thx today too total turn type
    ur usually vanilla wait wanna way ways wheres hows without wont work working works yo yet
    doesnt isnt
    быстро вообще давай еще зовут именно какую каком какой лучше много моде мода найти нужен нужна
    нужны обычный один одну пж плз проще работает скажи скажите способ такое теперь чего штук штуки
    всего искать высоте ресурсов ресов этого него нее такой ладно ок
    """.split()  # noqa: SIM905
)
_KINDS_OF_PLACE = frozenset({"chest", "chests", "structure", "structures", "mob", "mobs"})
_BEFORE_VERB = frozenset({"i", "u", "you", "we", "to", "ya"})
# A verb has a vowel before "ing", which "string" has not.
_VERB_ENDING = re.compile(r"[aeiouy].*ing$|..(ть|ться|тся)$")


class Role(Enum):
    """What a word may be in a question."""

    TOPIC = auto()
    """It names something, so a name beside it is only a part of a longer one."""
    VERB = auto()
    """It seems to be a verb, but may be a name too."""
    FILLER = auto()
    """It is a usual part of a question. It can be in a name, but is none by itself."""


@dataclass
class Word:
    """A word of a question that is not a stop word."""

    text: str
    terms: frozenset[str]
    role: Role
    gap: tuple[str, ...]
    """The stop words and punctuation between it and the word before."""
    tail: tuple[str, ...] = ()
    """The stop words and punctuation after it, if it is the last word."""
    names_a_mod: bool = False

    @property
    def count(self) -> int | None:
        """The number that it is, if any. "4x" is one, and "4k" is not."""
        found = _COUNT.fullmatch(self.text)
        return int(found[1]) if found else _NUMBER_WORDS.get(self.text)

    @property
    def is_japanese(self) -> bool:
        """Whether it is Japanese, in which it may be a whole phrase."""
        return bool(re.match(f"[{_JAPANESE}]", self.text))


def split_words(text: str, spellings: SpellingIndex) -> list[Word]:
    """Return the question's words, with short forms written out and joined words parted."""
    words: list[Word] = []
    gap: list[str] = []
    for token in _tokens(text):
        for part in _written_out(token, spellings):
            terms = spellings.terms.of(part)
            if not terms:
                gap.append(part)
                continue
            word = Word(part, terms, Role.TOPIC, tuple(gap))
            word.role = _role(word)
            words.append(word)
            gap = []
        if len(words) >= MOST_QUESTION_WORDS:
            break
    if words:
        words[-1].tail = tuple(gap)
    return words


def _tokens(text: str) -> list[str]:
    """Return the text's words and its punctuation."""
    text = _CONTRACTION.sub("", _POSSESSIVE.sub("", join_letters(folded(text))))
    text = _JAPANESE_COUNT_OF.sub(r" x\1 ", with_plain_counts(text))
    return _TOKEN.findall(_JAPANESE_GRAMMAR.sub("、", text))


def with_plain_counts(text: str) -> str:
    """Return folded text with plain digits for counts such as "1,000" and "two stacks of"."""
    return _STACKS.sub(_items_in_stacks, _THOUSANDS_COMMA.sub("", text))


def _items_in_stacks(found: re.Match[str]) -> str:
    """Return the number that a phrase such as "2 stacks of" stands for."""
    stacks = int(found[1]) if found[1].isdecimal() else _NUMBER_WORDS.get(found[1], 1)
    return str(_STACK_SIZE * stacks)


def known_halves(word: str, spellings: SpellingIndex) -> Iterator[tuple[str, str]]:
    """Yield each way to part a word into two that names have, or into "auto" and one."""
    if word.isascii() and word.isalpha() and len(word) <= _COMPOUND_LENGTH:
        for at in range(_SHORTEST_HALF, len(word) - _SHORTEST_HALF + 1):
            first, second = word[:at], word[at:]
            if (first == "auto" or _is_known(first, spellings)) and _is_known(second, spellings):
                yield first, second


def _written_out(token: str, spellings: SpellingIndex) -> Sequence[str]:
    """Return the words that a token stands for, such as "golden apple" for "gapple"."""
    if token in _SHORT_FORMS and _is_known(_SHORT_FORMS[token], spellings):
        return _SHORT_FORMS[token].split()
    if _is_filler(token) or not spellings.terms.of(token) or _is_known(token, spellings):
        return [token]
    return next(known_halves(token, spellings), [token])


def _is_known(text: str, spellings: SpellingIndex) -> bool:
    """Return True if the text has terms, and each of them is in some name."""
    terms = spellings.terms.of(text)
    return bool(terms) and all(map(spellings.has_term, terms))


def _role(word: Word) -> Role:
    """Return what a word may be, judging by itself and by the word before it."""
    if word.is_japanese:
        return Role.TOPIC
    if _is_filler(word.text) or word.count is not None:
        return Role.FILLER
    if word.text in _KINDS_OF_PLACE and word.gap[-1:] in (("which",), ("what",)):
        return Role.FILLER
    if _BEFORE_VERB.intersection(word.gap[-1:]) or _VERB_ENDING.search(word.text):
        return Role.VERB
    return Role.TOPIC


def _is_filler(text: str) -> bool:
    """Return True for a word that is a usual part of a question."""
    return text in _FILLERS or is_intent_word(text)
