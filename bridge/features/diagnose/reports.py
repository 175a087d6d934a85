"""Picks from a crash report only the parts that are known to be safe and of use."""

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
    head, *rest = _SECTION.split(text)
    for line in head.partition(_HEAD_END)[0].splitlines():
        if not line.startswith(("//", "----")):
            yield line
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        if title == "Thread Dump":
            yield from _server_thread(body)
        elif not re.search(r"(?i)player", title) and (details := [*dict.fromkeys(_details(body))]):
            yield from (f"-- {title} --", *details)


def _details(body: str) -> Iterator[str]:
    is_wanted, is_player = False, "Entity Type: minecraft:player" in body
    for line in body.splitlines():
        if is_frame(line):
            continue
        if found := _DETAIL.match(line) or re.match(r"(Suspected Mods?):", line):
            key = found[1]
            is_wanted = bool(_WANTED.fullmatch(key)) and not (is_player and "location" in key)
            if key == "JVM Flags":  # The others can hold anything.
                line = "\tJVM Flags: " + " ".join(re.findall(r"(?<!\S)-X[\w:+-]+(?:=\d\w*)?", line))
            elif key == "Block location":
                line = re.split(r", (?:Chunk|Section):", line)[0]
        elif not line.startswith("\t"):
            is_wanted = False
        if is_wanted:
            yield line


def _server_thread(dump: str) -> Iterator[str]:
    """In a watchdog's report, this is where the tick was stuck."""
    if found := re.search(r'"Server thread".*(?:\n[ \t]+\S.*)*', dump):
        yield from (line for line in found[0].splitlines() if not line.lstrip().startswith("-"))
