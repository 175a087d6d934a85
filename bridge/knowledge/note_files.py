"""Lists the notes folder and reads its files, with a reason for each file that is left out."""

import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from bridge.common.files import cause, explaining_writes, write_atomic
from bridge.common.i18n import _
from bridge.knowledge.approved.file import is_prose
from bridge.knowledge.watch import Watch, stamp_at, stamp_of
from bridge.minecraft.content.sources import Statuses

MAX_FILES = 5000
"""Limit: The number of notes. Further notes are left out, with a warning."""
MAX_NOTE_BYTES = 16 * 2**20
"""Limit: The size of one note. A larger note is left out, with a warning."""
MAX_TOTAL_BYTES = 64 * 2**20
"""Limit: The size of all notes together. Notes that do not fit are left out, with a warning."""

ANSWERS_FILE = "approved-answers.txt"
"""The file in the notes folder that holds the approved answers. It is not indexed as a note."""
NOTE_SUFFIXES = (".md", ".markdown", ".txt")

_FILES_OVER_LIMIT = "*"  # This name stands for all the files past MAX_FILES.
# These are pictures, and what editors and file managers leave behind.
_NOT_MEANT_AS_NOTE = re.compile(
    r"(?is).*(?:\.(?:png|jpe?g|gif|webp|svg|bak|tmp)|~)|(?:~\$|\.[_#]).*|thumbs\.db|desktop\.ini"
)
# A name that is not UTF-8 has surrogates in it.
_CANNOT_BE_SHOWN = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# UTF-16 with no byte order mark can be valid UTF-8, in which every other byte is a control code.
_CONTROL_CODES = re.compile(r"[\x01-\x08\x0e-\x1f].?[\x01-\x08\x0e-\x1f]")
_START_LENGTH = 1000
_SAMPLE_LENGTH = 50_000


class NoteFile(NamedTuple):
    """A file to index."""

    path: str
    stamp: str
    size: int


class LeftOut(NamedTuple):
    """A file or a folder that is not indexed, and why."""

    path: str
    stamp: str
    reason: str
    is_note: bool = True
    """False for what was hardly meant as a note, such as a picture. That gets no warning."""


class Listing:
    """Everything in the notes folder at one moment.

    Each file but the approved answers is in `notes` or in `left_out`.
    """

    def __init__(self, folder: Path) -> None:
        """Scan the folder. This blocks."""
        self.notes: dict[str, NoteFile] = {}
        self.left_out: dict[str, LeftOut] = {}
        self._folder = str(folder)
        self._total_bytes = 0
        statuses: Statuses = {}
        paths = [self._folder]
        while paths and _FILES_OVER_LIMIT not in self.left_out:
            path = paths.pop()
            try:
                statuses[path] = status = os.stat(path)  # noqa: PTH116 - A Path takes longer.
                paths += sorted(self._add(path, status), reverse=True)
            except OSError as error:
                if os.path.lexists(path) or not isinstance(error, FileNotFoundError):
                    self._leave_out(path, why_unreadable(error))
        self.watch = Watch([statuses])

    def _add(self, path: str, status: os.stat_result) -> list[str]:
        """List one file as a note or as left out. For a folder, return the paths in it."""
        name = path.rpartition(os.sep)[2]
        is_top = path == self._folder
        is_named_as_note = name.lower().endswith(NOTE_SUFFIXES)
        if name.startswith(".") and not is_top:
            is_note = is_named_as_note and not _NOT_MEANT_AS_NOTE.fullmatch(name)
            self._leave_out(
                path,
                _("its name starts with a dot. To use it, remove the dot from the name"),
                is_note,
            )
        elif stat.S_ISDIR(status.st_mode):
            if is_top or not Path(path).is_symlink():
                with os.scandir(path) as entries:
                    return [entry.path for entry in entries]
            self._leave_out(
                path, _("it is a link to a folder. Replace the link with the folder itself")
            )
        elif is_named_as_note and stat.S_ISREG(status.st_mode):
            self._add_note(NoteFile(path, stamp_of(status), status.st_size))
        else:
            reason = _("the bridge reads only .md and .txt files. Save the text as a .txt file")
            self._leave_out(path, reason, not _NOT_MEANT_AS_NOTE.fullmatch(name))
        return []

    def _add_note(self, note: NoteFile) -> None:
        """List a note, unless that would pass a limit."""
        name = os.path.normcase(self._name_of(note.path))
        if name == ANSWERS_FILE and not is_ordinary_note(Path(note.path)):
            return
        if len(self.notes) == MAX_FILES:
            reason = _(
                "there are over {limit:,} notes. Combine some of them into one file",
                limit=MAX_FILES,
            )
            self.left_out[_FILES_OVER_LIMIT] = LeftOut(note.path, note.stamp, reason)
        elif note.size > MAX_NOTE_BYTES or self._total_bytes + note.size > MAX_TOTAL_BYTES:
            self._leave_out(note.path, why_too_large())
        else:
            self._total_bytes += note.size
            self.notes[self._name_of(note.path)] = note

    def _leave_out(self, path: str, reason: str, is_note: bool = True) -> None:
        self.left_out[self._name_of(path)] = LeftOut(path, stamp_at(path), reason, is_note)

    def _name_of(self, path: str) -> str:
        """Return the path within the folder, with an escape for what cannot be stored or shown."""
        name = path[len(self._folder) + 1 :].replace(os.sep, "/") or "."
        return _CANNOT_BE_SHOWN.sub(lambda found: ascii(found[0]).strip("'"), name)


def read_note(path: str) -> str:
    """Return a note's text. Raise OSError, or UnicodeError if it is not UTF-8 text."""
    text = Path(path).read_text("utf-8-sig")
    if not is_text(text):
        raise UnicodeError(path)
    return text


def is_ordinary_note(path: Path) -> bool:
    """Return True if a file with the name `ANSWERS_FILE` is a note that only shares that name."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            sample = file.read(_SAMPLE_LENGTH)
    except (OSError, UnicodeError):
        return False
    return is_text(sample) and is_prose(sample)


def write_note(path: Path, text: str) -> None:
    """Replace a note's text, with the line endings that it had. Raises ConfigError."""
    with explaining_writes(path):
        has_crlf = path.exists() and b"\r\n" in path.read_bytes()
        write_atomic(path, text.replace("\n", "\r\n" if has_crlf else "\n").encode())


def is_text(text: str) -> bool:
    """Return False for what has the control codes of another encoding."""
    return not ("\0" in text or _CONTROL_CODES.search(text[:_START_LENGTH]))


def why_too_large() -> str:
    """Return the reason to give for a note that is past a limit on size, with the next step."""
    return _(
        "the limit is {one} MiB for one note, and {all} MiB for all notes together. Shorten or "
        "delete some notes",
        one=MAX_NOTE_BYTES >> 20,
        all=MAX_TOTAL_BYTES >> 20,
    )


def why_unreadable(error: OSError | UnicodeError) -> str:
    """Return the reason to give for a note that could not be read, with the next step."""
    if isinstance(error, UnicodeError):
        return _(
            "the file is not UTF-8 text. Save it again as UTF-8. In Notepad, choose File > Save "
            "as, set Encoding to UTF-8, and click Save"
        )
    if isinstance(error, FileNotFoundError):
        return _("it is a link to a file that is missing. Fix the link, or delete it")
    return _("{reason}. Check that the bridge has permission to read it", reason=cause(error))
