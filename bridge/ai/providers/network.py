"""Finds the proxy and the certificates for a provider, and explains connection failures."""

import asyncio
import functools
import os
import ssl
import urllib.request
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import certifi
import httpx
import socksio
import truststore

from bridge.common.errors import InvalidError
from bridge.common.i18n import N_, _
from bridge.common.secrets import Secret
from bridge.config.keynames import NO_PROXY, Provider
from bridge.config.urls import proxy_url, shown_url, url_secrets

CONNECT_SECONDS = 5
"""Limit: The wait for a connection to a provider. The provider counts as unreachable, and the next
model is asked."""
FAILURES = (httpx.HTTPError, httpx.InvalidURL, socksio.SOCKSError, OSError, ValueError)

_NO_CONNECTION = N_("All connection attempts failed")
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@functools.lru_cache(256)
def proxy_for(provider: Provider) -> str | None:
    """Return the key name's own proxy, or else the system's. Raises InvalidError."""
    if provider.proxy:
        return None if provider.proxy == NO_PROXY else provider.proxy
    parts, proxies = urlsplit(provider.url), urllib.request.getproxies()
    found = proxies.get(parts.scheme) or proxies.get("all")
    host = parts.netloc.rpartition("@")[2]
    if not found or parts.hostname in _THIS_MACHINE or urllib.request.proxy_bypass(host):
        return None
    try:
        proxy = proxy_url(found.strip())
    except InvalidError as error:
        raise InvalidError(
            "The environment variable HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is wrong: {error}. Fix "
            "the variable and restart the bridge, or set a proxy for this key name",
            error=error,
        ) from None
    for secret in url_secrets(proxy):
        Secret(secret)  # This registers it, so that it is masked wherever it appears.
    return proxy


async def send_through_proxy(pool: httpx.AsyncClient, request: httpx.Request) -> httpx.Response:
    """Send a request with a time-out on the proxy's handshake, which httpx's own does not cover."""

    async def trace(event: str, details: dict[str, Any]) -> None:
        if (
            event.endswith("send_request_headers.started")
            and details["request"].method != b"CONNECT"
        ):
            connecting.reschedule(None)

    request.extensions["trace"] = trace
    try:
        async with asyncio.timeout(CONNECT_SECONDS) as connecting:
            response = await pool.send(request, stream=True)
    except TimeoutError:
        raise httpx.ConnectTimeout("") from None
    if response.status_code == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        await response.aclose()
        raise httpx.ProxyError(_("HTTP 407: the proxy needs a user name and password"))
    return response


@functools.cache
def certificates() -> ssl.SSLContext:
    """Return a TLS context that trusts the system's certificates and a bundle.

    The bundle is there because slim containers have no certificates. Raises InvalidError.
    """
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        bundle = os.environ.get("SSL_CERT_FILE") or certifi.where()
        context.load_verify_locations(bundle, os.environ.get("SSL_CERT_DIR") or None)
    except OSError as error:
        raise InvalidError(
            "The certificates in SSL_CERT_FILE cannot be read ({error}). Fix or unset that "
            "variable, and start the bridge again",
            error=error,
        ) from None
    return context


def explain(error: Exception, provider: Provider) -> str:
    """Describe a connection failure, with what an admin should check."""
    if isinstance(error, InvalidError):
        return str(error)
    reason = str(error) or type(error).__name__
    if reason == _NO_CONNECTION:
        reason = _(_NO_CONNECTION)
    if isinstance(error, httpx.ConnectTimeout):
        reason = _("No connection in {seconds} s", seconds=CONNECT_SECONDS)
    if _is_about_certificate(error):
        return _(
            "The site's certificate is not trusted ({reason}). Check this computer's date and "
            "time. If an antivirus or a proxy inspects your HTTPS traffic, add its root "
            "certificate to the system",
            reason=reason,
        )
    if proxy := proxy_for(provider):
        return _(
            "Could not connect through the proxy {proxy} ({reason}). Check the proxy and the URL",
            proxy=shown_url(proxy),
            reason=reason,
        )
    return _(
        "{reason}. Check that the URL is right and that the provider is running", reason=reason
    )


def _is_about_certificate(error: BaseException | None) -> bool:
    """Return True if an error, or any of its causes, is an untrusted certificate."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
