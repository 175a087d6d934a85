"""Alerts when a monthly budget or a shared daily limit reaches 80%, and when it is spent."""

from collections.abc import Iterable
from functools import partial

from bridge.ai.billing.prices import budget_of
from bridge.commands.parser.reader import quote
from bridge.common.i18n import N_, _, duration
from bridge.config.catalog import describe
from bridge.config.keynames import Provider
from bridge.config.settings import Settings
from bridge.features.alerts.alerts import Alerts
from bridge.features.alerts.kinds import AlertKind
from bridge.host import Host
from bridge.ledger.records import Limit
from bridge.text.spans import Reply, dollars

LOW_SHARE = 0.8

_MESSAGES = {
    (AlertKind.BUDGET_LOW, "usd"): N_(
        "{name} has used {used} of its monthly budget of {most}. See dbwapi ai usage."
    ),
    (AlertKind.BUDGET_SPENT, "usd"): N_(
        "The monthly budget of {name}, {most}, is spent. It resets in {wait}. To raise it, run: "
        "dbwapi keyname budget {quoted} <usd>"
    ),
    (AlertKind.BUDGET_LOW, "requests"): N_(
        "{name}: {used} of today's {most} requests are used. See dbwapi ai usage."
    ),
    (AlertKind.BUDGET_SPENT, "requests"): N_(
        "{name}: all of today's {most} requests are used. The limit resets in {wait}. To allow "
        "more, raise the setting {setting}."
    ),
    (AlertKind.BUDGET_LOW, "tokens"): N_(
        "{name}: {used} of today's {most} tokens are used. See dbwapi ai usage."
    ),
    (AlertKind.BUDGET_SPENT, "tokens"): N_(
        "{name}: all of today's {most} tokens are used. The limit resets in {wait}. To allow "
        "more, raise the setting {setting}."
    ),
}
_SPENT_PLUGINS_OWN = N_(
    "{name}: today's limit of {most} is reached. The limit resets in {wait}. It is set by a "
    "plugin, so look in that plugin's settings or code."
)


def check(host: Host, alerts: Alerts, limits: Iterable[Limit]) -> None:
    """Send the alerts that are due for each key name's budget and for the given limits.

    `limits` are the limits of a request that has just ended.
    """
    for provider in host.config.providers.values():
        if provider.budget:
            is_spent = _have_paid_models_run_out(host, provider)
            _check_limit(host, alerts, budget_of(provider), is_spent=is_spent)
    for limit in limits:
        is_shared_daily_limit = limit.seconds is None and not limit.account.player_uuid
        if limit.most > 0 and is_shared_daily_limit:
            _check_limit(host, alerts, limit, is_spent=host.ledger.has_run_out(limit))


def _have_paid_models_run_out(host: Host, provider: Provider) -> bool:
    """Return True if the provider has paid models in use, and its budget covers none of them."""
    paid_models = []
    for model in host.config.chat_models:
        if model.provider is provider and model.entry.enabled:
            price = host.ai.prices.of(model)
            if price and price.of(1, 1):
                paid_models.append(model)
    return bool(paid_models) and all(host.ai.health.has_run_out(model) for model in paid_models)


def _check_limit(host: Host, alerts: Alerts, limit: Limit, *, is_spent: bool) -> None:
    """Send the "low" and "spent" alerts for one limit, each at most once in its period."""
    used = host.ledger.spent(limit)
    ends = host.ledger.period_end(limit)
    is_low = used >= limit.most * LOW_SHARE - 1e-9
    for kind, is_due in ((AlertKind.BUDGET_LOW, is_low), (AlertKind.BUDGET_SPENT, is_spent)):
        # The cause includes the amount and the period, so a change in either alerts again.
        cause = f"{kind} {limit.account.name} {limit.unit} {limit.most} {ends:.0f}"
        if is_due and alerts.open(cause, until=ends):
            wait = ends - host.clock()
            alerts.send(
                kind, partial(_build_message, host.config.settings, kind, limit, used, wait)
            )


def _build_message(
    settings: Settings, kind: AlertKind, limit: Limit, used: float, wait: float
) -> Reply:
    """Build the alert for a limit that is low or spent. It resets in `wait` seconds."""
    format_amount = dollars if limit.unit == "usd" else "{:.0f}".format
    name, setting = _owner_and_setting(settings, limit)
    is_plugins_own = setting is None and kind is AlertKind.BUDGET_SPENT
    return Reply.deny(
        _SPENT_PLUGINS_OWN if is_plugins_own else _MESSAGES[kind, limit.unit],
        name=name,
        quoted=quote(name),
        setting=setting,
        used=format_amount(used),
        most=format_amount(limit.most),
        wait=duration(wait),
    )


def _owner_and_setting(settings: Settings, limit: Limit) -> tuple[str, str | None]:
    """Return whose limit this is, as an admin knows them, and the setting that raises it.

    An account's own name, such as `datapack:tries`, would mean nothing to the reader. The setting
    is None for a limit that a plugin made for itself.
    """
    match limit.account.name.split(":", 1):
        case ["key", name]:
            return name, ""  # A budget is raised with a command.
        case ["datapack", "tries"]:
            return _("All datapacks"), "datapacks.dailyLimit"
        case ["plugin", name]:
            return _("Plugin {name}", name=name), "pluginDailyLimit"
        case ["token", name]:
            return _("Gateway token {name}", name=name), "gateway.dailyLimit"
    field = "serverDailyTokens" if limit.unit == "tokens" else "serverDailyLimit"
    key = f"triggers.{limit.account.name}.{field}"
    is_personas = any(setting.key == key for setting in describe(settings).walk())
    return limit.account.name, key if is_personas else None
