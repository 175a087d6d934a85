"""Formats the reply of `ai usage`, which shows requests, tokens and money.

A renamed player is listed once, under the newest name. An old name finds them too, until someone
else asks under it. A number from 1 to 90 always means days, so a player with such a name is found
only by UUID.
"""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from typing import Any

from bridge.commands.command import Sender
from bridge.commands.paging import ListPage
from bridge.commands.parser.reader import quote
from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _
from bridge.common.player import Player
from bridge.conversations.pages import Page, split
from bridge.features.admin import month_view
from bridge.features.admin.figures import (
    days_as_data,
    span_in_words,
    totals_as_data,
    totals_in_words,
)
from bridge.host import Host
from bridge.ledger.history import KEPT_DAYS
from bridge.ledger.records import INTERRUPTED
from bridge.ledger.summary import Breakdown, Summary, Totals, totals_by_name
from bridge.text.spans import Part, Reply, Span, bar, faint, shorten, value

USUAL_DAYS = 30
MAX_PLAYERS_LISTED = 100
"""Limit: The players that `ai usage` lists. Those who spent least are left out. `--json` lists them
all."""

_PLAYERS_FIRST = 5
_GATEWAY = "gateway:"
_INTERRUPTED_NOTE = N_(
    '"interrupted" means requests that timed out or were cut off. Their real cost is unknown, so '
    "with a budget they count as the most that they could have cost."
)

_Lines = list[list[Part]]
_Bar = tuple[Span, Totals]


async def report(host: Host, sender: Sender, days_or_player: str, page: int | None) -> Reply:
    """Build the reply of `ai usage`. A player gets one page of it, as does whoever names one.

    Only a plain number within the kept days means days, so that `007` and `123` can be players.
    """
    if re.fullmatch(r"[1-9][0-9]?", days_or_player) and int(days_or_player) <= KEPT_DAYS:
        reply = await _report_everyone(host, sender, int(days_or_player))
    else:
        reply = await _report_player(host, await _find_player(host, days_or_player))
    if sender.player or page:
        return _one_page(reply, sender, f"ai usage {quote(days_or_player)}", page or 1)
    return reply


async def _find_player(host: Host, name_or_uuid: str) -> Player:
    """Find a player in the history, which on a hub also has those of other servers."""
    summary = await host.ledger.history.running_totals()
    if player := summary.find_player(name_or_uuid):
        return player
    raise BridgeError(
        "No player {name} has used a model in the last {days} days. Give a player's name or UUID, "
        "or a number of days from 1 to {days}.",
        name=shorten(name_or_uuid, 40),
        days=KEPT_DAYS,
    )


async def _report_everyone(host: Host, sender: Sender, span: int) -> Reply:
    """Report a span of days. The top spenders come first, and the long list of the others last."""
    summary = await host.ledger.history.summarize({1, USUAL_DAYS, span})
    month = month_view.report(host, summary)
    sums, ranking = summary.breakdown(span), summary.rankings[span]
    players = [
        (sender.link(f"ai usage {quote(uuid)}", summary.name_of(uuid)), ranking.by_uuid[uuid])
        for uuid in await asyncio.to_thread(ranking.top, MAX_PLAYERS_LISTED)
    ]
    first, others = players[:_PLAYERS_FIRST], players[_PLAYERS_FIRST:]
    count = len(ranking.by_uuid)
    lines = [
        *_total_lines(summary, sorted({1, span})),
        *month.lines,
        *_bar_chart(_top_heading(_("by player"), len(first), count), first, sums.total),
        *_model_and_source_charts(sums),
        *_day_chart(summary, span),
        *_bar_chart(
            _top_heading(_("other players"), len(others), count - len(first)), others, sums.total
        ),
    ]
    if INTERRUPTED.source in sums.by_source():
        lines.append([faint(_(_INTERRUPTED_NOTE))])
    data = await asyncio.to_thread(_as_data, summary, span)
    return Reply.say("AI usage", data=data | {"thisMonth": month.data}).lines(lines)


async def _report_player(host: Host, player: Player) -> Reply:
    """Report all that is kept of one player's usage, under any name that they have had."""
    spans = 1, USUAL_DAYS, KEPT_DAYS
    summary = await host.ledger.history.summarize(spans, player.uuid)
    lines = [
        *_total_lines(summary, spans),
        *_model_and_source_charts(summary.breakdown(KEPT_DAYS)),
        *_day_chart(summary, KEPT_DAYS),
    ]
    data = _as_data(summary, KEPT_DAYS) | {"player": {"name": player.name, "uuid": player.uuid}}
    return Reply.say("AI usage of {name}", name=player.name, data=data).lines(lines)


