"""Commands that show text, and `list`."""

import re
from collections.abc import Callable

from ..components import read_component, render
from ..message import Message, Span
from ..player import MAX_CHAT_LENGTH, Player
from ..reader import Reader
from ..source import Action, Source, listed
from ..targets import Selector, describe, read_entities, read_players
from .registry import command

_UP_TO_SELECTOR = re.compile(r"(?:[^@]|@(?![aenprs]))*")


@command("tellraw")
def tellraw(reader: Reader) -> Action:
    targets, component = reader.next(read_players), reader.next(read_component)

    def run(source: Source) -> int:
        players = targets.players(source)
        for player in players:
            source.game.show(player, render(component, source, player.translations))
        return len(players)

    return run


@command("title")
def title(reader: Reader) -> Action:
    targets = reader.next(read_players)
    place = reader.choice("actionbar", "title", "subtitle")
    component = reader.next(read_component)

    def run(source: Source) -> int:
        players = targets.players(source)
        for player in players:
            shown = player.action_bars if place == "actionbar" else player.titles
            shown.append(Message(render(component, source, player.translations)))
        what = "actionbar title" if place == "actionbar" else place
        source.announce(f"Showing new {what} for {describe(players, 'players')}")
        return len(players)

    return run


@command("say")
def say(reader: Reader) -> Action:
    message = reader.next(_read_message)
    return lambda source: _broadcast(source, f"[{source.name}] {message(source)}")


@command("me", permission=0)
def me(reader: Reader) -> Action:
    text = reader.next(Reader.rest)
    return lambda source: _broadcast(source, f"* {source.name} {text}")


@command("list", permission=0)
def list_players(reader: Reader) -> Action:
    with_uuids = reader.accept("uuids")

    def run(source: Source) -> int:
        players = source.game.players.values()
        names = listed(
            (p.name, " (", p.uuid, ")") if with_uuids else p.display_pieces for p in players
        )
        count, limit = str(len(players)), source.game.properties["max-players"]
        source.reply_in_pieces(
            "There are ", count, " of a max of ", limit, " players online: ", *names
        )
        return len(players)

    return run


def _read_message(reader: Reader) -> Callable[[Source], str]:
    """The rest of the line, in which a selector stands for the names that it finds."""
    if len(reader.text) - reader.cursor > MAX_CHAT_LENGTH:
        raise reader.error(f"Chat message was too long (maximum {MAX_CHAT_LENGTH} characters)")
    parts: list[str | Selector] = []
    while reader.has_more:
        parts.append(reader.take(_UP_TO_SELECTOR) or read_entities(reader))

    def resolve(part: str | Selector, source: Source) -> str:
        if isinstance(part, str):
            return part
        return ", ".join(entity.display_name for entity in part.find(source))

    return lambda source: "".join(resolve(part, source) for part in parts)


def _broadcast(source: Source, text: str) -> int:
    game = source.game
    is_signed = isinstance(source.entity, Player) and game.is_on("online-mode")
    game.log.write(text if is_signed else f"[Not Secure] {text}")
    for player in game.players.values():
        game.show(player, [Span(text)])
    return 1
