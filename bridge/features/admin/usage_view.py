"""Formats the reply of `ai usage`, which shows requests, tokens and money."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, time
from typing import NamedTuple

from bridge.ai.billing.prices import budget_of
from bridge.common.i18n import N_, _, ngettext
from bridge.config.keynames import Provider
from bridge.features.admin.money import spent_of_budget
from bridge.host import Host
from bridge.ledger.ledger import INTERRUPTED, KEPT_DAYS
from bridge.ledger.records import Usage
from bridge.text.spans import Part, Reply, bar, dollars, faint, styled, value

_ROWS_SHOWN = 5
_TREND_DAYS = 7
_DAY_SECONDS = 86_400
_INTERRUPTED_NOTE = N_(
    "Calls that timed out, broke off or were cut off by a kill are listed as interrupted, at the "
    "most that they could have cost."
)
_GROUPINGS: dict[str, Callable[[Usage], str]] = {
    "model": lambda row: row.model,
    "player": lambda row: row.asker.player_name,
    "trigger": lambda row: row.asker.source,
}
_HEADINGS = {"model": N_("by model"), "player": N_("by player"), "trigger": N_("by trigger")}


class _Totals(NamedTuple):
    """The requests, tokens and dollars of some usage rows, added up."""

    requests: int
    tokens: int
    usd: float

    def in_words(self) -> str:
        """Format the totals as text, leaving out a cost of zero."""
        requests = ngettext("{count} request", "{count} requests", self.requests)
        tokens = ngettext("{count} token", "{count} tokens", self.tokens)
        parts = [requests, tokens]
        if self.usd:
            parts.append(dollars(self.usd))
        return ", ".join(parts)


async def report(host: Host) -> Reply:
    """Build the reply of `ai usage`: today, the last 30 days, and a forecast for the month."""
    days = await asyncio.to_thread(lambda: [host.ledger.usage(ago) for ago in range(KEPT_DAYS)])
    lines: list[list[Part]] = []
    data: dict[str, object] = {}
    for key, title, rows in (
        ("today", N_("Today: {total}"), days[0]),
        ("last30Days", N_("Last 30 days: {total}"), [row for day in days for row in day]),
    ):
        total, groups = await asyncio.to_thread(_total_by_group, rows)
        lines.append([styled(title, total=total.in_words())])
        for grouping, sums in groups.items():
            lines += _bar_chart(grouping, sums, total)
        data[key] = total._asdict() | {
            f"by{grouping.title()}": {name: part._asdict() for name, part in sums.items()}
            for grouping, sums in groups.items()
        }
    month = {}
    for name, provider in host.config.providers.items():
        spent = host.ledger.used(budget_of(provider))
        if spent or provider.budget is not None:
            forecast = spent + _forecast_rest_of_month(host, provider, days)
            month[name] = {
                "usd": round(spent, 8),
                "headingForUsd": round(forecast, 8),
                "budgetUsd": provider.budget,
            }
            lines.append(_month_line(host, provider, forecast))
    data["thisMonth"] = month
    if any(row.asker == INTERRUPTED for day in days for row in day):
        lines.append([faint(_(_INTERRUPTED_NOTE))])
    return Reply.say("AI usage", data=data).lines(lines)


def _total_by_group(rows: list[Usage]) -> tuple[_Totals, dict[str, dict[str, _Totals]]]:
    """Return the total of all rows, and the totals for each model, player and trigger."""
    groups = {}
    for grouping, name_of in _GROUPINGS.items():
        by_name = defaultdict(list)
        for row in rows:
            if name := name_of(row):
                by_name[name].append(row)
        groups[grouping] = {name: _total(group) for name, group in by_name.items()}
    return _total(rows), groups


def _total(rows: list[Usage]) -> _Totals:
    """Add up the requests, tokens and dollars of the rows."""
    requests = sum(row.tally.requests for row in rows)
    tokens = sum(row.tally.tokens for row in rows)
    return _Totals(requests, tokens, round(sum(row.usd for row in rows), 8))


def _forecast_rest_of_month(host: Host, provider: Provider, days: list[list[Usage]]) -> float:
    """Estimate the dollars that a provider will cost from now to the end of the month.

    The estimate uses the pace of the last week, or of the part of it since the first spending.
    Interrupted calls are no part of the pace.
    """

    def is_counted(row: Usage) -> bool:
        return row.model.partition(".")[0] == provider.name and row.asker != INTERRUPTED

    spent = [sum(row.usd for row in day if is_counted(row)) for day in days[:_TREND_DAYS]]
    now = datetime.fromtimestamp(host.clock())
    fraction_of_today = (now - datetime.combine(now, time())).total_seconds() / _DAY_SECONDS
    whole_days = max((days_ago for days_ago, usd in enumerate(spent) if usd), default=0)
    usd_per_day = sum(spent) / max(1, whole_days + fraction_of_today)
    days_left = host.ledger.until_reset(budget_of(provider)) / _DAY_SECONDS
    return usd_per_day * days_left


def _month_line(host: Host, provider: Provider, forecast: float) -> list[Part]:
    """Format a provider's spending this month, and the forecast for the whole month."""
    trend = _("heading for {usd}", usd=dollars(forecast))
    if provider.budget is not None and forecast > provider.budget:
        trend = _("heading for {usd}, which the budget will not allow", usd=dollars(forecast))
    title = styled("This month, {name}: ", name=provider.name)
    return [title, *spent_of_budget(host, provider), f", {trend}"]


def _bar_chart(grouping: str, sums: dict[str, _Totals], total: _Totals) -> list[list[Part]]:
    """Format a heading and a bar for each of the names with the most requests."""
    ranked = sorted(sums.items(), key=lambda item: item[1], reverse=True)
    if not ranked:
        return []
    heading = _(_HEADINGS[grouping])
    if len(ranked) > _ROWS_SHOWN:
        heading = _("{by}, top {shown} of {all}", by=heading, shown=_ROWS_SHOWN, all=len(ranked))
    rows: list[list[Part]] = [
        ["  ", *bar(part.requests, total.requests), " ", value(name), f" {part.in_words()}"]
        for name, part in ranked[:_ROWS_SHOWN]
    ]
    return [[faint(f" {heading}")], *rows]
