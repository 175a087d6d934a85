"""Defines the `dbwapi gateway` commands, which manage tokens and their categories."""

import re

from bridge.commands.command import Effect, Group, Known, Sender
from bridge.commands.parser.arguments import Token
from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _, did_you_mean
from bridge.features.gateway.service import Gateway
from bridge.store.store import PACK_PREFIX, check_name
from bridge.text.spans import Reply, faint, value

MAX_TOKEN_NAME_LENGTH = 32
"""Limit: The name of a gateway token. `gateway add` refuses a longer name."""

COMMANDS = Group(
    name=Known(
        lambda gateway: gateway.clients.by_name,
        N_("There is no gateway token named {name}. {hint}"),
        "gateway list",
    ),
    category=Token(lambda gateway: gateway.host.store.categories),
)


@COMMANDS.command(
    "gateway list", "Show the gateway's URL, and each token's name and store categories"
)
async def list_tokens(gateway: Gateway, sender: Sender) -> Reply:
    clients = sorted(gateway.clients.by_name.items())
    problem = gateway.why_not_listening()
    tokens = [{"name": name, "categories": client.categories} for name, client in clients]
    data = {"url": gateway.url, "problem": problem, "tokens": tokens}
    reply = Reply.say(
        "The gateway's URL is {url}. Gateway tokens: {number}",
        **data,
        number=len(tokens),
        data=data,
    )
    return reply.lines(
        (value(name), " ", faint(", ".join(client.categories) or _("no categories")))
        for name, client in clients
    ).warn(problem)


def _guard_add(gateway: Gateway, sender: Sender, name: str) -> None:
    """Refuse to add a token where a log would record it, or under a bad or taken name."""
    if sender.channel.is_through_log:
        raise BridgeError(
            "A gateway token is secret, so it cannot be shown here. Run dbwapi gateway add in a "
            "terminal or in the bridge console."
        )
    if not (len(name) <= MAX_TOKEN_NAME_LENGTH and re.fullmatch(r"[\w.-]+", name)):
        raise BridgeError(
            "A token's name may have up to {limit} letters, digits, dots, _ and -. Choose a name "
            "such as lobby.",
            limit=MAX_TOKEN_NAME_LENGTH,
        )
    if name in gateway.clients.by_name:
        raise BridgeError(
            "A token named {name} already exists. Choose another name. To replace the token, first "
            "run dbwapi gateway remove {name}.",
            name=name,
        )


@COMMANDS.command(
    "gateway add <name>",
    "Create a gateway token for a mod or another server",
    Effect.RISKY,
    _guard_add,
    name=Token(),
)
async def add(gateway: Gateway, sender: Sender, name: str) -> Reply:
    token = await gateway.clients.add(name)
    url = gateway.url
    data = {"name": name, "url": url, "token": token}
    reply = Reply.say(
        "Added the gateway token {name}. Give the mod or server this base URL: {url}",
        name=name,
        url=url,
        data=data,
    )
    # The token comes last and has no style, so that a script can take the last word.
    shown = _(
        "Use this token as the API key. Copy it now, because it is shown only once: {token}",
        token=token,
    )
    return reply.warn(gateway.why_not_listening()).line(shown)


@COMMANDS.command(
    "gateway remove <name>",
    "Delete a gateway token, and cancel its requests in progress",
    Effect.RISKY,
)
async def remove(gateway: Gateway, sender: Sender, name: str) -> Reply:
    await gateway.clients.remove(name)
    return Reply.say(
        "Removed the gateway token {name}. The values that it saved stay in the store.", name=name
    )


def _guard_grant(gateway: Gateway, sender: Sender, name: str, category: str) -> None:
    """Refuse a bad name, a private category if a player asks, or an unknown datapack category."""
    check_name(category)
    known = gateway.host.store.categories.get(category)
    if sender.player and known and known.is_private:
        raise BridgeError(
            "That category holds players' private data, so you cannot grant it from the game. Run "
            "this command in a terminal."
        )
    if category.casefold().startswith(PACK_PREFIX):
        # This raises if the category does not exist, because only a datapack may create it.
        gateway.host.store.category(category)


@COMMANDS.command(
    "gateway grant <name> <category>",
    "Let a gateway token read and write a store category, which may be new",
    Effect.RISKY,
    _guard_grant,
)
async def grant(gateway: Gateway, sender: Sender, name: str, category: str) -> Reply:
    gateway.host.store.register(category)
    await gateway.clients.set_grant(name, category, is_granted=True)
    return Reply.say(
        "The token {name} can now read and write the category {category}.",
        name=name,
        category=category,
    )


def _guard_revoke(gateway: Gateway, sender: Sender, name: str, category: str) -> None:
    """Refuse to revoke a category that the token was not granted."""
    granted = gateway.clients.by_name[name].categories
    if category not in granted:
        hint = did_you_mean(category, granted, "gateway list")
        raise BridgeError(
            "The token {name} has no access to that category. {hint}", name=name, hint=hint
        )


@COMMANDS.command(
    "gateway revoke <name> <category>",
    "Remove a gateway token's access to a store category",
    Effect.RISKY,
    _guard_revoke,
)
async def revoke(gateway: Gateway, sender: Sender, name: str, category: str) -> Reply:
    await gateway.clients.set_grant(name, category, is_granted=False)
    return Reply.say(
        "The token {name} can no longer use the category {category}.", name=name, category=category
    )
