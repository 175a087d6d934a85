"""Formats the reply of `ai overview`, whose cost does not grow with the number of players."""

from datetime import date
from typing import Any

from bridge.ai.routing.attempts import HEALTH_CHECKER
from bridge.commands.command import Sender
from bridge.config.keynames import Model
from bridge.features.admin import month_view, status_view
from bridge.features.admin.figures import (
    days_as_data,
    span_in_words,
    totals_as_data,
    totals_in_words,
)
from bridge.host import Host
from bridge.ledger.records import EMBEDDER
from bridge.ledger.summary import Breakdown, Summary
from bridge.text.spans import Part, Reply, styled, value

_PLAYERS_IN_TEXT = 3
_OWN_SOURCES = EMBEDDER.source, HEALTH_CHECKER.source


async def report(host: Host, sender: Sender, span: int) -> Reply:
    """Build the reply of `ai overview`: the status, a span's totals, top spenders and budgets."""
    status: Any = (await status_view.report(host, sender)).data
    summary = await host.ledger.history.running_totals()
    totals = summary.breakdown(span).total
    days = _days_with_answers(host, summary, span)
    answers = {key: sum(day[key] for day in days) for key in ("modelAnswers", "instantAnswers")}
    ranking = summary.rankings[span]
    top = [(uuid, summary.name_of(uuid), ranking.by_uuid[uuid]) for uuid in ranking.top()]
    month = month_view.report(host, summary)
    data = {
        "days": span,
        "status": status,
        "total": totals_as_data(totals) | answers,
        "byDay": days,
        "players": len(ranking.by_uuid),
        "topPlayers": [
            {"name": name, "uuid": uuid, **totals_as_data(own)} for uuid, name, own in top
        ],
        "thisMonth": month.data,
    }
    lines: list[list[Part]] = [
        [f"{span_in_words(span)}: ", value(totals_in_words(totals))],
        [styled("Answers from a model: {modelAnswers}, instant: {instantAnswers}", **answers)],
    ]
    for _uuid, name, own in top[:_PLAYERS_IN_TEXT]:
        lines.append(["  ", value(name), f" {totals_in_words(own)}"])
    reply = Reply.ok(status["headline"], data=data).warn(*status["problems"].values())
    return reply.lines([*lines, *month.lines])


def _days_with_answers(host: Host, summary: Summary, span: int) -> list[dict[str, Any]]:
    """Return each day's totals, and how many answers came from a model and how many without."""
    days = days_as_data(summary, span)
    embedding_model = host.config.embedding_model
    for day, sums in zip(days, reversed(summary.days[:span]), strict=True):
        day["modelAnswers"] = _model_answers(sums, embedding_model)
        day["instantAnswers"] = host.ledger.daily.instant_answers(date.fromisoformat(day["day"]))
    return days


def _model_answers(day: Breakdown, embedding_model: Model | None) -> int:
    """Return a day's requests, without the bridge's own, or a gateway client's embeddings."""
    embedding_id = embedding_model.id if embedding_model else None
    return sum(
        part.requests
        for (source, model), part in day.parts.items()
        if source not in _OWN_SOURCES and model != embedding_id
    )
