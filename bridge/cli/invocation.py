"""Works out what the admin must type to run this program again, on the same server."""

import contextlib
import getpass
import json
import os
import sys
from pathlib import Path, PurePath
from typing import NamedTuple

from bridge.common import hints
from bridge.common.quoting import HOME, join_command

COMMAND_VARIABLE = "DBWAPI_COMMAND"
"""Holds the whole command, where it cannot be worked out, as from inside a container."""
SERVER_VARIABLE = "DBWAPI_SERVER"
SERVER_PLACEHOLDER = "SERVER_FOLDER"
PROGRAM_PLACEHOLDER = "PROGRAM_FOLDER"

_STARTER_VARIABLE = "DBWAPI_STARTER"  # scripts/start.py puts its Python and its own path here.
_IS_WINDOWS = sys.platform == "win32"

Word = str | Path


class Invocation(NamedTuple):
    """The words that start this program, and the server's folder. Each path is absolute."""

    program: list[Word]
    server: Path

    def from_here(self) -> str:
        """Return the command for the terminal that started this process."""
        return self._command([*map(_shortened, self.program)], _shortened(self.server))

    def from_anywhere(self) -> str:
        """Return a command that works in any folder, for someone who reads a service's log."""
        words = [*self.program, "--server", self.server]
        return os.environ.get(COMMAND_VARIABLE) or join_command([*map(str, words)])

    def for_public(self) -> str:
        """Return the command with placeholders for what names the account or the server's path."""
        server = _shortened(self.server)
        is_next_door = len(PurePath(server).parts) <= 1 and not _names_account(server)
        program = [self._public_word(word) for word in self.program]
        return self._command(program, server if is_next_door else SERVER_PLACEHOLDER)

    def _command(self, program: list[str], server: str) -> str:
        """Join the program's words, with `--server` unless that is the folder it would choose."""
        default_server = Path(os.environ.get(SERVER_VARIABLE, "")).absolute()
        # The variable may have been set for this one command, so it is not enough by itself.
        is_default = self.server == default_server == Path.cwd()
        words = program if is_default else [*program, "--server", server]
        return os.environ.get(COMMAND_VARIABLE) or join_command(words)

    def _public_word(self, word: Word) -> str:
        """Return one of the program's words, with a placeholder for a folder that is private."""
        shown = _shortened(word)
        if isinstance(word, str):
            return shown
        shows_server = word.is_relative_to(self.server) and self.server != Path.cwd()
        shown = _from_home(shown)
        if shows_server or _names_account(shown):
            return str(PurePath(PROGRAM_PLACEHOLDER, word.name))
        return shown


def invocation(server: Path) -> Invocation:
    """Return how this process was started, for the server in this folder."""
    return Invocation(_program(), server.absolute())


def name_server_in_hints(server: Path) -> None:
    """Make the hints that this process prints act on the server in this folder."""
    hints.set_command(invocation(server).from_here())


def _program() -> list[Word]:
    """Return the words that started this process, up to its first argument."""
    if starter := os.environ.get(_STARTER_VARIABLE):
        python, script = map(Path, json.loads(starter))
        name = _python_command(python)
        # Any Python can run the script, and python.org's installer puts only `py` on PATH.
        has_launcher = _IS_WINDOWS and _find_on_path("py")
        return ["py" if has_launcher and isinstance(name, Path) else name, script]
    started = Path(sys.argv[0]).absolute()
    if started.stem.lower() != hints.PLAIN_COMMAND:
        return [_python_command(Path(sys.executable)), "-m", "bridge"]
    on_path = _find_on_path(hints.PLAIN_COMMAND)
    if on_path and on_path.resolve().parent == started.resolve().parent:
        return [hints.PLAIN_COMMAND]
    return [started.with_suffix("")]


def _python_command(python: Path) -> Word:
    """Return the usual name that starts this Python, or else its path."""
    for name in ("python", "python3", python.name):
        found = _find_on_path(name)
        # A virtual environment's Python is a link to another, so its folder must match too.
        if found and found.parent.samefile(python.parent) and found.samefile(python):
            return name
    return python


def _find_on_path(name: str) -> Path | None:
    """Return the program that PATH gives for a name.

    On Windows, `shutil.which` would also look in the current folder, which PowerShell does not.
    """
    file_name = f"{name}.exe" if _IS_WINDOWS else name
    candidates = (Path(folder, file_name) for folder in os.get_exec_path())
    return next((path for path in candidates if os.access(path, os.X_OK)), None)


def _shortened(word: Word) -> str:
    """Return a word as text. A path inside the current folder is made relative."""
    if isinstance(word, str) or not word.is_relative_to(Path.cwd()):
        return str(word)
    relative = str(word.relative_to(Path.cwd()))
    # A shell looks for a bare name only on PATH, and a quote must not come first on Windows.
    is_bare_program = relative == word.name and not word.is_dir()
    starts_with_quote = _IS_WINDOWS and join_command([relative]).startswith('"')
    return f".{os.sep}{relative}" if is_bare_program or starts_with_quote else relative


def _from_home(path: str) -> str:
    """Return a path with `~` for the home folder, except on Windows, where cmd does not know it."""
    with contextlib.suppress(ValueError, RuntimeError):  # It is elsewhere, or there is no home.
        if not _IS_WINDOWS:
            return f"{HOME}{PurePath(path).relative_to(Path.home())}"
    return path


def _names_account(path: str) -> bool:
    """Return True if a path has an account's home folder, or this account's name, in it."""
    private = {"home", "users"}
    with contextlib.suppress(OSError, KeyError, RuntimeError):  # An account may have no name.
        private |= {getpass.getuser().casefold(), Path.home().name.casefold()}
    return any(part.casefold() in private for part in PurePath(path).parts)
