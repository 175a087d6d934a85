"""Handles the console window on Windows: turns its colours on, and notices when it is closed."""

import sys
import threading
from collections.abc import Callable

_CTRL_CLOSE_EVENT = 2
_STD_OUTPUT_HANDLE, _STD_ERROR_HANDLE = -11, -12
_ENABLE_PROCESSED_OUTPUT, _ENABLE_VIRTUAL_TERMINAL_PROCESSING = 1, 4
_handlers: list[object] = []
"""Windows calls these at any time, so they must never be garbage collected."""


def turn_on_color(*, to_stderr: bool = False) -> bool:
    """Make the terminal obey colour codes, and return False if it cannot.

    Windows' classic console prints the codes as text until a program asks for this, and click no
    longer asks. Other systems need nothing.
    """
    if sys.platform == "win32":
        import ctypes
        from ctypes import wintypes

        kernel = ctypes.windll.kernel32
        stream = _STD_ERROR_HANDLE if to_stderr else _STD_OUTPUT_HANDLE
        handle, mode = wintypes.HANDLE(kernel.GetStdHandle(stream)), wintypes.DWORD()
        wanted = _ENABLE_PROCESSED_OUTPUT | _ENABLE_VIRTUAL_TERMINAL_PROCESSING
        return bool(
            kernel.GetConsoleMode(handle, ctypes.byref(mode))
            and kernel.SetConsoleMode(handle, mode.value | wanted)
        )
    return True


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
