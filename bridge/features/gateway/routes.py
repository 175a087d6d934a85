"""Checks a request's token, and only then looks at what it asks for. `/healthz` needs none."""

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
"""Returns JSON, or a Response for anything else."""


class Routes:
    def __init__(self, host: Host, clients: Clients) -> None:
        self._host = host
        self._clients = clients
        self._storage = Storage(host.store, clients)
        self._active = ActiveRequests()
        self._kept_items = defaultdict[str, KeptItems](KeptItems)

    def forget_token(self, event: TokenRemoved) -> None:
        """End its requests and drop its items, which a new token of that name must not get."""
        self._active.end_all(event)
        self._kept_items.pop(event.name, None)

    async def respond(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.path.strip("/") == "healthz" and request.method in ("GET", "HEAD"):
            return monitoring.health(self._host)
        with speaking(ENGLISH):  # Programs read these errors.
            return await self._respond_to_client(request)

    async def _respond_to_client(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            async with self._active.admit(self._client(request), request) as active:
                result = await self._handler(request)(active)
                return result if isinstance(result, web.StreamResponse) else _json(result)
        except HttpError as error:
            failure = error
        except Exception as error:
            report(error)
            message = "That failed because of a bug. The bridge's output has the details."
            failure = HttpError("internal_error", message)
        log.debug("The gateway answered %s with %d: %s", request.remote, failure.status, failure)
        response = _json(failure.body, failure.status, failure.headers)
        if not request.content.is_eof():
            response.force_close()
        return response

    def _client(self, request: web.BaseRequest) -> str:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        client = self._clients.holder_of(token.strip())
        if client is None or scheme.lower() != "bearer":
            raise errors.bad_token()
        return client

    def _handler(self, request: web.BaseRequest) -> Handler:
        methods = self._methods(_meant(request.rel_url.parts[1:]))
        if not methods:
            message = (
                "There is no such path. Under /v1 there are chat/completions, responses, "
                "embeddings, models and store."
            )
            raise HttpError("unknown_url", message)
        if request.method not in methods:
            allowed = ", ".join(methods)
            message = f"This path takes only {allowed}."
            raise HttpError("wrong_method", message, {"Allow": allowed})
        return methods[request.method]

    def _methods(self, path: list[str]) -> Mapping[str, Handler]:
        match path:
            case []:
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
                return self._store_methods(category, None, key)
            case ["store", category, "players", player, *key]:
                return self._store_methods(category, player, key)
        return {}

    async def _create_response(self, request: ClientRequest) -> object:
        return await responses.respond(self._host, self._kept_items[request.client], request)

    def _store_methods(
        self, category: str, player: str | None, key: list[str]
    ) -> dict[str, Handler]:
        use = partial(self._storage.use, category, player, "/".join(key))
        return dict.fromkeys(["GET", "PUT", "DELETE"] if key else ["GET"], use)


def _meant(parts: Sequence[str]) -> list[str]:
    """Some mods want the base URL, with or without /v1, and some the whole. Each works with any."""
    path = [*filter(None, parts)]
    while path[:1] == ["v1"] or path[:2] == ["chat", "completions"]:
        del path[: 1 if path[0] == "v1" else 2]
    return path


def _json(
    data: object, status: int = HTTPStatus.OK, headers: Mapping[str, str] | None = None
) -> web.Response:
    return web.json_response(body=msgspec.json.encode(data), status=status, headers=headers)
