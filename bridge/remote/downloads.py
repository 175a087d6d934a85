"""Brings files of the copy up to date, reading only those that have changed."""

import asyncio
import contextlib
import errno
import logging
import os
import stat
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from weakref import WeakValueDictionary

from bridge.common.files import cause, is_out_of_room, make_folder
from bridge.common.paths import Paths
from bridge.common.server_folder import Stamp
from bridge.remote.copy import Copy, digest, is_archive
from bridge.remote.link import Link
from bridge.remote.session import Entry

log = logging.getLogger(__name__)

MAX_DOWNLOAD_BYTES = 32 * 2**20
"""Limit: The size of a file that is downloaded over SFTP, other than a jar, a zip or `latest.log`.
A larger file is treated as damaged. Of a larger `.log.gz`, only the start is read."""
MAX_ARCHIVE_BYTES = 512 * 2**20
"""Limit: The size of a jar or a zip that is downloaded over SFTP. A larger file is treated as
damaged, and is skipped."""

# Blocks are requested one at a time, so that the log's lines do not wait behind a jar.
BLOCK_BYTES = 256 * 1024
_ANY_FILE = Entry(Stamp(0, -1), stat.S_IFREG, (None, None))


class Downloads:
    """Downloads changed files into the copy, on the link's event loop.

    Only LinkError is raised. A file that cannot be read is logged, and listed in `failures`.
    """

    def __init__(self, link: Link, copy: Copy, paths: Paths) -> None:
        self._link = link
        self._copy = copy
        self._partial_folder = paths.private / "downloads"
        self._file_locks: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()
        self._files_at_once = asyncio.Semaphore(16)
        self._archives_at_once = asyncio.Semaphore(2)
        self.failures: dict[Path, tuple[int, str]] = {}
        """The error number and the reason, for each file whose last download failed."""

    async def walk(self, path: Path, parts: Sequence[str], names_only: bool) -> None:
        """Update the files under `path` that match a glob pattern, given as its parts.

        With no parts, update `path` itself. `**` stands for any folders, and comes next to last.
        """
        while parts and "*" not in parts[0]:
            path, parts = path / parts[0], parts[1:]
        session = await self._link.session()
        name = self._copy.name_of(path)
        try:
            if not (parts or names_only) and self._copy.needs_refetch(path):
                # The file is downloaded whatever its stamp is, so a `stat` would only delay that.
                await self._update(path, _ANY_FILE, names_only)
            elif not parts:
                await self._update(path, await session.stat(name), names_only)
            else:
                listed = await session.listing(name)
                self.failures.pop(path, None)
                await self._walk_folder(path, listed, parts, names_only)
        except OSError as error:
            self._record_failure(path, error)

    async def _walk_folder(
        self, folder: Path, listed: dict[str, Entry], parts: Sequence[str], names_only: bool
    ) -> None:
        """Update the entries of one folder that match, whether the server or the copy has them."""
        jobs = []
        head, *rest = parts
        for name in {*listed, *(path.name for path in folder.glob("[!.]*"))}:
            path = folder / name
            entry = listed.get(name)
            is_folder = entry.is_folder if entry else path.is_dir()
            if head == "**" and is_folder:
                jobs.append(self.walk(path, parts, names_only))
            elif not fnmatchcase(name.lower(), rest[0] if head == "**" else head):
                continue
            elif entry and entry.is_link:
                if head != "**":  # Within a tree, a link might lead in a circle.
                    jobs.append(self.walk(path, rest, names_only))
            elif head == "**" or not rest:
                jobs.append(self._update(path, entry, names_only))
            elif is_folder:
                jobs.append(self.walk(path, rest, names_only))
        await asyncio.gather(*jobs)
        with contextlib.suppress(OSError):
            if listed:  # As on the server, the folder is no newer than its content.
                os.utime(folder, (0, max(entry.stamp.changed for entry in listed.values())))
            elif folder != self._copy.root:
                folder.rmdir()

    async def _update(self, path: Path, entry: Entry | None, names_only: bool) -> None:
        """Update one file if it differs from the server's `entry`, and has no change to upload."""
        before = None
        try:
            async with self._file_locks.setdefault(path, asyncio.Lock()):
                before = self._copy.stamp(path)
                on_server = entry.stamp if entry else None
                if before != on_server and not self._copy.is_unsent(path):
                    await self._replace(path, before, entry, names_only)
                if not names_only:
                    self.failures.pop(path, None)
        except FileNotFoundError:
            await asyncio.to_thread(self._copy.remove_deleted, path, before)
        except OSError as error:
            self._record_failure(path, error)

    async def _replace(
        self, path: Path, before: Stamp | None, entry: Entry | None, names_only: bool
    ) -> None:
        """Make one local path match the server's `entry`: download, create or delete it."""
        copy = self._copy
        session = await self._link.session()
        name = copy.name_of(path)
        max_bytes = MAX_ARCHIVE_BYTES if is_archive(path) else MAX_DOWNLOAD_BYTES

        async def store(new: bytes | Path, stamp: Stamp) -> None:
            await asyncio.to_thread(copy.store_download, path, before, new, stamp)

        if entry is None and path.is_dir():
            with contextlib.suppress(OSError):
                path.rmdir()
        elif entry is None:
            if not await session.stat(name):  # We may have uploaded it since the first check.
                await asyncio.to_thread(copy.remove_deleted, path, before)
        elif entry.is_folder:
            make_folder(path)
        elif names_only:
            if not before:
                await store(b"", entry.stamp)
        elif entry.stamp.size > max_bytes:  # Its readers treat an empty file as damaged.
            await store(b"", entry.stamp)
        elif is_archive(path):
            async with self._archives_at_once:
                await store(*await self._download_in_parts(name))
        else:
            async with self._files_at_once:
                await store(*await session.read_all(name, max_bytes))

    async def _download_in_parts(self, name: str) -> tuple[Path, Stamp]:
        """Download a large file to a temporary path, resuming after a lost link or a kill."""
        session = await self._link.session()
        prefix = digest(name.encode())[:32]
        file = await session.open(name)
        try:
            part = self._partial_folder / "{}-{}-{}".format(prefix, *file.stamp)
            for outdated in {*self._partial_folder.glob(f"{prefix}-*")} - {part}:
                outdated.unlink()
            make_folder(self._partial_folder)
            part.touch()
            with part.open("r+b") as partial_file:
                offset = partial_file.seek(0, os.SEEK_END)
                while block := await session.read(file, offset, BLOCK_BYTES):
                    partial_file.write(block)
                    offset = partial_file.seek(0, os.SEEK_END)
        finally:
            session.release(file.handle)
        return part, file.stamp

    def _record_failure(self, path: Path, error: OSError) -> None:
        """Record why a file could not be downloaded, and log the reason if it is new."""
        failure = error.errno or errno.EIO, cause(error)
        if self.failures.get(path) == failure:
            return
        self.failures[path] = failure
        advice = "In your panel, check that your account may read this file."
        if is_out_of_room(error):
            advice = "Free some disk space on the computer that runs the bridge."
        name = self._copy.name_of(path)
        log.warning("Cannot download the server's %s: %s. %s", name, cause(error), advice)
