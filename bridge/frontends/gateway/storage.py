"""`/v1/store`: the values in the categories that a token was granted."""

import asyncio
import logging
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any, NamedTuple

from aiohttp import web

from bridge.common.errors import StoreError
from bridge.core import Core
from bridge.frontends.gateway import refusals
from bridge.frontends.gateway.clients import clients_of
from bridge.frontends.gateway.refusals import RefusalError
from bridge.frontends.gateway.visits import Visit
from bridge.store.category import Db
from bridge.store.values import checked_copy

log = logging.getLogger(__name__)

_THREADS = 4
_MISSING = object()


class Place(NamedTuple):
    category: str
    player: str | None
    """None for the global values."""


class Storage:
    def __init__(self, core: Core) -> None:
        self._store = core.store
        self._clients = clients_of(core)
        # Its own, so that clients on a slow disk cannot take every thread from chat.
        self._threads = ThreadPoolExecutor(_THREADS, "gateway")

    async def list_categories(self, visit: Visit) -> object:
        return {"categories": self._granted(visit)}

    async def list_keys(self, place: Place, visit: Visit) -> object:
        return {"keys": await self._use(visit, place, Db.keys)}

    async def get(self, place: Place, key: str, visit: Visit) -> object:
        stored = await self._use(visit, place, Db.get, _checked(key), _MISSING)
        if stored is _MISSING:
            raise _no_such_key()
        return stored

    async def set(self, place: Place, key: str, visit: Visit) -> object:
        await self._use(visit, place, Db.set, _checked(key), await visit.read_json())
        return web.Response(status=HTTPStatus.NO_CONTENT)

    async def delete(self, place: Place, key: str, visit: Visit) -> object:
        if not await self._use(visit, place, Db.delete, _checked(key)):
            raise _no_such_key()
        return web.Response(status=HTTPStatus.NO_CONTENT)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _granted(self, visit: Visit) -> tuple[str, ...]:
        if visit.client not in self._clients.by_name:
            raise refusals.bad_token()
        return self._clients.by_name[visit.client].categories

    async def _use(
        self, visit: Visit, place: Place, method: Callable[..., Any], *arguments: object
    ) -> Any:
        """Call one of Db's methods, off the loop."""
        if place.category not in self._granted(visit):
            raise RefusalError(
                HTTPStatus.FORBIDDEN,
                "category_not_granted",
                "This token was not granted that category. An admin can run dbwapi gateway grant "
                f"{visit.client} <category>.",
            )
        try:
            player = None if place.player is None else _uuid(place.player)
            db = self._store.category(place.category).db(player)
            return await asyncio.wrap_future(self._threads.submit(method, db, *arguments))
        except StoreError as error:  # Its words name paths on this machine.
            log.warning("%s", error)
            raise RefusalError(
                HTTPStatus.INTERNAL_SERVER_ERROR,
                "store_error",
                "The store's file is full, damaged or cannot be used, so nothing was changed. An "
                "admin can see why in the bridge's output.",
            ) from None


def _checked(key: str) -> str:
    try:
        checked_copy(key, "the key")
    except StoreError as error:
        raise refusals.bad_request(str(error)) from None
    return key


def _uuid(player: str) -> uuid.UUID:
    try:
        return uuid.UUID(player)
    except ValueError:
        raise refusals.bad_request("Player values go by UUID. Put one after /players/.") from None


def _no_such_key() -> RefusalError:
    message = "There is no such key. The same path without a key lists those that there are."
    return RefusalError(HTTPStatus.NOT_FOUND, "key_not_found", message)
