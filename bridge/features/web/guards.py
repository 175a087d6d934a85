"""The checks that keep other sites away from the page, and the headers that protect it."""

import asyncio
import re
import secrets
from http import HTTPStatus
from urllib.parse import parse_qsl

from aiohttp import web

from bridge.common.i18n import N_
from bridge.features.web.access import Session
from bridge.features.web.forms import Form

MAX_FORM_BYTES = 2**21
"""Limit: The size of a form that a browser sends. A larger form is refused, and changes nothing."""
_FIELDS_READ = 2000
_BODY_SECONDS = 30

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, a browser would hide the origin of our own forms too.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

# Any port will do, since a tunnel may start at another.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1])(:[0-9]{1,5})?", re.IGNORECASE)

_WRONG_HOST = N_(
    "This page only opens at 127.0.0.1 or localhost. From another computer, use the ssh command "
    "that dbwapi web shows."
)
_FOREIGN_FORM = N_(
    "That form is from another site or an earlier login, so nothing was changed. Open the page "
    "again, and repeat what you did."
)
_TOO_LARGE = N_("That form is too large, so nothing was changed. Go back, and shorten the text.")
_UNREADABLE = N_("That form could not be read, so nothing was changed. Go back, and try again.")


class RefusedError(Exception):
    """A request that is not served. The message is translated when it is shown."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.message = message


def check_host(request: web.BaseRequest) -> None:
    """Refuse any name but this computer's. Another site can point its own name at 127.0.0.1."""
    if not _LOOPBACK.fullmatch(request.headers.get("Host", "")):
        raise RefusedError(HTTPStatus.FORBIDDEN, _WRONG_HOST)


class OutdatedFormError(Exception):
    """A form from this site, but from an earlier login. It is not run, but may be shown again."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self.form = form


async def read_form(request: web.BaseRequest, session: Session) -> Form:
    """Return the form in a POST, if it comes from a page that this session was shown."""
    own_origin = f"http://{request.host}"
    is_own_origin = request.headers.get("Origin", own_origin).lower() == own_origin.lower()
    is_own_site = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    if not (is_own_origin and is_own_site):
        raise RefusedError(HTTPStatus.FORBIDDEN, _FOREIGN_FORM)
    form = await _read_fields(request)
    if secrets.compare_digest(form.take("token").encode(), session.form_token.encode()):
        return form
    if "Origin" in request.headers:  # Only then is it known to be from this site.
        raise OutdatedFormError(form)
    raise RefusedError(HTTPStatus.FORBIDDEN, _FOREIGN_FORM)


async def _read_fields(request: web.BaseRequest) -> Form:
    """Read and decode the body, unless it is too large, too slow or malformed."""
    if request.content_length is None:
        raise RefusedError(HTTPStatus.LENGTH_REQUIRED, _UNREADABLE)
    if request.content_length > MAX_FORM_BYTES:
        raise RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, _TOO_LARGE)
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            body = await request.content.read()
        fields = await asyncio.to_thread(
            parse_qsl, body.decode(), keep_blank_values=True, max_num_fields=_FIELDS_READ
        )
    except (ValueError, OSError, web.RequestPayloadError):
        raise RefusedError(HTTPStatus.BAD_REQUEST, _UNREADABLE) from None
    return Form(fields)
