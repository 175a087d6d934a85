"""Gives one warning for all the models that a budget keeps out of use for lack of a price."""

from bridge.common.i18n import _, sentence
from bridge.config.keynames import Model
from bridge.host import Host
from bridge.text.spans import shorten


def models(host: Host) -> list[Model]:
    """Return the enabled models that have a budget, but no price."""
    enabled = [model for model in host.config.models.values() if model.entry.enabled]
    return [model for model in enabled if host.ai.prices.problem(model)]


def advice(host: Host) -> str | None:
    """Return one message that names those models and says what to do, if there are any."""
    found = models(host)
    if not found:
        return None
    if len(found) == 1:
        return _warning(host, found[0])
    return _(
        "These models are out of use, since they have a monthly budget but no price: {models}. "
        "Give each its price, in dollars for a million tokens, with dbwapi model price.",
        models=shorten(", ".join(model.id for model in found), 300),
    )


def without_price_advice(host: Host, warnings: list[str]) -> list[str]:
    """Return the warnings, except those that each ask for one model's price."""
    left_out = {_warning(host, model) for model in models(host)}
    return [warning for warning in warnings if warning not in left_out]


def other_outage(host: Host) -> str | None:
    """Return why the chat models that have another problem cannot answer, if there are any."""
    others = [
        model
        for model in host.config.chat_models
        if model.entry.enabled and (model.provider.problem or not host.ai.prices.problem(model))
    ]
    return host.ai.outage(host.config.settings.retry_wait_seconds, others) if others else None


def _warning(host: Host, model: Model) -> str:
    return sentence(host.ai.prices.problem(model) or "")
