"""Replaces one file on the server, and keeps any edit that was made there.

The new content goes to a draft, which is then renamed. A lost link or a kill at any step leaves the
old file whole, under its name or the backup name, and the next attempt finishes the write.

Each upload first downloads the file. SFTP's times are whole seconds, so only the content shows an
edit that was made in the panel.
"""

import asyncio
import errno
import posixpath
import stat
import time
from collections.abc import Callable
from pathlib import Path

from bridge.common.i18n import N_, _
from bridge.common.server_folder import Stamp
from bridge.remote.copy import Copy, Outgoing
from bridge.remote.downloads import MAX_DOWNLOAD_BYTES
from bridge.remote.session import Entry, Session
from bridge.text.spans import shorten

_CLASH = N_(
    "Someone changed {keys} in {name} on the server while the bridge was changing the same value. "
    "The bridge kept its own value. The edited file is saved on the server as {kept}, so you can "
    "make the edit again."
)
_CLASH_OF_WHOLE_FILE = N_(
    "Someone edited {name} on the server while the bridge was changing it too. The bridge kept its "
    "own version. The edited file is saved on the server as {kept}."
)
_CLASH_WITH_DELETION = N_(
    "Someone deleted {name} on the server while the bridge was changing {keys} in it. The bridge "
    "created the file again, with only its own changes."
)


class Replacement:
    """One attempt to upload a changed file.

    Raises LinkError, OSError, or InvalidError if the server's file is damaged.
    """

    def __init__(
        self, session: Session, copy: Copy, path: Path, on_clash: Callable[[str], None]
    ) -> None:
        self._session = session
        self._copy = copy
        self._path = path
        self._on_clash = on_clash
        self._name = copy.name_of(path)
        self._draft = _hidden_sibling(self._name, "draft")
        self._backup = backup_name(self._name)

    async def run(self, outgoing: Outgoing) -> None:
        """Upload the file. Start again with the merged file each time that an edit is found."""
        if outgoing.unconfirmed is not None:
            await self._find_out_if_it_arrived(outgoing)
            outgoing = await asyncio.to_thread(self._copy.outgoing, self._path)
        while not outgoing.change.is_deletion and not await self._try_to_upload(outgoing):
            outgoing = await asyncio.to_thread(self._copy.outgoing, self._path)

    async def _find_out_if_it_arrived(self, outgoing: Outgoing) -> None:
        """Settle an upload that was cut short. It arrived if its draft has been renamed."""
        has_arrived = not await self._session.stat(self._draft)
        if has_arrived:
            theirs, _stamp = await self._download()
            if theirs is None and await self._session.stat(self._backup):
                theirs = outgoing.base
            has_arrived = theirs != outgoing.base  # Or else someone has only deleted the draft.
        if has_arrived:
            await self._session.remove(self._backup)
        await asyncio.to_thread(self._copy.end_replacing, self._path, has_arrived=has_arrived)

    async def _try_to_upload(self, outgoing: Outgoing) -> bool:
        """Upload one version and return True, or return False if the server's file has changed."""
        session, data = self._session, outgoing.data
        if data is None:  # It was deleted on the server, and nothing of ours is left to send.
            await remove_leftovers(session, self._name)
            await asyncio.to_thread(self._copy.end_sending, self._path, outgoing, None)
            return True
        on_server = await session.stat(self._name) or await self._restore_backup()
        if on_server and on_server.mode and not on_server.mode & stat.S_IWUSR:
            raise PermissionError(errno.EACCES, _("The file is read-only"))
        await session.write(self._draft, data, on_server)
        # The content is compared, since an edit may leave the size and the time as they were.
        theirs, stamp = await self._download()
        if theirs != outgoing.base:
            await session.remove(self._draft)
            await self._take_edit(theirs, on_server)
            return False
        await asyncio.to_thread(self._copy.begin_replacing, self._path, data)
        has_arrived = await self._rename_draft(stamp)
        await asyncio.to_thread(self._copy.end_replacing, self._path, has_arrived=has_arrived)
        if has_arrived:
            uploaded = await session.stat(self._name)
            stamp = uploaded.stamp if uploaded else None
            if stamp:
                self._copy.note_server_time(stamp.changed)
            await asyncio.to_thread(self._copy.end_sending, self._path, outgoing, stamp)
        return has_arrived

    async def _restore_backup(self) -> Entry | None:
        """Put back a file that a lost link left under its backup name, and return its entry."""
        backup = await self._session.stat(self._backup)
        if backup:
            await self._session.rename(self._backup, self._name)
        return backup

    async def _download(self) -> tuple[bytes | None, Stamp | None]:
        """Return the content and the stamp of the server's file, or two Nones if it is missing."""
        try:
            return await self._session.read_all(self._name, MAX_DOWNLOAD_BYTES)
        except FileNotFoundError:
            return None, None

    async def _take_edit(self, theirs: bytes | None, on_server: Entry | None) -> None:
        """Merge the server's version into ours. If any of it is dropped, first keep it as .old."""
        merged = await asyncio.to_thread(self._copy.take_edit, self._path, theirs, is_kept=False)
        kept = None
        if merged.drops_something:
            kept = await self._unused_old_name()
            await self._session.write(kept, theirs or b"", on_server)
            merged = await asyncio.to_thread(self._copy.take_edit, self._path, theirs, is_kept=True)
        if merged.clashes:
            self._on_clash(clash_message(self._name, merged.clashes, kept))

    async def _unused_old_name(self) -> str:
        """Return a free name for keeping the server's version, such as `a.json.1700000000.old`."""
        number = int(time.time())
        while await self._session.stat(name := f"{self._name}.{number}.old"):
            number += 1
        return name

    async def _rename_draft(self, expected: Stamp | None) -> bool:
        """Put the draft in the file's place, or return False if the file has changed."""
        session = self._session
        if expected:
            if await session.try_to_replace(self._draft, self._name):
                return True
            await session.remove(self._backup)
            try:
                await session.rename(self._name, self._backup)
            except FileNotFoundError:
                return False
            backup = await session.stat(self._backup)
            if backup and backup.stamp != expected:
                await session.rename(self._backup, self._name)
                return False
        try:
            await session.rename(self._draft, self._name)
        except OSError:
            if not await session.stat(self._name):
                raise
            return False  # Someone has saved the file in the moment when it was missing.
        await session.remove(self._backup)
        return True


def clash_message(name: str, clashes: list[str], kept: str | None) -> str:
    """Return the warning that both sides changed these keys. `kept` is None after a deletion."""
    if kept and clashes == [posixpath.basename(name)]:  # This kind of file is not merged by key.
        return _(_CLASH_OF_WHOLE_FILE, name=name, kept=kept)
    keys = shorten(", ".join(clashes), 200)
    return _(_CLASH if kept else _CLASH_WITH_DELETION, name=name, keys=keys, kept=kept)


async def remove_leftovers(session: Session, name: str) -> None:
    """Delete the draft and the backup that an unfinished replacement may have left."""
    await session.remove(_hidden_sibling(name, "draft"))
    await session.remove(backup_name(name))


def backup_name(name: str) -> str:
    """Return the name that a server's file has for a moment while it is being replaced."""
    return _hidden_sibling(name, "before")


def _hidden_sibling(name: str, ending: str) -> str:
    """Return the name of a hidden file in the same folder, such as `a/.b.json.draft`."""
    folder, slash, file_name = name.rpartition("/")
    return f"{folder}{slash}.{file_name}.{ending}"
