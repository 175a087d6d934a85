"""Makes a hint such as `dbwapi run` name the command that really starts the bridge.

Messages always say `dbwapi`, which is right in the game, in the bridge console and in `--json`.
A terminal may need something longer, such as `py scripts/start.py --server mc`.

Only the bridge's own words may be changed, and never those of a player, a model or a stored value.
A finished reply no longer shows which are which. So each message is noted when it is translated,
before its places are filled in, and a terminal changes only the text that was noted.
"""

import itertools
import re
import threading

PLAIN_COMMAND = "dbwapi"
FIRST_WORDS = (
    *("init", "run", "doctor", "uninstall", "completion", "--help"),
    *("ai", "config", "confirm", "datapack", "db", "gateway", "help", "keyname", "knowledge"),
    *("model", "plugin", "reload", "script", "status", "version", "web", "webhook"),
)
"""The words that make a hint of the `dbwapi` before them. "Use dbwapi in a terminal" is no hint."""

_PASSAGES_KEPT = 1000
_PLACE = re.compile(r"\{[^{}]*\}")
# The command's words may also be in a place, as in "See dbwapi {command}."
_HINT = rf"(?<![A-Za-z0-9_/\\!.-]){PLAIN_COMMAND}(?= (?:(?:{'|'.join(FIRST_WORDS)})(?![a-z])|\Z))"

_command = PLAIN_COMMAND
_moments = itertools.count(1)
_lock = threading.Lock()
_noted_at: dict[str, int] = {}
"""When each passage that has a hint was last used in a message. The latest is last."""


def set_command(command: str) -> None:
    """Set what the reader of this process's output must type in place of `dbwapi`."""
    global _command
    _command = command


def command() -> str:
    """Return what the reader of this process's output must type in place of `dbwapi`."""
    return _command


def note_message(message: str) -> None:
    """Note the hints in one of the bridge's messages, before its places are filled in."""
    if PLAIN_COMMAND not in message:
        return
    for passage in _PLACE.split(message):
        if re.search(_HINT, passage):
            with _lock:
                # A message that is quoted as a clause loses its full stop.
                passage = passage.rstrip(".。")
                _noted_at.pop(passage, None)
                _noted_at[passage] = now()
                if len(_noted_at) > _PASSAGES_KEPT:
                    del _noted_at[next(iter(_noted_at))]


def now() -> int:
    """Return a number for this moment, which `rewrite_noted` takes as `since`."""
    return next(_moments)


def rewrite_all(text: str, command: str) -> str:
    """Put the command into every hint of a text that is all the bridge's own."""
    return _rewrite(text, command, [(0, len(text))])


def rewrite_noted(text: str, command: str, *, since: int = 0) -> str:
    """Put the command into the hints that come from messages noted after the moment `since`."""
    if command == PLAIN_COMMAND or PLAIN_COMMAND not in text:
        return text
    with _lock:
        passages = [passage for passage, moment in _noted_at.items() if moment > since]
    ours = [found.span() for passage in passages for found in re.finditer(re.escape(passage), text)]
    return _rewrite(text, command, ours)


def _rewrite(text: str, command: str, ours: list[tuple[int, int]]) -> str:
    """Put the command into the hints that lie between one of these starts and its end."""

    def replace(found: re.Match[str]) -> str:
        is_ours = any(start <= found.start() < end for start, end in ours)
        return command if is_ours else found[0]

    # The command is matched too, so that a `dbwapi` at its end is not replaced a second time.
    return re.sub(f"{re.escape(command)}|{_HINT}", replace, text)
