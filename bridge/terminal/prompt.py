"""The console on a terminal: Tab, history, and output that stays above the line being typed."""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from itertools import islice
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.enums import DEFAULT_BUFFER
from prompt_toolkit.filters import has_focus
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.patch_stdout import StdoutProxy

from bridge.common.files import write_atomic
from bridge.common.i18n import _
from bridge.terminal.console import Console
from bridge.terminal.output import write_line

_PROMPT = "> "
_LINES_RECALLED = 1000
"""Limit: The earlier lines that the bridge console can recall. Older lines are not offered."""
_REPAINT_SECONDS = 0.02  # A flood of output redraws the prompt no more often than this.


@contextlib.asynccontextmanager
async def prompting(
    console: Console, history: Path, stop: Callable[[], object]
) -> AsyncIterator[None]:
    """Show a prompt that feeds the console inside the `with` block. Ctrl-C calls `stop`."""
    # One prompt serves all lines, so the terminal never echoes what is typed between two of them.
    session: PromptSession[None] = PromptSession(
        _PROMPT,
        history=_History(history, console),
        completer=_Completer(console),
        complete_while_typing=False,
        reserve_space_for_menu=4,
        key_bindings=_key_bindings(console, stop),
        erase_when_done=True,
    )
    if sys.platform != "win32":
        # SIGWINCH reports a new size, and unlike polling it costs nothing while idle.
        session.app.terminal_size_polling_interval = None

    async def prompt() -> None:
        with contextlib.suppress(EOFError, OSError):  # The terminal has gone.
            await session.prompt_async(handle_sigint=False, set_exception_handler=False)

    with (
        StdoutProxy(_REPAINT_SECONDS, raw=True) as above_prompt,
        contextlib.redirect_stdout(above_prompt),
        contextlib.redirect_stderr(above_prompt),
    ):
        running = asyncio.create_task(prompt())
        try:
            yield
        finally:
            running.cancel()
            await asyncio.wait([running])


def _key_bindings(console: Console, stop: Callable[[], object]) -> KeyBindings:
    """Bind Enter to send the line, Ctrl-C to stop, and Ctrl-D to delete rather than exit."""
    keys = KeyBindings()

    @keys.add("enter", filter=has_focus(DEFAULT_BUFFER))
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        for line in buffer.text.strip().split("\n"):  # A paste may hold several lines.
            write_line(_PROMPT + console.masked(line))
            buffer.history.append_string(line)
            console.handle_line(line)
        buffer.reset()

    @keys.add("c-c")
    def interrupt(event: KeyPressEvent) -> None:
        event.current_buffer.reset()
        stop()

    @keys.add("c-d")
    def delete(event: KeyPressEvent) -> None:
        if not event.current_buffer.text:
            write_line(_("To stop, press Ctrl-C."))
        event.current_buffer.delete()

    return keys


class _Completer(Completer):
    """Gives prompt_toolkit the console's Tab completions."""

    def __init__(self, console: Console) -> None:
        self._console = console

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        start, words = self._console.suggest(typed)
        return (Completion(word, start - len(typed)) for word in words)


class _History(FileHistory):
    """The history of typed lines, without any that may hold a key.

    If its file cannot be used, the history lasts only until the bridge stops.
    """

    def __init__(self, path: Path, console: Console) -> None:
        super().__init__(path)
        self._path = path
        self._console = console

    def load_history_strings(self) -> Iterator[str]:
        """Yield the latest saved lines, newest first."""
        with contextlib.suppress(OSError):
            yield from islice(super().load_history_strings(), _LINES_RECALLED)

    def append_string(self, string: str) -> None:
        """Add a line, unless it is empty, repeats the last one or may hold a key."""
        is_repeat = self.get_strings()[-1:] == [string]
        if string and not is_repeat and not self._console.may_hold_key(string):
            super().append_string(string)

    def store_string(self, string: str) -> None:
        """Append a line to the history file, which is created as a private file."""
        with contextlib.suppress(OSError):
            if self._path.parent.is_dir() and not self._path.exists():
                write_atomic(self._path, b"", private=True)
            super().store_string(string)
