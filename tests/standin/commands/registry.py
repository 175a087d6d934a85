"""The table of commands. Each is a parser that returns what to run, so parsing stands alone."""

from collections.abc import Callable

from ..reader import Reader, UnknownCommandError
from ..source import Action
from ..versions import Version

Parser = Callable[[Reader], Action]

_COMMANDS: dict[str, tuple[Parser, int]] = {}


def command(*names: str, permission: int = 2) -> Callable[[Parser], Parser]:
    def register(parser: Parser) -> Parser:
        _COMMANDS.update(dict.fromkeys(names, (parser, permission)))
        return parser

    return register


def parse_command(
    text: str, version: Version, permission: int = 2, has_item: Callable[[str], bool] | None = None
) -> Action:
    reader = Reader(text, version)
    reader.has_item = has_item or reader.has_item
    action = read_command(reader, permission)
    reader.expect_end()
    return action


def read_command(reader: Reader, permission: int = 2) -> Action:
    start = reader.cursor
    parser, needed = _COMMANDS.get(reader.token(), (None, 0))
    if parser is None or permission < needed:
        raise UnknownCommandError(reader.version.unknown_command, reader.text, start)
    return parser(reader)
