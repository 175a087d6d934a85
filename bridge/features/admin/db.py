"""The `db` commands, which read and change the JSON store."""

import json
from collections.abc import Callable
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
"""Limit: The length of a stored value that is shown in chat. The rest is cut off. A terminal shows
the whole value."""
_PLAYER_SUMMARY = N_("Do the same with a player's values. Give the player's name or UUID")
_OLD_COPY = N_(
    "This reply uses the bridge's last copy of the server's files, which may be out of date. "
    "{reason}"
)
_NOT_JSON = N_(
    "The value looks like JSON, but is not valid: {error}. Fix the value, or put it in double "
    "quotes to store it as text."
)


class _Scope(NamedTuple):
    """A category's global values or one player's values, with the label that replies use."""

    label: str
    db: Db


@COMMANDS.command("db list", "List the store's categories")
async def list_categories(host: Host, sender: Sender) -> Reply:
    store = host.store
    names = sorted(store.categories)
    unused = [name for name in store.names_on_disk() if name not in names]
    data = {"categories": names, "unregistered": unused}
    reply = Reply.say("Categories: {number}", number=len(names), data=data)
    reply = reply.lines([sender.link(f"db info {quote(name)}", name)] for name in names)
    return reply.lines(
        [faint(_("{name} (on disk, but no plugin or program has registered it)", name=name))]
        for name in unused
    )


@COMMANDS.command("db info <category>", "Show a category's folder, keys and cached players")
async def info(host: Host, sender: Sender, name: str) -> Reply:
    category = host.store.category(name)
    keys = await category.global_db.in_thread(category.global_db.keys)
    path = host.folder.where(category.folder)
    data = {"path": path, "globalKeys": keys, "cachedPlayers": category.cached_players}
    message = N_(
        "Category {name}\nPath: {path}\nGlobal keys: {number} {keys}\nCached players: "
        "{cachedPlayers}"
    )
    listed = faint(_shorten_for_chat(sender, ", ".join(keys)))
    return Reply.say(message, **data, name=name, number=len(keys), keys=listed, data=data)


def _for_each_scope(usage: str, summary: str, effect: Effect) -> Callable[[Handler], None]:
    """Return a decorator that declares a command twice: for global values, and for a player's."""

    def declare(handler: Handler) -> None:
        async def run(host: Host, sender: Sender, scope: _Scope, *rest: str) -> Reply:
            if effect is Effect.SHOW:
                reply, warning = await handler(sender, scope, *rest), None
            else:
                reply, warning = await host.folder.run_and_send(handler(sender, scope, *rest))
            return reply.warn(warning or _old_copy_warning(host))

        @COMMANDS.command(usage.format("global"), summary, effect, _guard_category)
        async def for_global(host: Host, sender: Sender, name: str, *rest: str) -> Reply:
            return await run(host, sender, _Scope(name, host.store.category(name).global_db), *rest)

        @COMMANDS.command(
            usage.format("player <player>"), _PLAYER_SUMMARY, effect, _guard_private_category
        )
        async def for_player(host: Host, sender: Sender, name: str, who: str, *rest: str) -> Reply:
            category = host.store.category(name)
            player = await host.game.find_player(who)
            label = _("{category}, for {player}", category=name, player=player.name)
            return await run(host, sender, _Scope(label, category.db(player.uuid)), *rest)

    return declare


def _old_copy_warning(host: Host) -> str | None:
    """Return a warning if a remote server is out of reach, so that its files may differ."""
    problem = host.folder.problem
    return _(_OLD_COPY, reason=problem) if problem else None


def _guard_category(host: Host, sender: Sender, name: str, *_others: str) -> None:
    """Raise an error if there is no category of this name."""
    host.store.category(name)


def _guard_private_category(host: Host, sender: Sender, name: str, *_others: str) -> None:
    """Refuse access from the game to the players' values in a private category."""
    if host.store.category(name).is_private and sender.player:
        raise BridgeError(
            "That category is private, so you cannot use its players' values from the game. Run "
            "the command in a terminal."
        )


@_for_each_scope(
    "db get <category> {} [key]", N_("Show a stored value. With no key, list the keys"), Effect.SHOW
)
async def get(sender: Sender, scope: _Scope, key: str | None = None) -> Reply:
    keys, stored = await scope.db.in_thread(lambda: (scope.db.keys(), scope.db.get(key or "")))
    if key is None:
        listed = _shorten_for_chat(sender, ", ".join(keys)) or _("none")
        return Reply.say(
            "Keys in {place}: {keys}", place=scope.label, keys=listed, data={"keys": keys}
        )
    if key not in keys:
        return _no_such_key(scope, key, keys)
    return Reply.ok(value(key), " = ", value(_as_json(sender, stored)), data={"value": stored})


@_for_each_scope(
    "db set <category> {} <key> <value>",
    N_("Store a value, as JSON or as plain text"),
    Effect.RISKY,
)
async def put(sender: Sender, scope: _Scope, key: str, typed: str) -> Reply:
    stored = _parse_value(typed)
    await scope.db.in_thread(scope.db.set, key, stored)
    shown = _as_json(sender, stored)
    return Reply.say("Set {key} to {value} in {place}.", key=key, value=shown, place=scope.label)


@_for_each_scope("db delete <category> {} <key>", N_("Delete a value"), Effect.RISKY)
async def delete(sender: Sender, scope: _Scope, key: str) -> Reply:
    if not await scope.db.in_thread(scope.db.delete, key):
        return _no_such_key(scope, key, await scope.db.in_thread(scope.db.keys))
    return Reply.say("Deleted {key} from {place}.", key=key, place=scope.label)


@COMMANDS.command("db save", "Write the error log and the usage counts to disk now", Effect.ADJUST)
async def save(host: Host, sender: Sender) -> Reply:
    await host.state.flush()
    errors_written = await host.error_files.flush()
    await host.folder.finish_sending()
    saved = ngettext(
        "Saved. Every value is on disk, and {count} error went to the error log.",
        "Saved. Every value is on disk, and {count} errors went to the error log.",
        errors_written,
    )
    return Reply.ok(saved)


add_error_commands(COMMANDS, "db", N_("Show the latest store errors"), N_("No store errors."))


def _parse_value(typed: str) -> object:
    """Parse a typed value as JSON, or keep it as text if it does not start like JSON."""
    try:
        return strict_json.loads(typed)
    except json.JSONDecodeError as error:
        starts_like_json = typed.lstrip()[:1] in '{["'
        if not starts_like_json:
            return typed
        why = _("there is a mistake at character {place}", place=error.colno)
        raise BridgeError(_NOT_JSON, error=why) from None
    except ValueError as error:
        raise BridgeError(_NOT_JSON, error=error) from None


def _no_such_key(scope: _Scope, key: str, keys: list[str]) -> Reply:
    """Return the refusal for a missing key, with a similar key if there is one."""
    reply = Reply.deny("There is no key {key} in {place}.", key=shorten(key, 80), place=scope.label)
    return reply.warn(
        did_you_mean(key, keys[:1000])
        or _("To list all the keys, run dbwapi db get without a key.")
    )


def _as_json(sender: Sender, stored: object) -> str:
    """Format a stored value as JSON, shortened if the sender is in the game."""
    return _shorten_for_chat(sender, json.dumps(stored, ensure_ascii=False))


def _shorten_for_chat(sender: Sender, text: str) -> str:
    """Shorten long text for a player. Any other sender gets all of it."""
    if sender.player and len(text) > _CHAT_LENGTH:
        return _(
            "{text} (to see all of it, run the command in a terminal)",
            text=shorten(text, _CHAT_LENGTH),
        )
    return text
