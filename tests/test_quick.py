"""A test that belongs to `--quick` cannot start a process unnoticed."""

import asyncio
import subprocess
import sys

import pytest

from tests.harness import Daemon
from tests.quick import is_quick

DO_NOTHING = [sys.executable, "-c", ""]


def test_a_quick_test_that_starts_a_daemon_fails(tmp_path):
    with pytest.raises(pytest.fail.Exception, match=r"pytest\.mark\.slow"):
        Daemon(tmp_path)


async def test_so_does_one_that_starts_a_process_from_a_thread():
    with pytest.raises(pytest.fail.Exception, match=r"pytest\.mark\.slow"):
        await asyncio.to_thread(subprocess.run, DO_NOTHING)


@pytest.mark.slow
def test_a_slow_test_may_start_a_process():
    assert subprocess.call(DO_NOTHING) == 0


def test_asking_for_a_daemon_makes_a_test_slow_with_no_marker(request, start_bridge):
    assert not is_quick(request.node)
