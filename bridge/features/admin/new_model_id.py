"""The first argument of `model add`, which notices a space that was typed in place of the dot."""

import re

from bridge.commands.parser.arguments import Token
from bridge.commands.parser.reader import ErrorKind, ParseError, Reader, quote
from bridge.common.i18n import _
from bridge.common.secrets import mask_possible_keys

_NUMBER = re.compile(r"-?[0-9.]+")


class NewModelId(Token):
    """A model's id, of the form `<keyName>.<model>`."""

    def read(self, reader: Reader) -> str:
        """Read the id. Raise ParseError if it is only a key name, and a model's name follows."""
        typed = super().read(reader)
        key_name, _dot, name = typed.partition(".")
        following = reader.text[reader.cursor :].split()
        if name or not following or _NUMBER.fullmatch(following[0]):
            return typed
        raise _MissingDotError(reader.cursor, key_name, following[0].removeprefix("."))


class _MissingDotError(ParseError):
    """A space stands between the key name and the model."""

    def __init__(self, cursor: int, key_name: str, name: str) -> None:
        super().__init__(ErrorKind.UNKNOWN_ARGUMENT, cursor)
        self._model_id = f"{mask_possible_keys(key_name)}.{mask_possible_keys(name)}"

    def __str__(self) -> str:
        return _(
            "Join the key name and the model with a dot, not a space: dbwapi model add {model}",
            model=quote(self._model_id),
        )
