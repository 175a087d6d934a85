"""Alerts for a key that stops working, and a model that its provider no longer has."""

from collections.abc import Iterator
from functools import partial

from bridge.ai.outcomes import Outcome
from bridge.commands.parser.reader import quote
from bridge.common.i18n import N_
from bridge.features.alerts.alerts import Alerts, Words
from bridge.host import Host
from bridge.text.spans import Reply

_CAUSE = "fault "
_BAD_KEY = N_(
    "The key of {name} has stopped working. Disabled {model}: {reason}. Set a new one in a shell: "
    "dbwapi keyname setkey {quoted}"
)
_NO_QUOTA = N_(
    "The key of {name} is out of quota or credit. Wait for it to reset, or add credit at the "
    "provider."
)
_DISABLED = N_("Disabled {model}: {reason}. Once that is mended: dbwapi model enable {quoted}")


def check(host: Host, alerts: Alerts) -> None:
    causes = set()
    for event, subject, words in _faults(host):
        causes.add(cause := f"{_CAUSE}{event} {subject}")
        if alerts.open(cause):
            alerts.send(event, words)
    for cause in {*alerts.standing(_CAUSE)} - causes:
        alerts.close(cause)


def _faults(host: Host) -> Iterator[tuple[str, str, Words]]:
    """A key's models share one alert."""
    for model in filter(None, [*host.config.chat_models, host.config.embedding_model]):
        record, name = host.ai.health.record(model), model.provider.name
        key = f"{name} {model.provider.fingerprint}"
        say = partial(Reply.deny, name=name, model=model.id, reason=record.disabled_because)
        if record.key_fault is Outcome.BAD_KEY and record.disabled_because:
            yield "key_failed", key, partial(say, _BAD_KEY, quoted=quote(name))
        elif record.disabled_because:
            yield "model_disabled", model.id, partial(say, _DISABLED, quoted=quote(model.id))
        elif record.key_fault is Outcome.OUT_OF_QUOTA:
            yield "key_out_of_quota", key, partial(say, _NO_QUOTA)
