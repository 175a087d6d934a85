"""Keeps keys and passwords out of everything the bridge shows or writes."""

import heapq
import re
from collections.abc import Iterator

MASK = "****"
_PIECE = 12  # Providers echo keys in part: this many characters in a row give one away.
_WORD_LENGTH = 9
_HARMLESS = 3  # Characters. Nearly any text ends in so short a piece of some key.
_KEY_LIKE = re.compile(r"(?![0-9-]+$)[A-Za-z0-9_-]{16}|(?>.*?://).*[@?]", re.DOTALL)


class Secret:
    """A value that prints masked, and that no encoder takes. Making one teaches it to `scrub`."""

    __slots__ = ("_value",)

    def __init__(self, value: str) -> None:
        self._value = value
        _scrubber.learn(value)

    def reveal(self) -> str:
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
        """Scrub the words of a server that was sent this secret, and so may quote even a
        short one, or its own masking of it, such as `sk-ab***wxyz`."""
        text = re.sub(r"(?<![\w-])[\w-]++(?:\*{2,}+|\.{3})[\w-]+", MASK, scrub(text))
        if not self._value:
            return text
        return re.sub(rf"(?<![A-Za-z0-9]){re.escape(self._value)}(?![A-Za-z0-9])", MASK, text)


def mask(key: str) -> str:
    return key[:4] + MASK if len(key) >= 5 else MASK


def scrub(text: str) -> str:
    """Replace each known secret, and each long piece of one, with stars."""
    return _scrubber.scrub(text)


def scrub_unfinished(text: str) -> str:
    """Scrub text that is still being written, less any end that may grow into a secret."""
    return _scrubber.without_open_end(scrub(text))


def mask_possible_keys(command: str) -> str:
    """Mask what may be a key in a mistyped command, which no parse can vouch for."""
    words = command.split(" ")
    typed = [index for index, word in enumerate(words) if word]
    about_keys = next((n for n, index in enumerate(typed) if "key" in words[index].lower()), None)
    is_about_hooks = "hook" in command.lower()
    for place, index in enumerate(typed):
        # In `keyname add groq URL KEY`, all after the name is suspect.
        is_late = about_keys is not None and place > about_keys + 2
        is_webhook = "://" in words[index] and is_about_hooks
        if is_late or is_webhook or _KEY_LIKE.match(words[index]):
            words[index] = mask(words[index])
    return " ".join(words)


class _Scrubber:
    def __init__(self) -> None:
        self._pieces: dict[int, set[str]] = {}  # By length.
        self._suspects = re.compile(r"(?!)")

    def learn(self, secret: str) -> None:
        # Local servers take stand-in keys such as `ollama`, and `minecraft` is a common RCON
        # password. Starring out a plain word wherever it comes up would only point at it.
        is_plain_word = secret.isalpha() and secret.islower() and len(secret) <= _WORD_LENGTH
        if len(secret) < 6 or is_plain_word:
            return
        size = min(len(secret), _PIECE)
        pieces = {secret[start : start + size] for start in range(len(secret) - size + 1)}
        # A new dict, since another thread may be going through the old one.
        self._pieces = {**self._pieces, size: self._pieces.get(size, set())}
        self._pieces[size] |= pieces
        has_spaces = any(map(str.isspace, secret)) or self._suspects.pattern.startswith(".")
        self._suspects = re.compile(rf"{'.' if has_spaces else '[^ ]'}{{{min(self._pieces)},}}")

    def scrub(self, text: str) -> str:
        return self._suspects.sub(self._scrub_run, text)

    def without_open_end(self, text: str) -> str:
        pieces = [piece for same_size in self._pieces.values() for piece in same_size]
        for length in range(min(_PIECE, len(text)), _HARMLESS, -1):
            if any(piece.startswith(text[-length:]) for piece in pieces):
                return text[: _HARMLESS - length]
        return text

    def _scrub_run(self, found: re.Match[str]) -> str:
        run = found[0]
        # Merged as they come: a run that is all keys has a hit at nearly every character.
        hits = heapq.merge(*(_hits(run, size, pieces) for size, pieces in self._pieces.items()))
        kept, done = [], -1
        for start, end in hits:
            if start > done:
                kept.append(run[max(done, 0) : start] + MASK)
            done = max(done, end)
        return "".join(kept) + run[max(done, 0) :]


def _hits(run: str, size: int, pieces: set[str]) -> Iterator[tuple[int, int]]:
    for start in range(len(run) - size + 1):
        if run[start : start + size] in pieces:
            yield start, start + size


_scrubber = _Scrubber()
