"""`dbwapi gateway ...`"""

import re

from bridge.commands.command import Effect, Group, Known, Sender
from bridge.commands.parser.arguments import Token
from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _
from bridge.common.text import Reply, faint, styled, value
from bridge.common.wording import did_you_mean, shorten
from bridge.features.gateway.service import Gateway
from bridge.store.store import PACK_PREFIX, check_name

MAX_TOKEN_NAME_LENGTH = 32

COMMANDS = Group(
    name=Known(
        lambda gateway: gateway.clients.by_name,
        unknown=N_("No token is named {name}. {hint}"),
        listing="gateway list",
    ),
    category=Token(lambda gateway: gateway.host.store.categories),
)


@COMMANDS.add("gateway list", N_("Show the address, the tokens' names and their categories"))
async def list_tokens(gateway: Gateway, sender: Sender) -> Reply:
    clients, problem = sorted(gateway.clients.by_name.items()), gateway.why_not_listening()
    tokens = [{"name": name, "categories": client.categories} for name, client in clients]
    heading = styled("Gateway at {url}, tokens: {number}", url=gateway.url, number=len(tokens))
    reply = Reply.ok(heading, data={"url": gateway.url, "problem": problem, "tokens": tokens})
    return reply.lines(
        (value(name), " ", faint(", ".join(client.categories) or _("no categories")))
        for name, client in clients
    ).warn(problem)


def _guard_add(gateway: Gateway, sender: Sender, name: str) -> None:
    if sender.channel.is_through_log:
        raise BridgeError(
            "A token is shown only in a shell or the bridge's console, where no log keeps it. Run "
            "dbwapi gateway add there."
        )
    if not (len(name) <= MAX_TOKEN_NAME_LENGTH and re.fullmatch(r"[\w.-]+", name)):
        raise BridgeError(
            "A token's name is up to {limit} letters, digits, _, . and -, such as lobby.",
            limit=MAX_TOKEN_NAME_LENGTH,
        )
    if name in gateway.clients.by_name:
        raise BridgeError(
            "There is a token named {name} already. Choose another name, or to replace it, first "
            "run dbwapi gateway remove {name}.",
            name=name,
        )


@COMMANDS.add(
    "gateway add <name>",
    N_("Make a token, and show it once"),
    Effect.RISKY,
    _guard_add,
    name=Token(),
)
async def add(gateway: Gateway, sender: Sender, name: str) -> Reply:
    token, url = await gateway.clients.add(name), gateway.url
    data = {"name": name, "url": url, "token": token}
    reply = Reply.say("Added {name}. Its base URL is {url}", name=name, url=url, data=data)
    # Last and unstyled, so that a script can take the last word.
    shown = _("Its token is shown only this once: {token}", token=token)
    return reply.warn(gateway.why_not_listening()).line(shown)


@COMMANDS.add("gateway remove <name>", N_("Stop a token at once"), Effect.RISKY)
async def remove(gateway: Gateway, sender: Sender, name: str) -> Reply:
    await gateway.clients.remove(name)
    return Reply.say("Removed {name}. The values that it stored are kept.", name=name)


def _guard_grant(gateway: Gateway, sender: Sender, name: str, category: str) -> None:
    check_name(category)
    if category.casefold().startswith(PACK_PREFIX):
        gateway.host.store.category(category)  # Only a datapack may make one of these.


@COMMANDS.add(
    "gateway grant <name> <category>",
    N_("Let a token read and write a category, new or not"),
    Effect.RISKY,
    _guard_grant,
)
async def grant(gateway: Gateway, sender: Sender, name: str, category: str) -> Reply:
    gateway.host.store.register(category)
    await gateway.clients.grant(name, category)
    return Reply.say("{name} can now read and write {category}.", name=name, category=category)


def _guard_revoke(gateway: Gateway, sender: Sender, name: str, category: str) -> None:
    granted = gateway.clients.by_name[name].categories
    if category not in granted:
        hint = did_you_mean(category, granted) or _("See dbwapi gateway list.")
        raise BridgeError(
            "{name} was not granted {category}. {hint}",
            name=name,
            category=shorten(category, 64),
            hint=hint,
        )


@COMMANDS.add(
    "gateway revoke <name> <category>",
    N_("Take a category away from a token"),
    Effect.RISKY,
    _guard_revoke,
)
async def revoke(gateway: Gateway, sender: Sender, name: str, category: str) -> Reply:
    await gateway.clients.revoke(name, category)
    return Reply.say("{name} can no longer use {category}.", name=name, category=category)
