"""One-time codes. A log line can be faked, but only the real sender is shown the code."""

import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bridge.common.errors import DeniedError
from bridge.text.spans import Reply

CODE_LIFE_SECONDS = 60
_CODE_TRIES = 3
MAX_WRONG_CODES = 10
_WRONG_CODE_SECONDS = 600

Work = Callable[[], Awaitable[Reply]]


@dataclass
class _Waiting:
    code: str
    work: Work
    expires: float
    tries_left: int = _CODE_TRIES


class Confirmations:
    """Each sender has at most one thing waiting: a newer one takes its place."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._waiting: dict[str, _Waiting] = {}
        self._wrong: list[tuple[float, str]] = []

    def hold(self, identity: str, work: Work) -> str:
        now = self._clock()
        self._waiting = {who: held for who, held in self._waiting.items() if held.expires > now}
        code = str(100_000 + secrets.randbelow(900_000))
        self._waiting[identity] = _Waiting(code, work, now + CODE_LIFE_SECONDS)
        return code

    def release(self, identity: str, code: str) -> Work:
        held = self._waiting.pop(identity, None)
        if held is None or held.expires <= self._clock():
            raise DeniedError(
                "Nothing is waiting for you to confirm. A code lasts {seconds} s and works once; "
                "ask again for a new one.",
                seconds=CODE_LIFE_SECONDS,
            )
        # Forged lines could otherwise ask again and again, with three guesses each time.
        self._wrong = [
            guess for guess in self._wrong if self._clock() - guess[0] < _WRONG_CODE_SECONDS
        ]
        if sum(who == identity for _at, who in self._wrong) >= MAX_WRONG_CODES:
            raise DeniedError(
                "Too many wrong codes were sent in your name. Wait ten minutes, or use dbwapi in "
                "a shell."
            )
        if secrets.compare_digest(held.code.encode(), code.encode(errors="replace")):
            return held.work
        self._wrong.append((self._clock(), identity))
        held.tries_left -= 1
        if not held.tries_left:
            raise DeniedError("That is the third wrong code, so it is cancelled. Start again.")
        self._waiting[identity] = held
        raise DeniedError("That code is wrong. Tries left: {tries}.", tries=held.tries_left)
