"""The type that identifies a player."""

import re
from dataclasses import dataclass
from uuid import UUID

_UUID = re.compile(r"(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")


@dataclass(frozen=True, slots=True)
class Player:
    """A Minecraft account, with its `name` (never a nickname) and its `uuid` as text.

    Example:
        await chat.reply(f"Hello, {player.name}!")
    """

    name: str
    """The account's name, not a nickname."""
    uuid: str


def as_uuid(text: str) -> str | None:
    """Return a UUID in lower case and with its dashes, or None if the text is no UUID."""
    return str(UUID(text)) if _UUID.fullmatch(text) else None
