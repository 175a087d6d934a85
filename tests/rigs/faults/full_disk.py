"""A disk that fills up under a running daemon, and is freed again, time after time.

The disk is an 8 MiB tmpfs, and the writes are those of `kills.py`. Where the run may not mount
one, it uses `RLIMIT_FSIZE` and says so.
"""

import contextlib
import os
import resource
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tests.rigs.faults.rig import Rig
from tests.rigs.faults.trial import Trial, check
from tests.rigs.faults.writers import Writer, every_kind

_DISK = "8m"
_PAGE = 4096


def run(trial: Trial) -> str:
    disk, logs = trial.folder / "disk", trial.folder / "logs"
    disk.mkdir()
    logs.mkdir()
    is_real = _mount_small_disk(trial, disk)
    (disk / "logs").symlink_to(logs)  # So that players can still be heard.
    rig, rounds = Rig(trial, folder=disk), trial.size(full=200, short=6)
    writers = every_kind(rig)
    rig.start()
    steve = rig.server.join("Steve")

    refused = dict.fromkeys(writers, 0)
    _write_with_room(writers)
    for number in range(rounds):
        # With some room a write fails halfway, or a small one gets through.
        room = trial.random.randrange(12 * _PAGE) if number % 2 else 0
        with _filled(disk, room) if is_real else _size_limited(rig.pid, room):
            for writer in writers * 2:
                refused[writer] += not _write_without_room(writer)
            steve.chat(f"!ai Question {number}")
            steve.wait_for(f"You said: Question {number}", timeout=30)
        _write_with_room(writers)

    for writer, count in refused.items():
        if is_real and writer.path == rig.paths.state:
            check(not count, "the state's reserved space did not hold")
        else:
            check(count, f"no write to {writer.path.name} met the full disk")
    check("FILE_WRITE_ERROR" in rig.must("db", "errors").message, "no failed write was logged")
    rig.finish()
    check(not list(disk.rglob("*.draft")), "a failed write left its draft behind")
    for writer in writers:
        writer.check_disk()
    return (
        f"{'a tmpfs' if is_real else 'RLIMIT_FSIZE, as mounting is not allowed here,'} full "
        f"{rounds:,} times; {sum(refused.values()):,} writes refused with the old file whole, "
        f"{sum(writer.acknowledged for writer in writers):,} acknowledged and none lost; "
        f"{rounds:,} questions answered meanwhile"
    )


def _write_with_room(writers: list[Writer]) -> None:
    for writer in writers:
        reply = writer.write()
        check(reply.ok, f"a write failed though there is room: {reply.message}")
        writer.check_disk()


def _write_without_room(writer: Writer) -> bool:
    reply = writer.write()
    check(reply.ok or "free space" in reply.message, f"a refusal names no cause: {reply.message}")
    writer.check_disk()
    writer.check_memory()
    return reply.ok


def _mount_small_disk(trial: Trial, folder: Path) -> bool:
    mount = ["mount", "-t", "tmpfs", "-o", f"size={_DISK}", "tmpfs", str(folder)]
    try:
        subprocess.run(mount, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        return False
    trial.cleanup.callback(subprocess.run, ["umount", str(folder)], check=True)
    return True


@contextlib.contextmanager
def _filled(disk: Path, room: int) -> Iterator[None]:
    ballast = disk / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file:
            with contextlib.suppress(OSError):
                while file.write(bytes(64 * _PAGE)):
                    pass
            os.truncate(ballast, file.tell() - room)
        yield
    finally:
        ballast.unlink()


@contextlib.contextmanager
def _size_limited(pid: int, room: int) -> Iterator[None]:
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)
