"""One tree for parsing, help and Tab, built from usage lines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from bridge.commands.parser.arguments import ArgumentType, Rest, Token
from bridge.commands.parser.reader import ErrorKind, ParseError, Reader, quote

C = TypeVar("C")

_USAGE_WORD = re.compile(
    r"<(?P<required>\w+)>|\[(?P<optional>\w+)]|\((?P<choice>[\w|-]+)\)|(?P<literal>[\w-]+)"
)


@dataclass
class Node(Generic[C]):
    name: str
    type: ArgumentType | None = None
    """None for a literal."""
    is_choice: bool = False
    source: object = None
    """What its type's suggestions are drawn from."""
    command: C | None = None
    literals: dict[str, "Node[C]"] = field(default_factory=dict)
    argument: "Node[C] | None" = None

    def children(self) -> list["Node[C]"]:
        return [*self.literals.values(), *([self.argument] if self.argument else [])]

    def commands(self) -> list[C]:
        """Return each command at or below this node, once."""
        below = (command for child in self.children() for command in child.commands())
        return [command for command in dict.fromkeys([self.command, *below]) if command is not None]


class Step(NamedTuple, Generic[C]):
    node: Node[C]
    value: object
    start: int
    end: int


@dataclass(frozen=True)
class Parse(Generic[C]):
    """How far a line got. It ends in a command or in an error, never both."""

    text: str
    steps: Sequence[Step[C]]
    command: C | None
    error: ParseError | None

    @property
    def values(self) -> list[object]:
        """The arguments and the choices made, in the order typed."""
        return [step.value for step in self.steps if step.node.type or step.node.is_choice]


class Suggestions(NamedTuple):
    start: int
    words: list[str]


class Tree(Generic[C]):
    def __init__(self) -> None:
        self.root: Node[C] = Node("")

    def add(
        self, usage: str, command: C, types: Mapping[str, ArgumentType], source: object = None
    ) -> None:
        """Add `word <required> (this|that) [optional]`. An argument not in `types` is a Token.

        Raises ValueError, perhaps with part of the line added, if it clashes with another.
        """
        ends, is_optional = [self.root], False
        for word in usage.split():
            found = _USAGE_WORD.fullmatch(word)
            if not found or (is_optional and not found["optional"]):
                raise ValueError(
                    f"Cannot read {word} in '{usage}'. Write a word, <name> or (this|that), "
                    "and any [name] last."
                )
            if is_optional := bool(found["optional"]):
                _attach(ends, command, usage)
            if name := found["required"] or found["optional"]:
                kind = types.get(name, Token())
                ends = [_argument(end, Node(name, kind, source=source), usage) for end in ends]
            else:
                ends = [
                    end.literals.setdefault(name, Node(name, is_choice=bool(found["choice"])))
                    for end in ends
                    for name in (found["choice"] or word).split("|")
                ]
        _attach(ends, command, usage)

    def parse(self, text: str) -> Parse[C]:
        steps: list[Step[C]] = []
        try:
            for step in self._walk(text):
                steps.append(step)
        except ParseError as error:
            return Parse(text, steps, None, error)
        if steps and steps[-1].node.command is not None:
            return Parse(text, steps, steps[-1].node.command, None)
        return Parse(text, steps, None, ParseError(ErrorKind.UNKNOWN_COMMAND, len(text)))

    def suggest(self, text: str) -> Suggestions:
        """Return what could finish the last word, as it would have to be typed."""
        finished = [step for step in self.parse(text).steps if step.end < len(text)]
        node, start = (finished[-1].node, finished[-1].end + 1) if finished else (self.root, 0)
        words = set(node.literals)
        if node.argument and node.argument.type:
            words.update(map(quote, node.argument.type.suggestions(node.argument.source)))
        typed = text[start:]
        fitting = [w for w in words if w.lower().startswith(typed.lower()) and w != typed]
        return Suggestions(start if fitting else 0, sorted(fitting, key=lambda w: (w.lower(), w)))

    def join(self, words: Sequence[str]) -> str:
        """Rebuild a line from a shell's arguments, quoting those that need it."""
        line = quote(words[0])
        for index, word in enumerate(words[1:], 1):
            steps = self.parse(line).steps
            following = steps[-1].node.argument if steps else None
            if following and isinstance(following.type, Rest):
                return " ".join([line, *words[index:]])
            line += " " + quote(word)
        return line

    def _walk(self, text: str) -> Iterator[Step[C]]:
        node, reader = self.root, Reader(text)
        while reader.peek():
            start = reader.cursor
            value: object = (word := reader.read_word())
            if word in node.literals:
                node = node.literals[word]
            elif node.argument and node.argument.type:
                reader.cursor = start
                value = node.argument.type.read(reader)
                node = node.argument
                if reader.peek() not in ("", " "):
                    raise ParseError(ErrorKind.EXPECTED_SEPARATOR, reader.cursor)
            else:
                at_root = node is self.root
                raise ParseError(
                    ErrorKind.UNKNOWN_COMMAND if at_root else ErrorKind.UNKNOWN_ARGUMENT, start
                )
            yield Step(node, value, start, reader.cursor)
            if reader.cursor == len(text) - 1:  # One trailing space.
                raise ParseError(ErrorKind.UNKNOWN_ARGUMENT, reader.cursor)
            reader.cursor += 1


def _argument(parent: Node[C], new: Node[C], usage: str) -> Node[C]:
    parent.argument = parent.argument or new
    if (parent.argument.name, parent.argument.type) != (new.name, new.type):
        raise ValueError(
            f"'{usage}' clashes with a command that has <{parent.argument.name}> there."
        )
    return parent.argument


def _attach(nodes: list[Node[C]], command: C, usage: str) -> None:
    for node in nodes:
        if node.command is not None:
            raise ValueError(f"'{usage}' is a command already. Choose other words.")
        node.command = command
