"""The commands `ai status`, `ai test`, `ai usage`, `ai overview` and `ai errors`."""

import time
from dataclasses import replace

from bridge.ai.messages import TEST_PROMPT, Request
from bridge.commands.command import Group, Known, Sender
from bridge.commands.parser.arguments import Integer, Token
from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import N_
from bridge.features.admin import overview_view, usage_view
from bridge.features.admin.error_history import add_error_commands
from bridge.features.admin.model import MODEL
from bridge.host import Host
from bridge.ledger.history import RUNNING_SPANS
from bridge.ledger.records import Account, Asker, Limit
from bridge.text.spans import Reply, Span, shorten

COMMANDS = Group()

MAX_TESTS_THROUGH_LOG = 10
"""Limit: The uses of `ai test` in a day from the game and the server console. Further tests are
refused, but still work in a terminal."""
_NO_MORE_TESTS = N_(
    "You have reached today's limit of tests from the game and the server console. Run dbwapi ai "
    "test in a terminal instead."
)

_SPANS = [str(days) for days in RUNNING_SPANS]
_USUAL_SPAN = str(usage_view.USUAL_DAYS)
_SPAN = Known(
    lambda _host: _SPANS,
    unknown=N_(
        "The overview covers 7, 30 or 90 days, not {name}. For another number of days, use dbwapi "
        "ai usage."
    ),
)
_DAYS_OR_PLAYER = Token(
    lambda host: [*_SPANS, *(player.name for player in host.game.roster.online.values())]
)


@COMMANDS.command("ai status", "Show how many requests are in progress, and how many are waiting")
async def status(host: Host, sender: Sender) -> Reply:
    data = {"active": host.ai.queue.active, "queued": host.ai.queue.waiting}
    return Reply.say("Active requests: {active}, queued: {queued}", **data, data=data)


@COMMANDS.command(
    "ai test [model]", "Send a short test question to the AI, or to one model", model=MODEL
)
async def send_test(host: Host, sender: Sender, model_id: str | None = None) -> Reply:
    models = [model_id] if model_id else []
    host.ai.connect()
    started = time.monotonic()
    if sender.channel.is_through_log:
        # Forged log lines must not use up the models' daily limits.
        host.ledger.spend([Limit(Account("ai test:log"), MAX_TESTS_THROUGH_LOG, _NO_MORE_TESTS)])
    for model in host.config.chat_models:
        if not models or model.id in models:
            host.ai.probation.end_wait(model)
    request = Request(TEST_PROMPT, models, failover=not models, is_test=True)
    try:
        with host.ledger.reserve(Asker("ai test")) as reservation:
            answer = await host.ai.ask(request, reservation, despite_pause=True)
    except AiError as error:
        return _failed_test(host, error, model_id)
    seconds = time.monotonic() - started
    data = {"model": answer.model, "seconds": round(seconds, 3), "text": answer.text}
    shown = data | {"text": Span(shorten(answer.text, 300))}
    return Reply.say("{model} answered in {seconds:.2f} s: {text}", **shown, data=data)


def _failed_test(host: Host, error: AiError, model_id: str | None) -> Reply:
    """Return the reply for a failed test of one model, or of all models.

    A code that speaks of all the models is left out if some of them were not tested.
    """
    chat_models = host.config.chat_models
    tested = [model for model in chat_models if model_id in (None, model.id)]
    speaks_of_all = error.kind in (AiErrorKind.ALL_FAILED, AiErrorKind.NO_MODELS)
    is_misleading = speaks_of_all and 0 < len(tested) < len(chat_models)
    reply = Reply.error(str(error) if is_misleading else f"{error.kind}: {error}")
    return replace(reply, data={"kind": error.kind, "warnings": host.ai.advice_for(tested)})


@COMMANDS.command(
    "ai usage [daysOrPlayer] [page]",
    "Show requests, tokens and costs, with a forecast for the month",
    daysOrPlayer=_DAYS_OR_PLAYER,
    page=Integer(1),
)
async def show_usage(
    host: Host, sender: Sender, days_or_player: str = _USUAL_SPAN, page: int | None = None
) -> Reply:
    return await usage_view.report(host, sender, days_or_player, page)


@COMMANDS.command("ai overview [days]", "Show a summary of the last 7, 30 or 90 days", days=_SPAN)
async def show_overview(host: Host, sender: Sender, days: str = _USUAL_SPAN) -> Reply:
    return await overview_view.report(host, sender, int(days))


add_error_commands(COMMANDS, "ai", N_("Show the latest AI errors"), N_("No AI errors."))
