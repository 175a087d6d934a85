"""Input past each limit, sent to a daemon under a memory cap, which must refuse it quickly.

The cap is 384 MiB. The time does not count the wait for a timeout, or the sending of a flood. The
run does not reach the bounds of caches and records, the plugins' timeouts, most daily limits, or
the limits of `init` and `doctor`.
"""

import time

from tests.rigs.faults.excesses import EXCESSES
from tests.rigs.faults.target import Target
from tests.rigs.faults.trial import Trial, check
from tests.rigs.faults.vitals import MEMORY_CAP_MIB, cap_memory, vitals

_MOST_SECONDS, _HANG_SECONDS = 5, 60


def run(trial: Trial) -> str:
    target = Target(trial)
    cap_memory(target.rig.pid)
    excesses = [excess for excess in EXCESSES if not (excess.takes_a_while and trial.is_short)]
    slowest = (0.0, "")
    for excess in excesses:
        before, started = vitals(target.rig.pid).cpu_seconds, time.monotonic()
        seen = str(excess.send(target))
        seconds, work = time.monotonic() - started, vitals(target.rig.pid).cpu_seconds - before
        check(excess.refusal in seen, f"{excess.name} was not refused: {seen!r:.300}")
        # A flood takes a while to send, and a dawdler to time out. Neither may cost much work.
        cost = work if excess.takes_a_while else seconds
        most = trial.size(full=_MOST_SECONDS, short=_HANG_SECONDS)
        check(cost < most, f"{excess.name} took {cost:.0f} s to refuse")
        slowest = max(slowest, (cost, excess.name))
    peak = vitals(target.rig.pid).peak_memory_mib
    target.rig.finish()
    check("MemoryError" not in target.rig.daemon.output, "the daemon ran out of memory")
    return (
        f"{len(excesses)} inputs past a limit, all refused or cut; the slowest took "
        f"{slowest[0]:.1f} s ({slowest[1]}); peak memory {peak:.0f} MiB under a cap of "
        f"{MEMORY_CAP_MIB}"
    )
