"""Finds how long a provider asks us to wait, wherever it put that."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from email.utils import parsedate_to_datetime

_DURATION_PART = r"([0-9]{1,12}(?:\.[0-9]+)?) ?(ms|d|h|m|s)"
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}


def retry_after(
    headers: Mapping[str, str],
    retry_delays: Sequence[str],
    echoed_headers: Mapping[str, object],
    message: str,
    now: float,
) -> float | None:
    """Return the seconds to wait, from the first header or error field that gives them."""
    # Dates are measured on the provider's clock, since ours may be off.
    now = _date(headers.get("date", "")) or now

    def candidates() -> Iterator[float]:
        """Yield the wait from each place, best first. A place that has none gives NaN."""
        retry_after = headers.get("retry-after", "")
        yield _number(retry_after)
        yield (_date(retry_after) or math.nan) - now
        yield from map(_duration, retry_delays)
        for source in (headers, {name.lower(): value for name, value in echoed_headers.items()}):
            yield _number(source.get("x-ratelimit-reset")) / 1000 - now
        yield _duration(message.lower().partition("try again in ")[2])

    return next((wait for wait in candidates() if 0 <= wait < math.inf), None)


def _number(value: object) -> float:
    """Parse a number, or return NaN."""
    try:
        return float(str(value))
    except ValueError:
        return math.nan


def _date(text: str) -> float | None:
    """Parse an HTTP date into a timestamp, or return None."""
    try:
        date = parsedate_to_datetime(text)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def _duration(text: str) -> float:
    """Parse `820ms` or `1h2m3s` at the start of the text into seconds, or return NaN."""
    whole = re.match(rf"(?:{_DURATION_PART})+", text)
    if not whole:
        return math.nan
    return sum(float(n) * _UNIT_SECONDS[unit] for n, unit in re.findall(_DURATION_PART, whole[0]))
