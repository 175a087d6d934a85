"""Joins the pieces of a streamed text, for providers that repeat what they have already sent."""

from bridge.ai.replies.marks import ANSWER_START

# How many repeated letters show that each piece holds all the text so far. Fewer happen by chance,
# as in "1" followed by "10".
_LIKELY_LETTERS = 3
_CERTAIN_LETTERS = 24
_SHORTEST_REPEAT = 3
_LONG_REPEAT = 20
# The longest answer that is recognised when it is repeated without its reasoning.
_RECENT_LENGTH = 16_384
_MARK_LENGTH = 40


class TextPieces:
    """The text of a stream, with the provider's repeats removed.

    A piece that may be a repeat is kept apart, until later pieces show what it is.
    """

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._each_extends_last = True
        self._repeated_letters = 0
        self._possible_repeat = ""
        self._blanks: list[str] = []
        """White space after what may be a repeat, which does not show whether it is one."""
        self._recent = self._last_words = ""

    def __len__(self) -> int:
        """Return the number of characters stored, which may still include repeats."""
        return self._length

    def add(self, piece: str) -> None:
        """Add the next piece. White space after a possible repeat is held back for now."""
        if piece.isspace() and (self._possible_repeat or self._repeated_letters):
            self._blanks.append(piece)
        elif piece:
            if self._blanks:
                self._add("".join(self._blanks))
                self._blanks = []
            self._add(piece)

    def _add(self, piece: str) -> None:
        """Append a piece, replace the text with it, or set it aside as a possible repeat."""
        if self._possible_repeat:  # It was not the last piece, so the model did write it twice.
            self._append(self._possible_repeat)
            self._possible_repeat = ""
        last = self._pieces[-1] if self._pieces else ""
        if self._repeated_letters >= _CERTAIN_LETTERS:
            # The end of the last piece may have been half a character, or trimmed since.
            self._replace(piece if piece.startswith(last[: len(last) // 2]) else last + piece)
            return
        if self._each_extends_last and piece.startswith(last.rstrip("\ufffd")):
            if piece != last:
                self._repeated_letters += sum(map(str.isalnum, last))
        else:
            self._each_extends_last = False
            self._repeated_letters = 0
        if self._repeated_letters >= _CERTAIN_LETTERS:
            self._replace(piece)
        elif not self._repeated_letters and self._is_repeat(piece):
            self._possible_repeat = piece
        else:
            self._append(piece)

    def add_snapshot(self, text: str) -> None:
        """Take what the provider gives as the whole text so far, if it adds to what is here."""
        if text.lstrip().startswith(self.whole().strip()):
            self._replace(text)
            self._each_extends_last = False
            self._repeated_letters = 0

    def so_far(self) -> str:
        """Return the text that later pieces cannot change."""
        if self._each_extends_last and self._pieces:
            return self._pieces[0]
        return "".join(self._pieces)

    def whole(self) -> str:
        """Return the text, given that no more pieces will come."""
        if self._repeated_letters >= _LIKELY_LETTERS:
            return self._pieces[-1]
        return max("".join(self._pieces), self._possible_repeat, key=len)

    def _is_repeat(self, piece: str) -> bool:
        """Return True if a piece holds all the text again, or all that follows the reasoning."""
        words = piece.strip()
        if not words.replace(self._last_words, "").strip():  # Equal pieces are the model's own.
            return False
        if len(piece) >= self._length // 2:
            before = "".join(self._pieces).strip()
            if len(before) >= _LONG_REPEAT and words.startswith(before):
                return True
            if words == before:
                is_plain = words.isdigit() or not any(map(str.isalnum, words))
                return len(words) >= _SHORTEST_REPEAT and not is_plain
        recent = self._recent.rstrip()
        if len(words) < _SHORTEST_REPEAT or not recent.endswith(words):
            return False
        return bool(ANSWER_START.search(recent.removesuffix(words).rstrip()[-_MARK_LENGTH:]))

    def _append(self, piece: str) -> None:
        """Add a piece to the end of the text."""
        self._pieces.append(piece)
        self._length += len(piece)
        self._recent = (self._recent + piece)[-_RECENT_LENGTH:]
        self._last_words = piece.strip() or self._last_words

    def _replace(self, text: str) -> None:
        """Replace all the text so far."""
        self._pieces = [text]
        self._length = len(text)
        self._possible_repeat = ""
