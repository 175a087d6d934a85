"""Reduces a question to its frame, which is what it asks without what it asks about.

The frame of "Hey, how do I make 4 pistons in Create?" is `how do i make N X`. X is a name, N is a
number, and P is a process such as "washing". Greetings, articles and mods' names are left out.
"""

import re
from collections.abc import Container, Iterable, Sequence

from bridge.knowledge.guide_terms import language_of
from bridge.knowledge.question.matching import Mention
from bridge.knowledge.question.words import JAPANESE_COUNT, Word
from bridge.knowledge.terms import folded
from bridge.minecraft.content.names import JAPANESE

_TOKEN = re.compile(r"[^\W_]+")
_APOSTROPHE = re.compile("['’]")
_ARTICLE = re.compile("^(an?|the) ")
_OPENING = re.compile(
    r"^((can|could) (you|u) )?(tell|show|give|remind|explain)( me)? |^(do (you|u)|(does )?anyone) "
    r"know |^i (forgot|(need|want) to know) |^(скажи|подскажи|покажи|напомни|дай)(те)? "
)
_IDLE_WORDS = re.compile(
    r"\b((in|from|with|в|из) )?(M( M)*( mod)?|minecraft|майнкрафте)\b"
    r"|\b(on|in) this (server|pack)\b"
    r"|\b(an?|the|some|any|me|pl[sz]|please|thanks|thx|ty|hey|hi|hello|yo|ok|okay|cool|nice|oh|so"
    r"|and|also|now|again|bro|dude|exactly|actually|even|here"
    r"|а|и|мне|ок|ладно|привет|пожалуйста|пж|плз|спасибо|вообще|теперь|шт|штук[иа]?)\b"
)
_IDLE_JAPANESE = re.compile(r"^(じゃあ|では|あと|ねえ)|Mの|me(?=X)|ください|[\W_]")
# "Where is the beacon?" asks for one that somebody built.
_ONE_PARTICULAR = re.compile(r"\bwhere (is|are) the\b")
_PRONOUN = re.compile(
    r"\b((this|that)( item| thing| block| one)?|it|them|these|those|one$)\b"
    r"|\b(это|этим|этого|его|ее|их|он|она|оно|они)\b|これ|それ"
)
_TWO_FOR_TO = re.compile(r"\b(how|where|what) N")  # As in "how 2 craft".
_NAMED_FIRST = re.compile(r"^(i )?(need|want|have|got|found) X (?=how|what|where)")


def frame_of(
    text: str, words: Sequence[Word], mentions: Sequence[Mention], process: Word | None
) -> str:
    """Return the frame of a question. `words`, which the mentions point into, lack the process."""
    starts = {mention.start for mention in mentions}
    in_names = {at for mention in mentions for at in range(mention.start, mention.end)}
    if language_of(text) == JAPANESE:
        return _japanese_frame(text, words, in_names)
    parts: list[str] = [*process.gap, "P"] if process else []
    for at, word in enumerate(words):
        if at in in_names:
            parts += [*word.gap, "X"] if at in starts else []
        elif word.names_a_mod:
            parts += [*word.gap, "M"]
        else:
            parts += [*word.gap, word.text if word.count is None else "N"]
    return _tidied(" ".join([*parts, *(words[-1].tail if words else _tokens(folded(text)))]))


def frame_around(text: str, names: Iterable[str]) -> str:
    """Return the frame of a question that has one of these names, perhaps with another ending."""
    plain = " ".join(_tokens(folded(text)))
    for name in sorted(names, key=len, reverse=True):
        letters = _ARTICLE.sub("", " ".join(_tokens(folded(name))))
        if letters.isascii():
            pattern = rf"(?<![a-z0-9]){letters}(e?s)?(?![a-z0-9])"
        else:
            pattern = rf"{letters.rstrip('аеиоыья')}[а-я]{{0,2}}"
        if letters:
            plain = re.sub(pattern, "X", plain)
    return _tidied(_IDLE_JAPANESE.sub("", plain) if language_of(text) == JAPANESE else plain)


def _japanese_frame(text: str, words: Sequence[Word], in_names: Container[int]) -> str:
    """Return the frame of Japanese text, whose grammar is not among its words."""
    frame = JAPANESE_COUNT.sub("N", folded(text))
    for at, word in enumerate(words):
        if at in in_names or word.names_a_mod:
            frame = frame.replace(word.text, "X" if at in in_names else "M", 1)
    return _tidied(re.sub("X+", "X", _IDLE_JAPANESE.sub("", frame)))


def _tokens(text: str) -> list[str]:
    """Return a text's words, without punctuation."""
    return _TOKEN.findall(_APOSTROPHE.sub("", text))


def _tidied(frame: str) -> str:
    """Return a frame without idle words, and with X for a pronoun that stands for the name."""
    frame = _TWO_FOR_TO.sub(r"\1 to", " ".join(_tokens(frame)))
    if _ONE_PARTICULAR.search(frame):
        return frame
    frame = _OPENING.sub("", " ".join(_IDLE_WORDS.sub(" ", frame).split()))
    if _PRONOUN.search(frame):
        frame = _NAMED_FIRST.sub("", frame)
    return frame if "X" in frame else _PRONOUN.sub("X", frame, count=1)
