"""`kill -9` in the middle of writes to the store and the config files.

Five clients write at once: to two store files, both config files and `state.sqlite3`. The daemon
is frozen at random moments until it has a store or config file open for writing, and is then
killed. Kills are not aimed at `state.sqlite3`. Each daemon is forked from a process that has done
the imports, and then runs the real `dbwapi run`.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bridge.cli import main
from bridge.common.errors import BridgeError
from bridge.features import FEATURES
from tests.rigs.faults.rig import Rig
from tests.rigs.faults.trial import Trial, check, wait_until
from tests.rigs.faults.writers import Writer, every_kind

# Each daemon is forked from a process that has done its imports: they are most of a start.
_IMPORTS = [__name__, "bridge.cli.program", "bridge.daemon", "tomlkit"]
_IMPORTS += [f"bridge.features.{name}" for name in FEATURES]
_TRIES = 2000


def run(trial: Trial) -> str:
    rig, kills = Rig(trial), trial.size(full=1000, short=12)
    writers = every_kind(rig)
    rig.start()
    for writer in writers:
        check(writer.write().ok, f"the first write to {writer.path.name} failed")
    rig.finish()

    landed: Counter[str] = Counter()
    for number in range(kills):
        target = writers[number % (len(writers) - 1)]  # Not the state, which is always open.
        landed[_kill_while_writing(trial, rig, writers, target.path)] += 1
        for writer in writers:
            writer.check_disk(was_interrupted=True)

    rig.start()
    for writer in writers:
        writer.check_memory()
    rig.finish()
    drafts = len(list(rig.folder.rglob("*.draft")))
    check(drafts <= len(writers), f"{drafts} drafts have piled up")
    inside = landed["store"] + landed["config"]
    check(inside >= 0.9 * kills, f"only {inside} of {kills} kills landed inside a write")
    acknowledged = sum(writer.acknowledged for writer in writers)
    return (
        f"{kills:,} kills, {landed['store']:,} inside a store write and {landed['config']:,} "
        f"inside a config write; {acknowledged:,} acknowledged writes "
        f"({writers[-1].acknowledged:,} to state.sqlite3), none lost; "
        f"{kills * len(writers):,} files opened"
    )


def _kill_while_writing(trial: Trial, rig: Rig, writers: list[Writer], target: Path) -> str:
    """Start a daemon, have it write everything at once, and return where the kill landed."""
    output = trial.folder / "output.txt"
    output.write_bytes(b"")
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(_IMPORTS)
    daemon = forks.Process(target=_be_the_daemon, args=(rig.folder, output))
    daemon.start()
    with ThreadPoolExecutor(len(writers)) as threads:
        try:
            wait_until(lambda: b"is ready" in output.read_bytes() or daemon.exitcode, "a start")
            check(daemon.is_alive() and daemon.pid, f"no start after a kill: {output.read_text()}")
            writers = [threads.submit(_keep_writing, writer) for writer in writers]
            time.sleep(trial.random.uniform(0, 0.03))
            is_inside = _freeze_inside_write(trial, daemon.pid or 0, target)
        except (FileNotFoundError, ProcessLookupError):
            daemon.join(5)
            check(False, f"the daemon ended by itself ({daemon.exitcode})\n{output.read_text()}")
        finally:
            daemon.kill()
            daemon.join()
    for writer in writers:
        writer.result()
    check("Traceback" not in output.read_text(), f"the daemon met a bug\n{output.read_text()}")
    place = "config" if target.parent == rig.paths.config else "store"
    return place if is_inside else "elsewhere"


def _be_the_daemon(folder: Path, output: Path) -> None:
    file = os.open(output, os.O_WRONLY)
    os.dup2(file, 1)
    os.dup2(file, 2)
    sys.argv = ["dbwapi", "--server", str(folder), "run"]
    main()


def _keep_writing(writer: Writer) -> None:
    with contextlib.suppress(BridgeError, ConnectionError):  # The daemon has been killed.
        while True:
            reply = writer.write()
            check(reply.ok, f"a write was refused: {reply.message}")


def _freeze_inside_write(trial: Trial, pid: int, target: Path) -> bool:
    """Stop the process at random until it is caught writing, so that the kill lands just there."""
    for _ in range(_TRIES):
        os.kill(pid, signal.SIGSTOP)
        while not _is_frozen(pid):
            time.sleep(0.0001)
        if _is_writing(pid, target):
            return True
        os.kill(pid, signal.SIGCONT)
        time.sleep(trial.random.uniform(0, 0.002))
    return False


def _is_frozen(pid: int) -> bool:
    try:
        stats = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/stat")]
    except OSError:  # A thread has just ended.
        return False
    return all(stat.rpartition(")")[2].split()[0] in "TZ" for stat in stats)


def _is_writing(pid: int, target: Path) -> bool:
    """Whether it has the file, or a draft of it, open for writing."""
    return any(
        target.name in link.readlink().name and link.lstat().st_mode & 0o200
        for link in Path(f"/proc/{pid}/fd").iterdir()
    )
