"""Reads and changes one note for a command, which can reach no file but a note.

A command line has a maximum length, so a long note is shown and saved in parts.
"""

import hashlib
import os
import re
from pathlib import Path

from bridge.common.errors import DeniedError, InvalidError
from bridge.common.files import explaining_writes
from bridge.common.i18n import _
from bridge.knowledge.left_out import say_left_out
from bridge.knowledge.note_files import (
    ANSWERS_FILE,
    MAX_NOTE_BYTES,
    NOTE_SUFFIXES,
    is_ordinary_note,
    is_text,
    read_note,
    why_too_large,
    why_unreadable,
    write_note,
)
from bridge.text.spans import shorten

MAX_NOTE_NAME_LENGTH = 120
"""Limit: The name of a note in a command. A longer name is refused."""
MAX_NOTE_PART_LENGTH = 15_000
"""Limit: The text that `knowledge note show` shows at once. The rest is in the next part, so that
each part fits in a `knowledge note save` command even if every character is escaped.
"""

# Matches what leaves the folder, is hidden, or cannot be a file's or a folder's name on Windows.
_BAD_NAME = re.compile(
    r'(?i)^$|^[. ]|[. ]$|[<>:"|?*\x00-\x1f\x7f-\x9f\ud800-\udfff]'
    r"|^(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$)"
)
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")
_OTHER_SUFFIX = re.compile(r"\.[A-Za-z]\w*$")
_PART = re.compile(
    rf"(?s).{{1,{MAX_NOTE_PART_LENGTH}}}\Z|.{{0,{MAX_NOTE_PART_LENGTH - 1}}}\n"
    rf"|.{{{MAX_NOTE_PART_LENGTH}}}"
)


class EditableNote:
    """A note that may or may not exist yet. Its methods block, and raise BridgeError."""

    def __init__(self, folder: Path, name: str) -> None:
        """Check the name, which gets `.md` if it has no ending. Raises InvalidError."""
        name = name.strip().replace("\\", "/")
        steps = name.split("/")
        if len(name) > MAX_NOTE_NAME_LENGTH or any(map(_BAD_NAME.search, steps)):
            raise InvalidError(
                "a note cannot have that name. Use a short, plain name, such as rules.md or "
                "guides/claims.md"
            )
        self.name = name if _OTHER_SUFFIX.search(name) else f"{name}.md"
        self._path = folder / self.name
        if not self.name.lower().endswith(NOTE_SUFFIXES):
            raise InvalidError("a note's name must end in .md or .txt")
        if self.name.casefold() == ANSWERS_FILE and not is_ordinary_note(self._path):
            raise InvalidError(
                "that file holds the approved answers, and is not a note. To change an answer, "
                "run dbwapi ai teach"
            )
        target = Path(os.path.realpath(self._path))
        is_note = target.name.lower().endswith(NOTE_SUFFIXES)
        if not (is_note and target.is_relative_to(os.path.realpath(folder))):
            raise InvalidError(
                "that note is a link to another place, which commands cannot open. Use a text "
                "editor instead"
            )

    def read(self, part: int) -> tuple[str, int, str]:
        """Return the text of one part, the number of parts, and the whole note's version."""
        text = self._read_whole()
        parts = self._split(text, part)
        return parts[part - 1], len(parts), _version_of(text)

    def save(self, text: str, version: str | None, part: int | None) -> str:
        """Create the note or, given its version, replace it or one part. Return the new version."""
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if not is_text(text) or _HALF_CHARACTER.search(text):
            raise InvalidError(
                "the text contains invisible control characters. Delete them, or type the text "
                "again"
            )
        if version:
            old_text = self._read_unchanged(version)
            if part:
                parts = self._split(old_text, part)
                if parts[part - 1].endswith("\n") and not text.endswith("\n"):
                    text += "\n"  # Else its last line would be joined to the next part's first.
                text = "".join([*parts[: part - 1], text, *parts[part:]])
        elif self._path.exists():
            raise DeniedError(
                "The note {name} already exists. To replace it, repeat the command with this "
                "version code after the text: {version}",
                name=self.name,
                version=_version_of(self._read_whole()),
            )
        if len(text.encode()) > MAX_NOTE_BYTES:
            raise InvalidError(why_too_large())
        write_note(self._path, text)
        return _version_of(text)

    def remove(self, version: str | None) -> None:
        """Delete the note. Given a version, only if it is still that one."""
        self._check_exists()
        if version:
            self._read_unchanged(version)
        with explaining_writes(self._path):
            self._path.unlink()

    def _check_exists(self) -> None:
        if not self._path.is_file():
            raise DeniedError(
                "There is no note called {name}. To list your notes, run dbwapi knowledge note "
                "list.",
                name=shorten(self.name, 80),
            )

    def _read_whole(self) -> str:
        self._check_exists()
        try:
            if self._path.stat().st_size > MAX_NOTE_BYTES:
                raise DeniedError(say_left_out(self.name, why_too_large()))
            return read_note(str(self._path))
        except (OSError, UnicodeError) as error:
            raise DeniedError(say_left_out(self.name, why_unreadable(error))) from None

    def _read_unchanged(self, version: str) -> str:
        """Return the text, if it is still what the sender saw."""
        text = self._read_whole()
        if _version_of(text) != version:
            raise DeniedError(
                "Someone has changed {name} since you opened it, so your change was not made. "
                "Open the note again, and repeat your change.",
                name=self.name,
            )
        return text

    def _split(self, text: str, wanted: int) -> list[str]:
        """Cut a text into parts, between lines if it can. Raise if the wanted one is not there."""
        parts = _PART.findall(text) or [""]
        if wanted > len(parts):
            message = _(
                "The note {name} has no such part. Its last part is number {part}.",
                name=self.name,
                part=len(parts),
            )
            raise DeniedError(message)
        return parts


def _version_of(text: str) -> str:
    """Return a short code that changes whenever the text does."""
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()
