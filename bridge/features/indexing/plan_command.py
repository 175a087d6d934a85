"""The command `knowledge plan`, which works out the materials and the steps for an item."""

import re
from dataclasses import dataclass

import msgspec

from bridge.commands.command import Group, Sender
from bridge.commands.parser.arguments import Integer, Token
from bridge.commands.parser.reader import Reader, in_quotes, quote
from bridge.common.errors import DeniedError
from bridge.host import Host
from bridge.knowledge.cards.labels import Labels
from bridge.knowledge.cards.plans import plan_card
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.planning.plan import MAX_PLAN_COUNT, Plan
from bridge.knowledge.planning.report import report
from bridge.knowledge.service import Knowledge
from bridge.text.spans import Reply, styled

PLAN_COMMANDS = Group()

_COUNT = r"-?[0-9][0-9.,]*"  # It matches 1.5 and 1,000 too, so that they get a syntax error.
_PLAYER = r"""(?:["'].*|[^ ]+)"""
_COUNT_FIRST = re.compile(r"([0-9]{1,9}) +(.+)")
_NAME_WITHOUT_QUOTES = re.compile(rf"""[^ "'].*?(?=(?: {_COUNT}(?: {_PLAYER})?)? ?$)""")


@dataclass(frozen=True)
class ItemName(Token):
    """An item's id or name, which needs no quotes even if it has several words.

    It is the rest of the line, except for a count at the end, or a count and a player.
    """

    def read(self, reader: Reader) -> str:
        found = _NAME_WITHOUT_QUOTES.match(reader.text, reader.cursor)
        if not found:
            return reader.read_token()
        reader.cursor = found.end()
        return found[0]


@PLAN_COMMANDS.command(
    "knowledge plan <item> [count] [player]",
    "Show the materials and the steps to make an item. Name a player to use their inventory",
    item=ItemName(),
    count=Integer(1, MAX_PLAN_COUNT),
)
async def show_plan(
    host: Host, sender: Sender, item: str, count: int | None = None, name: str | None = None
) -> Reply:
    try:
        player = await host.game.find_player(name) if name else None
    except DeniedError as error:
        return _suggest_quotes(sender, error, f"{item} {count} {name}")
    may_wait = not sender.channel.is_through_log
    try:
        return await host.shared(Knowledge).plan(item, count, player, _as_reply, may_wait=may_wait)
    except DeniedError as error:
        if count is None and (found := _COUNT_FIRST.fullmatch(item)):  # As players type it.
            return await show_plan(host, sender, found[2], int(found[1]))
        first_words, _space, last_word = item.rpartition(" ")
        if first_words and not player and await _is_player(host, last_word):
            return _suggest_count(sender, error, f"{quote(first_words)} {count or 1} {last_word}")
        raise


def _as_reply(catalog: Catalog, plan: Plan) -> Reply:
    """Return a plan's card, and all of the plan as data."""
    data = msgspec.to_builtins(report(catalog, plan))
    return Reply.ok(*plan_card(Labels(catalog), plan).body, data=data)


async def _is_player(host: Host, name: str) -> bool:
    """Return True if the server knows a player of this name."""
    try:
        await host.game.find_player(name)
    except DeniedError:
        return False
    return True


def _suggest_quotes(sender: Sender, error: DeniedError, words: str) -> Reply:
    """Return the error for an unknown player, who may be the end of a name like Tier 2 Drill."""
    link = sender.link(f"knowledge plan {in_quotes(words)}")
    return Reply.error(str(error)).line(
        styled("If all of those words are the item's name, send {command}", command=link)
    )


def _suggest_count(sender: Sender, error: DeniedError, arguments: str) -> Reply:
    """Return the error for a player's name that was read as part of the item's name."""
    link = sender.link(f"knowledge plan {arguments}")
    return Reply.error(str(error)).line(
        styled(
            "To use a player's inventory, put a count before their name: {command}", command=link
        )
    )
