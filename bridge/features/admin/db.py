"""`dbwapi db ...`"""

import json
from functools import partial
from typing import NamedTuple

from bridge.commands.command import Effect, Group, Sender
from bridge.commands.parser.arguments import Rest, Token
from bridge.commands.parser.reader import quote
from bridge.common import strict_json
from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _
from bridge.common.text import Reply, Span, faint, styled, styled_plural, value
from bridge.common.wording import did_you_mean, shorten
from bridge.features.admin.error_history import add_error_commands
from bridge.host import Host
from bridge.store.category import Db

COMMANDS = Group(
    category=Token(lambda host: host.store.categories),
    player=Token(lambda host: host.game.roster.online),
    value=Rest(),
)

_CHAT_LENGTH = 2000


class _Place(NamedTuple):
    label: str
    db: Db


@COMMANDS.add("db list", N_("List the categories"))
async def list_categories(host: Host, sender: Sender) -> Reply:
    store = host.store
    names = sorted(store.categories)
    unused = [name for name in store.names_on_disk() if name not in names]
    data = {"categories": names, "unregistered": unused}
    reply = Reply.say("Categories: {number}", number=len(names), data=data)
    return reply.lines([sender.link(f"db info {quote(name)}", name)] for name in names).lines(
        [faint(_("{name} (on disk, but nothing has registered it)", name=name))] for name in unused
    )


@COMMANDS.add("db info <category>", N_("Show its folder, keys and cached players"))
async def info(host: Host, sender: Sender, name: str) -> Reply:
    category = host.store.category(name)
    keys = await category.global_db.in_thread(category.global_db.keys)
    data = {
        "path": str(category.folder),
        "globalKeys": keys,
        "cachedPlayers": category.cached_players,
    }
    listed = faint(_fit(sender, ", ".join(keys)))
    return Reply.say("Category {name}", name=name, data=data).lines(
        [
            styled("Path: {path}", path=category.folder),
            styled("Global keys: {number} {keys}", number=len(keys), keys=listed),
            styled("Cached players: {number}", number=category.cached_players),
        ]
    )


@COMMANDS.add("db get <category> global [key]", N_("Show a value, or the keys"))
async def get_global(host: Host, sender: Sender, name: str, key: str | None = None) -> Reply:
    return await _get(sender, _global(host, name), key)


@COMMANDS.add(
    "db get <category> player <player> [key]", N_("The same for a player, by name or UUID")
)
async def get_for_player(
    host: Host, sender: Sender, name: str, player: str, key: str | None = None
) -> Reply:
    if sender.player and host.store.category(name).is_private:
        raise BridgeError("That category is private to each player. Use dbwapi in a shell.")
    return await _get(sender, await _of_player(host, name, player), key)


def _is_registered(host: Host, sender: Sender, name: str, *_others: str) -> None:
    host.store.category(name)


_change = partial(COMMANDS.add, effect=Effect.RISKY, guard=_is_registered)


@_change("db set <category> global <key> <value>", N_("Store JSON, or else text"))
async def set_global(host: Host, sender: Sender, name: str, key: str, typed: str) -> Reply:
    return await _set(sender, _global(host, name), key, typed)


@_change("db set <category> player <player> <key> <value>", N_("The same for a player"))
async def set_for_player(
    host: Host, sender: Sender, name: str, player: str, key: str, typed: str
) -> Reply:
    return await _set(sender, await _of_player(host, name, player), key, typed)


@_change("db delete <category> global <key>", N_("Delete a value"))
async def delete_global(host: Host, sender: Sender, name: str, key: str) -> Reply:
    return await _delete(_global(host, name), key)


@_change("db delete <category> player <player> <key>", N_("The same for a player"))
async def delete_for_player(host: Host, sender: Sender, name: str, player: str, key: str) -> Reply:
    return await _delete(await _of_player(host, name, player), key)


@COMMANDS.add("db save", N_("Write the error log and the counts now"), Effect.ADJUST)
async def save(host: Host, sender: Sender) -> Reply:
    await host.state.flush()
    saved = styled_plural(
        "Saved. Every value is on disk, and {count} error went to the error log.",
        "Saved. Every value is on disk, and {count} errors went to the error log.",
        await host.flush_errors(),
    )
    return Reply.ok(saved)


add_error_commands(COMMANDS, "db", N_("Show the latest store errors"), N_("No store errors."))


def _global(host: Host, name: str) -> _Place:
    return _Place(name, host.store.category(name).global_db)


async def _of_player(host: Host, name: str, typed: str) -> _Place:
    db, player = host.store.category(name).player_db, await host.game.find_player(typed)
    return _Place(
        _("{category}, for {player}", category=name, player=player.name), db.of(player.uuid)
    )


async def _get(sender: Sender, place: _Place, key: str | None) -> Reply:
    keys = await place.db.in_thread(place.db.keys)
    if key is None:
        listed = _fit(sender, ", ".join(keys)) or _("none")
        shown = styled("Keys in {place}: {keys}", place=Span(place.label), keys=listed)
        return Reply.ok(shown, data={"keys": keys})
    if key not in keys:
        raise _no_such_key(place, key, keys)
    stored = await place.db.in_thread(place.db.get, key)
    return Reply.ok(value(key), " = ", value(_as_json(sender, stored)), data={"value": stored})


async def _set(sender: Sender, place: _Place, key: str, typed: str) -> Reply:
    try:
        stored = strict_json.loads(typed)
    except json.JSONDecodeError as error:
        if typed.lstrip()[:1] in '{["':
            raise BridgeError(
                "That starts like JSON but is not: {error}. Mend it, or put it in double quotes to "
                "store it as text.",
                error=error,
            ) from None
        stored = typed
    except ValueError as error:
        raise BridgeError("Nothing was changed: {error}.", error=error) from None
    await place.db.in_thread(place.db.set, key, stored)
    shown = _as_json(sender, stored)
    return Reply.say(
        "Set {key} to {value} in {place}.", key=key, value=shown, place=Span(place.label)
    )


async def _delete(place: _Place, key: str) -> Reply:
    if not await place.db.in_thread(place.db.delete, key):
        raise _no_such_key(place, key, await place.db.in_thread(place.db.keys))
    return Reply.say("Deleted {key} from {place}.", key=key, place=Span(place.label))


def _no_such_key(place: _Place, key: str, keys: list[str]) -> BridgeError:
    hint = did_you_mean(key, keys[:1000]) or _("With no key, db get lists those that there are.")
    return BridgeError(
        "There is no key {key} in {place}. {hint}",
        key=shorten(key, 80),
        place=place.label,
        hint=hint,
    )


def _as_json(sender: Sender, stored: object) -> str:
    return _fit(sender, json.dumps(stored, ensure_ascii=False))


def _fit(sender: Sender, text: str) -> str:
    if sender.player and len(text) > _CHAT_LENGTH:
        return _("{text} (dbwapi in a shell shows all of it)", text=shorten(text, _CHAT_LENGTH))
    return text
