"""Runs a program on a real terminal, and shows its screen as a person would see it."""

import contextlib
import signal

import pexpect
import pyte

from tests.harness import DBWAPI, IS_MEASURING_COVERAGE, environment, eventually

CTRL_C, CTRL_D, TAB, UP = "\x03", "\x04", "\t", "\x1b[A"


def _restore_terminal_signals():
    """Give the child the signal handling of a program in a newly opened terminal.

    A script's background job ignores SIGINT and SIGQUIT, `nohup` ignores SIGHUP, and a child
    inherits all that. Neither Ctrl-C nor closing the window would then reach the child.
    """
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Terminal:
    def __init__(self, program, *arguments, env=None, cwd=None, size=(150, 200)):
        self._screen = pyte.Screen(size[1] or 200, size[0] or 150)
        self._screen.write_process_input = self.press  # A terminal says where its cursor is.
        self._stream = pyte.Stream(self._screen)
        self.written = ""
        """All that the program wrote, escapes and erased text too."""
        self.process = pexpect.spawn(
            program,
            [str(argument) for argument in arguments],
            env=environment(**{"TERM": "xterm", "NO_COLOR": "", **(env or {})}),
            cwd=cwd,
            dimensions=size,
            encoding="utf-8",
            preexec_fn=_restore_terminal_signals,
        )
        self.process.delaybeforesend = None
        if IS_MEASURING_COVERAGE:  # After the hang-up, leave time to stop and save the data.
            self.process.ptyproc.delayafterclose = 2

    @property
    def screen(self):
        self._read()
        return "\n".join(line.rstrip() for line in self._screen.display).strip()

    @property
    def current_line(self):
        self._read()
        return self._screen.display[self._screen.cursor.y].rstrip()

    def wait_for(self, text):
        self._wait(lambda: text in self.screen, text)

    def wait_for_line(self, text):
        """Wait until the cursor's own line holds the text."""
        self._wait(lambda: text in self.current_line, text)

    def press(self, keys):
        self.process.send(keys)

    def type(self, line):
        self.press(f"{line}\r")

    def answer(self, question, line):
        self.wait_for_line(question)
        row = self._screen.cursor.y
        self.type(line)
        self._wait(lambda: self._read() or self._screen.cursor.y != row, "the next line")

    def exit_code(self):
        self._wait(lambda: self._read() or not self.process.isalive(), "its end")
        assert "Traceback" not in self.screen, self.screen
        return self.process.exitstatus

    def close(self):
        self.process.close(force=True)

    def _read(self):
        with contextlib.suppress(pexpect.TIMEOUT, pexpect.EOF):
            while True:
                text = self.process.read_nonblocking(65536, 0)
                self.written += text
                self._stream.feed(text)

    def _wait(self, check, what):
        try:
            eventually(check, 30)
        except AssertionError:
            raise AssertionError(f"Waited for {what!r}:\n{self.screen}") from None


def dbwapi_on_terminal(cleanup, folder, *words, **options):
    terminal = Terminal(DBWAPI, *words, cwd=folder, **options)
    cleanup.callback(terminal.close)
    return terminal
