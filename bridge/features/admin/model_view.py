"""How `model list` and `model info` show a model: state, reason, time left and use."""

import math

import msgspec

from bridge.ai.routing.health import ModelState, ModelStatus, model_limits
from bridge.commands.command import Sender
from bridge.commands.parser.reader import quote
from bridge.common.i18n import N_, _, duration
from bridge.config.decoding import UNLIMITED
from bridge.config.files import NO_MODELS_ADVICE
from bridge.config.keynames import Model, Price
from bridge.host import Host
from bridge.ledger.records import Limit
from bridge.text.spans import (
    Color,
    Part,
    Reply,
    Span,
    bar,
    dollars,
    faint,
    shorten,
    styled,
    value,
    width,
)

_COLORS: dict[ModelState, Color] = {
    ModelState.READY: "green",
    ModelState.OUTAGE: "gold",
    ModelState.LIMITED: "gold",
    ModelState.DISABLED: "red",
}
_WIDEST_COLUMN = 40


def listing(host: Host, sender: Sender) -> Reply:
    models, health = list(host.config.models.values()), host.ai.health
    if not models:
        return Reply.say(NO_MODELS_ADVICE, data=[])
    uses = [_use(host, model_limits(model)[0]) for model in models]
    # Columns line up only in a terminal: the game's letters differ in width.
    id_width, use_width = (
        0 if sender.player else min(_WIDEST_COLUMN, max(widths))
        for widths in ([len(model.id) for model in models], map(_width, uses))
    )
    lines: list[list[Part]] = []
    for model, use in zip(models, uses, strict=True):
        points = health.penalty_points(model)
        status = health.status(model)
        lines.append(
            [
                faint(f"{model.entry.priority} "),
                sender.link(f"model info {quote(model.id)}", model.id),
                " " * max(2, id_width - len(model.id) + 2),
                *use,
                faint(" " + _("today") + " " * max(2, use_width - _width(use) + 2)),
                _state(status._replace(reason=shorten(status.reason, 90))),
                faint(", " + _("PP {points}", points=points) if points else ""),
            ]
        )
    data = [_as_data(host, model) for model in models]
    return (
        Reply.say("Models, by priority: {number}", number=len(data), data=data)
        .lines(lines)
        .warn(*host.ai.warnings()[:3])
    )


def details(host: Host, model: Model) -> Reply:
    data, (daily, minute) = _as_data(host, model), model_limits(model)
    message = N_(
        "Model {model}\nState: {state}\nPriority: {priority}\nPenalty points (PP): {penaltyPoints}"
    )
    reply = Reply.say(message, **data | {"state": _state(host.ai.health.status(model))}, data=data)
    reply = reply.line(_("Today:"), " ", *_use(host, daily))
    reply = reply.line(_("Last minute:"), " ", *_use(host, minute))
    if price := host.ai.prices.of(model):
        reply = reply.line(styled("Price: {price}", price=price_in_words(price)))
    if lessons := host.ai.health.record(model).dialect.lessons():
        reply = reply.line(styled("Asked its own way: {lessons}", lessons="; ".join(lessons)))
    return reply


def price_in_words(price: Price) -> str:
    if price.cached_input is not msgspec.UNSET and price.cached_input != price.input:
        return _(
            "{input} in, {cached} for cached input and {output} out, for a million tokens",
            input=dollars(price.input),
            cached=dollars(price.cached_input),
            output=dollars(price.output),
        )
    return _(
        "{input} in and {output} out, for a million tokens",
        input=dollars(price.input),
        output=dollars(price.output),
    )


def _state(status: ModelStatus) -> Span:
    text = ": ".join(filter(None, [_(status.state), status.reason]))
    if status.seconds_left:
        text = _("{state}, {wait} left", state=text, wait=duration(status.seconds_left))
    return Span(text, _COLORS[status.state])


def _use(host: Host, limit: Limit) -> list[Span]:
    sent = host.ledger.used(limit)
    if limit.most == UNLIMITED:
        return [value(sent), faint("/" + _("unlimited"))]
    return [*bar(sent, limit.most), value(f" {sent}/{limit.most}")]


def _width(spans: list[Span]) -> int:
    return sum(width(span.text) for span in spans)


def _as_data(host: Host, model: Model) -> dict[str, object]:
    health, (daily, minute) = host.ai.health, model_limits(model)
    status = health.status(model)
    return {
        "model": model.id,
        "priority": model.entry.priority,
        "state": status.state.value,
        "reason": status.reason,
        "secondsLeft": math.ceil(status.seconds_left),
        "penaltyPoints": health.penalty_points(model),
        "sentToday": host.ledger.used(daily),
        "dailyLimit": model.entry.daily_limit,
        "sentLastMinute": host.ledger.used(minute),
        "minuteLimit": model.entry.minute_limit,
        "price": msgspec.to_builtins(host.ai.prices.of(model)),
    }
