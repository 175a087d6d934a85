"""The command tree, which is built from usage lines and serves parsing, help and Tab."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from bridge.commands.parser.arguments import ArgumentType, Field, Rest, Token, Value
from bridge.commands.parser.reader import ErrorKind, ParseError, Reader, quote

C = TypeVar("C")

_USAGE_WORD = re.compile(
    r"<(?P<required>\w+)>|\[(?P<optional>\w+)]|\((?P<choice>[\w|-]+)\)|(?P<literal>[\w-]+)"
)


@dataclass
class Node(Generic[C]):
    """One word of a command: a literal, or an argument with a type."""

    name: str
    type: ArgumentType | None = None
    """This is None for a literal."""
    is_choice: bool = False
    source: object = None
    """The object that is passed to the type's `suggestions`."""
    command: C | None = None
    literals: dict[str, "Node[C]"] = field(default_factory=dict)
    argument: "Node[C] | None" = None

    def children(self) -> list["Node[C]"]:
        """Return the nodes that can follow this one, with the literals first."""
        literals = list(self.literals.values())
        return [*literals, self.argument] if self.argument else literals

    def commands(self) -> list[C]:
        """Return each command at or below this node, once."""
        below = (command for child in self.children() for command in child.commands())
        return [command for command in dict.fromkeys([self.command, *below]) if command is not None]


class Step(NamedTuple, Generic[C]):
    """A node that the parser matched, with its value and its position in the line."""

    node: Node[C]
    value: object
    start: int
    end: int


@dataclass(frozen=True)
class Parse(Generic[C]):
    """The result of parsing a line: the steps matched, and either a command or an error."""

    text: str
    steps: Sequence[Step[C]]
    command: C | None
    error: ParseError | None

    @property
    def values(self) -> list[object]:
        """The arguments and the choices made, in the order typed."""
        return [step.value for step in self.steps if step.node.type or step.node.is_choice]


class Suggestions(NamedTuple):
    """Tab completions, each of which replaces the line from index `start` on."""

    start: int
    words: list[str]


class Tree(Generic[C]):
    """A tree of commands that parses lines and suggests completions."""

    def __init__(self) -> None:
        self.root: Node[C] = Node("")

    def add(
        self, usage: str, command: C, types: Mapping[str, ArgumentType], source: object = None
    ) -> None:
        """Add a command by its usage line, such as `word <required> (this|that) [optional]`.

        An argument that is not in `types` is a Token. Raises ValueError if the line clashes with
        another command, perhaps after part of the line has been added.
        """
        ends = [self.root]  # Each choice so far makes a branch, and these are their last nodes.
        is_optional = False
        for word in usage.split():
            found = _USAGE_WORD.fullmatch(word)
            if not found or (is_optional and not found["optional"]):
                raise ValueError(
                    f"Cannot read {word} in '{usage}'. Write a word, <name> or (this|that), "
                    "and any [name] last."
                )
            is_optional = bool(found["optional"])
            if is_optional:
                _attach_command(ends, command, usage)
            name = found["required"] or found["optional"]
            if name:
                kind = types.get(name, Token())
                ends = [_add_argument(end, Node(name, kind, source=source), usage) for end in ends]
            else:
                is_choice = bool(found["choice"])
                literals = (found["choice"] or word).split("|")
                ends = [
                    end.literals.setdefault(literal, Node(literal, is_choice=is_choice))
                    for end in ends
                    for literal in literals
                ]
        _attach_command(ends, command, usage)

    def parse(self, text: str) -> Parse[C]:
        """Parse a line as far as possible. An error is returned in the result, not raised."""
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
        node = finished[-1].node if finished else self.root
        start = finished[-1].end + 1 if finished else 0
        words = set(node.literals)
        if node.argument and node.argument.type:
            kind, source = node.argument.type, node.argument.source
            words.update(map(quote, kind.suggestions(source)))
            if isinstance(kind, Field | Value):
                earlier = [step.value for step in finished if step.node.type]
                words.update(map(quote, kind.offer(source, earlier)))
        typed = text[start:]
        fitting = [w for w in words if w.lower().startswith(typed.lower()) and w != typed]
        return Suggestions(start if fitting else 0, sorted(fitting, key=lambda w: (w.lower(), w)))

    def join(self, words: Sequence[str]) -> str:
        """Rebuild a line from a shell's arguments, quoting those that need it."""
        line = quote(words[0])
        for index, word in enumerate(words[1:], 1):
            steps = self.parse(line).steps
            following = steps[-1].node.argument if steps else None
            if following and isinstance(following.type, Value) and not any(words[index:]):
                return f'{line} ""'
            if following and isinstance(following.type, Rest):
                return " ".join([line, *words[index:]])
            line += " " + quote(word)
        return line

    def _walk(self, text: str) -> Iterator[Step[C]]:
        """Yield a step for each word or argument, and raise ParseError at one that does not fit."""
        node = self.root
        reader = Reader(text)
        while reader.peek():
            start = reader.cursor
            word = reader.read_word()
            value: object = word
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
            if reader.cursor == len(text) - 1:  # Only one trailing space is left.
                raise ParseError(ErrorKind.UNKNOWN_ARGUMENT, reader.cursor)
            reader.cursor += 1


def _add_argument(parent: Node[C], new: Node[C], usage: str) -> Node[C]:
    """Give a node its argument and return that. Raise ValueError if it has a different one."""
    parent.argument = parent.argument or new
    if (parent.argument.name, parent.argument.type) != (new.name, new.type):
        raise ValueError(
            f"'{usage}' clashes with a command that has <{parent.argument.name}> there."
        )
    return parent.argument


def _attach_command(nodes: list[Node[C]], command: C, usage: str) -> None:
    """Make a command end at each of these nodes. Raise ValueError if one already has a command."""
    for node in nodes:
        if node.command is not None:
            raise ValueError(f"'{usage}' is a command already. Choose other words.")
        node.command = command
