"""Who holds a token, and which categories each may use. Only a token's hash is kept."""

import hashlib
import secrets
from typing import NamedTuple

import msgspec

from bridge.common.errors import BridgeError
from bridge.events import EventBus
from bridge.state.database import State

_SECTION = "gateway"


class Client(msgspec.Struct, frozen=True):
    token_hash: str
    categories: tuple[str, ...] = ()


class TokenRemoved(NamedTuple):
    name: str


class Clients:
    """A change is on disk when it returns. If the write fails, the lesser rights are in force."""

    def __init__(self, state: State, events: EventBus) -> None:
        self._state = state
        self.by_name = state.load(_SECTION, Client)
        self._events = events

    def holder_of(self, token: str) -> str | None:
        # Plain == is safe: how much of a hash matched says nothing about the token.
        wanted = _hash(token)
        return next((name for name, c in self.by_name.items() if c.token_hash == wanted), None)

    async def add(self, name: str) -> str:
        """Return the new token, which cannot be had again."""
        token = f"dbw_{secrets.token_hex(24)}"
        await self._change(name, Client(_hash(token)), is_gain=True)
        return token

    async def remove(self, name: str) -> None:
        self._events.emit(TokenRemoved(name))
        await self._change(name, None, is_gain=False)

    async def set_grant(self, name: str, category: str, *, is_granted: bool) -> None:
        client = self.by_name[name]
        categories = set(client.categories) - {category} | ({category} if is_granted else set())
        changed = Client(client.token_hash, tuple(sorted(categories)))
        await self._change(name, changed, is_gain=is_granted)

    async def _change(self, name: str, client: Client | None, *, is_gain: bool) -> None:
        before = self.by_name.get(name)
        self._put(name, client)
        try:
            await self._state.flush()
        except BridgeError as error:
            if is_gain:
                self._put(name, before)
                raise BridgeError("Nothing was changed. {error}", error=error) from None
            raise BridgeError(
                "That holds only until the bridge stops. {error}", error=error
            ) from None

    def _put(self, name: str, client: Client | None) -> None:
        if client is None:
            self.by_name.pop(name, None)
            self._state.delete(_SECTION, name)
        else:
            self.by_name[name] = client
            self._state.put(_SECTION, name, client)


def _hash(token: str) -> str:
    """A token is 192 random bits, so it needs no salt and no slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
