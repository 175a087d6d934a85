"""How `model list` and `model info` show a model: state, reason, time left and use."""

import math

from bridge.ai.health import Condition, Standing
from bridge.commands.call import Call
from bridge.common.text import Color, Part, Reply, Span, bar, faint, value
from bridge.common.wording import duration, shorten
from bridge.config.decoding import UNLIMITED
from bridge.config.files import NO_MODELS_ADVICE
from bridge.config.keynames import Model
from bridge.parser.reader import quote

_COLORS: dict[Condition, Color] = {
    Condition.READY: "green",
    Condition.OUTAGE: "gold",
    Condition.LIMITED: "gold",
    Condition.DISABLED: "red",
}
_WIDEST_COLUMN = 40


def listing(call: Call) -> Reply:
    models, health = list(call.core.config.models.values()), call.core.ai.health
    if not models:
        return Reply.ok(NO_MODELS_ADVICE, data=[])
    uses = [_use(health.sent_today(model), model.entry.daily_limit) for model in models]
    # Columns line up only in a terminal: the game's letters differ in width.
    id_width, use_width = (
        0 if call.sender.player else min(_WIDEST_COLUMN, max(widths))
        for widths in ([len(model.id) for model in models], map(_width, uses))
    )
    lines: list[list[Part]] = []
    for model, use in zip(models, uses, strict=True):
        points = health.penalty_points(model)
        standing = health.standing(model)
        lines.append(
            [
                faint(f"{model.entry.priority} "),
                call.sender.link(f"model info {quote(model.id)}", model.id),
                " " * max(2, id_width - len(model.id) + 2),
                *use,
                faint(" today" + " " * max(2, use_width - _width(use) + 2)),
                *_state(standing._replace(reason=shorten(standing.reason, 90))),
                faint(f", PP {points}" if points else ""),
            ]
        )
    data = [_as_data(call, model) for model in models]
    return Reply.ok("Models, by priority: ", value(len(models)), data=data).lines(lines)


def details(call: Call, model: Model) -> Reply:
    health, entry = call.core.ai.health, model.entry
    return Reply.ok("Model ", value(model.id), data=_as_data(call, model)).lines(
        [
            ["State: ", *_state(health.standing(model))],
            ["Priority: ", value(entry.priority)],
            ["Penalty points (PP): ", value(health.penalty_points(model))],
            ["Today: ", *_use(health.sent_today(model), entry.daily_limit)],
            ["Last minute: ", *_use(health.sent_this_minute(model), entry.minute_limit)],
        ]
    )


def _state(standing: Standing) -> list[Span]:
    text = standing.condition + (f": {standing.reason}" if standing.reason else "")
    left = f", {duration(standing.seconds_left)} left" if standing.seconds_left else ""
    return [Span(text + left, _COLORS[standing.condition])]


def _use(sent: int, limit: int) -> list[Span]:
    if limit == UNLIMITED:
        return [value(sent), faint("/unlimited")]
    return [*bar(sent, limit), value(f" {sent}/{limit}")]


def _width(spans: list[Span]) -> int:
    return sum(len(span.text) for span in spans)


def _as_data(call: Call, model: Model) -> dict[str, object]:
    health = call.core.ai.health
    standing = health.standing(model)
    return {
        "model": model.id,
        "priority": model.entry.priority,
        "state": standing.condition.value,
        "reason": standing.reason,
        "secondsLeft": math.ceil(standing.seconds_left),
        "penaltyPoints": health.penalty_points(model),
        "sentToday": health.sent_today(model),
        "dailyLimit": model.entry.daily_limit,
        "sentLastMinute": health.sent_this_minute(model),
        "minuteLimit": model.entry.minute_limit,
    }
