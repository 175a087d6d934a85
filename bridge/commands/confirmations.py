"""One-time codes for `confirm`. A log line can be faked, but only the real sender sees a code."""

import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bridge.common.errors import DeniedError
from bridge.text.spans import Reply

CODE_LIFE_SECONDS = 60
"""Limit: The time for which a `confirm` code works. After that, the command is cancelled."""
_CODE_TRIES = 3
"""Limit: The number of tries to type one `confirm` code. The command is then cancelled."""
MAX_WRONG_CODES = 10
"""Limit: The number of wrong `confirm` codes from one sender in ten minutes. Even a right code
from that sender is then refused, until the oldest wrong one is ten minutes old."""
_WRONG_CODE_SECONDS = 600

Work = Callable[[], Awaitable[Reply]]


@dataclass
class _Pending:
    """Work that waits for its code."""

    code: str
    work: Work
    expires: float
    tries_left: int = _CODE_TRIES


class Confirmations:
    """Holds work until its sender confirms it with a code.

    Each sender has at most one piece of work waiting. A newer one replaces it.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._pending: dict[str, _Pending] = {}
        self._wrong_guesses: list[tuple[float, str]] = []

    def hold(self, identity: str, work: Work) -> str:
        """Hold work for this sender, and return the code that releases it."""
        now = self._clock()
        self._pending = {who: held for who, held in self._pending.items() if held.expires > now}
        code = str(100_000 + secrets.randbelow(900_000))
        self._pending[identity] = _Pending(code, work, now + CODE_LIFE_SECONDS)
        return code

    def release(self, identity: str, code: str) -> Work:
        """Return the sender's waiting work if the code is right, or else raise DeniedError."""
        held = self._pending.pop(identity, None)
        if held is None or held.expires <= self._clock():
            raise DeniedError(
                "Nothing is waiting for you to confirm. A code works once, within {seconds} "
                "seconds. Repeat your request to get a new code.",
                seconds=CODE_LIFE_SECONDS,
            )
        # Forged lines could otherwise ask again and again, with three guesses each time.
        self._wrong_guesses = [
            (at, who) for at, who in self._wrong_guesses if self._clock() - at < _WRONG_CODE_SECONDS
        ]
        if sum(who == identity for _at, who in self._wrong_guesses) >= MAX_WRONG_CODES:
            raise DeniedError(
                "Too many wrong codes were sent in your name. Wait ten minutes, or use dbwapi in "
                "a terminal."
            )
        if secrets.compare_digest(held.code.encode(), code.encode(errors="replace")):
            return held.work
        self._wrong_guesses.append((self._clock(), identity))
        held.tries_left -= 1
        if not held.tries_left:
            raise DeniedError(
                "That is the third wrong code, so your request is cancelled. Repeat it to get a "
                "new code."
            )
        self._pending[identity] = held
        raise DeniedError("That code is wrong. Tries left: {tries}.", tries=held.tries_left)
