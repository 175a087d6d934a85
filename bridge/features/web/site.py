"""The page's HTTP server: it logs browsers in, and passes their requests to the pages."""

import asyncio
import secrets
import socket
from http import HTTPStatus
from pathlib import Path

from aiohttp import web

from bridge.commands.dispatcher import CommandDispatcher
from bridge.common.errors import DeniedError
from bridge.common.http_server import HttpServer
from bridge.common.i18n import N_, languages, speaking
from bridge.common.tasks import report
from bridge.features.web.access import LONGEST_SESSION_SECONDS, Access, Outcome, Session
from bridge.features.web.forms import Form
from bridge.features.web.guards import (
    HEADERS,
    OutdatedFormError,
    RefusedError,
    check_host,
    read_form,
)
from bridge.features.web.page import Action, Page
from bridge.features.web.pages import PAGES
from bridge.features.web.pages.shared import SHARED_ACTIONS, shared_view
from bridge.features.web.rendering import renderer
from bridge.features.web.visit import Visit
from bridge.text.spans import Reply

MAX_PAGE_CONNECTIONS = 64
"""Limit: The number of open connections to the admin page. Extra connections are closed."""
_KEEP_ALIVE_SECONDS = 30
_STATIC_TYPES = {"style.css": "text/css", "icon.svg": "image/svg+xml"}

_BAD_LINK = N_("This link has been used, or it has expired.")
_NOT_LOGGED_IN = N_("You are not logged in, or your session has ended.")
_NOT_SAVED = N_(
    "Your session has ended, so nothing was saved. To keep what you typed, log in again in "
    "another tab, and then reload this tab."
)
_OUTDATED_FORM = N_(
    "Nothing was changed, because that form is from an earlier login. Check it, and send it again."
)
_LOGGED_OUT = N_("You are logged out.")
_NOT_FOUND = N_("There is no such page.")
_BUG = N_(
    "That failed because of a bug in the bridge. An admin can find the details in the bridge "
    "console."
)


