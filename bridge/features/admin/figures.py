"""Formats the history's sums, as text and as JSON data, for the commands that show them."""

from datetime import timedelta
from typing import Any

from bridge.common.i18n import _, ngettext
from bridge.ledger.summary import USD_DIGITS, Summary, Totals
from bridge.text.spans import dollars


def span_in_words(days: int) -> str:
    """Name a span of days that ends with today."""
    if days == 1:
        return _("Today")
    return ngettext("Last {count} day", "Last {count} days", days)


def totals_in_words(totals: Totals) -> str:
    """Format requests, tokens and dollars, leaving out a cost of zero."""
    parts = [
        ngettext("{count} request", "{count} requests", totals.requests),
        ngettext("{count} token", "{count} tokens", totals.tokens),
    ]
    if totals.usd:
        parts.append(dollars(totals.usd))
    return ", ".join(parts)


def totals_as_data(totals: Totals) -> dict[str, Any]:
    """Return requests, tokens and dollars as JSON data."""
    usd = round(totals.usd, USD_DIGITS)
    return {"requests": totals.requests, "tokens": totals.tokens, "usd": usd}


def days_as_data(summary: Summary, span: int) -> list[dict[str, Any]]:
    """Return the date and the totals of every day of a span, oldest first."""
    return [
        {"day": str(summary.today - timedelta(ago)), **totals_as_data(summary.days[ago].total)}
        for ago in reversed(range(span))
    ]
