"""Keeps the links that log in to the page, and the sessions that they start."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from bridge.features.web.forms import Form
from bridge.text.spans import Reply

LINK_SECONDS = 600
"""Limit: The time for which a login link works. Run `dbwapi web` again to get a new link."""
SESSION_IDLE_SECONDS = 3600
"""Limit: The time that you stay logged in without using the page. You are then logged out."""
LONGEST_SESSION_SECONDS = 43_200
"""Limit: The time that you stay logged in while you use the page. You are then logged out."""


@dataclass
class Outcome:
    """What came of a form, kept from its POST for the GET that follows."""

    replies: list[Reply] = field(default_factory=list)
    form: Form = field(default_factory=Form)
    """What was typed, if the page is to show it again."""
    result: object = None
    """Data that the form asked for, such as what a question would get."""


@dataclass
class Session:
    """One browser that has logged in."""

    started: float
    last_used: float
    form_token: str = field(default_factory=secrets.token_urlsafe)
    """Every form carries it. No other site can read it, so none can send a form."""
    language: str | None = None
    outcome: Outcome = field(default_factory=Outcome)

    def take_outcome(self) -> Outcome:
        """Return the outcome of the last form, which is shown only once."""
        outcome, self.outcome = self.outcome, Outcome()
        return outcome


class Access:
    """The links and sessions that are alive. They exist only in memory."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._links: dict[bytes, float] = {}
        self._sessions: dict[bytes, Session] = {}

    def make_link(self) -> str:
        """Return a new token that logs in once."""
        token = secrets.token_urlsafe()
        self._links[_digest(token)] = self._clock()
        return token

    def log_in(self, token: str) -> str | None:
        """Use up a link's token, and return a new session's cookie. None means it is not valid."""
        self._drop_expired()
        if self._links.pop(_digest(token), None) is None:
            return None
        cookie = secrets.token_urlsafe()
        self._sessions[_digest(cookie)] = Session(self._clock(), self._clock())
        return cookie

    def resume(self, cookie: str) -> Session | None:
        """Return the cookie's session if it is alive, and note that it was used."""
        self._drop_expired()
        if session := self._sessions.get(_digest(cookie)):
            session.last_used = self._clock()
        return session

    def log_out(self, cookie: str) -> None:
        """End the cookie's session."""
        self._sessions.pop(_digest(cookie), None)

    def is_in_use(self) -> bool:
        """Return True if any link or session is alive."""
        self._drop_expired()
        return bool(self._links or self._sessions)

    def revoke_all(self) -> None:
        """End every link and session."""
        self._links.clear()
        self._sessions.clear()

    def _drop_expired(self) -> None:
        """Forget the links and sessions whose time is up."""
        now = self._clock()
        self._links = {key: made for key, made in self._links.items() if now - made < LINK_SECONDS}
        self._sessions = {
            key: session
            for key, session in self._sessions.items()
            if now - session.last_used < SESSION_IDLE_SECONDS
            and now - session.started < LONGEST_SESSION_SECONDS
        }


def _digest(secret: str) -> bytes:
    """Hash a token, so that the time which a look-up takes says nothing about the real ones."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()
