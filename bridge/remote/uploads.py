"""Sends the copy's changes to the server, each until it has arrived."""

import asyncio
import contextlib
import errno
import logging
import math
import stat
import time
from pathlib import Path

import filelock

from bridge.common.errors import LinkError
from bridge.common.files import cause
from bridge.common.i18n import _
from bridge.common.tasks import wait_for_event
from bridge.remote.copy import Change, Copy, digest
from bridge.remote.downloads import MAX_DOWNLOAD_BYTES
from bridge.remote.link import Link
from bridge.remote.session import Entry, Session

log = logging.getLogger(__name__)

_RETRY_SECONDS, _REFUSED_SECONDS = 0.2, 30
_FILES_AT_ONCE = 8
_NEWS_SECONDS = 3600


class Uploads:
    """On the link's loop."""

    def __init__(self, link: Link, copy: Copy) -> None:
        self._link, self._copy = link, copy
        self._is_due = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._turn = asyncio.Semaphore(_FILES_AT_ONCE)
        self._next_tries: dict[Path, float] = {}
        self.refusals: dict[Path, str] = {}
        self._clash = "", -math.inf

    @property
    def recent_clash(self) -> str | None:
        message, at = self._clash
        return message if time.monotonic() - at < _NEWS_SECONDS else None

    async def wake(self) -> None:
        self._is_due.set()
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._send_until_done())

    async def _send_until_done(self) -> None:
        while self._copy.unsent():
            self._is_due.clear()
            # Of a daemon and a `dbwapi init` beside it, one sends at a time.
            lock = filelock.FileLock(self._copy.records / "sending.lock", timeout=0)
            with contextlib.suppress(filelock.Timeout, LinkError), lock:
                await self._send_all(await self._link.session())
            await wait_for_event(self._is_due, _RETRY_SECONDS)

    async def _send_all(self, session: Session) -> None:
        now = time.monotonic()
        due = [path for path in self._copy.unsent() if self._next_tries.get(path, 0) <= now]
        # Each is waited for, so that none is still under way when it is tried again.
        await asyncio.gather(*(self._try_to_send(session, path) for path in due))

    async def _try_to_send(self, session: Session, path: Path) -> None:
        try:
            async with self._turn:
                await self._send(session, path)
            self.refusals.pop(path, None)
        except LinkError:
            pass
        except OSError as error:
            refusal = _(
                "The server does not take {name}: {reason}. Check its free space and your "
                "account's rights. The change is kept here, and sent again.",
                name=self._copy.name_of(path),
                reason=cause(error),
            )
            if self.refusals.get(path) != refusal:
                log.warning("%s", refusal)
            self.refusals[path] = refusal
            self._next_tries[path] = time.monotonic() + _REFUSED_SECONDS

    async def _send(self, session: Session, path: Path) -> None:
        began = time.time()
        change, data = self._copy.begin_sending(path)
        sent = None
        if data is not None:
            await self._replace(session, change, data)
            sent = await session.stat(change.name)
        elif change.is_deletion:
            await session.remove(change.name)
            for folder in (folder for folder in path.parents if not folder.exists()):
                await session.remove_if_empty(self._copy.name_of(folder))
        self._copy.end_sending(path, data, sent and sent.stamp, began)

    async def _replace(self, session: Session, change: Change, data: bytes) -> None:
        """A cut at any step leaves the old file whole, under its own name or the spare one, and
        doing it all again from the start finishes the write."""
        name = change.name
        draft, spare = _beside(name, "draft"), spare_name(name)
        theirs = await session.stat(name)
        if theirs and theirs.mode and not theirs.mode & stat.S_IWUSR:
            raise PermissionError(errno.EACCES, _("The file is read-only"))
        await session.write(draft, data, theirs)
        if theirs and await self._was_edited(session, change, theirs):
            await session.rename(name, kept := f"{name}.{time.time():.0f}.old")
            message = _(
                "{name} was edited on the server while the bridge changed it too. The edit is kept "
                "there as {kept}. After an edit, run dbwapi reload.",
                name=name,
                kept=kept,
            )
            log.warning("%s", message)
            self._clash = message, time.monotonic()
        elif theirs:
            if await session.try_to_replace(draft, name):
                return
            await session.remove(spare)
            await session.rename(name, spare)
        await session.rename(draft, name)
        await session.remove(spare)

    async def _was_edited(self, session: Session, change: Change, theirs: Entry) -> bool:
        if theirs.stamp == change.stamp:
            return False
        data, _stamp = await session.read_all(change.name, MAX_DOWNLOAD_BYTES)
        return digest(data) not in change.known


def spare_name(name: str) -> str:
    return _beside(name, "before")


def _beside(name: str, ending: str) -> str:
    folder, slash, own = name.rpartition("/")
    return f"{folder}{slash}.{own}.{ending}"
