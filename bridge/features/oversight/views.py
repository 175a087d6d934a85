"""The commands `ai log` and `ai unanswered`."""

import asyncio
import contextlib
import re
from datetime import datetime

import msgspec

from bridge.commands.command import Group, Sender
from bridge.commands.parser.arguments import Token
from bridge.common.errors import ConfigError
from bridge.common.i18n import N_, _, ngettext
from bridge.features.oversight.questions import Entry
from bridge.features.oversight.recorder import Recorder
from bridge.host import Host
from bridge.text.spans import Part, Reply, Span, dollars, faint, shorten, styled, value

COMMANDS = Group(player=Token(lambda recorder: recorder.host.game.roster.online))

_SHOWN_IN_GAME = 10
_SHOWN_ELSEWHERE = 50
_LENGTH_IN_GAME = 150
_OFF = N_("Nothing is kept: days is 0 under [questionLog].")
_OUTCOMES = {"failed": N_("no answer"), "blocked": N_("blocked word")}


@COMMANDS.command(
    "ai log [player]", "Show the latest questions; of private ones, only who and when"
)
async def show_log(recorder: Recorder, sender: Sender, name: str | None = None) -> Reply:
    host = recorder.host
    uuid = (await host.game.find_player(name)).uuid if name else ""
    await recorder.prune()
    period = recorder.shown_period()
    entries = await asyncio.to_thread(recorder.questions.latest, _row_limit(sender), period, uuid)
    if not await _may_read_private(host, sender):
        entries = [entry if entry.is_public else entry.without_text() for entry in entries]
    if not entries:
        return Reply.say(N_("No questions lately.") if recorder.settings.days else _OFF, data=[])
    reply = Reply.say("The latest questions:", data=msgspec.to_builtins(entries))
    return reply.lines(line for entry in entries for line in _entry_lines(entry, sender))


@COMMANDS.command(
    "ai unanswered", "List the words that several players searched for with no result"
)
async def show_unanswered(recorder: Recorder, sender: Sender) -> Reply:
    await recorder.prune()
    names = await _words_of_player_names(recorder.host)
    rows = recorder.words.most_asked(recorder.shown_period())
    found = [row for row in rows if row.word not in names][: _row_limit(sender)]
    if not found:
        empty = N_("No word has been searched for with no result by two players yet.")
        return Reply.say(empty if recorder.settings.days else _OFF, data=[])
    data = [row._asdict() for row in found]
    return Reply.say("Asked about, but not in your notes:", data=data).lines(
        [
            value(row.word),
            " ",
            ngettext("{count} question", "{count} questions", row.times),
            ", ",
            ngettext("{count} player", "{count} players", row.players),
        ]
        for row in found
    )


def _row_limit(sender: Sender) -> int:
    """Return how many rows to show, which is fewer in the game."""
    return _SHOWN_IN_GAME if sender.player else _SHOWN_ELSEWHERE


async def _may_read_private(host: Host, sender: Sender) -> bool:
    """Return True if the sender may read the text of private questions.

    A player must be an op, since a server may let every player use `/dbwapi`. No player may read it
    on a server where anyone can take an op's name.
    """
    if not sender.player:
        return True
    return host.game.trusts_names and await host.game.op_level(sender.player) > 0


async def _words_of_player_names(host: Host) -> set[str]:
    """Return the known players' names, split into words as a search splits them."""
    players = list(host.game.roster.online.values())
    with contextlib.suppress(ConfigError):
        players += await host.game.known_players()
    return {piece for player in players for piece in re.split(r"[\W_]", player.name.casefold())}


def _entry_lines(entry: Entry, sender: Sender) -> list[list[Part]]:
    """Format a logged question: a heading, then the question and the answer if they are kept."""
    notes = [] if entry.is_public else [_("private")]
    if entry.outcome in _OUTCOMES:
        notes.append(_(_OUTCOMES[entry.outcome]))
    if entry.tokens or entry.outcome not in _OUTCOMES:
        notes.append(ngettext("{count} token", "{count} tokens", entry.tokens))
    if entry.usd:
        notes.append(dollars(entry.usd))
    when = f"{datetime.fromtimestamp(entry.time):%m-%d %H:%M} "
    lines: list[list[Part]] = [
        [faint(when), value(entry.player), f" {entry.trigger} ", faint(", ".join(notes))]
    ]
    for label, text in ((N_("  Q: {text}"), entry.question), (N_("  A: {text}"), entry.answer)):
        if text:
            shown = shorten(text, _LENGTH_IN_GAME) if sender.player else text
            lines.append([styled(label, text=Span(shown))])
    return lines
