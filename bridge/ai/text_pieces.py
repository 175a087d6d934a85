"""Joins the pieces of a streamed text, for providers that repeat what they have already sent."""

# How many repeated letters show that each piece holds all the text so far. Fewer happen by chance,
# as in "1" followed by "10".
_LIKELY_LETTERS, _CERTAIN_LETTERS = 3, 24
_SHORTEST_REPEAT, _LONG_REPEAT = 5, 20


class TextPieces:
    """Keeps a piece that may be a repeat apart, until later pieces show what it is."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._each_extends_last = True
        self._repeated_letters = 0
        self._possible_repeat = ""

    def __len__(self) -> int:
        return self._length

    def add(self, piece: str) -> None:
        if not piece:
            return
        if self._possible_repeat:  # It was not the last piece, so the model did write it twice.
            self._append(self._possible_repeat)
            self._possible_repeat = ""
        last = self._pieces[-1] if self._pieces else ""
        if self._repeated_letters >= _CERTAIN_LETTERS:
            # The end of the last piece may have been half a character, or trimmed since.
            self._replace(piece if piece.startswith(last[: len(last) // 2]) else last + piece)
            return
        if self._each_extends_last and piece.startswith(last.rstrip("\ufffd")):
            self._repeated_letters += sum(map(str.isalnum, last)) if piece != last else 0
        else:
            self._each_extends_last, self._repeated_letters = False, 0
        if self._repeated_letters >= _CERTAIN_LETTERS:
            self._replace(piece)
        elif not self._repeated_letters and self._repeats_everything(piece):
            self._possible_repeat = piece
        else:
            self._append(piece)

    def add_snapshot(self, text: str) -> None:
        """Take what the provider gives as the whole text so far, if it adds to what is here."""
        if text.lstrip().startswith(self.whole().strip()):
            self._replace(text)
            self._each_extends_last, self._repeated_letters = False, 0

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

    def _repeats_everything(self, piece: str) -> bool:
        if not self._pieces or len(piece) < self._length // 2:
            return False
        before = "".join(self._pieces).strip()
        if len(before) >= _LONG_REPEAT:
            return piece.lstrip().startswith(before)
        is_in_pieces = len(set(self._pieces)) > 1
        return is_in_pieces and len(before) >= _SHORTEST_REPEAT and piece.strip() == before

    def _append(self, piece: str) -> None:
        self._pieces.append(piece)
        self._length += len(piece)

    def _replace(self, text: str) -> None:
        self._pieces, self._length, self._possible_repeat = [text], len(text), ""
