"""Alerts for a key name's month, and for a day's limit that is shared, at 80% and when spent."""

from collections.abc import Iterable
from functools import partial

from bridge.ai.billing.prices import budget_of
from bridge.common.i18n import N_, duration
from bridge.features.alerts.alerts import Alerts
from bridge.host import Host
from bridge.ledger.records import Limit
from bridge.text.spans import Reply, dollars

LOW_SHARE = 0.8

_MESSAGES = {
    ("budget_low", "usd"): N_(
        "{name} has used {used} of its monthly budget of {most}. See dbwapi ai usage."
    ),
    ("budget_spent", "usd"): N_(
        "The monthly budget of {name}, {most}, is spent. It starts afresh in {wait}. To raise it: "
        "dbwapi keyname budget {name} <usd>"
    ),
    ("budget_low", "requests"): N_(
        "{name} has used {used} of today's {most} requests. See dbwapi ai usage."
    ),
    ("budget_spent", "requests"): N_(
        "{name} has spent all of today's {most} requests. They start afresh in {wait}."
    ),
    ("budget_low", "tokens"): N_(
        "{name} has used {used} of today's {most} tokens. See dbwapi ai usage."
    ),
    ("budget_spent", "tokens"): N_(
        "{name} has spent all of today's {most} tokens. They start afresh in {wait}."
    ),
}


def check(host: Host, alerts: Alerts, limits: Iterable[Limit]) -> None:
    """`limits` are those of a request that has just ended."""
    for name, provider in host.config.providers.items():
        if provider.budget:
            models = [
                m for m in host.config.chat_models if m.provider is provider and m.entry.enabled
            ]
            paid = [m for m in models if (price := host.ai.prices.of(m)) and price.of(1, 1)]
            is_spent = bool(paid) and all(map(host.ai.health.has_run_out, paid))
            _check(host, alerts, name, budget_of(provider), is_spent=is_spent)
    for limit in limits:
        if limit.most > 0 and limit.seconds is None and not limit.account.player_uuid:
            _check(host, alerts, limit.account.name, limit, is_spent=host.ledger.has_run_out(limit))


def _check(host: Host, alerts: Alerts, name: str, limit: Limit, *, is_spent: bool) -> None:
    used, ends = host.ledger.spent(limit), host.ledger.period_end(limit)
    is_low = used >= limit.most * LOW_SHARE - 1e-9
    for event, is_due in (("budget_low", is_low), ("budget_spent", is_spent)):
        # A new period, or a new amount, is a new cause.
        cause = f"{event} {limit.account.name} {limit.unit} {limit.most} {ends:.0f}"
        if is_due and alerts.open(cause, until=ends):
            alerts.send(event, partial(_words, event, name, limit, used, ends - host.clock()))


def _words(event: str, name: str, limit: Limit, used: float, wait: float) -> Reply:
    amount = dollars if limit.unit == "usd" else "{:.0f}".format
    message = _MESSAGES[event, limit.unit]
    return Reply.deny(
        message, name=name, used=amount(used), most=amount(limit.most), wait=duration(wait)
    )
