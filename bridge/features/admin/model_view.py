"""Formats the replies of `model list` and `model info`."""

import math
from collections.abc import Sequence

import msgspec

from bridge.ai.billing.metering import model_limits
from bridge.ai.routing.health import ModelState, ModelStatus
from bridge.ai.routing.model_warnings import unset_keys_warnings
from bridge.commands.command import Sender
from bridge.commands.parser.reader import quote
from bridge.common.i18n import N_, _, duration, ngettext
from bridge.config.decoding import UNLIMITED
from bridge.config.files import NO_MODELS_ADVICE
from bridge.config.keynames import Model, Price
from bridge.features.admin.figures import span_in_words
from bridge.host import Host
from bridge.ledger.calls import Calls
from bridge.ledger.history import KEPT_DAYS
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
_RECENT_DAYS = 7
_SPANS = {"today": 1, "last7Days": _RECENT_DAYS, "last30Days": 30, "last90Days": KEPT_DAYS}
_PENALTY_POINTS_NOTE = N_(
    "A model gets penalty points when it fails, and is then chosen less often. Each answer halves "
    "its points."
)


def listing(host: Host, sender: Sender) -> Reply:
    """Build the reply of `model list`: each model's priority, requests, state and speed."""
    models = list(host.config.models.values())
    health = host.ai.health
    if not models:
        return Reply.say(NO_MODELS_ADVICE, data=[])
    usages = [_format_usage(host, model_limits(model)[0]) for model in models]
    id_width = usage_width = 0
    if not sender.player:  # Columns line up only in a terminal: the game's letters differ in width.
        id_width = min(_WIDEST_COLUMN, max(len(model.id) for model in models))
        usage_width = min(_WIDEST_COLUMN, max(_width(usage) for usage in usages))
    lines: list[list[Part]] = []
    for model, usage in zip(models, usages, strict=True):
        points = health.penalty_points(model)
        status = _status_to_show(host, model)
        penalty = ngettext("{count} penalty point", "{count} penalty points", points)
        lines.append(
            [
                faint(f"{model.entry.priority} "),
                sender.link(f"model info {quote(model.id)}", model.id),
                _padding(len(model.id), id_width),
                *usage,
                faint(" " + _("today") + _padding(_width(usage), usage_width)),
                _format_state(status._replace(reason=shorten(status.reason, 90))),
                faint(f", {penalty}" if points else ""),
            ]
        )
        recent = host.ledger.daily.calls(model.id, _RECENT_DAYS)
        if recent.count:
            lines.append([faint(f"  {_calls_in_words(recent, _RECENT_DAYS)}")])
    if any(map(health.penalty_points, models)):
        lines.append([faint(_(_PENALTY_POINTS_NOTE))])
    data = [_as_data(host, model) for model in models]
    return (
        Reply.say("Models, by priority: {number}", number=len(data), data=data)
        .lines(lines)
        .warn(*warnings_about(host, models))
    )


def details(host: Host, model: Model) -> Reply:
    """Build the reply of `model info`: one model's state, usage, speed, price and quirks."""
    calls = {days: host.ledger.daily.calls(model.id, days) for days in _SPANS.values()}
    data = _as_data(host, model) | {
        key: _calls_as_data(calls[days]) for key, days in _SPANS.items()
    }
    daily, minute = model_limits(model)
    shown = data | {"state": _format_state(_status_to_show(host, model))}
    message = N_(
        "Model {model}\nState: {state}\nPriority: {priority}\nPenalty points: {penaltyPoints}"
    )
    reply = Reply.say(message, **shown, data=data)
    if host.ai.health.penalty_points(model):
        reply = reply.line(faint(_(_PENALTY_POINTS_NOTE)))
    reply = reply.line(_("Today:"), " ", *_format_usage(host, daily))
    reply = reply.line(_("Last minute:"), " ", *_format_usage(host, minute))
    shown_count = 0
    for days, in_span in calls.items():
        if in_span.count > shown_count:  # A longer span with no more calls would say nothing new.
            reply = reply.line(_calls_in_words(in_span, days))
            shown_count = in_span.count
    if price := host.ai.prices.of(model):
        reply = reply.line(styled("Price: {price}", price=price_in_words(price)))
    record = host.ai.health.record(model)
    if lessons := record.dialect.lessons():
        reply = reply.line(
            styled(
                "The bridge adjusts its requests to suit this model: {lessons}",
                lessons="; ".join(lessons),
            )
        )
    if tokens := record.longest_overrun:
        reply = reply.line(
            styled(
                "This model ignores maxOutputTokens. Tokens in its longest answer: {tokens}",
                tokens=tokens,
            )
        )
    return reply.warn(*warnings_about(host, [model]))


