"""Keeps the gateway's tokens, and the categories that each may use. Only hashes are stored."""

import hashlib
from typing import NamedTuple

import msgspec

from bridge.ai.providers.hub import new_token
from bridge.common.errors import BridgeError
from bridge.events import EventBus
from bridge.state.database import State

_SECTION = "gateway"


class Client(msgspec.Struct, frozen=True):
    """What is stored for one token: its hash, and the store categories that it was granted."""

    token_hash: str
    categories: tuple[str, ...] = ()


class TokenRemoved(NamedTuple):
    """The event that an admin has removed a token."""

    name: str


class Clients:
    """All the tokens, by name.

    A change is on disk when its method returns. If the write fails, the lesser rights apply.
    """

    def __init__(self, state: State, events: EventBus) -> None:
        self._state = state
        self.by_name = state.load(_SECTION, Client)
        self._events = events

    def name_of(self, token: str) -> str | None:
        """Return the name of a token, or None if the token is unknown."""
        # Plain == is safe: how much of a hash matched says nothing about the token.
        wanted = _hash(token)
        for name, client in self.by_name.items():
            if client.token_hash == wanted:
                return name
        return None

    async def add(self, name: str) -> str:
        """Create a token with this name and return it. It cannot be retrieved later."""
        token = new_token()
        await self._save_change(name, Client(_hash(token)), adds_rights=True)
        return token

    async def remove(self, name: str) -> None:
        """Remove a token, and announce that so that its requests are cancelled."""
        self._events.emit(TokenRemoved(name))
        await self._save_change(name, None, adds_rights=False)

    async def set_grant(self, name: str, category: str, *, is_granted: bool) -> None:
        """Grant a store category to a token, or revoke it."""
        client = self.by_name[name]
        categories = set(client.categories)
        if is_granted:
            categories.add(category)
        else:
            categories.discard(category)
        changed = Client(client.token_hash, tuple(sorted(categories)))
        await self._save_change(name, changed, adds_rights=is_granted)

    async def _save_change(self, name: str, client: Client | None, *, adds_rights: bool) -> None:
        """Apply a change and write it to disk, or raise BridgeError.

        If the write fails, a change that adds rights is undone, and one that removes rights stays.
        """
        before = self.by_name.get(name)
        self._set_client(name, client)
        try:
            await self._state.flush()
        except BridgeError as error:
            if adds_rights:
                self._set_client(name, before)
                raise BridgeError("Nothing was changed. {error}", error=error) from None
            raise BridgeError(
                "The access was removed, but the change could not be saved, so the access may come "
                "back when the bridge restarts. {error}",
                error=error,
            ) from None

    def _set_client(self, name: str, client: Client | None) -> None:
        """Set a client in memory and in the state, without flushing. None deletes it."""
        if client is None:
            self.by_name.pop(name, None)
            self._state.delete(_SECTION, name)
        else:
            self.by_name[name] = client
            self._state.put(_SECTION, name, client)


def _hash(token: str) -> str:
    """Return a token's SHA-256. A token is 192 random bits, so it needs no salt or slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
