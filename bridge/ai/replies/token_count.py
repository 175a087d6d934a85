"""Estimates the tokens that a model has written, without its tokenizer."""

import re
from dataclasses import dataclass

_LONG_TOKEN_CHARACTERS = 8  # In no language is the average token longer.
_USUAL_TOKEN_CHARACTERS = 4
_SHORT_TOKEN_BYTES = 3  # Prose has 4 to 7 bytes for each token, and Japanese 3 or more.
_JSON_TOKEN_BYTES = 2
_WORD_OR_SIGN = re.compile(r"[^\W\d]+|\S")


@dataclass
class TokenCount:
    """A low and a high estimate of the tokens in a reply, which comes in one piece or in many."""

    most: float = 0
    """The high estimate. On English, Russian, Japanese, code and a crash log it was 1.05 to 2
    times the count of SmolLM3's tokenizer. A tokenizer as old as GPT-2's can count more."""
    _pieces: int = 0
    _characters: int = 0

    @property
    def fewest(self) -> int:
        """The low estimate. A piece has a token at least, unless a proxy sends single letters."""
        by_pieces = min(self._pieces, self._characters // _USUAL_TOKEN_CHARACTERS)
        return max(by_pieces, self._characters // _LONG_TOKEN_CHARACTERS)

    def add_text(self, text: str) -> None:
        """Count a piece of text. Each word, digit and punctuation mark may be a token."""
        by_bytes = len(text.encode()) / _SHORT_TOKEN_BYTES
        by_words = sum(1 for _match in _WORD_OR_SIGN.finditer(text))
        self._add(len(text), max(by_bytes, by_words))

    def add_json(self, size: int) -> None:
        """Count this many bytes of a tool call."""
        self._add(size, size / _JSON_TOKEN_BYTES)

    def _add(self, characters: int, most: float) -> None:
        if characters:
            self._pieces += 1
            self._characters += characters
            self.most += max(1, most)
