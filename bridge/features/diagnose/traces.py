"""Shortens Java stack traces to the frames that can point at a culprit."""

import re
from collections.abc import Iterable, Iterator

from bridge.text.spans import shorten

_TOP_FRAMES = 5
_MOD_FRAMES = 8
_LINE_LENGTH = 500
_FRAME = re.compile(
    r"\s++(?:at )?(?P<module>(?:[^\s/(]*+/)*+)(?P<method>[\w$<>-]++(?:\.[\w$<>-]++)++)\([^()]*+\)"
    r"(?: ~?\[(?P<jar>[\w.+ -]++)(?=[\]%:!]))?"
)
# This matches the methods of Java, the game and the loaders. It leaves out a mod's mixin, which
# runs under the game's name. Any other method counts as a mod's, even if it is a plugin's.
_PLATFORM = re.compile(
    r"(?:javax?|jdk|sun|com\.(?:mojang|google|sun)|net\.(?:minecraft\w*|neoforged|fabricmc)|cpw"
    r"|org\.(?:bukkit|spigotmc|spongepowered|apache|yaml)|io\.(?:netty|papermc)|it\.unimi)\."
    r"(?!.*\$\w{6}\$)"
)


def is_frame(line: str) -> bool:
    """Return True if the line is a frame of a Java stack trace."""
    return bool(_FRAME.match(line))


def trim(lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines with each stack trace reduced to its most useful frames.

    A trace keeps its top frames, its first frames from mods, and its first frame from the game. No
    method is shown twice.
    """
    seen: set[str] = set()
    depth = mod_frames = 0
    has_game_frame = False
    for line in lines:
        frame = _FRAME.match(line)
        if not frame:
            depth = mod_frames = 0
            has_game_frame = False
            if line.strip() and not line.lstrip().startswith(("...", "Stacktrace:", "Details:")):
                yield shorten(line.rstrip().replace("\t", "  "), _LINE_LENGTH)
            continue
        method = frame["method"]
        depth += 1
        is_from_mod = not _PLATFORM.match(method)
        is_game = method.startswith(("net.minecraft.", "io.papermc."))
        is_wanted = depth <= _TOP_FRAMES or (is_from_mod and mod_frames < _MOD_FRAMES)
        if method not in seen and (is_wanted or (is_game and not has_game_frame)):
            seen.add(method)
            jar = ""
            if is_from_mod:
                mod_frames += 1
                if frame["jar"] not in (None, "?"):
                    jar = f" [{frame['jar']}]"
            yield shorten(f"  at {method}{jar}", _LINE_LENGTH)
        has_game_frame = has_game_frame or is_game


def fit(lines: Iterable[str], room: int) -> str:
    """Join trimmed lines into a text of at most `room` characters.

    Frames are dropped first, from the bottom of each trace. Then the middle of the text is cut,
    since the root cause comes last.
    """
    kept = list(lines)
    for limit in (8, 4, 2):
        if sum(len(line) + 1 for line in kept) > room:
            kept = list(_limit_frames(kept, limit))
    text = "\n".join(kept)
    if len(text) <= room:
        return text
    head = text[: room * 3 // 5]
    tail = text[-(room * 2 // 5 - 8) :]
    return "\n".join([head.rpartition("\n")[0], "[cut]", tail.partition("\n")[2]])


def _limit_frames(lines: list[str], limit: int) -> Iterator[str]:
    """Keep only the top `limit // 2` frames of each trace, and its first `limit` from mods."""
    depth = mod_frames = 0
    for line in lines:
        if not line.startswith("  at "):
            depth = mod_frames = 0
            yield line
            continue
        depth += 1
        is_from_mod = not _PLATFORM.match(line.removeprefix("  at "))
        if is_from_mod:
            mod_frames += 1
        if depth <= limit // 2 or (is_from_mod and mod_frames <= limit):
            yield line
