"""One request from a browser that has logged in, and the commands that it runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from bridge.commands.command import ROOT, Channel, Command, Sender
from bridge.commands.dispatcher import MAX_LINE_LENGTH, CommandDispatcher
from bridge.commands.parser.arguments import Rest
from bridge.commands.parser.reader import in_quotes, quote
from bridge.commands.parser.tree import Tree
from bridge.features.web.access import Outcome
from bridge.text.spans import Reply, Status

_PLACE = "{}"


@dataclass
class Visit:
    """Runs commands for one page, which can reach the bridge in no other way.

    A command is given as its fixed words with `{}` for each value, as in `model move {} up`.
    """

    commands: CommandDispatcher
    query: Mapping[str, str]
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def has_failed(self) -> bool:
        """Whether any reply that is to be shown is a failure."""
        return any(reply.status for reply in self.outcome.replies)

    async def run(self, command: str, *values: object) -> Reply:
        """Run a command, and return its reply without showing it."""
        line = write_line(self.commands.tree, command, [str(value) for value in values])
        if line is None:
            return Reply.deny(
                "The first word of that text is also part of a command. Start the text with a "
                "different word."
            )
        reply = await self.commands.run(Sender(Channel.PAGE), line)
        if reply.status is Status.BAD_SYNTAX and len(line) > MAX_LINE_LENGTH:
            return Reply.deny("That text is too long. Shorten it, or split it in two.")
        if reply.status is Status.BAD_SYNTAX and "" in values:
            return Reply.deny("A required field is empty. Fill it in.")
        return reply

    async def read(self, command: str, *values: object) -> Any:
        """Run a command, and return its data. If it fails with none, its reply is shown."""
        reply = await self.run(command, *values)
        if reply.status and reply.data is None:
            self.outcome.replies.append(reply)
        return reply.data

    async def do(self, command: str, *values: object) -> bool:
        """Run a command and show its reply. Return True if it succeeded."""
        reply = await self.run(command, *values)
        self.outcome.replies.append(reply)
        return not reply.status

    def on_success(self, address: str) -> str | None:
        """Return the address to go to next, or None to stay with a form that failed."""
        return None if self.has_failed else address

    def number(self, name: str, default: int = 1) -> int:
        """Return a positive number from the address's query, or else the default."""
        text = self.query.get(name, "")
        return (int(text) if text.isdecimal() and len(text) < 10 else 0) or default


def write_line(tree: Tree[Command], command: str, values: list[str]) -> str | None:
    """Return the line in which each value is exactly one argument, or None if there is none.

    Left as it is, a value with a space would be two arguments, and one such as `clear` could be
    taken for a word of another command.
    """
    node = tree.root.literals[ROOT]
    words = [ROOT]
    remaining = iter(values)
    for word in command.split():
        if word != _PLACE:
            words.append(word)
            node = node.literals[word]
            continue
        assert node.argument, f"'{command}' has a value where the command takes none"
        value = next(remaining)
        if not isinstance(node.argument.type, Rest):
            needs_quotes = value in node.literals or value != value.strip()
            value = in_quotes(value) if needs_quotes else quote(value)
        elif value.partition(" ")[0].strip() in node.literals:
            return None
        words.append(value)
        node = node.argument
    return " ".join(words)
