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
_REPAINT_SECONDS = 0.02  # A flood of output redraws the prompt no more often than this.


@contextlib.asynccontextmanager
async def prompting(
    console: Console, history: Path, stop: Callable[[], object]
) -> AsyncIterator[None]:
    # One prompt for all lines, so the terminal never echoes what is typed between two of them.
    session: PromptSession[None] = PromptSession(
        _PROMPT,
        history=_History(history, console),
        completer=_Completer(console),
        complete_while_typing=False,
        reserve_space_for_menu=4,
        key_bindings=_keys(console, stop),
        erase_when_done=True,
    )
    if sys.platform != "win32":
        session.app.terminal_size_polling_interval = None  # SIGWINCH says it, at no idle cost.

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


def _keys(console: Console, stop: Callable[[], object]) -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=has_focus(DEFAULT_BUFFER))
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        for line in buffer.text.strip().split("\n"):  # A paste may hold several.
            write_line(_PROMPT + console.masked(line))
            buffer.history.append_string(line)
            console.take(line)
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
    def __init__(self, console: Console) -> None:
        self._console = console

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        start, words = self._console.suggest(typed)
        return (Completion(word, start - len(typed)) for word in words)


class _History(FileHistory):
    """Leaves out what may be a key. If its file cannot be used, it lasts until the bridge stops."""

    def __init__(self, path: Path, console: Console) -> None:
        super().__init__(path)
        self._path = path
        self._console = console

    def load_history_strings(self) -> Iterator[str]:
        with contextlib.suppress(OSError):
            yield from islice(super().load_history_strings(), _LINES_RECALLED)

    def append_string(self, string: str) -> None:
        is_repeat = self.get_strings()[-1:] == [string]
        if string and not is_repeat and not self._console.may_hold_key(string):
            super().append_string(string)

    def store_string(self, string: str) -> None:
        with contextlib.suppress(OSError):
            if self._path.parent.is_dir() and not self._path.exists():
                write_atomic(self._path, b"", private=True)
            super().store_string(string)
