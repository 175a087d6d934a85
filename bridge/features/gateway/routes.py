"""Checks a request's token, and only then looks at what it asks for. `/healthz` needs none."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from http import HTTPStatus

import msgspec
from aiohttp import web

from bridge.common.i18n import ENGLISH, speaking
from bridge.common.tasks import report
from bridge.features.gateway import completions, errors, monitoring
from bridge.features.gateway.clients import Clients
from bridge.features.gateway.errors import HttpError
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
        self.active = ActiveRequests()

    async def respond(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.path.strip("/") == "healthz" and request.method in ("GET", "HEAD"):
            return monitoring.health(self._host)
        with speaking(ENGLISH):  # Programs read these errors.
            return await self._respond_to_client(request)

    async def _respond_to_client(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            async with self.active.admit(self._client(request), request) as active:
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
        # Empty parts are dropped, since mods join a base URL and a path carelessly.
        methods = self._methods([part for part in request.rel_url.parts[1:] if part])
        if not methods:
            message = "There is no such path. Use /v1/chat/completions, /v1/models or /v1/store."
            raise HttpError("unknown_url", message)
        if request.method not in methods:
            allowed = ", ".join(methods)
            message = f"This path takes only {allowed}."
            raise HttpError("wrong_method", message, {"Allow": allowed})
        return methods[request.method]

    def _methods(self, path: list[str]) -> Mapping[str, Handler]:
        match path:
            case ["v1", "chat", "completions"]:
                return {"POST": partial(completions.complete, self._host)}
            case ["v1", "models"]:
                return {"GET": partial(completions.list_models, self._host)}
            case ["v1", "models", *name]:
                return {"GET": partial(completions.describe_model, self._host, "/".join(name))}
            case ["metrics"]:
                return {"GET": partial(monitoring.metrics, self._host)}
            case ["v1", "store"]:
                return {"GET": self._storage.list_categories}
            case ["v1", "store", category, "global", *key]:
                return self._store_methods(category, None, key)
            case ["v1", "store", category, "players", player, *key]:
                return self._store_methods(category, player, key)
        return {}

    def _store_methods(
        self, category: str, player: str | None, key: list[str]
    ) -> dict[str, Handler]:
        use = partial(self._storage.use, category, player, "/".join(key))
        return dict.fromkeys(["GET", "PUT", "DELETE"] if key else ["GET"], use)


def _json(
    data: object, status: int = HTTPStatus.OK, headers: Mapping[str, str] | None = None
) -> web.Response:
    return web.json_response(body=msgspec.json.encode(data), status=status, headers=headers)
