"""`.mcfunction` files: parsed when a pack loads, apart from macro lines, and then run."""

import contextlib
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from .commands.registry import parse_command
from .nbt import Compound, Tag
from .predicates import InvalidDataError
from .reader import CommandError, CommandSyntaxError
from .snbt_printer import as_text
from .source import Action, FunctionReturn, Source
from .versions import Version

if TYPE_CHECKING:
    from .game import Game

MAX_COMMANDS = 65536
MAX_DEPTH = 2000  # The game has no such limit. It keeps endless recursion cheap here.

_CALLS_PER_STACK = 40
_VARIABLE = re.compile(r"\$\((\w+)\)")
_JAVA_WHITESPACE = "".join(map(chr, range(33)))


@dataclass(frozen=True)
class Function:
    name: str
    lines: list[Action | str]  # A string is a macro line, which is parsed at each call.


class Returned(NamedTuple):
    succeeded: bool
    value: int


class _RunawayError(Exception):
    """Ends the whole chain of calls, not just one command."""


def compile_function(name: str, text: str, version: Version) -> Function:
    lines: list[Action | str] = []
    for number, line in _commands_in(text):
        if not line.startswith("$"):
            try:
                lines.append(parse_command(line, version))
            except CommandSyntaxError as error:
                raise InvalidDataError(f"Whilst parsing line {number}: {error}") from None
        elif 0 < len(_VARIABLE.findall(line)) == line.count("$("):
            lines.append(line[1:])
        else:
            raise InvalidDataError(f"A macro without valid variables on line {number}: {line}")
    return Function(name, lines)


class FunctionRunner:
    def __init__(self, game: "Game") -> None:
        self._game = game
        self._depth = 0
        self._commands_left = MAX_COMMANDS

    def find(self, name: str) -> list[Function]:
        """The function of that name, or those in a `#tag`."""
        packs = self._game.packs
        names = packs.tags.get(name, [name])
        return [packs.functions[each] for each in names if each in packs.functions]

    def run_quietly(self, name: str, source: Source) -> None:
        for function in self.find(name):
            with contextlib.suppress(CommandError):
                self.call(function, source)

    def call(
        self, function: Function, source: Source, arguments: Compound | None = None
    ) -> Returned | None:
        actions = self._instantiate(function, arguments)
        inner = source._replace(output=None, is_returning=False)
        if self._depth:
            return self._enter(actions, inner)
        self._commands_left = MAX_COMMANDS
        try:
            return self._enter(actions, inner)
        except _RunawayError as error:
            self._game.reject(f"function {function.name}", str(error))
            return None

    def _enter(self, actions: list[Action], source: Source) -> Returned | None:
        self._depth += 1
        try:
            if self._depth > MAX_DEPTH:
                raise _RunawayError(f"Functions nested more than {MAX_DEPTH} deep")
            if self._depth % _CALLS_PER_STACK:
                return self._run(actions, source)
            # Packs loop by recursion. A new thread gives a new stack, which spares raising
            # the recursion limit for the code under test as well.
            with ThreadPoolExecutor(max_workers=1) as fresh_stack:
                return fresh_stack.submit(self._run, actions, source).result()
        finally:
            self._depth -= 1

    def _run(self, actions: list[Action], source: Source) -> Returned | None:
        for action in actions:
            self._commands_left -= 1
            if self._commands_left < 0:
                raise _RunawayError(f"Stopped at the limit of {MAX_COMMANDS} commands")
            try:
                action(source)
            except CommandError:
                continue  # A function goes on past a command that fails.
            except FunctionReturn as end:
                return Returned(end.succeeded, end.value)
        return None

    def _instantiate(self, function: Function, arguments: Compound | None) -> list[Action]:
        version = self._game.version

        def paste(variable: re.Match[str]) -> str:
            return _macro_text((arguments or {})[variable[1]], version)

        try:
            return [
                parse_command(_VARIABLE.sub(paste, line), version)
                if isinstance(line, str)
                else line
                for line in function.lines
            ]
        except KeyError as missing:
            why = f"Missing argument {missing.args[0]} to function {function.name}"
        except CommandSyntaxError as error:
            why = f"While instantiating macro {function.name}: {error}"
        self._game.reject(f"function {function.name}", why)
        raise CommandError(f"Failed to instantiate function {function.name}: {why}")


def _commands_in(text: str) -> Iterator[tuple[int, str]]:
    pending = ""
    for number, raw_line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        line = pending + raw_line.strip(_JAVA_WHITESPACE)
        pending = line[:-1] if line.endswith("\\") else ""
        if line and not pending and not line.startswith("#"):
            yield number, line
    if pending:
        raise InvalidDataError("Line continuation at end of file")


def _macro_text(tag: Tag, version: Version) -> str:
    """A number loses its suffix, and a string its quotes. Nothing is escaped."""
    if isinstance(tag, float):
        return f"{tag:.15f}".rstrip("0").rstrip(".")
    return str(int(tag)) if isinstance(tag, int) else as_text(tag, version)
