"""Commands that show text, and `list`."""

from ..components import read_component, render
from ..message import Message, Span
from ..player import Player
from ..reader import Reader
from ..source import Action, Source
from ..targets import read_players
from .registry import command


@command("tellraw")
def tellraw(reader: Reader) -> Action:
    targets, component = reader.next(read_players), reader.next(read_component)

    def run(source: Source) -> int:
        players = targets.players(source)
        for player in players:
            source.game.show(player, render(component, source))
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
            shown.append(Message(render(component, source)))
        what = "actionbar title" if place == "actionbar" else place
        source.announce(f"Showing new {what} for {name_players(players)}")
        return len(players)

    return run


@command("say")
def say(reader: Reader) -> Action:
    text = reader.next(Reader.rest)
    return lambda source: _broadcast(source, f"[{source.name}] {text}")


@command("me", permission=0)
def me(reader: Reader) -> Action:
    text = reader.next(Reader.rest)
    return lambda source: _broadcast(source, f"* {source.name} {text}")


@command("list", permission=0)
def list_players(reader: Reader) -> Action:
    with_uuids = reader.accept("uuids")

    def run(source: Source) -> int:
        players = source.game.players.values()
        names = ", ".join(f"{p.name} ({p.uuid})" if with_uuids else p.display for p in players)
        limit = source.game.properties["max-players"]
        source.reply(f"There are {len(players)} of a max of {limit} players online: {names}")
        return len(players)

    return run


def name_players(players: list[Player]) -> str:
    return players[0].display if len(players) == 1 else f"{len(players)} players"


def _broadcast(source: Source, text: str) -> int:
    game = source.game
    is_signed = isinstance(source.entity, Player) and game.is_on("online-mode")
    game.log.write(text if is_signed else f"[Not Secure] {text}")
    for player in game.players.values():
        game.show(player, [Span(text)])
    return 1
