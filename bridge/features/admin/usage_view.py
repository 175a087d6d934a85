"""How `ai usage` shows requests, tokens and money."""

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
from bridge.ledger.ledger import KEPT_DAYS
from bridge.ledger.records import Usage
from bridge.text.spans import Part, Reply, bar, dollars, faint, styled, value

_ROWS_SHOWN = 5
_TREND_DAYS = 7
_DAY = 86_400
_GROUPINGS: dict[str, Callable[[Usage], str]] = {
    "model": lambda row: row.model,
    "player": lambda row: row.asker.player_name,
    "trigger": lambda row: row.asker.source,
}
_HEADINGS = {"model": N_("by model"), "player": N_("by player"), "trigger": N_("by trigger")}


class _Sum(NamedTuple):
    requests: int
    tokens: int
    usd: float

    def in_words(self) -> str:
        requests = ngettext("{count} request", "{count} requests", self.requests)
        tokens = ngettext("{count} token", "{count} tokens", self.tokens)
        return ", ".join([requests, tokens, *([dollars(self.usd)] if self.usd else [])])


async def report(host: Host) -> Reply:
    days = await asyncio.to_thread(lambda: [*map(host.ledger.usage, range(KEPT_DAYS))])
    lines: list[list[Part]] = []
    data: dict[str, object] = {}
    for key, title, rows in (
        ("today", N_("Today: {total}"), days[0]),
        ("last30Days", N_("Last 30 days: {total}"), [row for day in days for row in day]),
    ):
        total, groups = await asyncio.to_thread(_add_up, rows)
        lines.append([styled(title, total=total.in_words())])
        for grouping, sums in groups.items():
            lines += _bars(grouping, sums, total)
        data[key] = total._asdict() | {
            f"by{grouping.title()}": {name: part._asdict() for name, part in sums.items()}
            for grouping, sums in groups.items()
        }
    data["thisMonth"] = month = {}
    for name, provider in host.config.providers.items():
        spent = host.ledger.used(budget_of(provider))
        if spent or provider.budget is not None:
            heading_for = spent + _still_to_come(host, provider, days)
            month[name] = {
                "usd": round(spent, 8),
                "headingForUsd": round(heading_for, 8),
                "budgetUsd": provider.budget,
            }
            lines.append(_month(host, provider, heading_for))
    return Reply.say("AI usage", data=data).lines(lines)


def _add_up(rows: list[Usage]) -> tuple[_Sum, dict[str, dict[str, _Sum]]]:
    groups = {}
    for grouping, name_of in _GROUPINGS.items():
        by_name = defaultdict(list)
        for row in filter(name_of, rows):
            by_name[name_of(row)].append(row)
        groups[grouping] = {name: _sum(some) for name, some in by_name.items()}
    return _sum(rows), groups


def _sum(rows: list[Usage]) -> _Sum:
    requests, tokens = (sum(row.tally[at] for row in rows) for at in range(2))
    return _Sum(requests, tokens, round(sum(row.usd for row in rows), 8))


def _still_to_come(host: Host, provider: Provider, days: list[list[Usage]]) -> float:
    """At the pace of the last week, or of as much of it as the key name has been in use."""
    spent = [
        sum(row.usd for row in day if row.model.partition(".")[0] == provider.name)
        for day in days[:_TREND_DAYS]
    ]
    now = datetime.fromtimestamp(host.clock())
    today = (now - datetime.combine(now, time())).total_seconds() / _DAY
    oldest = max((days_ago for days_ago, usd in enumerate(spent) if usd), default=0)
    days_left = host.ledger.until_reset(budget_of(provider)) / _DAY
    return sum(spent) / max(1, oldest + today) * days_left


def _month(host: Host, provider: Provider, heading_for: float) -> list[Part]:
    trend = _("heading for {usd}", usd=dollars(heading_for))
    if provider.budget is not None and heading_for > provider.budget:
        trend = _("heading for {usd}, which the budget will not allow", usd=dollars(heading_for))
    title = styled("This month, {name}: ", name=provider.name)
    return [title, *spent_of_budget(host, provider), f", {trend}"]


def _bars(grouping: str, sums: dict[str, _Sum], total: _Sum) -> list[list[Part]]:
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
