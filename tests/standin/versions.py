"""What differs from one Minecraft version to the next."""

from dataclasses import dataclass

PACK_FORMATS = {
    (1, 21, 1): 48,
    (1, 21, 2): 57,
    (1, 21, 4): 61,
    (1, 21, 5): 71,
    (1, 21, 6): 80,
    (1, 21, 7): 81,
    (1, 21, 9): 88,
    (1, 21, 11): 94,
    (26, 1): 101,
    (26, 2): 107,
    (26, 3): 121,
}


@dataclass(frozen=True)
class Version:
    number: tuple[int, ...]

    @classmethod
    def parse(cls, name: str) -> "Version":
        number = tuple(int(part) for part in name.split("."))
        if number < min(PACK_FORMATS):
            raise ValueError(f"The stand-in plays 1.21.1 and later, not {name}.")
        return cls(number)

    def __str__(self) -> str:
        return ".".join(map(str, self.number))

    def since(self, *number: int) -> bool:
        return self.number >= number

    @property
    def pack_format(self) -> int:
        return max(number for first, number in PACK_FORMATS.items() if self.number >= first)

    @property
    def modern_snbt(self) -> bool:
        """SNBT has escapes and mixed lists, and has replaced JSON in text components."""
        return self.since(1, 21, 5)

    @property
    def system_chat_prefix(self) -> str:
        return "System chat: " if self.since(26, 3) else ""

    @property
    def unknown_command(self) -> str:
        if self.since(1, 21, 9):
            return "Unknown or incomplete command. See below for error"
        return "Unknown or incomplete command, see below for error"
