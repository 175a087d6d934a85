"""`dbwapi ai ...`"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable

from bridge.ai.messages import TEST_PROMPT, Request
from bridge.commands.command import Group, Sender
from bridge.common.i18n import N_, _, ngettext
from bridge.common.text import Part, Reply, Span, bar, faint, shorten, styled, value
from bridge.features.admin.error_history import add_error_commands
from bridge.features.admin.model import MODEL
from bridge.host import Host
from bridge.ledger.ledger import KEPT_DAYS, Ledger
from bridge.ledger.records import Asker, Tally, Usage

COMMANDS = Group()

_ROWS_SHOWN = 5
_GROUPINGS: dict[str, Callable[[Usage], str]] = {
    "model": lambda row: row.model,
    "player": lambda row: row.asker.player_name,
    "trigger": lambda row: row.asker.source,
}
_HEADINGS = {"model": N_("by model"), "player": N_("by player"), "trigger": N_("by trigger")}

_Report = dict[str, dict[str, Tally]]


@COMMANDS.command("ai status", "Count the requests being answered and waiting")
async def status(host: Host, sender: Sender) -> Reply:
    data = {"active": host.ai.queue.active, "queued": host.ai.queue.waiting}
    return Reply.say("Active: {active}, queued: {queued}", **data, data=data)


@COMMANDS.command("ai test [model]", "Send a short real prompt", model=MODEL)
async def send_test(host: Host, sender: Sender, model_id: str | None = None) -> Reply:
    only = [model_id] if model_id else []
    host.ai.connect()
    started = time.monotonic()
    with host.ledger.reserve(Asker("ai test")) as reservation:
        answer = await host.ai.ask(Request(TEST_PROMPT, only, failover=not only), reservation)
    seconds = time.monotonic() - started
    data = {"model": answer.model, "seconds": round(seconds, 3), "text": answer.text}
    shown = data | {"text": Span(shorten(answer.text, 300))}
    return Reply.say("{model} answered in {seconds:.2f} s: {text}", **shown, data=data)


@COMMANDS.command("ai usage", "Show today and the last 30 days by model, player and trigger")
async def show_usage(host: Host, sender: Sender) -> Reply:
    lines: list[list[Part]] = []
    data = {}
    for key, title, days in (
        ("today", N_("Today: {total}"), 1),
        ("last30Days", N_("Last 30 days: {total}"), KEPT_DAYS),
    ):
        report = await asyncio.to_thread(_add_up, host.ledger, days)
        total = Tally(*map(sum, zip(*report["model"].values(), strict=True)))
        lines.append([styled(title, total=_in_words(total))])
        for grouping, tallies in report.items():
            lines += _bars(grouping, tallies, total)
        data[key] = total._asdict() | {
            f"by{grouping.title()}": {name: tally._asdict() for name, tally in tallies.items()}
            for grouping, tallies in report.items()
        }
    return Reply.say("AI usage", data=data).lines(lines)


add_error_commands(COMMANDS, "ai", N_("Show the latest AI errors"), N_("No AI errors."))


def _add_up(ledger: Ledger, days: int) -> _Report:
    report: _Report = {grouping: defaultdict(Tally) for grouping in _GROUPINGS}
    for days_ago in range(days):
        for row in ledger.usage(days_ago):
            for grouping, name_of in _GROUPINGS.items():
                if name := name_of(row):
                    report[grouping][name] = report[grouping][name].plus(row.tally)
    return report


def _bars(grouping: str, tallies: dict[str, Tally], total: Tally) -> list[list[Part]]:
    ranked = sorted(tallies.items(), key=lambda item: item[1], reverse=True)
    if not ranked:
        return []
    heading = _(_HEADINGS[grouping])
    if len(ranked) > _ROWS_SHOWN:
        heading = _("{by}, top {shown} of {all}", by=heading, shown=_ROWS_SHOWN, all=len(ranked))
    rows: list[list[Part]] = [
        ["  ", *bar(tally.requests, total.requests), " ", value(name), f" {_in_words(tally)}"]
        for name, tally in ranked[:_ROWS_SHOWN]
    ]
    return [[faint(f" {heading}")], *rows]


def _in_words(tally: Tally) -> str:
    requests = ngettext("{count} request", "{count} requests", tally.requests)
    return ", ".join([requests, ngettext("{count} token", "{count} tokens", tally.tokens)])
