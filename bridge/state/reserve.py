"""Reserves disk space for the state database, so that it still works when the disk is full.

The space is inside the database's own two files, and is never given back. A spare file that is
deleted in an emergency would not do: the server's log would take the space first.
"""

import contextlib
import errno
import os
import sqlite3
from io import FileIO
from pathlib import Path

from bridge.common.files import has_room

RESERVED_BYTES = 2**20
"""Limit: The disk space that is reserved for `state.sqlite3`, and again for its journal. If a full
disk uses up the reserve, models that have a budget are not asked."""

_TOP_UP_BYTES = RESERVED_BYTES + 2**18  # The surplus keeps top-ups rare.
_UNLIMITED_PAGES = 2**30
_JOURNAL_HEADER_BYTES = 32
_BLOCK_BYTES = 2**16  # In the used part, every page has a header that is not all zeros.


class Reserve:
    """The free pages of one open database, and the unused length of its journal.

    SQLite reuses both before it makes a file longer. The journal is its write-ahead log.
    """

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database = database
        self._folder = path.parent
        self._journal = Path(f"{path.resolve()}-wal")

    def top_up(self) -> None:
        """Reserve more space if it is low. On a full disk, forbid the database to grow instead.

        A change that needs a longer database could never leave the journal, and would block all
        later changes, deletions too.
        """
        free_bytes = self._pragma("freelist_count") * self._pragma("page_size")
        is_low = min(free_bytes, self._journal_bytes()) < RESERVED_BYTES
        is_full = is_low and not has_room(self._folder)
        most_pages = self._pragma("page_count") if is_full else _UNLIMITED_PAGES
        self._pragma(f"max_page_count = {most_pages}")
        if is_low and not is_full and has_room(self._folder, 2 * _TOP_UP_BYTES):
            with contextlib.suppress(sqlite3.OperationalError):  # The disk has just filled up.
                self._grow()

    def rewind_journal(self) -> None:
        """Move the journal's changes into the database, so that its space can be used again."""
        if self._pragma("wal_checkpoint(RESTART)"):
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))

    def erase_journal(self) -> None:
        """Overwrite the journal with zeros. Truncating it would give its space away."""
        self.rewind_journal()
        try:
            _overwrite_with_zeros(self._journal)
        except OSError:  # Btrfs and ZFS need free space even to overwrite.
            self._pragma("wal_checkpoint(TRUNCATE)")

    def close_database(self) -> None:
        """Close the database, and keep its journal's space for the next start.

        SQLite deletes the journal on closing, so a hard link holds on to it meanwhile.
        """
        link = self._journal.with_name(f".{self._journal.name}.link")
        is_linked = False
        with contextlib.suppress(sqlite3.Error, OSError):
            link.unlink(missing_ok=True)  # A kill may have left one.
            self.erase_journal()
            link.hardlink_to(self._journal)
            is_linked = True
        self._database.close()
        if is_linked:
            with contextlib.suppress(OSError):
                link.replace(self._journal)
                link.unlink(missing_ok=True)  # It is still there if the journal was not deleted.

    def _grow(self) -> None:
        """Add a large row and remove it again, which leaves both files longer."""
        with self._database as database:
            database.execute("REPLACE INTO records VALUES ('', '', zeroblob(?))", [_TOP_UP_BYTES])
            database.execute("DELETE FROM records WHERE section = ''")
        self.rewind_journal()

    def _journal_bytes(self) -> int:
        """Return the journal's length, which is 0 if there is none."""
        try:
            return self._journal.stat().st_size
        except FileNotFoundError:
            return 0

    def _pragma(self, text: str) -> int:
        """Run a pragma, and return the first number of its result."""
        number: int = self._database.execute(f"PRAGMA {text}").fetchone()[0]
        return number


def _overwrite_with_zeros(journal: Path) -> None:
    """Overwrite the part of a journal that has been used.

    It goes block by block, since the process would keep the memory of a larger buffer.
    """
    with journal.open("r+b", buffering=0) as file:
        # The header goes first, or after a power cut SQLite might replay half of the journal.
        if _erase_block(file, _JOURNAL_HEADER_BYTES):
            os.fsync(file.fileno())
        while _erase_block(file, _BLOCK_BYTES):
            pass
        os.fsync(file.fileno())


def _erase_block(file: FileIO, size: int) -> bool:
    """Overwrite the next bytes with zeros, and return False if they were all zeros already."""
    block = file.read(size)
    zeros = bytes(len(block))
    if block == zeros:
        return False
    file.seek(-len(block), os.SEEK_CUR)
    file.write(zeros)
    return True
