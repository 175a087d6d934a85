"""Notices when the bridge's console window is closed on Windows."""

import sys
import threading
from collections.abc import Callable

_CTRL_CLOSE_EVENT = 2
_handlers: list[object] = []
"""Windows calls these at any time, so they must never be garbage collected."""


def on_window_close(handle: Callable[[], object]) -> None:
    """Call `handle`, on another thread, when the console window is closed.

    Windows ends the process as soon as its handler returns, which is before Python could run a
    signal handler. So this one never returns, and the process has about five seconds to stop.
    On other systems a closing terminal sends SIGHUP, and this does nothing.
    """
    if sys.platform == "win32":
        import ctypes
        from ctypes import wintypes

        def handle_event(event: int) -> bool:
            if event == _CTRL_CLOSE_EVENT:
                handle()
                threading.Event().wait()
            return False  # Python's own handler takes Ctrl-C.

        handler = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)(handle_event)
        _handlers.append(handler)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
