"""Brings files of the copy up to date, reading only those that have changed."""

import asyncio
import contextlib
import logging
import os
import stat
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from weakref import WeakValueDictionary

from bridge.common.files import cause, make_folder
from bridge.common.paths import Paths
from bridge.common.server_folder import Stamp
from bridge.remote.copy import Copy, digest, is_archive
from bridge.remote.link import Link
from bridge.remote.session import Entry

log = logging.getLogger(__name__)

MAX_DOWNLOAD_BYTES = 32 * 2**20
MAX_ARCHIVE_BYTES = 512 * 2**20

BLOCK_BYTES = 256 * 1024  # One at a time, so that the log's lines do not wait behind a jar.
_ANY_FILE = Entry(Stamp(0, -1), stat.S_IFREG, (None, None))


class Downloads:
    """On the link's loop. Raises only LinkError: a file that cannot be had is logged."""

    def __init__(self, link: Link, copy: Copy, paths: Paths) -> None:
        self._link, self._copy = link, copy
        self._parts = paths.private / "downloads"
        self._turns: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()
        self._files_at_once, self._archives_at_once = asyncio.Semaphore(16), asyncio.Semaphore(2)
        self.failures: dict[Path, str] = {}

    async def walk(self, path: Path, parts: Sequence[str], names_only: bool) -> None:
        """`parts` are a pattern's. `**` stands for any folders, and comes next to last."""
        while parts and "*" not in parts[0]:
            path, parts = path / parts[0], parts[1:]
        session, name = await self._link.session(), self._copy.name_of(path)
        try:
            if not (parts or names_only) and self._copy.is_doubtful(path):
                await self._update(path, _ANY_FILE, names_only)  # A look first would only delay it.
            elif not parts:
                await self._update(path, await session.stat(name), names_only)
            else:
                listed = await session.listing(name)
                self.failures.pop(path, None)
                await self._walk_folder(path, listed, parts, names_only)
        except OSError as error:
            self._note_failure(path, error)

    async def _walk_folder(
        self, folder: Path, listed: dict[str, Entry], parts: Sequence[str], names_only: bool
    ) -> None:
        jobs, (head, *rest) = [], parts
        for name in {*listed, *(path.name for path in folder.glob("[!.]*"))}:
            path, entry = folder / name, listed.get(name)
            is_folder = entry.is_folder if entry else path.is_dir()
            if head == "**" and is_folder:
                jobs.append(self.walk(path, parts, names_only))
            elif not fnmatchcase(name.lower(), rest[0] if head == "**" else head):
                continue
            elif entry and entry.is_link:  # Within a tree it might lead in a circle.
                jobs += [] if head == "**" else [self.walk(path, rest, names_only)]
            elif head == "**" or not rest:
                jobs.append(self._update(path, entry, names_only))
            elif is_folder:
                jobs.append(self.walk(path, rest, names_only))
        await asyncio.gather(*jobs)
        with contextlib.suppress(OSError):
            if listed:  # As on the server, it is no newer than what is in it.
                os.utime(folder, (0, max(entry.stamp.changed for entry in listed.values())))
            elif folder != self._copy.root:
                folder.rmdir()

    async def _update(self, path: Path, entry: Entry | None, names_only: bool) -> None:
        before = None
        try:
            async with self._turns.setdefault(path, asyncio.Lock()):
                before = self._copy.stamp(path)
                if before != (entry and entry.stamp) and not self._copy.is_unsent(path):
                    await self._replace(path, before, entry, names_only)
                if not names_only:
                    self.failures.pop(path, None)
        except FileNotFoundError:
            self._copy.drop(path, before)
        except OSError as error:
            self._note_failure(path, error)

    async def _replace(
        self, path: Path, before: Stamp | None, entry: Entry | None, names_only: bool
    ) -> None:
        copy, session, name = self._copy, await self._link.session(), self._copy.name_of(path)
        most = MAX_ARCHIVE_BYTES if is_archive(path) else MAX_DOWNLOAD_BYTES
        if entry is None and path.is_dir():
            with contextlib.suppress(OSError):
                path.rmdir()
        elif entry is None:
            if not await session.stat(name):  # Again: we may have sent it since the first look.
                copy.drop(path, before)
        elif entry.is_folder:
            make_folder(path)
        elif names_only:
            if not before:
                copy.take(path, before, b"", entry.stamp)
        elif entry.stamp.size > most:  # Its readers take an empty one for damaged.
            copy.take(path, before, b"", entry.stamp)
        elif is_archive(path):
            async with self._archives_at_once:
                copy.take(path, before, *await self._download_in_parts(name))
        else:
            async with self._files_at_once:
                copy.take(path, before, *await session.read_all(name, most))

    async def _download_in_parts(self, name: str) -> tuple[Path, Stamp]:
        """After a cut or a kill, it goes on from where it was."""
        session, own = await self._link.session(), digest(name.encode())[:32]
        file = await session.open(name)
        try:
            part = self._parts / "{}-{}-{}".format(own, *file.stamp)
            for outdated in {*self._parts.glob(f"{own}-*")} - {part}:
                outdated.unlink()
            make_folder(self._parts)
            part.touch()
            with part.open("r+b") as kept:
                while block := await session.read(file, kept.seek(0, os.SEEK_END), BLOCK_BYTES):
                    kept.write(block)
        finally:
            session.release(file.handle)
        return part, file.stamp

    def _note_failure(self, path: Path, error: OSError) -> None:
        if self.failures.get(path) != (reason := cause(error)):
            self.failures[path] = reason
            log.warning("Cannot fetch the server's %s: %s.", self._copy.name_of(path), reason)
