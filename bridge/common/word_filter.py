"""Finds blocked words, however they are cased, accented or styled."""

import functools
import re
import unicodedata
from collections.abc import Sequence

from bridge.common.errors import InvalidError
from bridge.common.text import Span, safe_to_show, shorten

MAX_BLOCKED_WORDS = 2000

_UNSPACED = "\u1100-\u11ff\u3000-\ud7ff"  # Scripts with no gap between words.
_LETTER = rf"[^\W_{_UNSPACED}]"
_ALIKE = str.maketrans("аеорсухкмт", "aeopcyxkmt") | {c: c + 0x60 for c in range(0x3041, 0x3097)}


def check_words(words: Sequence[str]) -> None:
    if len(words) > MAX_BLOCKED_WORDS:
        raise InvalidError("blockedWords may have {limit:,} entries", limit=MAX_BLOCKED_WORDS)
    for word in words:
        if not _fold(word).strip("* ") or "," in word:
            raise InvalidError(
                'blockedWords has "{word}". Put each word in quotes of its own, as in ["a", "b*"]',
                word=shorten(word, 40),
            )


def has_blocked_word(text: str, words: tuple[str, ...]) -> bool:
    return bool(words and _pattern(words).search(_fold(safe_to_show(text))))


def star_out(spans: Sequence[Span], words: tuple[str, ...]) -> list[Span]:
    """A word may run across styles."""
    if not words:
        return [*spans]
    texts = [safe_to_show(span.text) for span in spans]
    characters = [*"".join(texts)]
    origins = [at for at, character in enumerate(characters) for _piece in _fold_one(character)]
    for found in _pattern(words).finditer(_fold("".join(texts))):
        for at in range(origins[found.start()], origins[found.end() - 1] + 1):
            characters[at] = characters[at] if characters[at].isspace() else "*"
    left = iter(characters)
    return [
        span._replace(text="".join(next(left) for _character in text))
        for span, text in zip(spans, texts, strict=True)
    ]


@functools.lru_cache(1)
def _pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    at_word_start, anywhere = ["(?!)"], list[str]()
    for word in sorted(map(_fold, words), key=len, reverse=True):
        bare = word.strip("* ")
        pattern = r"\s+".join(map(re.escape, bare.split()))
        if word.endswith("*"):
            pattern += f"{_LETTER}*"
        elif re.match(_LETTER, bare[-1]):
            pattern += f"(?!{_LETTER})"
        (at_word_start if re.match(_LETTER, word) else anywhere).append(pattern)
    return re.compile("|".join([f"(?<!{_LETTER})(?:{'|'.join(at_word_start)})", *anywhere]))


def _fold(text: str) -> str:
    return "".join(map(_fold_one, text))


@functools.lru_cache(4096)
def _fold_one(character: str) -> str:
    """Drop accents and invisible characters. A kana's voicing mark makes it another letter."""
    pieces = unicodedata.normalize("NFKD", character).casefold().translate(_ALIKE)
    return "".join(
        piece
        for piece in pieces
        if unicodedata.category(piece) not in ("Mn", "Cf") or piece in "\u3099\u309a"
    )
