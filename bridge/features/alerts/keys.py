"""Alerts when an API key stops working, or a provider no longer has a model."""

from collections.abc import Iterator
from functools import partial

from bridge.ai.outcomes import Outcome
from bridge.commands.parser.reader import quote
from bridge.common.i18n import N_
from bridge.features.alerts.alerts import Alerts, BuildMessage
from bridge.features.alerts.kinds import AlertKind
from bridge.host import Host
from bridge.text.spans import Reply

_CAUSE_PREFIX = "fault "
_BAD_KEY = N_(
    "The API key for {name} has stopped working, so the bridge disabled {model}: {reason}. Get a "
    "new key from the provider, and type this in a terminal: dbwapi keyname setkey {quoted}"
)
_NO_QUOTA = N_(
    "The API key for {name} has no quota or credit left. Add credit on the provider's website, or "
    "wait until the quota resets."
)
_DISABLED = N_(
    "The bridge disabled {model}: {reason}. After you have fixed the cause, run: dbwapi model "
    "enable {quoted}"
)


def check(host: Host, alerts: Alerts) -> None:
    """Send an alert for each new fault of a key or a model, and close the faults that ended."""
    causes = set()
    for kind, subject, build_message in _find_faults(host):
        cause = f"{_CAUSE_PREFIX}{kind} {subject}"
        causes.add(cause)
        if alerts.open(cause):
            alerts.send(kind, build_message)
    for cause in set(alerts.open_causes(_CAUSE_PREFIX)) - causes:
        alerts.close(cause)


def _find_faults(host: Host) -> Iterator[tuple[AlertKind, str, BuildMessage]]:
    """Yield the kind, subject and message of each current fault.

    The subject of a key's fault is the key, so all of its models share one alert.
    """
    models = list(host.config.chat_models)
    if host.config.embedding_model:
        models.append(host.config.embedding_model)
    for model in models:
        record = host.ai.health.record(model)
        name = model.provider.name
        key = f"{name} {model.provider.fingerprint}"
        say = partial(Reply.deny, name=name, model=model.id, reason=record.disabled_because)
        if record.key_fault is Outcome.BAD_KEY and record.disabled_because:
            yield AlertKind.KEY_FAILED, key, partial(say, _BAD_KEY, quoted=quote(name))
        elif record.disabled_because:
            build_message = partial(say, _DISABLED, quoted=quote(model.id))
            yield AlertKind.MODEL_DISABLED, model.id, build_message
        elif record.key_fault is Outcome.OUT_OF_QUOTA:
            yield AlertKind.KEY_OUT_OF_QUOTA, key, partial(say, _NO_QUOTA)
