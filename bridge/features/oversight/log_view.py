"""The command `ai log`."""

import asyncio

import msgspec

from bridge.commands.command import Channel, Group, Sender
from bridge.commands.paging import ListPage
from bridge.commands.parser.arguments import Token
from bridge.commands.parser.reader import quote
from bridge.common.errors import DeniedError
from bridge.common.i18n import N_, _, ngettext
from bridge.features.oversight import listing
from bridge.features.oversight.questions import Entry
from bridge.features.oversight.recorder import Recorder
from bridge.text.spans import Part, Reply, dollars

COMMANDS = Group(player=Token(lambda recorder: recorder.host.game.roster.online), page=listing.PAGE)

_PAST_THE_END = N_("There is no page {page}. Try a lower number.")
_OUTCOMES = {"failed": N_("no answer"), "blocked": N_("blocked word")}


@COMMANDS.command(
    "ai log [player] [page]",
    "Show the latest questions. The text of private questions is hidden by default",
)
async def show_log(
    recorder: Recorder, sender: Sender, name: str | None = None, page: int = 1
) -> Reply:
    host = recorder.host
    try:
        uuid = (await host.game.find_player(name)).uuid if name else ""
    except DeniedError:
        if not (name and name.isdecimal()):
            raise
        message = N_("There is no player {name}. For that page of the log, run {link}")
        return Reply.deny(message, name=name, link=sender.link(f"ai log page {name}"))
    await recorder.catch_up()
    size = listing.row_limit(sender)
    found = await asyncio.to_thread(
        recorder.questions.latest, size + 1, recorder.shown_period(), uuid, skip=(page - 1) * size
    )
    entries = found[-size:]
    if not await listing.may_read_private(host, sender):
        entries = [entry if entry.is_public else entry.without_text() for entry in entries]
    if not entries:
        empty = _PAST_THE_END if page > 1 else N_("There are no recent questions.")
        return Reply.say(empty if recorder.settings.days else listing.OFF, page=page, data=[])
    title = N_("The latest questions:") if page == 1 else N_("Earlier questions:")
    lines = [line for entry in entries for line in _entry_lines(entry, sender)]
    data = [msgspec.to_builtins(entry) | {"isOldest": False} for entry in entries]
    data[0]["isOldest"] = len(found) <= size
    reply = Reply.say(title, data=data).lines(lines)
    if sender.channel is Channel.PAGE:  # It has its own pager, so the log need not be counted.
        return reply
    total = await asyncio.to_thread(recorder.questions.count, recorder.shown_period(), uuid)
    command = f"ai log {quote(name) if name else 'page'}"
    return ListPage(range(total), page, size).with_footer(reply, sender, command)


@COMMANDS.command("ai log page <page>", "Show everyone's earlier questions")
async def show_log_page(recorder: Recorder, sender: Sender, page: int) -> Reply:
    return await show_log(recorder, sender, None, page)


def _entry_lines(entry: Entry, sender: Sender) -> list[list[Part]]:
    """Format a logged question: a heading, then the question and the answer if they are kept."""
    notes = [] if entry.is_public else [_("private")]
    if entry.outcome in _OUTCOMES:
        notes.append(_(_OUTCOMES[entry.outcome]))
    if entry.tokens or entry.outcome not in _OUTCOMES:
        notes.append(ngettext("{count} token", "{count} tokens", entry.tokens))
    if entry.usd:
        notes.append(dollars(entry.usd))
    notes += listing.origin_notes(entry.kind, entry.model)
    return [
        listing.heading(entry.time, entry.player, entry.trigger, notes),
        *listing.exchange_lines(sender, entry.question, entry.answer),
    ]
