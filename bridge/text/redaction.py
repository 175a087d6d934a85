"""Removes secrets and identifying details from text that strangers will see."""

import contextlib
import ipaddress
import re
from pathlib import Path

from bridge.common.secrets import MASK
from bridge.text.spans import safe_to_show

_MASKED_KEY = re.compile(r"(?<![\w-])[\w-]*+\*{4}[\w-]*")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_URL_QUERY = re.compile(r"(://[^\s?]*)\?\S*")
_ACCOUNT_FOLDER = re.compile(
    r"(?i)(/home/|/Users/)(?:[^/\n:]{1,40}(?=/)|[^/\s]+)|(\\+Users\\+)[^\\]+"
)
_MAYBE_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}|(?i:[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7})")


def redact_for_public(text: str, root: Path, hosts: set[str]) -> str:
    """Remove secrets, public IP addresses, and whatever says whose server this is or where."""
    return _MAYBE_ADDRESS.sub(_hide_if_public, redact_locations(text, root, hosts))


def redact_locations(text: str, root: Path, hosts: set[str]) -> str:
    """Remove secrets, the server's folder, account names and these hosts. IP addresses stay.

    A URL also loses its credentials and its query.
    """
    places = {str(root): "<server>", str(root.resolve()): "<server>"}
    with contextlib.suppress(RuntimeError):  # A container's account may have no home.
        places[str(Path.home())] = "~"
    places |= {host: "<host>" for host in hosts if "." in host and not _parse_ip(host)}
    for place, placeholder in places.items():
        if len(place) > 1:
            text = re.sub(rf"(?i)(?<![\w.]){re.escape(place)}(?![\w-])", placeholder, text)
    text = _ACCOUNT_FOLDER.sub(r"\1\2<account>", safe_to_show(text))
    text = _URL_QUERY.sub(r"\1", _URL_CREDENTIALS.sub("", text))
    return _MASKED_KEY.sub(MASK, text)


def _hide_if_public(found: re.Match[str]) -> str:
    """Return a placeholder for a public IP address, and any other match unchanged."""
    address = _parse_ip(found[0]) or _parse_ip(found[0].rstrip(":"))
    return "<address>" if address and address.is_global else found[0]


def _parse_ip(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """Parse an IP address, or return None if the text is not one."""
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
