"""`/v1/store`: the values in the categories that a token was granted."""

import asyncio
import logging
import uuid
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, NamedTuple

from aiohttp import web

from bridge.common.errors import StoreError
from bridge.features.gateway import errors
from bridge.features.gateway.clients import Clients
from bridge.features.gateway.errors import HttpError
from bridge.features.gateway.requests import ClientRequest
from bridge.store.category import Db
from bridge.store.store import Store
from bridge.store.values import checked_key

log = logging.getLogger(__name__)

_CALLS_AT_ONCE = 4
_MISSING = object()


class Place(NamedTuple):
    category: str
    player: str | None
    """None for the global values."""


class Storage:
    def __init__(self, store: Store, clients: Clients) -> None:
        self._store = store
        self._clients = clients
        # So that clients on a slow disk cannot take all of the store's threads from chat.
        self._room = asyncio.Semaphore(_CALLS_AT_ONCE)

    async def list_categories(self, request: ClientRequest) -> object:
        return {"categories": self._granted(request)}

    async def list_keys(self, place: Place, request: ClientRequest) -> object:
        return {"keys": await self._use(request, place, Db.keys)}

    async def get(self, place: Place, key: str, request: ClientRequest) -> object:
        stored = await self._use(request, place, Db.get, _checked(key), _MISSING)
        if stored is _MISSING:
            raise _no_such_key()
        return stored

    async def set(self, place: Place, key: str, request: ClientRequest) -> object:
        await self._use(request, place, Db.set, _checked(key), await request.read_json())
        return web.Response(status=HTTPStatus.NO_CONTENT)

    async def delete(self, place: Place, key: str, request: ClientRequest) -> object:
        if not await self._use(request, place, Db.delete, _checked(key)):
            raise _no_such_key()
        return web.Response(status=HTTPStatus.NO_CONTENT)

    def _granted(self, request: ClientRequest) -> tuple[str, ...]:
        if request.client not in self._clients.by_name:
            raise errors.bad_token()
        return self._clients.by_name[request.client].categories

    async def _use(
        self, request: ClientRequest, place: Place, method: Callable[..., Any], *arguments: object
    ) -> Any:
        """Call one of Db's methods, off the loop."""
        if place.category not in self._granted(request):
            raise HttpError(
                HTTPStatus.FORBIDDEN,
                "category_not_granted",
                "This token was not granted that category. An admin can run dbwapi gateway grant "
                f"{request.client} <category>.",
            )
        try:
            player = None if place.player is None else _uuid(place.player)
            db = self._store.category(place.category).db(player)
            async with self._room:
                return await db.in_thread(method, db, *arguments)
        except StoreError as error:  # Its words name paths on this machine.
            log.warning("%s", error)
            raise HttpError(
                HTTPStatus.INTERNAL_SERVER_ERROR,
                "store_error",
                "The store's file is full, damaged or cannot be used, so nothing was changed. An "
                "admin can see why in the bridge's output.",
            ) from None


def _checked(key: str) -> str:
    try:
        return checked_key(key)
    except StoreError as error:
        raise errors.bad_request(str(error)) from None


def _uuid(player: str) -> uuid.UUID:
    try:
        return uuid.UUID(player)
    except ValueError:
        raise errors.bad_request("Player values go by UUID. Put one after /players/.") from None


def _no_such_key() -> HttpError:
    message = "There is no such key. The same path without a key lists those that there are."
    return HttpError(HTTPStatus.NOT_FOUND, "key_not_found", message)
