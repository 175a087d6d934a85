"""`dbwapi db ...`"""

import json
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from bridge.commands.command import Effect, Group, Handler, Sender
from bridge.commands.parser.arguments import Rest, Token
from bridge.commands.parser.reader import quote
from bridge.common import strict_json
from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _, did_you_mean, ngettext
from bridge.features.admin.error_history import add_error_commands
from bridge.host import Host
from bridge.store.category import Db
from bridge.text.spans import Reply, faint, shorten, value

COMMANDS = Group(
    category=Token(lambda host: host.store.categories),
    player=Token(lambda host: host.game.roster.online),
    value=Rest(),
)

_CHAT_LENGTH = 2000
_SAME = N_("The same for a player, by name or UUID")
_NOT_JSON = N_(
    "That starts like JSON but is not: {error}. Mend it, or put it in double quotes to store it as "
    "text."
)


class _Place(NamedTuple):
    label: str
    db: Db


@COMMANDS.command("db list", "List the categories")
async def list_categories(host: Host, sender: Sender) -> Reply:
    store = host.store
    names = sorted(store.categories)
    unused = [name for name in store.names_on_disk() if name not in names]
    data = {"categories": names, "unregistered": unused}
    reply = Reply.say("Categories: {number}", number=len(names), data=data)
    return reply.lines([sender.link(f"db info {quote(name)}", name)] for name in names).lines(
        [faint(_("{name} (on disk, but nothing has registered it)", name=name))] for name in unused
    )


@COMMANDS.command("db info <category>", "Show its folder, keys and cached players")
async def info(host: Host, sender: Sender, name: str) -> Reply:
    category = host.store.category(name)
    keys = await category.global_db.in_thread(category.global_db.keys)
    path, players = host.folder.where(category.folder), category.cached_players
    data = {"path": path, "globalKeys": keys, "cachedPlayers": players}
    message = N_(
        "Category {name}\nPath: {path}\nGlobal keys: {number} {keys}\nCached players: "
        "{cachedPlayers}"
    )
    listed = faint(_fit(sender, ", ".join(keys)))
    return Reply.say(message, **data, name=name, number=len(keys), keys=listed, data=data)


def _for_each_place(usage: str, summary: str, effect: Effect) -> Callable[[Handler], None]:
    """Declare a command twice: for the global values, and for a player's."""

    def declare(handler: Handler) -> None:
        @COMMANDS.command(usage.format("global"), summary, effect, partial(_check, False))
        async def for_all(host: Host, sender: Sender, name: str, *rest: str) -> Reply:
            return await handler(sender, _Place(name, host.store.category(name).global_db), *rest)

        @COMMANDS.command(usage.format("player <player>"), _SAME, effect, partial(_check, True))
        async def for_player(host: Host, sender: Sender, name: str, who: str, *rest: str) -> Reply:
            category, player = host.store.category(name), await host.game.find_player(who)
            label = _("{category}, for {player}", category=name, player=player.name)
            return await handler(sender, _Place(label, category.db(player.uuid)), *rest)

    return declare


def _check(is_for_player: bool, host: Host, sender: Sender, name: str, *_others: str) -> None:
    if host.store.category(name).is_private and is_for_player and sender.player:
        raise BridgeError("That category is private to each player. Use dbwapi in a shell.")


@_for_each_place("db get <category> {} [key]", N_("Show a value, or the keys"), Effect.SHOW)
async def get(sender: Sender, place: _Place, key: str | None = None) -> Reply:
    keys, stored = await place.db.in_thread(lambda: (place.db.keys(), place.db.get(key or "")))
    if key is None:
        listed = _fit(sender, ", ".join(keys)) or _("none")
        return Reply.say(
            "Keys in {place}: {keys}", place=place.label, keys=listed, data={"keys": keys}
        )
    if key not in keys:
        return _no_such_key(place, key, keys)
    return Reply.ok(value(key), " = ", value(_as_json(sender, stored)), data={"value": stored})


@_for_each_place("db set <category> {} <key> <value>", N_("Store JSON, or else text"), Effect.RISKY)
async def put(sender: Sender, place: _Place, key: str, typed: str) -> Reply:
    try:
        stored = strict_json.loads(typed)
    except ValueError as error:
        if not isinstance(error, json.JSONDecodeError) or typed.lstrip()[:1] in '{["':
            where = getattr(error, "colno", None)
            why = _("there is a mistake at character {place}", place=where) if where else error
            raise BridgeError(_NOT_JSON, error=why) from None
        stored = typed
    await place.db.in_thread(place.db.set, key, stored)
    shown = _as_json(sender, stored)
    return Reply.say("Set {key} to {value} in {place}.", key=key, value=shown, place=place.label)


@_for_each_place("db delete <category> {} <key>", N_("Delete a value"), Effect.RISKY)
async def delete(sender: Sender, place: _Place, key: str) -> Reply:
    if not await place.db.in_thread(place.db.delete, key):
        return _no_such_key(place, key, await place.db.in_thread(place.db.keys))
    return Reply.say("Deleted {key} from {place}.", key=key, place=place.label)


@COMMANDS.command("db save", "Write the error log and the counts now", Effect.ADJUST)
async def save(host: Host, sender: Sender) -> Reply:
    await host.state.flush()
    await host.folder.finish_sending()
    saved = ngettext(
        "Saved. Every value is on disk, and {count} error went to the error log.",
        "Saved. Every value is on disk, and {count} errors went to the error log.",
        await host.error_files.flush(),
    )
    return Reply.ok(saved)


add_error_commands(COMMANDS, "db", N_("Show the latest store errors"), N_("No store errors."))


def _no_such_key(place: _Place, key: str, keys: list[str]) -> Reply:
    reply = Reply.deny("There is no key {key} in {place}.", key=shorten(key, 80), place=place.label)
    return reply.warn(did_you_mean(key, keys[:1000]) or _("With no key, db get lists them all."))


def _as_json(sender: Sender, stored: object) -> str:
    return _fit(sender, json.dumps(stored, ensure_ascii=False))


def _fit(sender: Sender, text: str) -> str:
    if sender.player and len(text) > _CHAT_LENGTH:
        return _("{text} (dbwapi in a shell shows all of it)", text=shorten(text, _CHAT_LENGTH))
    return text
