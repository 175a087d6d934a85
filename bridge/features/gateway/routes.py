"""Authenticates each request, and passes it to the handler for its path and method.

The token is checked before the request is routed or read. Only `/healthz` needs none.
"""

import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from http import HTTPStatus

import msgspec
from aiohttp import web

from bridge.common.i18n import ENGLISH, speaking
from bridge.common.tasks import report
from bridge.features.gateway import completions, embeddings, errors, monitoring, responses
from bridge.features.gateway.clients import Clients, TokenRemoved
from bridge.features.gateway.errors import HttpError
from bridge.features.gateway.kept_items import KeptItems
from bridge.features.gateway.requests import ActiveRequests, ClientRequest
from bridge.features.gateway.storage import Storage
from bridge.host import Host

log = logging.getLogger(__name__)

Handler = Callable[[ClientRequest], Awaitable[object]]
"""A handler returns a value to send as JSON, or an aiohttp response to send as it is."""


class Routes:
    """The gateway's router, which also turns errors into responses."""

    def __init__(self, host: Host, clients: Clients) -> None:
        self._host = host
        self._clients = clients
        self._storage = Storage(host.store, clients)
        self._active = ActiveRequests()
        self._kept_items = defaultdict[str, KeptItems](KeptItems)

    def forget_token(self, event: TokenRemoved) -> None:
        """Cancel a removed token's requests, and drop its kept items.

        A new token with the same name must not get them.
        """
        self._active.cancel_all(event.name)
        self._kept_items.pop(event.name, None)

    async def respond(self, request: web.BaseRequest) -> web.StreamResponse:
        """Return the response to any HTTP request."""
        if request.path.strip("/") == "healthz" and request.method in ("GET", "HEAD"):
            return await monitoring.health(self._host)
        with speaking(ENGLISH):  # Programs read these errors.
            return await self._respond_to_client(request)

    async def _respond_to_client(self, request: web.BaseRequest) -> web.StreamResponse:
        """Answer a request that needs a token. A failure becomes an error in OpenAI's format."""
        try:
            client = self._authenticate(request)
            async with self._active.track(client, request) as active:
                handler = self._find_handler(request)
                result = await handler(active)
                return result if isinstance(result, web.StreamResponse) else _json_response(result)
        except HttpError as error:
            failure = error
        except Exception as error:
            report(error)
            message = (
                "The request failed because of a bug in the bridge. An admin can see the details "
                "in the bridge console."
            )
            failure = HttpError("internal_error", message)
        log.debug("The gateway answered %s with %d: %s", request.remote, failure.status, failure)
        response = _json_response(failure.body, failure.status, failure.headers)
        if not request.content.is_eof():
            response.force_close()
        return response

    def _authenticate(self, request: web.BaseRequest) -> str:
        """Return the name of the request's bearer token, or raise HttpError."""
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        client = self._clients.name_of(token.strip())
        if client is None or scheme.lower() != "bearer":
            raise errors.bad_token()
        return client

    def _find_handler(self, request: web.BaseRequest) -> Handler:
        """Return the handler for the request's path and method, or raise HttpError."""
        methods = self._handlers_for(_normalize_path(request.rel_url.parts[1:]))
        if not methods:
            message = (
                "There is no such path. The paths under /v1 are chat/completions, responses, "
                "embeddings, models and store."
            )
            raise HttpError("unknown_url", message)
        if request.method not in methods:
            allowed = ", ".join(methods)
            message = f"This path supports only {allowed}."
            raise HttpError("wrong_method", message, {"Allow": allowed})
        return methods[request.method]

    def _handlers_for(self, path: list[str]) -> Mapping[str, Handler]:
        """Return a normalized path's handlers by HTTP method. An unknown path has none."""
        match path:
            case []:  # This is what remains of /v1/chat/completions.
                return {"POST": partial(completions.complete, self._host)}
            case ["responses"]:
                return {"POST": self._create_response}
            case ["embeddings"]:
                return {"POST": partial(embeddings.embed, self._host)}
            case ["models"]:
                return {"GET": partial(completions.list_models, self._host)}
            case ["models", *name]:
                return {"GET": partial(completions.describe_model, self._host, "/".join(name))}
            case ["metrics"]:
                return {"GET": partial(monitoring.metrics, self._host)}
            case ["store"]:
                return {"GET": self._storage.list_categories}
            case ["store", category, "global", *key]:
                return self._store_handlers(category, None, key)
            case ["store", category, "players", player, *key]:
                return self._store_handlers(category, player, key)
        return {}

    async def _create_response(self, request: ClientRequest) -> object:
        """Answer `POST /v1/responses`, with the items that are kept for the request's token."""
        return await responses.respond(self._host, self._kept_items[request.client], request)

    def _store_handlers(
        self, category: str, player: str | None, key: list[str]
    ) -> dict[str, Handler]:
        """Return a store path's handlers by HTTP method. A path with no key can only be read."""
        handler = partial(self._storage.handle, category, player, "/".join(key))
        return dict.fromkeys(["GET", "PUT", "DELETE"] if key else ["GET"], handler)


def _normalize_path(parts: Sequence[str]) -> list[str]:
    """Drop a path's empty segments, and every leading `v1` and `chat/completions`.

    Some mods want the base URL, with or without /v1, and some want the whole URL. This way each
    of them works with any of those.
    """
    path = [part for part in parts if part]
    while True:
        if path[:1] == ["v1"]:
            del path[:1]
        elif path[:2] == ["chat", "completions"]:
            del path[:2]
        else:
            return path


def _json_response(
    data: object, status: int = HTTPStatus.OK, headers: Mapping[str, str] | None = None
) -> web.Response:
    return web.json_response(body=msgspec.json.encode(data), status=status, headers=headers)
