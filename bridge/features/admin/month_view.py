"""Formats this month's spending against each budget, with a forecast."""

from datetime import datetime, time
from typing import NamedTuple

from bridge.ai.billing.prices import budget_of
from bridge.common.i18n import _
from bridge.config.keynames import Provider
from bridge.features.admin.money import spent_of_budget
from bridge.host import Host
from bridge.ledger.records import INTERRUPTED
from bridge.ledger.summary import USD_DIGITS, Breakdown, Summary
from bridge.text.spans import Part, dollars, styled

_TREND_DAYS = 7
_DAY_SECONDS = 86_400


class MonthReport(NamedTuple):
    """A line for each key name that has a budget or has cost something, and the same as data."""

    lines: list[list[Part]]
    data: dict[str, object]


def report(host: Host, summary: Summary) -> MonthReport:
    """Report the month. The forecast goes by the summary's last week."""
    month = MonthReport([], {})
    for name, provider in host.config.providers.items():
        spent = host.ledger.used(budget_of(provider))
        if spent or provider.budget is not None:
            forecast = spent + _forecast_rest_of_month(host, provider, summary)
            month.lines.append(_month_line(host, provider, forecast))
            month.data[name] = {
                "usd": round(spent, USD_DIGITS),
                "headingForUsd": round(forecast, USD_DIGITS),
                "budgetUsd": provider.budget,
            }
    return month


def _forecast_rest_of_month(host: Host, provider: Provider, summary: Summary) -> float:
    """Estimate the dollars that a provider will cost from now to the end of the month.

    The estimate uses the pace of the last week, or of the part of it since the first spending.
    """
    spent = [_usd_of_ended_calls(provider, day) for day in summary.days[:_TREND_DAYS]]
    now = datetime.fromtimestamp(host.clock())
    fraction_of_today = (now - datetime.combine(now, time())).total_seconds() / _DAY_SECONDS
    whole_days = max((days_ago for days_ago, usd in enumerate(spent) if usd), default=0)
    usd_per_day = sum(spent) / max(1, whole_days + fraction_of_today)
    days_left = host.ledger.until_reset(budget_of(provider)) / _DAY_SECONDS
    return usd_per_day * days_left


def _usd_of_ended_calls(provider: Provider, day: Breakdown) -> float:
    """Return what a provider cost on a day. Interrupted calls are no part of the pace."""
    return sum(
        part.usd
        for (source, model), part in day.parts.items()
        if model.partition(".")[0] == provider.name and source != INTERRUPTED.source
    )


def _month_line(host: Host, provider: Provider, forecast: float) -> list[Part]:
    """Format a provider's spending this month, and the forecast for the whole month."""
    trend = _("forecast {usd}", usd=dollars(forecast))
    if provider.budget is not None and forecast > provider.budget:
        trend = _(
            "forecast {usd}, so the budget may run out before the month ends", usd=dollars(forecast)
        )
    title = styled("This month, {name}: ", name=provider.name)
    return [title, *spent_of_budget(host, provider), f", {trend}"]
