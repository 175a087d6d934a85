"""`execute`."""

import contextlib

from ..reader import CommandError, Reader
from ..source import Action, Source
from ..targets import read_entities
from .registry import command, read_command


@command("execute")
def execute(reader: Reader) -> Action:
    if reader.choice("as", "run") == "run":
        return reader.next(read_command)
    targets, rest = reader.next(read_entities), execute(reader)

    def run(source: Source) -> None:
        for entity in targets.find(source):
            with contextlib.suppress(CommandError):  # A forked command fails in silence.
                rest(source.as_entity(entity))

    return run
