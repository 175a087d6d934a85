"""Tells online admins and a webhook, once, of what needs an admin."""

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
    webhook = Webhook(host)
    host.add_commands(COMMANDS, webhook)
    host.add_check(webhook.warnings)
    if not host.is_daemon:
        return
    alerts = Alerts(host, webhook)

    def check(event: object) -> None:
        keys.check(host, alerts)
        budgets.check(host, alerts, event.limits if isinstance(event, RequestEnded) else ())

    for kind in (DaemonStarted, ConfigChanged, ModelDisabled, RequestEnded):
        host.on(kind, check)
    host.on(Trouble, alerts.pass_on)
    host.on(PlayerJoined, alerts.catch_up)
    host.on(DaemonStarted, webhook.resume)
    host.on(DaemonStopping, webhook.finish)
    Outages(host, alerts).watch()
    Crashes(host, alerts).watch()
