"""A pytest plugin that selects the tests for `--quick`, and keeps that selection true.

A test is quick unless it has the marker `slow` or uses one of `SLOW_FIXTURES`. In every run, a
quick test fails if it starts a process, so a missing marker shows at once.
"""

import sys

import pytest

# Each starts the daemon, as a process or inside the test, or another program such as the indexer.
SLOW_FIXTURES = {"start_daemon", "gateway", "old_server", "look_up", "rclone"}

_PROCESS_EVENTS = {"subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.system"}
# The bridge has short-lived Python helpers, and libraries ask `platform` about the machine.
_MAY_START_PROCESSES = {"bridge", "platform", "ctypes"}


def is_quick(item):
    """Return True if the test belongs in `--quick`."""
    return not item.get_closest_marker("slow") and SLOW_FIXTURES.isdisjoint(item.fixturenames)


class QuickTests:
    """Deselects the slow tests for `--quick`, and fails a quick test that starts a process."""

    def __init__(self):
        self._is_guarding = False
        sys.addaudithook(self._on_audit_event)

    def pytest_collection_modifyitems(self, config, items):
        if config.getoption("quick"):
            config.hook.pytest_deselected(items=[item for item in items if not is_quick(item)])
            items[:] = filter(is_quick, items)

    def pytest_runtest_logfinish(self):
        self._is_guarding = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item):
        self._is_guarding = is_quick(item)

    def _on_audit_event(self, event, _arguments):
        if self._is_guarding and event in _PROCESS_EVENTS and not _is_caller_allowed():
            pytest.fail("This test starts a process. Mark it with @pytest.mark.slow.")


def _is_caller_allowed():
    """Return True if the process is started by the bridge or a library, not by test code."""
    frame = sys._getframe(2)  # Skip this function and the audit hook.
    while frame:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package in _MAY_START_PROCESSES:
            return True
        if package == "tests":
            return False
        frame = frame.f_back
    return False
