"""Finds blocked words, however they are cased, accented or styled."""

import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence

from bridge.common.errors import InvalidError
from bridge.text.spans import Span, safe_to_show, shorten

MAX_BLOCKED_WORDS = 2000

_UNSPACED = "\u1100-\u11ff\u3000-\ud7ff"  # Scripts with no gap between words.
_LETTER = rf"[^\W_{_UNSPACED}]"
_KATAKANA = {code: code + 0x60 for code in range(0x3041, 0x3097)}
_CYRILLIC, _LATIN = "аеорсухкмт", "aeopcyxkmt"
_MIXED_WORD = re.compile(r"(?<![a-zа-я])(?:[a-z]++[а-я]|[а-я]++[a-z])[a-zа-я]*")


def check_words(words: Sequence[str]) -> None:
    if len(words) > MAX_BLOCKED_WORDS:
        raise InvalidError("blockedWords may have {limit:,} entries", limit=MAX_BLOCKED_WORDS)
    for word in words:
        if not re.fullmatch(r"[^*,]+", _fold(word).strip("* ")):
            raise InvalidError(
                'blockedWords has "{word}". Put each word in quotes of its own, with * only at its '
                'ends, as in ["a", "b*"]',
                word=shorten(word, 40),
            )


def find_blocked_word(text: str, words: tuple[str, ...]) -> str | None:
    """Return the first, as it was typed."""
    text = safe_to_show(text)
    return next((text[start:end] for start, end in _places(text, words)), None) if words else None


def star_out(spans: Sequence[Span], words: tuple[str, ...]) -> list[Span]:
    """A word may run across styles."""
    if not words:
        return [*spans]
    texts = [safe_to_show(span.text) for span in spans]
    characters = [*"".join(texts)]
    for start, end in _places("".join(texts), words):
        characters[start:end] = (c if c.isspace() else "*" for c in characters[start:end])
    left = iter(characters)
    return [
        span._replace(text="".join(next(left) for _character in text))
        for span, text in zip(spans, texts, strict=True)
    ]


def _places(text: str, words: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    """A word that mixes Latin and Cyrillic is read both ways. "pot" is never Russian."""
    origins = [at for at, character in enumerate(text) for _piece in _fold_one(character)]
    folded = _fold(text)
    readings = (_unmixed(folded, _CYRILLIC, _LATIN), _unmixed(folded, _LATIN, _CYRILLIC))
    for reading in dict.fromkeys([folded, *readings]):
        for found in _pattern(words).finditer(reading):
            yield origins[found.start()], origins[found.end() - 1] + 1


def _unmixed(text: str, letters: str, look_alikes: str) -> str:
    table = str.maketrans(letters, look_alikes)
    return _MIXED_WORD.sub(lambda word: word[0].translate(table), text)


@functools.lru_cache(1)
def _pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    at_word_start, anywhere = ["(?!)"], list[str]()
    for word in sorted(map(_fold, words), key=len, reverse=True):
        bare = word.strip("* ")
        pattern = r"[\s_.-]+".join(map(re.escape, bare.split()))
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
    pieces = unicodedata.normalize("NFKD", character).casefold().translate(_KATAKANA)
    return "".join(
        piece
        for piece in pieces
        if unicodedata.category(piece) not in ("Mn", "Cf") or piece in "\u3099\u309a"
    )
