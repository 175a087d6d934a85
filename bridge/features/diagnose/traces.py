"""Shortens Java stack traces to the frames that can point at a culprit."""

import re
from collections.abc import Iterable, Iterator

from bridge.text.spans import shorten

_TOP_FRAMES, _FOREIGN_FRAMES = 5, 8
_LINE_LENGTH = 500
_FRAME = re.compile(
    r"\s++(?:at )?(?P<module>(?:[^\s/(]*+/)*+)(?P<method>[\w$<>-]++(?:\.[\w$<>-]++)++)\([^()]*+\)"
    r"(?: ~?\[(?P<jar>[\w.+ -]++)(?=[\]%:!]))?"
)
# Those of Java, the game and the loaders. A mod's mixin runs under the game's name.
_PLATFORM = re.compile(
    r"(?:javax?|jdk|sun|com\.(?:mojang|google|sun)|net\.(?:minecraft\w*|neoforged|fabricmc)|cpw"
    r"|org\.(?:bukkit|spigotmc|spongepowered|apache|yaml)|io\.(?:netty|papermc)|it\.unimi)\."
    r"(?!.*\$\w{6}\$)"
)


def is_frame(line: str) -> bool:
    return bool(_FRAME.match(line))


def trim(lines: Iterable[str]) -> Iterator[str]:
    """Each trace keeps its top, its first frames from mods, and the first from the server."""
    seen: set[str] = set()
    depth = foreign = 0
    has_game = False
    for line in lines:
        if not (frame := _FRAME.match(line)):
            depth, foreign, has_game = 0, 0, False
            if line.strip() and not line.lstrip().startswith(("...", "Stacktrace:", "Details:")):
                yield shorten(line.rstrip().replace("\t", "  "), _LINE_LENGTH)
            continue
        method, depth = frame["method"], depth + 1
        is_foreign = not _PLATFORM.match(method)
        is_game = method.startswith(("net.minecraft.", "io.papermc."))
        is_wanted = depth <= _TOP_FRAMES or (is_foreign and foreign < _FOREIGN_FRAMES)
        if method not in seen and (is_wanted or (is_game and not has_game)):
            seen.add(method)
            foreign += is_foreign
            jar = f" [{frame['jar']}]" if is_foreign and frame["jar"] not in (None, "?") else ""
            yield shorten(f"  at {method}{jar}", _LINE_LENGTH)
        has_game |= is_game


def fit(lines: Iterable[str], room: int) -> str:
    """Frames go first, from the bottom of each trace. Then the middle, since the cause is last."""
    kept = list(lines)
    for most in (8, 4, 2):
        if sum(len(line) + 1 for line in kept) > room:
            kept = list(_with_frames(kept, most))
    text = "\n".join(kept)
    if len(text) <= room:
        return text
    head, tail = text[: room * 3 // 5], text[-(room * 2 // 5 - 8) :]
    return "\n".join([head.rpartition("\n")[0], "[cut]", tail.partition("\n")[2]])


def _with_frames(lines: list[str], most: int) -> Iterator[str]:
    depth = foreign = 0
    for line in lines:
        is_own = line.startswith("  at ")
        is_foreign = is_own and not _PLATFORM.match(line[5:])
        depth, foreign = (depth + 1, foreign + is_foreign) if is_own else (0, 0)
        if depth <= most // 2 or (is_foreign and foreign <= most):
            yield line
