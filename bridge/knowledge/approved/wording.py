"""Reduces a question to the words that carry its meaning, so that two spellings compare equal.

A wrong match is worse than none. So only what cannot change the meaning is dropped. The order of
the words stays, and so do numbers, prepositions, pronouns and "not", all of which a search drops.

These make no difference: capitals, punctuation, spaces, full-width letters, hiragana for katakana,
British or American spelling, greetings, "please", articles, "how to" for "how do I", plurals,
Russian endings and polite Japanese endings. Another number or sign ("tier 2", "VIP+") makes another
question, and so does kana in place of kanji.
"""

import re
import unicodedata
from os.path import commonprefix
from typing import NamedTuple, Self

from bridge.knowledge.approved.typos import is_typo
from bridge.knowledge.terms import Terms, folded, in_katakana

MOST_TYPOS = 2
"""Limit: The typos that a question may have and still get its approved answer. A question with more
typos goes to a model.
"""

_JAPANESE = "\u3041-\u3096\u30a1-\u30faー\u3400-\u9fff々"
# Matches a number with its sign, a word, or a sign that means something, as in "VIP+".
_WORD = re.compile(
    rf"(?:(?<!\w)-)?\d+(?:[.,:]\d+)*|[{_JAPANESE}]+|[^\W\d_{_JAPANESE}]+|[+%$€₽¥<>=]"
)
_APOSTROPHE = re.compile(r"['’‘`´]")
_SHORT_FORMS = {
    "u": "you", "ur": "your", "r": "are", "im": "i am", "cant": "can not", "cannot": "can not",
    "dont": "do not", "doesnt": "does not", "isnt": "is not", "arent": "are not",
    "wont": "will not", "whats": "what is", "wheres": "where is", "whos": "who is",
    "whens": "when is", "hows": "how is", "theres": "there is", "wat": "what", "wut": "what",
    "hwo": "how", "teh": "the", "cna": "can", "yuo": "you", "wats": "what is", "wen": "when",
    "wy": "why", "dose": "does", "sever": "server", "grey": "gray", "можноли": "можно",
    "че": "что", "чо": "что", "шо": "что", "скока": "сколько",
}  # fmt: skip
_ASIDES = "please|pls|plz|thanks|thx|thank you|lol|bro|guys|btw|пожалуйста|пж|пжл|плиз|плз|спасибо"
_OPENINGS = (
    f"{_ASIDES}|hey|hi|hello|yo|um+|uh+|hm+|ok|okay|so|and|sorry|excuse me|quick question|"
    "(?:(?:can|could) (?:you|someone|anyone) (?:please )?)?tell me|"
    "(?:does |do )?(?:anyone|anybody|you) know|"
    "привет|здравствуйте|эй|а|и|ну|слушай|ребят|ребята|народ|(?:под)?скажи(?:те)?(?: мне)?"
)


def _rules(*rules: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]


