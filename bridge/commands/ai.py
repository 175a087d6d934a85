"""`dbwapi ai ...`"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable

from bridge.ai.messages import Asker, Request
from bridge.ai.usage import KEPT_DAYS, Row, Tally, Usage
from bridge.commands.call import Call, Group
from bridge.commands.error_history import add_error_commands
from bridge.commands.lookups import MODEL, known_model
from bridge.common.text import Part, Reply, bar, faint, value
from bridge.common.wording import count, shorten

COMMANDS = Group()

TEST_PROMPT = ({"role": "user", "content": "Say hello in one short sentence."},)
_ROWS_SHOWN = 5
_GROUPINGS: dict[str, Callable[[Row], str]] = {
    "model": lambda row: row.model,
    "player": lambda row: row.asker.player_name,
    "trigger": lambda row: row.asker.source,
}

_Report = dict[str, dict[str, Tally]]


@COMMANDS.add("ai status", "Count the requests being answered and waiting")
async def status(call: Call) -> Reply:
    turns = call.core.ai.turns
    data = {"active": turns.active, "queued": turns.waiting}
    return Reply.ok("Active: ", value(turns.active), ", queued: ", value(turns.waiting), data=data)


@COMMANDS.add("ai test [model]", "Send a short real prompt", model=MODEL)
async def send_test(call: Call, model_id: str | None = None) -> Reply:
    only = [known_model(call, model_id).id] if model_id else []
    call.core.ai.connect()
    started = time.monotonic()
    answer = await call.core.ai.ask(Request(TEST_PROMPT, only, failover=not only), Asker("ai test"))
    seconds = time.monotonic() - started
    data = {"model": answer.model, "seconds": round(seconds, 3), "text": answer.text}
    taken, said = value(f"{seconds:.2f} s"), shorten(answer.text, 300)
    return Reply.ok(value(answer.model), " answered in ", taken, ": ", said, data=data)


@COMMANDS.add("ai usage", f"Show today and the last {KEPT_DAYS} days by model, player and trigger")
async def show_usage(call: Call) -> Reply:
    lines: list[list[Part]] = []
    data = {}
    for key, title, days in (("today", "Today", 1), ("last30Days", "Last 30 days", KEPT_DAYS)):
        report = await asyncio.to_thread(_add_up, call.core.ai.usage, days)
        total = Tally(*map(sum, zip(*report["model"].values(), strict=True)))
        lines.append([f"{title}: ", value(_in_words(total))])
        for grouping, tallies in report.items():
            lines += _bars(grouping, tallies, total)
        data[key] = total._asdict() | {
            f"by{grouping.title()}": {name: tally._asdict() for name, tally in tallies.items()}
            for grouping, tallies in report.items()
        }
    return Reply.ok("AI usage", data=data).lines(lines)


add_error_commands(COMMANDS, "ai", "AI")


def _add_up(usage: Usage, days: int) -> _Report:
    report: _Report = {grouping: defaultdict(Tally) for grouping in _GROUPINGS}
    for days_ago in range(days):
        for row in usage.rows(days_ago):
            for grouping, name_of in _GROUPINGS.items():
                if name := name_of(row):
                    report[grouping][name] = report[grouping][name].plus(row.tally)
    return report


def _bars(grouping: str, tallies: dict[str, Tally], total: Tally) -> list[list[Part]]:
    ranked = sorted(tallies.items(), key=lambda item: item[1], reverse=True)
    if not ranked:
        return []
    cut = f", top {_ROWS_SHOWN} of {len(ranked)}" if len(ranked) > _ROWS_SHOWN else ""
    rows: list[list[Part]] = [
        ["  ", *bar(tally.requests, total.requests), " ", value(name), f" {_in_words(tally)}"]
        for name, tally in ranked[:_ROWS_SHOWN]
    ]
    return [[faint(f" by {grouping}{cut}")], *rows]


def _in_words(tally: Tally) -> str:
    return f"{count(tally.requests, 'request')}, {count(tally.tokens, 'token')}"
