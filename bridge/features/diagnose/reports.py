"""Extracts the parts of a crash report that are known to be safe and useful.

The list of players and the seed are not among those parts.
"""

import re
from collections.abc import Iterator

from bridge.features.diagnose.traces import is_frame

_SECTION = re.compile(r"(?m)^-- (.{1,200}) --\s*$")
_DETAIL = re.compile(r"\t([^\t:]{1,60}):")
_WANTED = re.compile(
    r"(?i)Mod file|Failure message|Mod version|Exception message|Suspected Mods?|Entity Type|Name"
    r"|Block|Block location|Entity's Exact location|Level dimension|Analyzed class|Feature"
    r"|Minecraft Version|Java Version|Memory|CPUs|JVM Flags|Is Modded"
)
_HEAD_END = "A detailed walkthrough of the error"


def report_lines(text: str) -> Iterator[str]:
    """Yield a crash report's opening, and the wanted details of each section not about players."""
    head, *rest = _SECTION.split(text)
    for line in head.partition(_HEAD_END)[0].splitlines():
        if not line.startswith(("//", "----")):
            yield line
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        if title == "Thread Dump":
            yield from _server_thread_trace(body)
        elif not re.search(r"(?i)player", title):
            unique_details = list(dict.fromkeys(_wanted_details(body)))
            if unique_details:
                yield f"-- {title} --"
                yield from unique_details


def _wanted_details(body: str) -> Iterator[str]:
    """Yield a section's details whose keys are on the allowlist, but no player's location."""
    is_wanted = False
    is_player = "Entity Type: minecraft:player" in body
    for line in body.splitlines():
        if is_frame(line):
            continue
        if found := _DETAIL.match(line) or re.match(r"(Suspected Mods?):", line):
            key = found[1]
            is_wanted = bool(_WANTED.fullmatch(key)) and not (is_player and "location" in key)
            if key == "JVM Flags":  # Only the -X flags are safe. Others can hold anything.
                line = "\tJVM Flags: " + " ".join(re.findall(r"(?<!\S)-X[\w:+-]+(?:=\d\w*)?", line))
            elif key == "Block location":
                line = re.split(r", (?:Chunk|Section):", line)[0]
        elif not line.startswith("\t"):
            is_wanted = False
        if is_wanted:
            yield line


def _server_thread_trace(dump: str) -> Iterator[str]:
    """Yield the server thread's stack trace from a thread dump.

    In a watchdog's report, this trace shows where the tick was stuck.
    """
    if found := re.search(r'"Server thread".*(?:\n[ \t]+\S.*)*', dump):
        yield from (line for line in found[0].splitlines() if not line.lstrip().startswith("-"))