class Site:
    """Answers every request. It may be made on any thread."""

    _http: HttpServer

    def __init__(self, commands: CommandDispatcher, access: Access) -> None:
        self._commands = commands
        self._access = access
        self._renderer = renderer()
        self._pages = {page.path: page for page in PAGES}
        # A browser shares its cookies among all ports, so each bridge needs a name of its own.
        self._cookie_name = f"dbwapi-{secrets.token_hex(4)}"
        folder = Path(__file__).with_name("static")
        self._static = {
            f"/{name}": ((folder / name).read_bytes(), kind) for name, kind in _STATIC_TYPES.items()
        }

    async def start(self, listening: socket.socket) -> asyncio.Server:
        """Serve on a socket that is already open."""
        self._http = HttpServer(
            self._respond,
            most_connections=MAX_PAGE_CONNECTIONS,
            idle_seconds=_KEEP_ALIVE_SECONDS,
            cancels_on_hang_up=False,  # A change must run to its end, even if the browser moves on.
        )
        return await asyncio.get_running_loop().create_server(self._http, sock=listening)

    async def hang_up(self) -> None:
        """Close the connections that are still open."""
        await self._http.close_connections()

    async def _respond(self, request: web.BaseRequest) -> web.Response:
        """Answer a request in its session's language. A refusal is a page that says why."""
        session = self._access.resume(self._cookie(request))
        with speaking(session.language if session else None):
            try:
                check_host(request)
                response = await self._route(request, session)
            except RefusedError as refusal:
                response = self._notice(refusal.message, refusal.status, can_go_on=bool(session))
            except Exception as error:
                report(error)
                response = self._notice(_BUG, HTTPStatus.INTERNAL_SERVER_ERROR, can_go_on=True)
        response.headers.update(HEADERS)
        return response

    async def _route(self, request: web.BaseRequest, session: Session | None) -> web.Response:
        """Find what answers a request. Only the static files and the link need no session."""
        if request.method == "GET" and request.path in self._static:
            body, kind = self._static[request.path]
            return web.Response(body=body, content_type=kind)
        if request.method == "GET" and request.path == "/login":
            return self._log_in(request, session)
        if not session:
            message = _NOT_SAVED if request.method == "POST" else _NOT_LOGGED_IN
            raise RefusedError(HTTPStatus.FORBIDDEN, message)
        page = self._pages.get(request.path)
        if page and request.method == "GET":
            return _html(await self._render(request, session, page, session.take_outcome()))
        if page and request.method == "POST":
            return await self._submit(request, session, page)
        raise RefusedError(HTTPStatus.NOT_FOUND, _NOT_FOUND)

    def _log_in(self, request: web.BaseRequest, session: Session | None) -> web.Response:
        """Swap a link's token for a cookie, and move on to an address that holds no token."""
        if "prefetch" in request.headers.get("Sec-Purpose", ""):
            # A browser may load an address while it is being typed, and throw the result away.
            return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE)
        cookie = self._access.log_in(request.query.get("token", ""))
        if not cookie and not session:
            raise RefusedError(HTTPStatus.FORBIDDEN, _BAD_LINK)
        response = _redirect("/")
        if cookie:
            self._access.log_out(self._cookie(request))
            # Strict would withhold the cookie after a click in a hosting panel's console.
            response.set_cookie(
                self._cookie_name,
                cookie,
                max_age=LONGEST_SESSION_SECONDS,
                httponly=True,
                samesite="Lax",
            )
        return response

    async def _render(
        self, request: web.BaseRequest, session: Session, page: Page, outcome: Outcome
    ) -> str:
        """Return a page's HTML, with the outcome of the form that led to it."""
        visit = Visit(self._commands, request.query, outcome)
        values = await shared_view(visit) | await page.view(visit)
        return self._renderer.page(page, values, visit, session.form_token)

    async def _submit(self, request: web.BaseRequest, session: Session, page: Page) -> web.Response:
        """Do what a form asks, and redirect, so that reloading the page does not repeat it."""
        try:
            form = await read_form(request, session)
        except OutdatedFormError as outdated:
            outcome = Outcome([Reply.deny(_OUTDATED_FORM)], outdated.form.without_keys())
            return _html(await self._render(request, session, page, outcome), HTTPStatus.FORBIDDEN)
        visit = Visit(self._commands, request.query)
        here = str(request.rel_url.with_path(page.path, keep_query=True))
        if form["do"] in ("log_out", "close_page"):
            self._access.log_out(self._cookie(request))
            if form["do"] == "close_page":
                await visit.do("web stop")
            response = self._notice(_LOGGED_OUT, HTTPStatus.OK, can_go_on=False)
            response.del_cookie(self._cookie_name)
            return response
        if form["speak"] in languages():
            session.language = form["speak"]
            return _redirect(here)
        action = (SHARED_ACTIONS | page.actions).get(form["do"])
        if not action:
            raise RefusedError(HTTPStatus.NOT_FOUND, _NOT_FOUND)
        destination = await _act(action, visit, form)
        session.outcome = visit.outcome
        return _redirect(destination or here)

    def _cookie(self, request: web.BaseRequest) -> str:
        """Return the cookie that this bridge gave the browser, or an empty string."""
        return request.cookies.get(self._cookie_name, "")

    def _notice(self, message: str, status: HTTPStatus, *, can_go_on: bool) -> web.Response:
        """Return a page with one message, and either a way back or the way to log in."""
        return _html(self._renderer.notice(message, can_go_on=can_go_on), status)


async def _act(action: Action, visit: Visit, form: Form) -> str | None:
    """Run a form's action, and return the address that it leads to. A form that fails is kept."""
    try:
        form = form.restored()
    except DeniedError as error:
        visit.outcome = Outcome([Reply.error(str(error))], form.without_keys())
        return None
    destination = await action(visit, form)
    if visit.has_failed:
        visit.outcome.form = form
    elif not (destination or visit.outcome.replies or visit.outcome.result):
        visit.outcome.replies.append(Reply.say("Nothing was changed."))
    return destination


def _html(text: str, status: HTTPStatus = HTTPStatus.OK) -> web.Response:
    """Return a response with this HTML."""
    body = text.encode(errors="replace")
    return web.Response(body=body, status=status, content_type="text/html", charset="utf-8")


def _redirect(address: str) -> web.Response:
    """Return a response that has the browser GET another address."""
    return web.Response(status=HTTPStatus.SEE_OTHER, headers={"Location": address})
