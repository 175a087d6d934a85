"""Parses FTB's files, which are SNBT before Minecraft 26.1 and JSON5 from then on."""

import re
from typing import Any

from bridge.minecraft.content.quests import ftb_snbt
from bridge.text.spans import safe_to_show

SNBT = ".snbt"
JSON5 = ".json5"

_HEXADECIMAL = re.compile(r"#?([0-9A-Fa-f]{1,16})")


def parse_file(data: bytes) -> dict[str, Any]:
    """Parse a file in either format, or raise ValueError."""
    return ftb_snbt.parse(data.decode("utf-8-sig"))


def object_id(written: object) -> str:
    """Return the id of a quest, a task or a chapter as FTB writes it: 16 hexadecimal digits."""
    if isinstance(written, int):
        return f"{written:016X}"
    found = _HEXADECIMAL.fullmatch(str(written))
    return found[1].upper().zfill(16) if found else safe_to_show(str(written))


def flag(part: dict[str, Any], key: str, *, default: bool = False) -> bool:
    """Return a setting that is true or false, or `default` if it is left to the level above."""
    value = part.get(key, "default")
    return default if value == "default" else value not in (0, "false")
