"""`kill -9` in the middle of writes to the store and the config files."""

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
from scripts.fault_runs.ledgers import Ledger, every_kind
from scripts.fault_runs.rig import Rig
from scripts.fault_runs.trial import Trial, check, wait_until

# Each daemon is forked from a process that has done its imports: they are most of a start.
_IMPORTS = [__name__, "bridge.cli.program", "bridge.daemon", "bridge.assistant", "tomlkit"]
_TRIES = 2000


def run(trial: Trial) -> str:
    rig, kills = Rig(trial), trial.size(full=1000, short=12)
    ledgers = every_kind(rig)
    rig.start()
    for ledger in ledgers:
        check(ledger.write().ok, f"the first write to {ledger.path.name} failed")
    rig.finish()

    landed: Counter[str] = Counter()
    for number in range(kills):
        target = ledgers[number % (len(ledgers) - 1)]  # Not the state, which is always open.
        landed[_kill_while_writing(trial, rig, ledgers, target.path)] += 1
        for ledger in ledgers:
            ledger.check_disk(was_interrupted=True)

    rig.start()
    for ledger in ledgers:
        ledger.check_memory()
    rig.finish()
    drafts = len(list(rig.folder.rglob("*.draft")))
    check(drafts <= len(ledgers), f"{drafts} drafts have piled up")
    inside = landed["store"] + landed["config"]
    check(inside >= 0.9 * kills, f"only {inside} of {kills} kills landed inside a write")
    acknowledged = sum(ledger.acknowledged for ledger in ledgers)
    return (
        f"{kills:,} kills, {landed['store']:,} inside a store write and {landed['config']:,} "
        f"inside a config write; {acknowledged:,} acknowledged writes "
        f"({ledgers[-1].acknowledged:,} to state.sqlite3), none lost; "
        f"{kills * len(ledgers):,} files opened"
    )


def _kill_while_writing(trial: Trial, rig: Rig, ledgers: list[Ledger], target: Path) -> str:
    """Start a daemon, have it write everything at once, and return where the kill landed."""
    output = trial.folder / "output.txt"
    output.write_bytes(b"")
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(_IMPORTS)
    daemon = forks.Process(target=_be_the_daemon, args=(rig.folder, output))
    daemon.start()
    with ThreadPoolExecutor(len(ledgers)) as threads:
        try:
            wait_until(lambda: b"is ready" in output.read_bytes() or daemon.exitcode, "a start")
            check(daemon.is_alive() and daemon.pid, f"no start after a kill: {output.read_text()}")
            writers = [threads.submit(_keep_writing, ledger) for ledger in ledgers]
            time.sleep(trial.random.uniform(0, 0.03))
            is_inside = _freeze_inside_write(trial, daemon.pid or 0, target)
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


def _keep_writing(ledger: Ledger) -> None:
    with contextlib.suppress(BridgeError, ConnectionError):  # The daemon has been killed.
        while True:
            reply = ledger.write()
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
