"""Alerts online admins and a webhook, once, about each problem that needs an admin."""

from bridge.ai.stats import RequestEnded
from bridge.events import (
    ConfigChanged,
    DaemonStarted,
    DaemonStopping,
    ModelDisabled,
    PlayerJoined,
    Trouble,
)
from bridge.features.alerts import budgets, keys
from bridge.features.alerts.alerts import Alerts
from bridge.features.alerts.commands import COMMANDS
from bridge.features.alerts.crashes import Crashes
from bridge.features.alerts.outages import Outages
from bridge.features.alerts.webhook import Webhook
from bridge.host import Host


def setup(host: Host) -> None:
    """Register the `webhook` commands and, in a daemon, the checks that raise alerts."""
    webhook = Webhook(host)
    host.add_commands(COMMANDS, webhook)
    host.add_check(webhook.warnings)
    if not host.is_daemon:
        return
    alerts = Alerts(host, webhook)

    def check_keys_and_budgets(event: object) -> None:
        request_limits = event.limits if isinstance(event, RequestEnded) else ()
        keys.check(host, alerts)
        budgets.check(host, alerts, request_limits)

    for kind in (DaemonStarted, ConfigChanged, ModelDisabled, RequestEnded):
        host.on(kind, check_keys_and_budgets)
    host.on(Trouble, alerts.report_trouble)
    host.on(PlayerJoined, alerts.resend_on_join)
    host.on(DaemonStarted, webhook.start_posting)
    host.on(DaemonStopping, webhook.finish)
    Outages(host, alerts).watch()
    Crashes(host, alerts).watch()
