"""`/v1/store`: the values in the categories that a token was granted."""

import logging
from collections.abc import Iterable
from http import HTTPStatus

import msgspec
from aiohttp import ETag, web

from bridge.common.errors import StoreError
from bridge.features.gateway import errors
from bridge.features.gateway.clients import Clients
from bridge.features.gateway.errors import HttpError
from bridge.features.gateway.requests import ClientRequest
from bridge.store.category import Db
from bridge.store.store import Store
from bridge.store.values import checked_key, digest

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
        value = await request.read_json() if request.request.method == "PUT" else _MISSING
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
            return await _perform(db, request.request, key, value)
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


async def _perform(db: Db, request: web.BaseRequest, key: str, value: object) -> object:
    if not key:
        return {"keys": await db.in_thread(db.keys)}
    if request.method == "GET":
        return await db.in_thread(_read, db, request, key)
    if "If-Match" in request.headers or "If-None-Match" in request.headers:
        await db.in_thread(_write_if_unchanged, db, request, key, value)
    elif value is not _MISSING:
        await db.in_thread(db.set, key, value)
    elif not await db.in_thread(db.delete, key):
        raise _not_found()
    headers = {} if value is _MISSING else _etag(value)
    return web.Response(status=HTTPStatus.NO_CONTENT, headers=headers)


def _read(db: Db, request: web.BaseRequest, key: str) -> web.Response:
    if (stored := db.get(key, _MISSING)) is _MISSING:
        raise _not_found()
    if _is_among(stored, request.if_none_match):
        return web.Response(status=HTTPStatus.NOT_MODIFIED, headers=_etag(stored))
    return web.json_response(body=msgspec.json.encode(stored), headers=_etag(stored))


def _write_if_unchanged(db: Db, request: web.BaseRequest, key: str, value: object) -> None:
    """A header that cannot be read matches nothing."""
    with db.locked():
        stored = db.get(key, _MISSING)
        if _is_among(stored, request.if_none_match):
            raise HttpError("precondition_failed", "That value is there, so nothing was changed.")
        if "If-Match" in request.headers and not _is_among(stored, request.if_match):
            raise HttpError(
                "precondition_failed",
                "The value is not as that header says, so nothing was changed. GET it again, and "
                "send its ETag as it is, in its quotes.",
            )
        if value is not _MISSING:
            db.set(key, value)
        elif not db.delete(key):
            raise _not_found()


def _is_among(stored: object, tags: Iterable[ETag] | None) -> bool:
    return stored is not _MISSING and any(tag.value in ("*", digest(stored)) for tag in tags or ())


def _etag(value: object) -> dict[str, str]:
    return {"ETag": f'"{digest(value)}"'}


def _not_found() -> HttpError:
    message = "There is no such key. The same path without a key lists those that there are."
    return HttpError("key_not_found", message)
