"""A provider's address: checked, shown safely, and turned into its endpoints."""

from urllib.parse import SplitResult, urlsplit

from bridge.common.errors import InvalidError
from bridge.common.secrets import MASK

MAX_URL_LENGTH = 2000

_COMPLETIONS = "/chat/completions"
_DEFAULT_PORTS = {"http": 80, "https": 443}


def check_url(url: str, name: str = "apiUrl") -> None:
    """Raises ValueError. The message never quotes the URL, which may be a misplaced key."""
    if _split(url) is None:
        raise InvalidError(
            "{name} is not a web address. One looks like https://api.groq.com/openai/v1 and has no "
            "spaces",
            name=name,
        )


def shown_url(url: str) -> str:
    """Return the address without credentials or query."""
    parts = _split(url)
    if parts is None:
        return MASK
    if not (parts.query or parts.fragment or "@" in parts.netloc):
        return url
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def url_secrets(url: str) -> list[str]:
    parts = urlsplit(url)
    pairs = [pair.partition("=") for pair in parts.query.split("&")]
    values = [value for name, _, value in pairs if "version" not in name.lower()]
    return [secret for secret in (parts.password or parts.username, *values) if secret]


def origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS[parts.scheme]


def endpoint(url: str, path: str = _COMPLETIONS) -> str:
    parts = urlsplit(url)
    base = parts.path.rstrip("/").removesuffix(_COMPLETIONS)
    return parts._replace(path=base + path, fragment="").geturl()


def _split(url: str) -> SplitResult | None:
    if " " in url or not url.isprintable() or len(url) > MAX_URL_LENGTH:
        return None
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts if is_whole else None