def _one_page(reply: Reply, sender: Sender, command: str, number: int) -> Reply:
    """Cut a reply down to one page that fits the chat window, with a link to the next."""
    page = ListPage(_pages_of(reply), number, size=1)
    return page.with_footer(replace(reply, body=tuple(page.rows[0])), sender, command)


def _pages_of(reply: Reply) -> list[Page]:
    """Cut a reply into pages. A heading that would end a page starts the next one instead."""
    pages = split(list(reply.body))
    for page, following in pairwise(pages):
        if page[-1] == _heading(page[-1].text.lstrip()):
            heading, line_break = page.pop(), page.pop()
            following[:0] = heading, line_break
    return pages


def _heading(text: str) -> Span:
    return faint(f" {text}")


def _total_lines(summary: Summary, spans: Sequence[int]) -> _Lines:
    """Format a line with the totals of each span."""
    return [
        [f"{span_in_words(span)}: ", value(totals_in_words(summary.breakdown(span).total))]
        for span in spans
    ]


def _model_and_source_charts(sums: Breakdown) -> _Lines:
    """Format the charts by model, by this server's triggers, and on a hub by server."""
    sources = sums.by_source()
    servers = {name: part for name, part in sources.items() if name.startswith(_GATEWAY)}
    triggers = {name: part for name, part in sources.items() if name not in servers}
    if servers:
        for part in triggers.values():
            servers.setdefault(_("this server"), Totals()).add(part)
    lines: _Lines = []
    for heading, parts in (
        (_("by model"), sums.by_model()),
        (_("by server or gateway client"), servers),
        (_("by prefix or program"), triggers),
    ):
        bars = [(value(name), part) for name, part in _highest_cost_first(parts)]
        lines += _bar_chart(heading, bars, sums.total)
    return lines


def _day_chart(summary: Summary, span: int) -> _Lines:
    """Format the days with any usage, newest first. The most expensive has a full bar."""
    bars = [
        (value(summary.today - timedelta(days_ago)), day.total)
        for days_ago, day in enumerate(summary.days[:span])
        if day.parts
    ]
    highest = max((totals for _day, totals in bars), key=Totals.rank, default=Totals())
    return _bar_chart(_("by day"), bars, highest)


def _top_heading(heading: str, shown: int, count: int) -> str:
    """Return a chart's heading, which says so if the chart leaves some out."""
    if shown == count:
        return heading
    return _("{by}, top {shown} of {all}", by=heading, shown=shown, all=count)


def _bar_chart(heading: str, bars: Sequence[_Bar], whole: Totals) -> _Lines:
    """Format a heading, and bars for shares of the cost, or of the requests if all was free."""
    lines: _Lines = [[_heading(heading)]] if bars else []
    for label, part in bars:
        share = bar(part.usd, whole.usd) if whole.usd else bar(part.requests, whole.requests)
        lines.append(["  ", *share, " ", label, f" {totals_in_words(part)}"])
    return lines


def _highest_cost_first(parts: Mapping[str, Totals]) -> list[tuple[str, Totals]]:
    """Sort named totals by cost, and then by requests."""
    return sorted(parts.items(), key=lambda item: item[1].rank(), reverse=True)


def _as_data(summary: Summary, span: int) -> dict[str, Any]:
    """Return today, the usual span and the span that was asked for as JSON data."""
    by_span = {days: _span_as_data(summary, days) for days in summary.rankings}
    return {
        "today": by_span[1],
        "last30Days": by_span[USUAL_DAYS],
        "days": span,
        "period": by_span[span],
        "byDay": days_as_data(summary, span),
    }


def _span_as_data(summary: Summary, span: int) -> dict[str, Any]:
    """Return a span's totals, and those of each model, player, trigger and server in it."""
    sums = summary.breakdown(span)
    players = summary.rankings[span].by_uuid
    by_name = totals_by_name((summary.name_of(uuid), part) for uuid, part in players.items())
    by_server = {
        source.removeprefix(_GATEWAY): part
        for source, part in sums.by_source().items()
        if source.startswith(_GATEWAY)
    }
    groups = {
        "byModel": sums.by_model(),
        "byPlayer": by_name,
        "byTrigger": sums.by_source(),
        "byServer": by_server,
    }
    return totals_as_data(sums.total) | {
        key: {name: totals_as_data(part) for name, part in _highest_cost_first(parts)}
        for key, parts in groups.items()
    }