# Each is applied in turn, to the words with one space between them.
_REWRITES = _rules(
    (rf"^(?:(?:{_OPENINGS}) )+", ""),
    (rf"(?: (?:{_ASIDES}))+$", ""),
    (r" (?:(?:on|in) (?:this|the) server|на (?:этом )?сервере)$", ""),
    (r"\b(?:please|actually|exactly|пожалуйста|вообще|ли|же) ", ""),
    (r"\bcan (i|you|we) not\b", r"can not \1"),
    # British spellings become American ones.
    (r"(?<=[a-z]{3})our(?=(?:s|ed|ing|ite|ites|er)?\b)", "or"),
    (r"(?<=[a-z]{4})is(?=(?:e|es|ed|ing|ation)\b)", "iz"),
    (r"\b(cen|me|li|thea)tre", r"\1ter"),
    (r"\b(def|off|lic)ence", r"\1ense"),
    (r"\b(how|where) (?:(?:do|can) (?:i|you|we)|i can|to) ", r"\1 to "),
    (r"\b(как|где) (?:мне |можно |я могу )+", r"\1 "),
    (r"\b(?:an?|the|is|are|am|do|does) ", ""),
    (r"^(?:すみません|こんにちは|ねえ|あの[ーう]?|えっと|ちなみに) ?", ""),
    (r"(?:を|について|か)? ?(?:教えて|おしえて)(?:ください|下さい)?$", ""),
    (r"(?<=[\u3041-\u3096])[んの](?=です|でしょう|かな?$|$)", ""),
    (r"(?:です|でしょう)か?$|(?<=[するいたん])か[なね]?$", ""),
    ("出来", "でき"),
    ("何処", "どこ"),
    ("ありません$", "ない"),
    ("しません$", "しない"),
    ("します$", "する"),
    ("ります$", "る"),
    ("(?<=[いきえけせてべめれげ])ます$", "る"),
    ("(?<=[いきえけせてべめれげ])ません$", "ない"),
    (r"(?<=[a-z\u30a1-\u30faー])(?:って|の(?=[\u3400-\u9fff]))", ""),
    (r"(?<=[a-z\d \u30a1-\u30faー\u3400-\u9fff])(?:[はを]|って(?![\u3041-\u3096]))", ""),
    (r"(?<=[\u30a1-\u30faー]{3})ー(?![\u30a1-\u30fa])", ""),
)
# The stemmer also joins "banned" with "bans", and "general" with "generator". Those stay apart.
_ENGLISH_ENDING = re.compile(r"(?:e|y|ie|.?ing)?s?")
_RUSSIAN_PAST = re.compile(r"..[аеиыя]л[аои]?(?:с[ья])?$")


class Wording(NamedTuple):
    """The words of a question that matter, in their order."""

    words: tuple[str, ...]
    forms: tuple[str, ...]
    """The same words, with no endings such as that of a plural."""

    @classmethod
    def of(cls, question: str, terms: Terms) -> Self:
        """Reduce a question. One with no letters or digits has no words."""
        visible = (letter for letter in question if unicodedata.category(letter) != "Cf")
        plain = _APOSTROPHE.sub("", folded(_APOSTROPHE.sub("", "".join(visible))))
        found = _WORD.findall(plain.replace("&", " and "))
        text = " ".join(_SHORT_FORMS.get(word, word) for word in found)
        for pattern, replacement in _REWRITES:
            text = pattern.sub(replacement, text) or text
        words = tuple(in_katakana(text).split())
        return cls(words, tuple(_form_of(word, terms) for word in words))

    @property
    def keys(self) -> tuple[str, str]:
        """Two texts, either of which is equal for the same question. The first is the stricter.

        The first has no spaces, so that "x-ray" is "xray", but "1 2" does not become "12".
        """
        return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(self.words)), " ".join(["~", *self.forms])

    def is_misspelling_of(self, other: Self) -> bool:
        """Return True if the two differ by nothing but word forms, spaces and a few typos."""
        mine = theirs = typos = 0
        while mine < len(self.words) and theirs < len(other.words):
            if self.forms[mine] == other.forms[theirs]:
                pass
            elif self._has_pair_at(mine, other.words[theirs]):
                mine += 1
            elif other._has_pair_at(theirs, self.words[mine]):
                theirs += 1
            elif typos < MOST_TYPOS and is_typo(self.words[mine], other.words[theirs]):
                typos += 1
            else:
                return False
            mine, theirs = mine + 1, theirs + 1
        return (mine, theirs) == (len(self.words), len(other.words))

    def _has_pair_at(self, at: int, joined: str) -> bool:
        """Return True if the two words from this place on make up the given word."""
        return joined == "".join(self.words[at : at + 2]) and joined.isalpha()


def _form_of(word: str, terms: Terms) -> str:
    """Return a word without an ending that leaves its meaning alone. A short word has none."""
    if len(word) < 4:
        return word
    stem = terms.stem(word)
    if not word.isascii():
        is_past = _RUSSIAN_PAST.search(word) and not stem.endswith("л")
        return f"{stem}л" if is_past else stem
    ending = word.removeprefix(commonprefix([word, stem]))  # noqa: RUF071 - These are no paths.
    return stem if _ENGLISH_ENDING.fullmatch(ending) else word.removesuffix("s")
