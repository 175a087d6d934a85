"""Keeps keys and passwords out of everything the bridge shows or writes."""

import heapq
import re
from collections.abc import Callable, Iterator

MASK = "****"
_PIECE_LENGTH = 12  # Providers echo keys in part. This many characters in a row give a key away.
_PLAIN_WORD_LENGTH = 9
_HARMLESS_LENGTH = 3  # Nearly any text ends in so short a piece of some key.
_KEY_LIKE = re.compile(r"(?![0-9-]+$)[A-Za-z0-9_-]{16}|(?>.*?://).*[@?]", re.DOTALL)
_SETTING_NAME = re.compile(r"[a-z]{2,14}(?:[A-Z][a-z]{1,14})+(?![A-Za-z0-9_-])")
_NAME_CHARACTERS = re.compile(r"[A-Za-z0-9_.-]+")
_KEY_PREFIX = re.compile(r"(?i)(?:[a-z]?sk|hf|xai|pplx|nvapi)[-_]")
_LONGEST_NAME_WORD_LENGTH = 28
"""Limit: The length of one word in a mistyped setting's name that an error repeats. A name with a
longer word could be an API key, so it is masked."""


class Secret:
    """A key or password that prints masked, and that no encoder accepts.

    Creating a Secret registers its value with `scrub`, so no code can forget to do that.
    """

    __slots__ = ("_value",)

    def __init__(self, value: str) -> None:
        self._value = value
        _scrubber.learn(value)

    def reveal(self) -> str:
        """Return the real value, to be sent or saved but never shown."""
        return self._value

    def __bool__(self) -> bool:
        return bool(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Secret) and other._value == self._value

    def __hash__(self) -> int:
        return hash(self._value)

    def __repr__(self) -> str:
        return mask(self._value)

    def scrub_echo(self, text: str) -> str:
        """Scrub a reply from a server that was sent this secret.

        This is stricter than `scrub`, since that server may quote even a short secret, or its own
        masking of the secret, such as `sk-ab***wxyz`.
        """
        text = re.sub(r"(?<![\w-])[\w-]++(?:\*{2,}+|\.{3})[\w-]+", MASK, scrub(text))
        if not self._value:
            return text
        return re.sub(rf"(?<![A-Za-z0-9]){re.escape(self._value)}(?![A-Za-z0-9])", MASK, text)


def mask(key: str) -> str:
    """Return the first four characters of a key and then stars, or only stars for a short key."""
    return key[:4] + MASK if len(key) >= 5 else MASK


def scrub(text: str) -> str:
    """Replace each known secret, and each long piece of one, with stars."""
    return _scrubber.replace(text, lambda _secret: MASK)


def replace_secrets(text: str, cover: Callable[[str], str]) -> str:
    """Replace each part that `scrub` would hide with what `cover` returns for it."""
    return _scrubber.replace(text, cover)


def scrub_unfinished(text: str) -> str:
    """Scrub text that is still being written, and cut off an end that may grow into a secret."""
    return _scrubber.trim_partial_secret(scrub(text))


def mask_possible_keys(command: str) -> str:
    """Mask each word that may be a key, in a mistyped command that could not be parsed.

    A setting's name is as long as a key, but stays readable.
    """
    words = command.split(" ")
    indexes = [index for index, word in enumerate(words) if word]
    key_word_place = next(
        (place for place, index in enumerate(indexes) if "key" in words[index].lower()), None
    )
    is_about_hooks = "hook" in command.lower()
    for place, index in enumerate(indexes):
        # In `config set NAME VALUE`, the name may be misspelt in any way.
        is_name_expected = place >= 2 and words[indexes[place - 2]].lower() == "config"
        is_after_key_word = key_word_place is not None and place > key_word_place
        if is_name_expected and not is_after_key_word and _looks_like_words(words[index]):
            continue
        # In `keyname add groq URL KEY`, any word after the name may be the key.
        is_after_name = key_word_place is not None and place > key_word_place + 2
        is_webhook = "://" in words[index] and is_about_hooks
        if is_after_name or is_webhook or _may_be_key(words[index]):
            words[index] = mask(words[index])
    return " ".join(words)


