"""What `ai log`, `ai reports` and `ai unanswered` share in how they list things."""

from datetime import datetime

from bridge.commands.command import Channel, Sender
from bridge.commands.parser.arguments import Integer
from bridge.commands.parser.reader import quote
from bridge.common.i18n import N_, _
from bridge.conversations.question import AnswerKind
from bridge.host import Host
from bridge.text.spans import Part, Span, faint, shorten, styled, value

OFF = N_("The question log is turned off. To turn it on, run dbwapi config set questionLog.days 7")
PAGE = Integer(1, 100_000)

_SHOWN_IN_GAME = 10
_SHOWN_ON_PAGE = 20
_SHOWN_ELSEWHERE = 50
_LENGTH_IN_GAME = 150
_HOVER_LENGTH = 500
_KINDS = {"instant": N_("instant answer"), "approved": N_("approved answer")}


def row_limit(sender: Sender, in_game: int = _SHOWN_IN_GAME, on_page: int = _SHOWN_ON_PAGE) -> int:
    """Return how many rows to show, which is fewer in the game and on the admin page."""
    if sender.channel is Channel.PAGE:
        return on_page
    return in_game if sender.player else _SHOWN_ELSEWHERE


async def may_read_private(host: Host, sender: Sender) -> bool:
    """Return True if the sender may read the text of private questions.

    A player must be an op, since a server may let every player use `/dbwapi`. No player may read it
    on a server where anyone can take an op's name.
    """
    if not sender.player:
        return True
    return host.game.trusts_names and await host.game.op_level(sender.player) > 0


def heading(time: float, player: str, trigger: str, notes: list[str]) -> list[Part]:
    """Return the line that says when a question was asked, by whom, and what to note about it."""
    when = f"{datetime.fromtimestamp(time):%m-%d %H:%M} "
    return [faint(when), value(player), f" {trigger} ", faint(", ".join(notes))]


def origin_notes(kind: AnswerKind | None, model: str | None) -> list[str]:
    """Return the note that says who wrote an answer, or nothing if that is not known."""
    if kind and kind in _KINDS:
        return [_(_KINDS[kind])]
    return [model] if model else []


def exchange_lines(sender: Sender, question: str | None, answer: str | None) -> list[list[Part]]:
    """Return a line for a question and one for its answer, if their text is given."""
    labelled = (N_("  Q: {text}"), question), (N_("  A: {text}"), answer)
    return [[styled(label, text=_fitted(text, sender))] for label, text in labelled if text]


def teach_link(sender: Sender, question: str) -> Span:
    """Return a link that starts `ai teach` for a question, and leaves the answer to be typed."""
    link = sender.link(f'ai teach {quote(question)} "', _("[teach]"))
    return link._replace(hover=_('Type the right answer, and end it with a " mark'))


def _fitted(text: str, sender: Sender) -> Span:
    """Return text whole, or in the game, cut short with more of it on hover."""
    if not sender.player or len(text) <= _LENGTH_IN_GAME:
        return Span(text)
    return Span(shorten(text, _LENGTH_IN_GAME), hover=shorten(text, _HOVER_LENGTH))
