from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Player:
    name: str
    """The account's name, not a nickname."""
    uuid: str