def mask_unless_name(typed: str) -> str:
    """Return what was typed as a setting's name. It is masked only if it seems to be a secret."""
    return typed if _looks_like_words(typed) else mask_possible_keys(typed)


def _may_be_key(word: str) -> bool:
    """Return True if a word is long enough to be a key, and is not written like a setting."""
    name = _SETTING_NAME.match(word)
    if name and _looks_like_words(name[0]):
        word = word[name.end() + 1 :]  # In `someSetting=VALUE`, the value may still be a key.
    return bool(_KEY_LIKE.match(word))


def _looks_like_words(typed: str) -> bool:
    """Return True if the text looks like a name made of words, and not like a pasted secret.

    A secret splits into short runs of letters and digits, or starts with a provider's prefix.
    """
    if not _NAME_CHARACTERS.fullmatch(typed) or _KEY_PREFIX.match(typed):
        return False
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", typed)
    lengths = [len(word) for word in words] or [0]
    has_number = re.search(r"\d{4}|\d\D+\d", typed)
    is_short = max(lengths) <= _LONGEST_NAME_WORD_LENGTH
    return not has_number and is_short and sum(lengths) >= 3 * len(words)


class _Scrubber:
    """Remembers the pieces of every secret, and finds them in text."""

    def __init__(self) -> None:
        self._pieces: dict[int, set[str]] = {}  # The key is the pieces' length.
        self._candidates = re.compile(r"(?!)")
        """Matches each run of text that is long enough to hold a piece."""

    def learn(self, secret: str) -> None:
        """Remember a secret, unless it is very short or a plain word."""
        # Local servers take placeholder keys such as `ollama`, and `minecraft` is a common RCON
        # password. Starring out a plain word wherever it comes up would only reveal it.
        is_plain_word = secret.isalpha() and secret.islower() and len(secret) <= _PLAIN_WORD_LENGTH
        if len(secret) < 6 or is_plain_word:
            return
        size = min(len(secret), _PIECE_LENGTH)
        pieces = {secret[start : start + size] for start in range(len(secret) - size + 1)}
        # Make a new dict, since another thread may be iterating over the old one.
        self._pieces = {**self._pieces, size: self._pieces.get(size, set())}
        self._pieces[size] |= pieces
        has_spaces = any(map(str.isspace, secret)) or self._candidates.pattern.startswith(".")
        character = "." if has_spaces else "[^ ]"
        self._candidates = re.compile(rf"{character}{{{min(self._pieces)},}}")

    def replace(self, text: str, cover: Callable[[str], str]) -> str:
        """Replace each known piece in the text with what `cover` returns for it."""
        return self._candidates.sub(lambda found: self._replace_in_run(found[0], cover), text)

    def trim_partial_secret(self, text: str) -> str:
        """If the text ends in the start of a secret, cut that to its first three characters."""
        pieces = [piece for same_size in self._pieces.values() for piece in same_size]
        for length in range(min(_PIECE_LENGTH, len(text)), _HARMLESS_LENGTH, -1):
            if any(piece.startswith(text[-length:]) for piece in pieces):
                return text[: _HARMLESS_LENGTH - length]
        return text

    def _replace_in_run(self, run: str, cover: Callable[[str], str]) -> str:
        """Cover the known pieces in one run of text. Pieces that touch are covered as one."""
        # The hits are merged lazily: a run that is all keys has one at nearly every character.
        hits_by_size = (_find_pieces(run, size, pieces) for size, pieces in self._pieces.items())
        stretches: list[list[int]] = []
        for start, end in heapq.merge(*hits_by_size):
            if not stretches or start > stretches[-1][1]:
                stretches.append([start, end])
            stretches[-1][1] = max(stretches[-1][1], end)
        kept = []
        done = 0
        for start, end in stretches:
            kept += [run[done:start], cover(run[start:end])]
            done = end
        return "".join(kept) + run[done:]


def _find_pieces(run: str, size: int, pieces: set[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each place where the run has one of the pieces."""
    for start in range(len(run) - size + 1):
        if run[start : start + size] in pieces:
            yield start, start + size


_scrubber = _Scrubber()
