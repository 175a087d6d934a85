"""`dbwapi gateway ...`"""

import re

from bridge.commands.call import Call, Effect, Group
from bridge.common.errors import BridgeError
from bridge.common.secrets import mask_possible_keys
from bridge.common.text import Reply, faint, value
from bridge.common.wording import did_you_mean, shorten
from bridge.frontends.gateway.clients import Client, clients_of
from bridge.frontends.gateway.service import base_url, why_not_listening
from bridge.parser.arguments import Token
from bridge.store.store import PACK_PREFIX, check_name

COMMANDS = Group()
MAX_NAME_LENGTH = 32

_NAME = Token(suggest=lambda call: clients_of(call.core).by_name)
_CATEGORY = Token(suggest=lambda call: call.core.store.categories)


@COMMANDS.add("gateway list", "Show the address, the tokens' names and their categories")
async def list_tokens(call: Call) -> Reply:
    clients = sorted(clients_of(call.core).by_name.items())
    url, problem = base_url(call.core.config.settings.gateway), why_not_listening(call.core)
    data = {
        "url": url,
        "problem": problem,
        "tokens": [{"name": name, "categories": client.categories} for name, client in clients],
    }
    reply = Reply.ok("Gateway at ", value(url), ", tokens: ", value(len(clients)), data=data).lines(
        (value(name), " ", faint(", ".join(client.categories) or "no categories"))
        for name, client in clients
    )
    return reply.warn(problem) if problem else reply


def _guard_add(call: Call, name: str) -> None:
    if call.sender.way.is_through_log:
        raise BridgeError(
            "A token is shown only in a shell or the bridge's console, where no log keeps it. Run "
            "dbwapi gateway add there."
        )
    if not (len(name) <= MAX_NAME_LENGTH and re.fullmatch(r"[\w.-]+", name)):
        raise BridgeError(
            f"A token's name is up to {MAX_NAME_LENGTH} letters, digits, _, . and -, such as lobby."
        )
    if name in clients_of(call.core).by_name:
        raise BridgeError(
            f"There is a token named {name} already. Choose another name, or to replace it, first "
            f"run dbwapi gateway remove {name}."
        )


@COMMANDS.add("gateway add <name>", "Make a token, and show it once", Effect.RISKY, _guard_add)
async def add(call: Call, name: str) -> Reply:
    token = await clients_of(call.core).add(name)
    url, problem = base_url(call.core.config.settings.gateway), why_not_listening(call.core)
    data = {"name": name, "url": url, "token": token}
    reply = Reply.ok("Added ", value(name), ". Its base URL is ", value(url), data=data)
    # Last and unstyled, so that a script can take the last word.
    return (reply.warn(problem) if problem else reply).line(
        f"Its token is shown only this once: {token}"
    )


def _known_client(call: Call, name: str) -> Client:
    clients = clients_of(call.core).by_name
    if name not in clients:
        hint = did_you_mean(name, clients) or " See dbwapi gateway list."
        raise BridgeError(f"No token is named {shorten(mask_possible_keys(name), 40)}.{hint}")
    return clients[name]


@COMMANDS.add(
    "gateway remove <name>", "Stop a token at once", Effect.RISKY, _known_client, name=_NAME
)
async def remove(call: Call, name: str) -> Reply:
    await clients_of(call.core).remove(name)
    return Reply.ok("Removed ", value(name), ". The values that it stored are kept.")


def _guard_grant(call: Call, name: str, category: str) -> None:
    _known_client(call, name)
    check_name(category)
    if category.casefold().startswith(PACK_PREFIX):
        call.core.store.category(category)  # Only a datapack may make one of these.


@COMMANDS.add(
    "gateway grant <name> <category>",
    "Let a token read and write a category, new or not",
    Effect.RISKY,
    _guard_grant,
    name=_NAME,
    category=_CATEGORY,
)
async def grant(call: Call, name: str, category: str) -> Reply:
    call.core.store.register(category)
    await clients_of(call.core).grant(name, category)
    return Reply.ok(value(name), " can now read and write ", value(category), ".")


def _guard_revoke(call: Call, name: str, category: str) -> None:
    granted = _known_client(call, name).categories
    if category not in granted:
        hint = did_you_mean(category, granted) or " See dbwapi gateway list."
        raise BridgeError(f"{name} was not granted {shorten(category, 64)}.{hint}")


@COMMANDS.add(
    "gateway revoke <name> <category>",
    "Take a category away from a token",
    Effect.RISKY,
    _guard_revoke,
    name=_NAME,
    category=_CATEGORY,
)
async def revoke(call: Call, name: str, category: str) -> Reply:
    await clients_of(call.core).revoke(name, category)
    return Reply.ok(value(name), " can no longer use ", value(category), ".")
