"""Answers `/v1/store`, where a token reads and writes the categories that it was granted."""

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
    """The handlers for the store's paths."""

    def __init__(self, store: Store, clients: Clients) -> None:
        self._store = store
        self._clients = clients

    async def list_categories(self, request: ClientRequest) -> object:
        """Return the categories that the request's token was granted."""
        return {"categories": self._granted_categories(request)}

    async def handle(
        self, category: str, player: str | None, key: str, request: ClientRequest
    ) -> object:
        """Get, put or delete a value, if the token was granted its category.

        With no player the value is a global one. With no key, the keys are listed.
        """
        value = await request.read_json() if request.request.method == "PUT" else _MISSING
        if category not in self._granted_categories(request):
            raise HttpError(
                "category_not_granted",
                "This token has no access to the category. An admin can run dbwapi gateway grant "
                f"{request.client} <category>.",
            )
        try:
            checked_key(key)
            db = self._store.category(category).db(player)
        except StoreError as error:
            raise errors.bad_request(str(error)) from None
        try:
            return await _perform(db, request.request, key, value)
        except StoreError as error:  # The client is not sent this message, which names local paths.
            log.warning("%s", error)
            raise HttpError(
                "store_error",
                "The store's file is full, damaged or cannot be used, so nothing was changed. An "
                "admin can see the reason in the bridge console.",
            ) from None

    def _granted_categories(self, request: ClientRequest) -> tuple[str, ...]:
        """Return the token's categories, or raise HttpError if the token has been removed."""
        if request.client not in self._clients.by_name:
            raise errors.bad_token()
        return self._clients.by_name[request.client].categories


async def _perform(db: Db, request: web.BaseRequest, key: str, value: object) -> object:
    """Run the store operation that the request asks for. For a DELETE, `value` is _MISSING."""
    if not key:
        return {"keys": await db.in_thread(db.keys)}
    if request.method == "GET":
        return await db.in_thread(_read, db, request, key)
    if "If-Match" in request.headers or "If-None-Match" in request.headers:
        await db.in_thread(_write_conditionally, db, request, key, value)
    elif value is not _MISSING:
        await db.in_thread(db.set, key, value)
    elif not await db.in_thread(db.delete, key):
        raise _not_found()
    headers = {} if value is _MISSING else _etag_header(value)
    return web.Response(status=HTTPStatus.NO_CONTENT, headers=headers)


def _read(db: Db, request: web.BaseRequest, key: str) -> web.Response:
    """Return the stored value with its ETag, or a 304 if the client has that value already."""
    stored = db.get(key, _MISSING)
    if stored is _MISSING:
        raise _not_found()
    if _matches_etag(stored, request.if_none_match):
        return web.Response(status=HTTPStatus.NOT_MODIFIED, headers=_etag_header(stored))
    return web.json_response(body=msgspec.json.encode(stored), headers=_etag_header(stored))


def _write_conditionally(db: Db, request: web.BaseRequest, key: str, value: object) -> None:
    """Set or delete a value if If-Match and If-None-Match allow it, or else raise a 412.

    A header that cannot be parsed matches nothing.
    """
    with db.locked():
        stored = db.get(key, _MISSING)
        if _matches_etag(stored, request.if_none_match):
            raise HttpError(
                "precondition_failed",
                "The stored value matches If-None-Match, so nothing was changed. To replace the "
                "value, leave out that header.",
            )
        if "If-Match" in request.headers and not _matches_etag(stored, request.if_match):
            raise HttpError(
                "precondition_failed",
                "The stored value does not match If-Match, so nothing was changed. GET the value "
                "again, and send its ETag unchanged, including the quotes.",
            )
        if value is not _MISSING:
            db.set(key, value)
        elif not db.delete(key):
            raise _not_found()


def _matches_etag(stored: object, tags: Iterable[ETag] | None) -> bool:
    """Return True if there is a stored value, and one of the tags is its ETag or `*`."""
    return stored is not _MISSING and any(tag.value in ("*", digest(stored)) for tag in tags or ())


def _etag_header(value: object) -> dict[str, str]:
    return {"ETag": f'"{digest(value)}"'}


def _not_found() -> HttpError:
    """Return the error for a key that is not in the store."""
    message = "There is no such key. To list the keys, GET the same path without a key."
    return HttpError("key_not_found", message)