def warnings_about(host: Host, models: Sequence[Model]) -> list[str]:
    """Return what an admin should fix about these models and their key names, each thing once."""
    return [*unset_keys_warnings(models), *host.ai.warnings(models)]


def price_in_words(price: Price) -> str:
    """Describe a price for a million tokens. Cached input is named only if its price differs."""
    if price.cached_input is not msgspec.UNSET and price.cached_input != price.input:
        return _(
            "{input} for input, {cached} for cached input and {output} for output, per million "
            "tokens",
            input=dollars(price.input),
            cached=dollars(price.cached_input),
            output=dollars(price.output),
        )
    return _(
        "{input} for input and {output} for output, per million tokens",
        input=dollars(price.input),
        output=dollars(price.output),
    )


def _calls_in_words(calls: Calls, days: int) -> str:
    """Describe how many of a span's calls failed, and how long the answers took."""
    text = _(
        "{span}: {calls}, {failures} failed ({percent:g}%)",
        span=span_in_words(days),
        failures=calls.failures,
        calls=ngettext("{count} request", "{count} requests", calls.count),
        percent=round(100 * calls.failures / calls.count, 1),
    )
    if calls.usual_seconds is None:
        return text
    return _(
        "{calls}. A typical answer takes {usual:.1f} s, a slow one {slow:.1f} s",
        calls=text,
        usual=calls.usual_seconds,
        slow=calls.slow_seconds,
    )


def _calls_as_data(calls: Calls) -> dict[str, object]:
    """Return a model's calls, failures and latency as JSON data."""
    usual, slow = calls.usual_seconds, calls.slow_seconds
    return {
        "calls": calls.count,
        "failures": calls.failures,
        "failureRate": round(calls.failures / calls.count, 4) if calls.count else None,
        "usualSeconds": None if usual is None else round(usual, 3),
        "slowSeconds": None if slow is None else round(slow, 3),
    }


def _status_to_show(host: Host, model: Model) -> ModelStatus:
    """Return a model's status. One that may be tried again also names its last failure."""
    status, outlook = host.ai.health.status(model), host.ai.health.outlook(model)
    if status.state is ModelState.READY and outlook.state is ModelState.OUTAGE:
        return status._replace(
            reason=_("its last request failed: {failure}", failure=outlook.reason)
        )
    return status


def _format_state(status: ModelStatus) -> Span:
    """Format a model's state in its color, with the reason and the time left."""
    text = _(status.state)
    if status.reason:
        text = f"{text}: {status.reason}"
    if status.seconds_left:
        text = _("{state}, {wait} left", state=text, wait=duration(status.seconds_left))
    return Span(text, _COLORS[status.state])


def _format_usage(host: Host, limit: Limit) -> list[Span]:
    """Format the requests counted against a limit, with a progress bar unless it is unlimited."""
    sent = host.ledger.used(limit)
    if limit.most == UNLIMITED:
        return [value(sent), faint("/" + _("unlimited"))]
    return [*bar(sent, limit.most), value(f" {sent}/{limit.most}")]


def _width(spans: list[Span]) -> int:
    """Return the number of terminal columns that the spans take."""
    return sum(width(span.text) for span in spans)


def _padding(text_width: int, column_width: int) -> str:
    """Return the spaces that fill a column, plus the two that separate it from the next."""
    return " " * (max(0, column_width - text_width) + 2)


def _as_data(host: Host, model: Model) -> dict[str, object]:
    """Return a model's state, usage and price as JSON data."""
    health = host.ai.health
    daily, minute = model_limits(model)
    status = health.status(model)
    return {
        "model": model.id,
        "priority": model.entry.priority,
        "state": status.state.value,
        "reason": status.reason,
        "warnings": warnings_about(host, [model]),
        "secondsLeft": math.ceil(status.seconds_left),
        "penaltyPoints": health.penalty_points(model),
        "sentToday": host.ledger.used(daily),
        "dailyLimit": model.entry.daily_limit,
        "sentLastMinute": host.ledger.used(minute),
        "minuteLimit": model.entry.minute_limit,
        "price": msgspec.to_builtins(host.ai.prices.of(model)),
        "last7Days": _calls_as_data(host.ledger.daily.calls(model.id, _RECENT_DAYS)),
    }
