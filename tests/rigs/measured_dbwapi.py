"""`dbwapi` for a coverage run. On SIGUSR1 it saves its coverage data and then kills itself.

A plain SIGKILL would lose the data, and a clean stop would not be the crash that tests ask for.
"""

import os
import signal

import coverage

from bridge.cli import main


def save_and_die(_number, _frame):
    try:
        measurement = coverage.Coverage.current()
        measurement.stop()
        measurement.save()
    finally:
        os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    signal.signal(signal.SIGUSR1, save_and_die)
    main()
