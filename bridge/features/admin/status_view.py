"""Formats the reply of `status`, which shows the bridge's health."""

import asyncio
import contextlib
from typing import Any

from bridge.ai.billing.prices import budget_of
from bridge.commands.command import Sender
from bridge.common.errors import BridgeError, RconError
from bridge.common.i18n import N_, _, duration, ngettext
from bridge.common.problems import Problem
from bridge.features.admin.money import spent_of_budget
from bridge.host import PARTIAL_OBSTACLES, Host
from bridge.text.spans import Part, Reply, Span, Status, dollars, faint, shorten, styled, value

_RCON_SECONDS = 3
_WARNINGS_SHOWN = 8
_COUNTS = N_(
    "Key names: {keyNames}, models: {models}, AI errors: {aiErrors}, store errors: {dbErrors}"
)


async def report(host: Host, sender: Sender) -> Reply:
    """Build the reply of `status`. It counts as failed if anything keeps questions unanswered."""
    if sender.player:
        # A player's reply goes over RCON, so there is no need to test RCON first.
        roster = host.game.roster
        online = len(roster.online) + roster.unidentified
        rcon_problem = None
    else:
        online, rcon_problem = await _try_rcon(host)
    if host.state.problem:  # There may be room again by now.
        with contextlib.suppress(BridgeError):
            await host.state.flush()
    found = await host.problems() | {Problem.RCON: rcon_problem}
    if found.get(Problem.REPLIES) == rcon_problem:  # Do not show the same problem twice.
        found.pop(Problem.REPLIES, None)
    obstacles = {name: text for name, text in found.items() if text}
    headline = _headline(obstacles)
    # An obstacle ends with the warnings that explain it, which need not be shown again.
    shown = {line for obstacle in obstacles.values() for line in (obstacle, *obstacle.splitlines())}
    warnings = [warning for warning in host.warnings() if warning not in shown]
    data = _as_data(host, obstacles, online)
    data.update(headline=headline.text, warnings=warnings)
    reply = Reply((headline,), Status.FAILED if obstacles else Status.OK, data)
    reply = reply.warn(*obstacles.values()).lines(
        [
            _connection_line(data["playersOnline"], data["logSecondsOld"]),
            [styled("Active requests: {active}, queued: {queued}", **data)],
            _last_hour_line(data),
            _spending_line(host, data["usdThisMonth"]),
            *_muted_lines(host),
            [styled(_COUNTS, **data)],
        ]
    )
    reply = reply.warn(*warnings[:_WARNINGS_SHOWN])
    if left_out := len(warnings[_WARNINGS_SHOWN:]):
        return reply.line(faint(_("and {more} more", more=left_out)))
    return reply


def _headline(obstacles: dict[str, str]) -> Span:
    """Return the first line, which says whether all, some or no questions are being answered."""
    if not obstacles:
        return Span(_("Questions are being answered."), "green")
    if obstacles.keys() == {Problem.DISK}:
        return Span(_("Questions are being answered, but the disk is full."), "red", bold=True)
    if obstacles.keys() == {Problem.MODELS}:
        return Span(
            _(
                "Only instant answers, such as recipes, are working. Other questions are not being "
                "answered."
            ),
            "gold",
            bold=True,
        )
    if obstacles.keys() <= PARTIAL_OBSTACLES:
        return Span(_("Some questions are not being answered."), "red", bold=True)
    return Span(_("Questions are not being answered."), "red", bold=True)


async def _try_rcon(host: Host) -> tuple[int, str | None]:
    """Return the number of players online and None, or 0 and the reason why RCON failed."""
    try:
        async with asyncio.timeout(_RCON_SECONDS):
            return (await host.game.roster.list_players()).total, None
    except RconError as error:
        return 0, str(error)
    except TimeoutError:
        return 0, _(
            "The server did not reply over RCON within {seconds} s. If the server is frozen, "
            "restart it.",
            seconds=_RCON_SECONDS,
        )


def _as_data(host: Host, obstacles: dict[str, str], online: int) -> dict[str, Any]:
    """Return the figures of `status` as JSON data."""
    waits, failed = host.ai.stats.last_hour()
    log_age = host.log_reader.seconds_since_written()
    spent = sum(host.ledger.used(budget_of(key)) for key in host.config.providers.values())
    return {
        "answering": obstacles.keys() <= {Problem.DISK},
        "problems": obstacles,
        "playersOnline": None if Problem.RCON in obstacles else online,
        "logSecondsOld": None if log_age is None else round(log_age, 1),
        "active": host.ai.queue.active,
        "queued": host.ai.queue.waiting,
        "answeredLastHour": len(waits),
        "failedLastHour": failed,
        "medianWaitSeconds": round(waits[len(waits) // 2], 2) if waits else None,
        "longestWaitSeconds": round(waits[-1], 2) if waits else None,
        "usdThisMonth": round(spent, 8),
        "muted": [mute.name for mute in host.ai.gate.muted().values()],
        "keyNames": len(host.config.key_names),
        "models": len(host.config.models),
        "aiErrors": len(host.errors.held["ai"]),
        "dbErrors": len(host.errors.held["db"]),
    }


def _connection_line(online: int | None, log_age: float | None) -> list[Part]:
    """Format the state of RCON and of the log. An argument of None means "not working"."""
    rcon = log = Span(_("not working"), "red")
    if online is not None:
        rcon = value(
            ngettext("working, {count} player online", "working, {count} players online", online)
        )
    if log_age is not None:
        log = value(_("last written {time} ago", time=duration(log_age)))
    return [styled("Server connection (RCON): {rcon}. Server log: {log}", rcon=rcon, log=log)]


def _last_hour_line(data: dict[str, Any]) -> list[Part]:
    """Format the last hour's answers, failures and waiting times."""
    message = N_("Last hour: {answeredLastHour} answered, {failedLastHour} failed")
    if data["answeredLastHour"]:
        message = N_(
            "Last hour: {answeredLastHour} answered, {failedLastHour} failed. Wait: usually "
            "{medianWaitSeconds:.1f} s, at worst {longestWaitSeconds:.1f} s"
        )
    return [styled(message, **data)]


def _spending_line(host: Host, usd: float) -> list[Part]:
    """Format this month's total spending, followed by each key name that has a budget."""
    line: list[Part] = [_("This month:"), " ", value(dollars(usd))]
    for name, provider in host.config.providers.items():
        if provider.budget is not None:
            line += [f"\n  {name} ", *spent_of_budget(host, provider)]
    return line


def _muted_lines(host: Host) -> list[list[Part]]:
    """Return a line that lists the muted players, or no line if nobody is muted."""
    names = [
        f"{mute.name} ({duration(mute.until - host.clock())})" if mute.until else mute.name
        for mute in host.ai.gate.muted().values()
    ]
    if not names:
        return []
    return [[styled("Muted: {names}", names=shorten(", ".join(names), 300))]]
