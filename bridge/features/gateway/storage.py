"""`/v1/store`: the values in the categories that a token was granted."""

import logging
from http import HTTPStatus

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

_MISSING = object()


class Storage:
    def __init__(self, store: Store, clients: Clients) -> None:
        self._store = store
        self._clients = clients

    async def list_categories(self, request: ClientRequest) -> object:
        return {"categories": self._granted(request)}

    async def use(
        self, category: str, player: str | None, key: str, request: ClientRequest
    ) -> object:
        """With no player it is the global values, and with no key, the list of keys."""
        method = request.request.method
        value = await request.read_json() if method == "PUT" else _MISSING
        if category not in self._granted(request):
            raise HttpError(
                "category_not_granted",
                "This token was not granted that category. An admin can run dbwapi gateway grant "
                f"{request.client} <category>.",
            )
        try:
            checked_key(key)
            db = self._store.category(category).db(player)
        except StoreError as error:
            raise errors.bad_request(str(error)) from None
        try:
            return await _perform(db, method, key, value)
        except StoreError as error:  # Its words name paths on this machine.
            log.warning("%s", error)
            raise HttpError(
                "store_error",
                "The store's file is full, damaged or cannot be used, so nothing was changed. An "
                "admin can see why in the bridge's output.",
            ) from None

    def _granted(self, request: ClientRequest) -> tuple[str, ...]:
        if request.client not in self._clients.by_name:
            raise errors.bad_token()
        return self._clients.by_name[request.client].categories


async def _perform(db: Db, method: str, key: str, value: object) -> object:
    if not key:
        return {"keys": await db.in_thread(db.keys)}
    if method == "GET" and (stored := await db.in_thread(db.get, key, _MISSING)) is not _MISSING:
        return stored
    if method == "PUT":
        await db.in_thread(db.set, key, value)
    elif method == "GET" or not await db.in_thread(db.delete, key):
        message = "There is no such key. The same path without a key lists those that there are."
        raise HttpError("key_not_found", message)
    return web.Response(status=HTTPStatus.NO_CONTENT)
