"""The type that identifies a player."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Player:
    """A Minecraft account, by name and UUID."""

    name: str
    """The account's name, not a nickname."""
    uuid: str
