"""Takes out of an excerpt whatever says who plays here, where, or with which secrets."""

import ipaddress
import re
from collections.abc import Iterable
from pathlib import Path

from bridge.common.redaction import for_public

_RULES = [
    (re.compile(pattern), stand_in)
    for pattern, stand_in in (
        # An error may quote what a player typed.
        (r"(?i)\b(command|chat|message|msg|executing|said|whisper)(\w* ?(?:exception|from \S+)?"
         r"(?:[:=]? ?['\"/]|=))(?!server/).*", r"\1\2<text>"),
        (r"(?i)\b((?:chat|command)(?: \w+){0,3}|executing): .*", r"\1: <text>"),
        (r"(?<![\w.>])<\w{3,16}> .*", "<chat>"),
        (r"(?i)((?:pass(?:word|wd)?|pwd|secret|token|api[_ -]?key|seed|authorization)\w{0,12}"
         r"['\"]? ?[:=]).*", r"\1 <secret>"),
        (r"(?i)\bbearer \S+", "<secret>"),
        (r"\b[a-z][a-z0-9+:]{1,20}://\S+", "<address>"),
        (r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<uuid>"),
        (r"(?<![\w$-])(?=(?:[A-Za-z_-]*+\d){3})(?=[\w-]*?[A-Za-z0-9]{16})"
         r"[\w-]{24,}+(?![$(])", "<secret>"),
        (r"(?<![\w.'-])[\w.'-]++@'?[\w-]++(?:\.[\w-]++)*\.[a-z]{2,}\b", "<address>"),
        (r"(?<![\w.(-])(?:[a-z0-9-]++\.)++(?!java|kt|js|yml|toml|json)[a-z]{2,}"
         r"(?=:\d{2,5}\b|/\d+\.\d)", "<address>"),
        (r"(UnknownHostException: )\S+", r"\1<address>"),
        (r"(Player\w*\[)'.*", r"\1<player>]"),
        (r"/root\b", "~"),
    )
]  # fmt: skip
# In `name-3.2.1.196.jar` it is a version.
_ADDRESS = re.compile(
    r"(?<![\w.+@-])\d{1,3}(?:\.\d{1,3}){3}(?![\w+-]|\.\w)"
    r"|(?<![\w:])(?i:[0-9a-f]{0,4}(?::[0-9a-f]{0,5}){2,8})(?![\w:])"
)


class Redactor:
    def __init__(self, root: Path, players: Iterable[str], private: Iterable[str]) -> None:
        self._root = root
        self._private = sorted(filter(None, private), key=len, reverse=True)
        self._players = {name for name in players if name}

    def clean(self, line: str) -> str:
        for pattern, stand_in in _RULES:
            line = pattern.sub(stand_in, line)
        for text in self._private:
            if text in line:
                line = re.sub(rf"(?<![\w.]){re.escape(text)}(?!\w|[.:]\w)", "<private>", line)
        line = re.sub(
            r"\w+", lambda word: "<player>" if word[0] in self._players else word[0], line
        )
        return for_public(_ADDRESS.sub(_hide_address, line), self._root, set())


def _hide_address(found: re.Match[str]) -> str:
    for text in (found[0], found[0].rpartition(":")[0]):  # It may end in a port.
        try:
            ipaddress.ip_address(text)
        except ValueError:
            continue
        return "<address>"
    return found[0]
