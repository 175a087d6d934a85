"""`dbwapi db ...`"""

import asyncio
import json
from functools import partial
from typing import NamedTuple

from bridge.commands.call import Call, Effect, Group
from bridge.commands.error_history import add_error_commands
from bridge.common.errors import BridgeError
from bridge.common.text import Reply, faint, value
from bridge.common.wording import count, did_you_mean, shorten
from bridge.config.decoding import refuse_repeats
from bridge.parser.arguments import Rest, Token
from bridge.parser.reader import quote
from bridge.store.category import Db
from bridge.store.values import MAX_DEPTH

COMMANDS = Group()

_CATEGORY = Token(suggest=lambda call: call.core.store.categories)
_PLAYER = Token(suggest=lambda call: call.core.game.roster.online)
_CHAT_LENGTH = 2000


class _Place(NamedTuple):
    label: str
    db: Db


@COMMANDS.add("db list", "List the categories")
async def list_categories(call: Call) -> Reply:
    store = call.core.store
    names = sorted(store.categories)
    unused = [name for name in await asyncio.to_thread(store.names_on_disk) if name not in names]
    reply = Reply.ok(
        "Categories: ", value(len(names)), data={"categories": names, "unregistered": unused}
    ).lines([call.sender.link(f"db info {quote(name)}", name)] for name in names)
    return reply.lines(
        [faint(f"{name} (on disk, but nothing has registered it)")] for name in unused
    )


@COMMANDS.add("db info <category>", "Show its folder, keys and cached players", category=_CATEGORY)
async def info(call: Call, name: str) -> Reply:
    category = call.core.store.category(name)
    keys = await asyncio.to_thread(category.global_db.keys)
    data = {
        "path": str(category.folder),
        "globalKeys": keys,
        "cachedPlayers": category.cached_players,
    }
    return Reply.ok("Category ", value(name), data=data).lines(
        [
            ("Path: ", value(category.folder)),
            ("Global keys: ", value(len(keys)), " ", faint(_fit(call, ", ".join(keys)))),
            ("Cached players: ", value(category.cached_players)),
        ]
    )


@COMMANDS.add("db get <category> global [key]", "Show a value, or the keys", category=_CATEGORY)
async def get_global(call: Call, name: str, key: str | None = None) -> Reply:
    return await _get(call, _global(call, name), key)


@COMMANDS.add(
    "db get <category> player <player> [key]",
    "The same for a player, by name or UUID",
    category=_CATEGORY,
    player=_PLAYER,
)
async def get_for_player(call: Call, name: str, player: str, key: str | None = None) -> Reply:
    if call.sender.player and call.core.store.category(name).is_private:
        raise BridgeError("That category is private to each player. Use dbwapi in a shell.")
    return await _get(call, await _of_player(call, name, player), key)


def _is_registered(call: Call, name: str, *_: str) -> None:
    call.core.store.category(name)


_change = partial(COMMANDS.add, effect=Effect.RISKY, guard=_is_registered, category=_CATEGORY)


@_change("db set <category> global <key> <value>", "Store JSON, or else text", value=Rest())
async def set_global(call: Call, name: str, key: str, typed: str) -> Reply:
    return await _set(call, _global(call, name), key, typed)


@_change(
    "db set <category> player <player> <key> <value>",
    "The same for a player",
    player=_PLAYER,
    value=Rest(),
)
async def set_for_player(call: Call, name: str, player: str, key: str, typed: str) -> Reply:
    return await _set(call, await _of_player(call, name, player), key, typed)


@_change("db delete <category> global <key>", "Delete a value")
async def delete_global(call: Call, name: str, key: str) -> Reply:
    return await _delete(_global(call, name), key)


@_change("db delete <category> player <player> <key>", "The same for a player", player=_PLAYER)
async def delete_for_player(call: Call, name: str, player: str, key: str) -> Reply:
    return await _delete(await _of_player(call, name, player), key)


@COMMANDS.add("db save", "Write the error log and the counts now", Effect.ADJUST)
async def save(call: Call) -> Reply:
    await call.core.state.flush()
    written = value(count(await call.core.flush_errors(), "error"))
    return Reply.ok("Saved. Every value is on disk, and ", written, " went to the error log.")


add_error_commands(COMMANDS, "db", "store")


def _global(call: Call, name: str) -> _Place:
    return _Place(name, call.core.store.category(name).global_db)


async def _of_player(call: Call, name: str, typed: str) -> _Place:
    db, player = call.core.store.category(name).player_db, await call.core.game.find_player(typed)
    return _Place(f"{name}, for {player.name}", db.of(player.uuid))


async def _get(call: Call, place: _Place, key: str | None) -> Reply:
    keys = await asyncio.to_thread(place.db.keys)
    if key is None:
        listed = value(_fit(call, ", ".join(keys)) or "none")
        return Reply.ok(f"Keys in {place.label}: ", listed, data={"keys": keys})
    if key not in keys:
        raise _no_such_key(place, key, keys)
    stored = await asyncio.to_thread(place.db.get, key)
    return Reply.ok(value(key), " = ", value(_as_json(call, stored)), data={"value": stored})


async def _set(call: Call, place: _Place, key: str, typed: str) -> Reply:
    try:
        stored = json.loads(typed, object_pairs_hook=refuse_repeats)
    except RecursionError:
        raise BridgeError(f"The value is nested over {MAX_DEPTH} deep. Flatten it.") from None
    except ValueError as error:
        is_prose = isinstance(error, json.JSONDecodeError) and typed.lstrip()[:1] not in '{["'
        if not is_prose:
            raise BridgeError(
                f"That starts like JSON but is not: {error}. Mend it, or put it in double quotes "
                "to store it as text."
            ) from None
        stored = typed
    await asyncio.to_thread(place.db.set, key, stored)
    return Reply.ok(
        "Set ", value(key), " to ", value(_as_json(call, stored)), f" in {place.label}."
    )


async def _delete(place: _Place, key: str) -> Reply:
    if not await asyncio.to_thread(place.db.delete, key):
        raise _no_such_key(place, key, await asyncio.to_thread(place.db.keys))
    return Reply.ok("Deleted ", value(key), f" from {place.label}.")


def _no_such_key(place: _Place, key: str, keys: list[str]) -> BridgeError:
    hint = did_you_mean(key, keys[:1000]) or " With no key, db get lists those that there are."
    return BridgeError(f"There is no key {shorten(key, 80)} in {place.label}.{hint}")


def _as_json(call: Call, stored: object) -> str:
    return _fit(call, json.dumps(stored, ensure_ascii=False))


def _fit(call: Call, text: str) -> str:
    if call.sender.player and len(text) > _CHAT_LENGTH:
        return f"{shorten(text, _CHAT_LENGTH)} (dbwapi in a shell shows all of it)"
    return text
