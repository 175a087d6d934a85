"""Writes a file so that a kill, a power cut or a full disk leaves the old one or the new one."""

import contextlib
import errno
import os
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bridge.common.errors import ConfigError
from bridge.common.i18n import N_, _
from bridge.common.ownership import give_to_owner, make_private
from bridge.common.paths import PRIVATE_FOLDER

_BUSY_TRIES, _BUSY_PAUSE_SECONDS = 20, 0.05
# What the system says most often, for translators. It says it in English everywhere.
_CAUSES = (
    N_("Address already in use"),
    N_("Connection refused"),
    N_("Connection reset by peer"),
    N_("No space left on device"),
    N_("No such file or directory"),
    N_("Permission denied"),
)


def write_atomic(path: Path, data: bytes, *, private: bool = False) -> None:
    """Replace the file's content, keeping its mode and owner.

    Callers see to it that only one of them writes a given file at a time: the draft's name
    is fixed, so that kills cannot pile drafts up.
    """
    if path.is_symlink():
        path = path.resolve()
    try:
        before = path.stat()
    except FileNotFoundError:
        before = None
        make_folder(path.parent)
    # A rename would go through, against the plain wish of whoever protected the file.
    if before and not before.st_mode & stat.S_IWUSR:
        raise PermissionError(errno.EACCES, _("The file is read-only"), str(path))

    mode = 0o600 if private else stat.S_IMODE(before.st_mode) if before else 0o666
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
            draft.chmod(mode)  # The umask took something away.
        give_to_owner(draft, written, before or path.parent.stat())
        _replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    sync_name(path)


def append_to_log(path: Path, text: str, most_bytes: int, *, private: bool = False) -> None:
    """A log that has grown past `most_bytes` takes the place of its `older_log`."""
    if path.exists() and path.stat().st_size > most_bytes:
        path.replace(older_log(path))
    if not path.exists():
        write_atomic(path, b"", private=private)
    with path.open("a", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def older_log(path: Path) -> Path:
    return path.with_suffix(".old.log")


def move_file(source: Path, target: Path) -> None:
    """After a kill it is whole in one place, or in both."""
    make_folder(target.parent)
    try:
        source.replace(target)
    except OSError:  # They are on different disks.
        write_atomic(target, source.read_bytes())
        source.unlink()


def remove_empty_folders(folder: Path) -> None:
    for path in [*sorted(folder.rglob("*"), reverse=True), folder]:
        with contextlib.suppress(OSError):
            path.rmdir()


def sync_name(path: Path) -> None:
    """Until its folder is synced, a power cut can undo the making or renaming of a file."""
    # Windows opens no folder, but syncing the file itself writes out its journal.
    target, flags = (path, os.O_RDWR) if sys.platform == "win32" else (path.parent, os.O_RDONLY)
    try:
        handle = os.open(target, flags)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EACCES):  # Not on this mount.
            raise


def save_config(path: Path, data: bytes, *, private: bool = False) -> None:
    """Write a settings file of ours."""
    with explaining_writes(path):
        write_atomic(path, data, private=private)


@contextlib.contextmanager
def explaining_writes(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(cannot_write(path, error)) from None


def _replace(draft: Path, path: Path) -> None:
    # Windows refuses while anything has either file open, such as a virus scanner or a backup.
    for _try in range(_BUSY_TRIES if sys.platform == "win32" else 0):
        with contextlib.suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(_BUSY_PAUSE_SECONDS)
    draft.replace(path)


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        if path.name == PRIVATE_FOLDER:  # Whoever makes it: it may be deleted while we run.
            make_private(path)
        give_to_owner(path, path.stat(), path.parent.stat())
        sync_name(path)


def cannot_read(path: object, error: OSError) -> str:
    message = N_("Cannot read {path}: {reason}. Run the bridge as the account that owns it.")
    return _(message, path=path, reason=cause(error))


def cannot_write(path: Path, error: OSError) -> str:
    message = N_("Cannot write {path}: {reason}. Check its permissions and the disk's free space.")
    return _(message, path=path, reason=cause(error))


def cause(error: OSError) -> str:
    return _(error.strerror or str(error))
