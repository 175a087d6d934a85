"""The command `knowledge plan`, which works out the materials and the steps for an item."""

import msgspec

from bridge.commands.command import Group, Sender
from bridge.commands.parser.arguments import Integer
from bridge.host import Host
from bridge.knowledge.cards.labels import Labels
from bridge.knowledge.cards.plans import plan_card
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.planning.plan import MAX_PLAN_COUNT, Plan
from bridge.knowledge.planning.report import report
from bridge.knowledge.service import Knowledge
from bridge.text.spans import Reply

PLAN_COMMANDS = Group()


@PLAN_COMMANDS.command(
    "knowledge plan <item> [count] [player]",
    "Show the materials and the steps for an item, less what a player carries",
    count=Integer(1, MAX_PLAN_COUNT),
)
async def show_plan(
    host: Host, sender: Sender, item: str, count: int = 1, name: str | None = None
) -> Reply:
    player = await host.game.find_player(name) if name else None
    may_wait = not sender.channel.is_through_log
    return await host.shared(Knowledge).plan(item, count, player, _as_reply, may_wait=may_wait)


def _as_reply(catalog: Catalog, plan: Plan) -> Reply:
    """Return a plan's card, and all of the plan as data."""
    data = msgspec.to_builtins(report(catalog, plan))
    return Reply.ok(*plan_card(Labels(catalog), plan).body, data=data)
