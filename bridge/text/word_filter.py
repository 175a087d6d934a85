"""Finds blocked words, however they are cased, accented or styled."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence

from bridge.common.errors import InvalidError
from bridge.text.spans import Span, safe_to_show, shorten

MAX_BLOCKED_WORDS = 2000
"""Limit: The entries in `blockedWords`. A longer list is refused."""

_UNSPACED = "\u1100-\u11ff\u3000-\ud7ff"  # These scripts have no gap between words.
_LETTER = rf"[^\W_{_UNSPACED}]"
_HIRAGANA_TO_KATAKANA = {code: code + 0x60 for code in range(0x3041, 0x3097)}
# These letters look alike, pair by pair.
_CYRILLIC = "аеорсухкмт"
_LATIN = "aeopcyxkmt"
_MIXED_WORD = re.compile(r"(?<![a-zа-я])(?:[a-z]++[а-я]|[а-я]++[a-z])[a-zа-я]*")


def check_words(words: Sequence[str]) -> None:
    """Raise InvalidError if the `blockedWords` setting is too long or has a malformed entry."""
    if len(words) > MAX_BLOCKED_WORDS:
        raise InvalidError(
            "blockedWords may have at most {limit:,} entries. Remove some of them",
            limit=MAX_BLOCKED_WORDS,
        )
    for word in words:
        if not re.fullmatch(r"[^*,]+", _fold(word).strip("* ")):
            raise InvalidError(
                'blockedWords has the invalid entry "{word}". Put each word in its own '
                'quotes, and use * only at the start or end of a word, as in ["a", "b*"]',
                word=shorten(word, 40),
            )


def find_blocked_word(text: str, words: tuple[str, ...]) -> str | None:
    """Return the first blocked word in the text, as it was typed, or None."""
    if not words:
        return None
    text = safe_to_show(text)
    return next((text[start:end] for start, end in _find_matches(text, words)), None)


def star_out(spans: Sequence[Span], words: tuple[str, ...]) -> list[Span]:
    """Replace each blocked word with stars, even across several spans or in hover text."""
    if not words:
        return [*spans]
    safe = [span._replace(text=safe_to_show(span.text)) for span in spans]
    starred = iter(_starred("".join(span.text for span in safe), words))
    return [
        span.with_text("".join(itertools.islice(starred, len(span.text))))._replace(
            hover=span.hover and _starred(safe_to_show(span.hover), words)
        )
        for span in safe
    ]


def _starred(text: str, words: tuple[str, ...]) -> str:
    """Return text of the same length, with stars in place of each blocked word."""
    characters = [*text]
    for start, end in _find_matches(text, words):
        characters[start:end] = (c if c.isspace() else "*" for c in characters[start:end])
    return "".join(characters)


def _find_matches(text: str, words: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each blocked word in the text.

    A word that mixes Latin and Cyrillic letters is read in both scripts. A word in one script is
    not, so "pot" is never taken for Russian.
    """
    # Folding changes the length, so keep the index that each folded character came from.
    origins = [at for at, character in enumerate(text) for _piece in _fold_character(character)]
    folded = _fold(text)
    readings = (_unify_script(folded, _CYRILLIC, _LATIN), _unify_script(folded, _LATIN, _CYRILLIC))
    for reading in dict.fromkeys([folded, *readings]):
        for found in _pattern(words).finditer(reading):
            yield origins[found.start()], origins[found.end() - 1] + 1


def _unify_script(text: str, letters: str, look_alikes: str) -> str:
    """Replace these letters with their look-alikes, in each word that mixes the two scripts."""
    table = str.maketrans(letters, look_alikes)
    return _MIXED_WORD.sub(lambda word: word[0].translate(table), text)


@functools.lru_cache(1)
def _pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    """Compile one pattern that matches any of the blocked words in folded text."""
    at_word_start = ["(?!)"]  # This matches nothing, so that the group is never empty.
    anywhere: list[str] = []
    for word in sorted(map(_fold, words), key=len, reverse=True):
        bare = word.strip("* ")
        pattern = r"[\s_.-]+".join(map(re.escape, bare.split()))
        if word.endswith("*"):
            pattern += f"{_LETTER}*"
        elif re.match(_LETTER, bare[-1]):
            pattern += f"(?!{_LETTER})"
        if re.match(_LETTER, word):
            at_word_start.append(pattern)
        else:
            anywhere.append(pattern)
    any_at_word_start = f"(?<!{_LETTER})(?:{'|'.join(at_word_start)})"
    return re.compile("|".join([any_at_word_start, *anywhere]))


def _fold(text: str) -> str:
    """Normalize text for matching, one character at a time."""
    return "".join(map(_fold_character, text))


@functools.lru_cache(4096)
def _fold_character(character: str) -> str:
    """Normalize a character's case and form, and drop accents and invisible characters.

    A kana's voicing mark is kept, since it makes another letter.
    """
    pieces = unicodedata.normalize("NFKD", character).casefold().translate(_HIRAGANA_TO_KATAKANA)
    return "".join(
        piece
        for piece in pieces
        if unicodedata.category(piece) not in ("Mn", "Cf") or piece in "\u3099\u309a"
    )
