"""Uploads the copy's changes to the server, and retries each until it has arrived."""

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

_RETRY_SECONDS = 0.2
_REFUSED_SECONDS = 30
_FILES_AT_ONCE = 8
_CONFLICT_WARNING_SECONDS = 3600


class Uploads:
    """Uploads changed files in the background, on the link's event loop."""

    def __init__(self, link: Link, copy: Copy) -> None:
        self._link = link
        self._copy = copy
        self._is_due = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._slots = asyncio.Semaphore(_FILES_AT_ONCE)
        self._next_tries: dict[Path, float] = {}
        self.refusals: dict[Path, str] = {}
        self._conflict = "", -math.inf

    @property
    def recent_conflict(self) -> str | None:
        """The warning about a file that both sides changed in the last hour, or None."""
        message, at = self._conflict
        return message if time.monotonic() - at < _CONFLICT_WARNING_SECONDS else None

    async def wake(self) -> None:
        """Start uploading, or end the wait between two retries."""
        self._is_due.set()
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._send_until_done())

    async def _send_until_done(self) -> None:
        """Keep uploading until no change is left."""
        while self._copy.unsent():
            self._is_due.clear()
            # A daemon and a `dbwapi init` beside it must not upload at the same time.
            lock = filelock.FileLock(self._copy.records / "sending.lock", timeout=0)
            with contextlib.suppress(filelock.Timeout, LinkError), lock:
                await self._send_all(await self._link.session())
            await wait_for_event(self._is_due, _RETRY_SECONDS)

    async def _send_all(self, session: Session) -> None:
        """Try once to upload each changed file, except those that were refused lately."""
        now = time.monotonic()
        due = [path for path in self._copy.unsent() if self._next_tries.get(path, 0) <= now]
        # Wait for every upload, so that none is still in flight when it is retried.
        await asyncio.gather(*(self._try_to_send(session, path) for path in due))

    async def _try_to_send(self, session: Session, path: Path) -> None:
        """Upload one file. If the server refuses it, record why and delay the next attempt."""
        try:
            async with self._slots:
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
        """Write or delete one file on the server, and update its change record."""
        began = time.time()
        change, data = self._copy.begin_sending(path)
        stamp = None
        if data is not None:
            await self._replace(session, change, data)
            uploaded = await session.stat(change.name)
            stamp = uploaded.stamp if uploaded else None
        elif change.is_deletion:
            await session.remove(change.name)
            for folder in path.parents:
                if not folder.exists():
                    await session.remove_if_empty(self._copy.name_of(folder))
        self._copy.end_sending(path, data, stamp, began)

    async def _replace(self, session: Session, change: Change, data: bytes) -> None:
        """Replace a file on the server through a draft, and keep any edit that was made there.

        A lost link at any step leaves the old file whole, under its name or the backup name. Doing
        it all again from the start finishes the write.
        """
        name = change.name
        draft = _hidden_sibling(name, "draft")
        backup = backup_name(name)
        on_server = await session.stat(name)
        if on_server and on_server.mode and not on_server.mode & stat.S_IWUSR:
            raise PermissionError(errno.EACCES, _("The file is read-only"))
        await session.write(draft, data, on_server)
        if on_server and await self._was_edited(session, change, on_server):
            kept = f"{name}.{time.time():.0f}.old"
            await session.rename(name, kept)
            message = _(
                "{name} was edited on the server while the bridge changed it too. The edit is kept "
                "there as {kept}. After an edit, run dbwapi reload.",
                name=name,
                kept=kept,
            )
            log.warning("%s", message)
            self._conflict = message, time.monotonic()
        elif on_server:
            if await session.try_to_replace(draft, name):
                return
            await session.remove(backup)
            await session.rename(name, backup)
        await session.rename(draft, name)
        await session.remove(backup)

    async def _was_edited(self, session: Session, change: Change, on_server: Entry) -> bool:
        """Return True if someone else has written the server's file since we last had it."""
        if on_server.stamp == change.stamp:
            return False
        data, _stamp = await session.read_all(change.name, MAX_DOWNLOAD_BYTES)
        return digest(data) not in change.known


def backup_name(name: str) -> str:
    """Return the name that a server's file has for a moment while it is being replaced."""
    return _hidden_sibling(name, "before")


def _hidden_sibling(name: str, ending: str) -> str:
    """Return the name of a hidden file in the same folder, such as `a/.b.json.draft`."""
    folder, slash, file_name = name.rpartition("/")
    return f"{folder}{slash}.{file_name}.{ending}"
