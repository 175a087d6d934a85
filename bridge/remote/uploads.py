"""Uploads the copy's changes to the server, and retries each until it has arrived."""

import asyncio
import contextlib
import logging
import time
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import filelock

from bridge.common.errors import InvalidError, LinkError
from bridge.common.files import cause
from bridge.common.i18n import N_, _
from bridge.common.tasks import wait_for_event
from bridge.remote.copy import Copy, Outgoing
from bridge.remote.link import Link
from bridge.remote.replacement import Replacement, remove_leftovers
from bridge.remote.session import Session

log = logging.getLogger(__name__)

_RETRY_SECONDS = 0.2
_REFUSED_SECONDS = 30
_FILES_AT_ONCE = 8
_CLASH_WARNING_SECONDS = 3600

_NOT_TAKEN = N_(
    "Cannot upload {name} to the server: {reason}. In your panel, check the free disk space, and "
    "that your account may change this file. The change is saved on this computer, and the bridge "
    "will try again."
)
_DAMAGED = N_(
    "The server's {name} is damaged: {reason}. Fix that file in your panel. The bridge will then "
    "add its own change, which is saved on this computer."
)


class Uploads:
    """Uploads changed files in the background, on the link's event loop."""

    def __init__(self, link: Link, copy: Copy) -> None:
        self._link = link
        self._copy = copy
        self._is_due = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._slots = asyncio.Semaphore(_FILES_AT_ONCE)
        self.next_tries: dict[Path, float] = {}
        """When each file that was refused is due again."""
        self.refusals: dict[Path, str] = {}
        self.half_deleted: set[Path] = set()
        """The folders whose deletion is still being recorded."""
        self.finished = 0
        """How many uploads and deletions have ended well."""
        self._clashes: dict[str, tuple[str, float]] = {}

    @property
    def recent_clashes(self) -> list[str]:
        """The warnings about the files in which both sides changed a key in the last hour."""
        since = time.monotonic() - _CLASH_WARNING_SECONDS
        return [message for message, at in list(self._clashes.values()) if at > since]

    async def wake(self) -> None:
        """Start uploading, or end the wait between two retries."""
        self._is_due.set()
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._send_until_done())

    async def retry_refused(self, paths: Iterable[Path]) -> None:
        """Try these files again at once, if the server refused them: the cause may be fixed."""
        for path in paths:
            self.next_tries.pop(path, None)
        await self.wake()

    async def _send_until_done(self) -> None:
        """Keep uploading until no change is left."""
        while True:
            self._is_due.clear()
            if not (await asyncio.to_thread(self._copy.unsent) or self._is_due.is_set()):
                return
            # A daemon and a `dbwapi init` beside it must not upload at the same time.
            lock = filelock.FileLock(self._copy.records / "sending.lock", timeout=0)
            with contextlib.suppress(filelock.Timeout, LinkError), lock:
                await self._send_all(await self._link.session())
            await wait_for_event(self._is_due, _RETRY_SECONDS)

    async def _send_all(self, session: Session) -> None:
        """Try once to upload each changed file, except those that were refused lately."""
        now = time.monotonic()
        unsent = await asyncio.to_thread(self._copy.unsent)
        due = [path for path in unsent if self.next_tries.get(path, 0) <= now]
        for folder in list(self.half_deleted):  # While it exists here, it would stay on the server.
            due = [path for path in due if folder not in path.parents]
        left_in = Counter(folder for path in due for folder in path.parents)
        # Wait for every upload, so that none is still in flight when it is retried.
        await asyncio.gather(*(self._try_to_send(session, path, left_in) for path in due))

    async def _try_to_send(self, session: Session, path: Path, left_in: Counter[Path]) -> None:
        """Upload or delete one file. If that is refused, record why and delay the next attempt."""
        name = self._copy.name_of(path)
        try:
            async with self._slots:
                outgoing = await asyncio.to_thread(self._copy.outgoing, path)
                if outgoing.change.is_deletion:
                    await self._delete(session, path, outgoing, left_in)
                else:
                    on_clash = partial(self.warn_of_clash, name)
                    await Replacement(session, self._copy, path, on_clash).run(outgoing)
            self.finished += 1
            self.refusals.pop(path, None)
            self.next_tries.pop(path, None)
        except LinkError:
            pass
        except InvalidError as error:
            self._refuse(path, _(_DAMAGED, name=name, reason=error))
        except OSError as error:
            self._refuse(path, _(_NOT_TAKEN, name=name, reason=cause(error)))

    def _refuse(self, path: Path, reason: str) -> None:
        """Record why a file cannot be uploaded, and log the reason if it is new."""
        if self.refusals.get(path) != reason:
            log.warning("%s", reason)
        self.refusals[path] = reason
        self.next_tries[path] = time.monotonic() + _REFUSED_SECONDS

    async def _delete(
        self, session: Session, path: Path, outgoing: Outgoing, left_in: Counter[Path]
    ) -> None:
        """Delete a file on the server, and each folder that the last of its deletions empties."""
        name = outgoing.change.name
        await session.remove(name)
        if outgoing.unconfirmed is not None:
            await remove_leftovers(session, name)
        for folder in path.parents:
            left_in[folder] -= 1
            if not left_in[folder] and not folder.exists():
                await session.remove_if_empty(self._copy.name_of(folder))
        await asyncio.to_thread(self._copy.end_sending, path, outgoing, None)

    def warn_of_clash(self, name: str, message: str) -> None:
        """Log a warning about a file that both sides changed, and show it in `status` too."""
        log.warning("%s", message)
        self._clashes[name] = message, time.monotonic()
