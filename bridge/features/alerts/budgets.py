"""Alerts when a monthly budget or a shared daily limit reaches 80%, and when it is spent."""

from collections.abc import Iterable
from functools import partial

from bridge.ai.billing.prices import budget_of
from bridge.common.i18n import N_, duration
from bridge.config.keynames import Provider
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
    """Send the alerts that are due for each key name's budget and for the given limits.

    `limits` are the limits of a request that has just ended.
    """
    for name, provider in host.config.providers.items():
        if provider.budget:
            is_spent = _have_paid_models_run_out(host, provider)
            _check_limit(host, alerts, name, budget_of(provider), is_spent=is_spent)
    for limit in limits:
        is_shared_daily_limit = limit.seconds is None and not limit.account.player_uuid
        if limit.most > 0 and is_shared_daily_limit:
            _check_limit(
                host, alerts, limit.account.name, limit, is_spent=host.ledger.has_run_out(limit)
            )


def _have_paid_models_run_out(host: Host, provider: Provider) -> bool:
    """Return True if the provider has paid models in use, and its budget covers none of them."""
    paid_models = []
    for model in host.config.chat_models:
        if model.provider is provider and model.entry.enabled:
            price = host.ai.prices.of(model)
            if price and price.of(1, 1):
                paid_models.append(model)
    return bool(paid_models) and all(host.ai.health.has_run_out(model) for model in paid_models)


def _check_limit(host: Host, alerts: Alerts, name: str, limit: Limit, *, is_spent: bool) -> None:
    """Send the "low" and "spent" alerts for one limit, each at most once in its period."""
    used = host.ledger.spent(limit)
    ends = host.ledger.period_end(limit)
    is_low = used >= limit.most * LOW_SHARE - 1e-9
    for event, is_due in (("budget_low", is_low), ("budget_spent", is_spent)):
        # The cause includes the amount and the period, so a change in either alerts again.
        cause = f"{event} {limit.account.name} {limit.unit} {limit.most} {ends:.0f}"
        if is_due and alerts.open(cause, until=ends):
            wait = ends - host.clock()
            alerts.send(event, partial(_build_message, event, name, limit, used, wait))


def _build_message(event: str, name: str, limit: Limit, used: float, wait: float) -> Reply:
    """Build the alert for a limit that is low or spent. It resets in `wait` seconds."""
    format_amount = dollars if limit.unit == "usd" else "{:.0f}".format
    message = _MESSAGES[event, limit.unit]
    return Reply.deny(
        message,
        name=name,
        used=format_amount(used),
        most=format_amount(limit.most),
        wait=duration(wait),
    )
