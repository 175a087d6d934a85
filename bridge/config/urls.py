"""Checks a provider's URL, shows it safely, and builds its endpoints."""

import functools
import ipaddress
import re
from collections.abc import Container
from urllib.parse import SplitResult, urlsplit

from bridge.common.errors import InvalidError
from bridge.common.secrets import MASK

MAX_URL_LENGTH = 2000
"""Limit: The length of the URL of a provider, a proxy or the webhook. A longer URL is refused."""

_COMPLETIONS = "/chat/completions"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def check_url(url: str, name: str = "apiUrl") -> None:
    """Raise InvalidError unless this is an HTTP or HTTPS URL.

    The message never quotes the URL, which may be a misplaced key.
    """
    if _split_if_valid(url) is None:
        raise InvalidError(
            "{name} is not a valid URL. A URL has no spaces, and looks like "
            "https://api.groq.com/openai/v1",
            name=name,
        )


def check_webhook(url: str) -> None:
    """Raise InvalidError unless the webhook is an HTTP or HTTPS URL."""
    if _split_if_valid(url) is None:
        raise InvalidError(
            "the webhook is not a valid URL. Copy the whole URL, starting with https://"
        )


def proxy_url(typed: str) -> str:
    """Return a proxy's address as httpx takes it. Raises ValueError, without quoting it."""
    # GNOME writes socks://, and curl takes a bare host and port.
    url = re.sub(r"(?i)^socks://", "socks5://", typed if "://" in typed else f"http://{typed}")
    parts = _split_if_valid(url, _PROXY_SCHEMES)
    if parts is None or not ("://" in typed or parts.port or "." in typed):
        raise InvalidError("the proxy must be a URL such as http://host:3128 or socks5://host:1080")
    return url


@functools.lru_cache(256)
def is_local(url: str) -> bool:
    """Return True if the URL appears to be on this machine or on its private network."""
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".lan", ".internal"))


def shown_url(url: str) -> str:
    """Return the address without credentials or query."""
    parts = _split_if_valid(url, _PROXY_SCHEMES)
    if parts is None:
        return MASK
    if not (parts.query or parts.fragment or "@" in parts.netloc):
        return url
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def url_secrets(url: str) -> list[str]:
    """Return the parts of a URL that may be secret: its credential and its query values."""
    parts = urlsplit(url)
    pairs = [pair.partition("=") for pair in parts.query.split("&")]
    values = [value for name, _, value in pairs if "version" not in name.lower()]
    return [secret for secret in (parts.password or parts.username, *values) if secret]


def origin(url: str) -> tuple[str, str | None, int]:
    """Return the URL's scheme, host and port."""
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS[parts.scheme]


def endpoint(url: str, path: str = _COMPLETIONS) -> str:
    """Return the URL of an API path, given the base URL or the chat completions URL."""
    parts = urlsplit(url)
    base = parts.path.rstrip("/").removesuffix(_COMPLETIONS)
    return parts._replace(path=base + path, fragment="").geturl()


def _split_if_valid(url: str, schemes: Container[str] = _DEFAULT_PORTS) -> SplitResult | None:
    """Split a URL into its parts, or return None if it is not valid with one of the schemes."""
    if " " in url or not url.isprintable() or len(url) > MAX_URL_LENGTH:
        return None
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts if is_valid else None
