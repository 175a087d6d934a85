"""Finds how long a provider asks us to wait, wherever it put that."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from email.utils import parsedate_to_datetime

_SPAN_PART = r"([0-9]{1,12}(?:\.[0-9]+)?) ?(ms|d|h|m|s)"
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}


def retry_after(
    headers: Mapping[str, str],
    retry_delays: Sequence[str],
    echoed_headers: Mapping[str, object],
    message: str,
    now: float,
) -> float | None:
    # Dates are measured on the provider's clock, since ours may be off.
    now = _date(headers.get("date", "")) or now

    def candidates() -> Iterator[float]:
        retry_after = headers.get("retry-after", "")
        yield _number(retry_after)
        yield (_date(retry_after) or math.nan) - now
        yield from map(_span, retry_delays)
        for source in (headers, {name.lower(): value for name, value in echoed_headers.items()}):
            yield _number(source.get("x-ratelimit-reset")) / 1000 - now
        yield _span(message.lower().partition("try again in ")[2])

    return next((wait for wait in candidates() if 0 <= wait < math.inf), None)


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan


def _date(text: str) -> float | None:
    try:
        date = parsedate_to_datetime(text)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def _span(text: str) -> float:
    """Read `820ms` or `1h2m3s` from the start of the text."""
    whole = re.match(rf"(?:{_SPAN_PART})+", text)
    if not whole:
        return math.nan
    return sum(float(n) * _UNIT_SECONDS[unit] for n, unit in re.findall(_SPAN_PART, whole[0]))
