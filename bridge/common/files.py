"""Writes a file so that a kill, a power cut or a full disk leaves the old one or the new one."""

import contextlib
import errno
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bridge.common.errors import ConfigError
from bridge.common.i18n import N_, _
from bridge.common.ownership import give_to_owner, make_private
from bridge.common.paths import PRIVATE_FOLDER

_PROBE_BYTES = 2**16
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_BUSY_TRIES = 20
_BUSY_PAUSE_SECONDS = 0.05
# The system's most common error messages, marked for translators. It gives them only in English.
_CAUSES = (
    N_("Address already in use"),
    N_("Connection refused"),
    N_("Connection reset by peer"),
    N_("No space left on device"),
    N_("No such file or directory"),
    N_("Permission denied"),
)


def write_atomic(path: Path, data: bytes, *, private: bool = False) -> None:
    """Replace the file's content atomically, keeping its mode and owner.

    Callers must ensure that only one of them writes a given file at a time. The temporary file has
    a fixed name, so that kills cannot leave many of them behind.
    """
    if path.is_symlink():
        path = path.resolve()
    try:
        before = path.stat()
    except FileNotFoundError:
        before = None
        make_folder(path.parent)
    # A rename would succeed, against the wish of whoever made the file read-only.
    if before and not before.st_mode & stat.S_IWUSR:
        raise PermissionError(errno.EACCES, _("The file is read-only"), str(path))

    if private:
        mode = 0o600
    elif before:
        mode = stat.S_IMODE(before.st_mode)
    else:
        mode = 0o666
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if private:
                make_private(draft, like=path if before else None)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            written = os.fstat(file.fileno())
        if before and stat.S_IMODE(written.st_mode) != mode:
            draft.chmod(mode)  # The umask removed some permissions.
        give_to_owner(draft, written, before or path.parent.stat())
        _replace_with_retries(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    _sync_directory_entry(path)


def rewrite_private(path: Path, data: bytes) -> None:
    """Replace a private file's content, and on a full disk reuse the space that the file has.

    That is not atomic, so the file's reader must allow for damage. If the data does not fit, the
    file is deleted, so that its old content never stays.
    """
    try:
        write_atomic(path, data, private=True)
    except OSError as error:
        if not (is_out_of_room(error) and path.exists()):
            raise
        try:
            with path.open("r+b") as file:
                file.write(data)
                file.truncate()
        except OSError:
            path.unlink(missing_ok=True)
            raise


def has_room(folder: Path, size: int = _PROBE_BYTES) -> bool:
    """Return False if a folder's disk is too full for this many more bytes.

    If the system reports enough free space it also tries a write, since a quota may be lower.
    """
    probe = folder / f".aidbwapi-probe-{os.urandom(8).hex()}"
    try:
        disk = shutil.disk_usage(folder)
        if disk.total and disk.free < size:  # Some network mounts report no size at all.
            return False
        # On Windows, `tempfile` would retry almost without end in a folder that denies writing.
        file = probe.open("xb")
        try:
            with file:
                file.write(bytes(size))
        finally:
            probe.unlink()
    except OSError as error:
        return not is_out_of_room(error)
    return True


def is_out_of_room(error: OSError) -> bool:
    """Return True if a write failed because of a full disk, a quota or a limit on file size."""
    return error.errno in _NO_ROOM


def append_to_log(path: Path, text: str, most_bytes: int, *, private: bool = False) -> None:
    """Append text to a log and sync it. A log past `most_bytes` first moves to its `older_log`."""
    if path.exists() and path.stat().st_size > most_bytes:
        path.replace(older_log(path))
    if not path.exists():
        write_atomic(path, b"", private=private)
    with path.open("a", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def older_log(path: Path) -> Path:
    """Return the path that a full log is rotated to."""
    return path.with_suffix(".old.log")


def move_file(source: Path, target: Path) -> None:
    """Move a file, even to another disk. After a kill it is whole in one place, or in both."""
    make_folder(target.parent)
    try:
        source.replace(target)
    except OSError:  # The two paths are on different disks.
        write_atomic(target, source.read_bytes())
        source.unlink()


def remove_empty_folders(folder: Path) -> None:
    """Delete the empty folders under this one, and this one too if it is then empty."""
    for path in [*sorted(folder.rglob("*"), reverse=True), folder]:
        with contextlib.suppress(OSError):
            path.rmdir()


def _sync_directory_entry(path: Path) -> None:
    """Sync the folder that holds a file, or else a power cut can undo its creation or renaming."""
    if sys.platform == "win32":
        # Windows cannot open a folder, but syncing the file itself writes out the journal.
        target, flags = path, os.O_RDWR
    else:
        target, flags = path.parent, os.O_RDONLY
    try:
        handle = os.open(target, flags)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
    except OSError as error:
        is_unsupported_here = error.errno in (errno.EINVAL, errno.ENOTSUP, errno.EACCES)
        if not is_unsupported_here:
            raise


def save_config(path: Path, data: bytes, *, private: bool = False) -> None:
    """Write one of the bridge's settings files atomically, or raise ConfigError."""
    with explaining_writes(path):
        write_atomic(path, data, private=private)


@contextlib.contextmanager
def explaining_writes(path: Path) -> Iterator[None]:
    """Turn an OSError from writing this path into a ConfigError that says what to check."""
    try:
        yield
    except OSError as error:
        raise ConfigError(cannot_write(path, error)) from None


def _replace_with_retries(draft: Path, path: Path) -> None:
    """Rename the temporary file over the real one, and retry for a moment on Windows."""
    # Windows refuses while anything has either file open, such as a virus scanner or a backup.
    retries = _BUSY_TRIES if sys.platform == "win32" else 0
    for _try in range(retries):
        with contextlib.suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(_BUSY_PAUSE_SECONDS)
    draft.replace(path)


def make_folder(path: Path) -> None:
    """Create a folder and any missing parents, durably and for the server's account."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        # The private folder may be deleted while we run, so any writer may be the one to make it.
        if path.name == PRIVATE_FOLDER:
            make_private(path)
        give_to_owner(path, path.stat(), path.parent.stat())
        _sync_directory_entry(path)


def cannot_read(path: object, error: OSError) -> str:
    """Return the translated message for a file that could not be read, with fitting advice."""
    if isinstance(error, PermissionError):  # Windows raises this for a locked file too.
        message = N_(
            "Cannot read {path}: {reason}. Check that the account that runs the bridge may read "
            "it, and that no other program has locked it."
        )
    else:
        message = N_(
            "Cannot read {path}: {reason}. Check that it exists, and that it is a normal file."
        )
    return _(message, path=path, reason=cause(error))


def cannot_write(path: Path, error: OSError) -> str:
    """Return the translated message for a file that could not be written, with fitting advice."""
    if is_out_of_room(error):
        message = N_(
            "Cannot write {path}: {reason}. Make some free space on that disk, for example by "
            "deleting old logs or backups."
        )
    else:
        message = N_(
            "Cannot write {path}: {reason}. Check that it is not read-only or open in another "
            "program, and that the account that runs the bridge may change it."
        )
    return _(message, path=path, reason=cause(error))


def disk_is_full(folder: Path) -> str:
    """Return the translated message for a folder whose disk is full."""
    return _(
        "The disk that holds {folder} is full, so conversations, settings and the store cannot be "
        "saved. Delete old logs or backups. The bridge then recovers by itself.",
        folder=folder,
    )


def cause(error: OSError) -> str:
    """Return the system's reason for an error, translated if it is a common one.

    It goes inside a sentence, so the full stop that Windows may end it with is removed.
    """
    return _((error.strerror or str(error)).rstrip(". "))
