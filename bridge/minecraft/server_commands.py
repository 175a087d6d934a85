"""Every command that the bridge sends to a server, each with the parser of its reply.

Nothing here does any input or output: `CommandRunner` sends them. A parser raises ValueError for
a reply that it does not understand, and never returns a part of a result as if it were the whole.

Paper and its forks end each message after 33 pieces of text, and add `...`. A piece is a name, a
number, a comma or a bracket, and may be of any length. So `list uuids` names five players,
`datapack list` four packs, and `data get` about one stack of items. `player_search`, `datapacks`
and `get_uncut_data` get the rest.

Each command's docstring says which servers' source code it was checked against. For all of them,
these were read too:

- Vanilla's English messages from 1.21.1 to 26.1. Those of 26.3 were not available.
- Paper's patches for 1.21.1, 1.21.4 and the 26.3 development branch.
- NeoForge's patches for 1.21.1, and those for RCON and `datapack` in a later fork. NeoForge ends
  each message with a line break.
- Folia's patches for 1.21.1. Later versions are assumed to lack the same commands.
"""

import re
import struct
import uuid
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from bridge.common.errors import InvalidError
from bridge.common.player import Player
from bridge.minecraft import snbt
from bridge.minecraft.connection import MAX_COMMAND_BYTES
from bridge.minecraft.log_headers import strip_formatting

T = TypeVar("T")

NAMESPACE = "minecraft:"
"""Gets past a plugin's command of the same name on Paper and Spigot. Elsewhere it is an error."""
OWN_COMMAND_BYTES = MAX_COMMAND_BYTES - len(NAMESPACE)
"""The room for a command of ours, which may have to be sent with the namespace."""

_CUT = "..."
_SYNTAX_ERROR = "<--[HERE]"
_NO_SUCH_DATA = "Found no elements matching ", "No entity was found"
_OF_ENTITY = " has the following entity data: "
_UNKNOWN_COMMAND = "Unknown or incomplete command", "Unknown command"
_FAILED_COMPONENT = "Invalid chat component", "An unexpected error occurred"
_PLAYER_LIST = re.compile(r"There are (\d+) of a max of \d+ players online:(.*)", re.DOTALL)
_PLAYER = re.compile(r"\s*(.+?) \(([0-9a-fA-F-]{36})\),?")
_PACK_LIST = re.compile(r"There are (\d+) data pack\(s\) \w+: (.*)", re.DOTALL)
# At a cut, only the source in round brackets shows that an entry is whole: an id may end in `]`.
_PACK = re.compile(r"\[(.+?)(?: \([^()]*\))?](?:, (?=\[|\.\.\.$)|$|(?<=\)])(?=\.\.\.$))")
_WORD = re.compile(r"[A-Za-z0-9_.+-]+")
_RUN = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^"'])*? run (?!run )""")


class Effect(Enum):
    """What a command does to the server, which decides whether it may be sent again."""

    NONE = auto()
    """The command only reads, so it can be sent again if its reply is lost or garbled."""
    REPEATABLE = auto()
    """Running it twice does less harm than not running it."""
    ONCE = auto()
    """The command must never be sent twice."""


@dataclass(frozen=True)
class Command(Generic[T]):
    """A server command's text, and the function that parses its reply."""

    text: str
    parse: Callable[[str], T]
    effect: Effect = Effect.NONE
    label: str = ""
    """What error messages call it, if its text is long or private."""


def with_namespace(command: str, *, is_paper: bool) -> str:
    """Return the command in the form that reaches the game's own on Paper or Spigot.

    On Paper a plugin's command is also found after `execute ... run`. On Spigot it is not, and
    the namespace would be an error there.
    """
    command = command.removeprefix(NAMESPACE)
    found = _RUN.match(command) if is_paper and command.startswith("execute ") else None
    if found:
        command = found[0] + with_namespace(command[found.end() :], is_paper=True)
    return NAMESPACE + command


# Players


class PlayerList(NamedTuple):
    """The reply to `list uuids`."""

    total: int
    players: list[Player]
    """Fewer than the total if the server cut the list."""


def list_players(namespace: str) -> Command[PlayerList]:
    """List the online players, with their UUIDs.

    Checked against: vanilla 1.21.1 and 26.1.2.
    """

    def parse(reply: str) -> PlayerList:
        total, entries = _match(_PLAYER_LIST, strip_formatting(reply)).groups()
        players = [Player(name, uuid.lower()) for name, uuid in _PLAYER.findall(entries)]
        return PlayerList(int(total), players)

    return Command(f"{namespace}list uuids", parse, label="list uuids")


def list_display_names(namespace: str) -> Command[str | None]:
    """Get the players' names with their teams' prefixes.

    The result is one text, or None if the server cut it.

    Checked against: vanilla 1.21.1 and 26.1.2.
    """

    def parse(reply: str) -> str | None:
        names = _match(_PLAYER_LIST, strip_formatting(reply))[2].strip()
        return None if names.endswith(_CUT) else names

    return Command(f"{namespace}list", parse)


def count_online(names: Iterable[str]) -> Command[int]:
    """Count how many of some accounts are online, when Paper has cut the list of players.

    A selector can exclude many names but require only one, hence the double negative. One command
    has room for about 60 names.

    Checked against: vanilla 1.21.1 and 26.1.2.
    """

    def parse(reply: str) -> int:
        _match(r"(?:Test passed\s*)*", reply)
        return reply.count("Test passed")

    others = ",".join(f"name=!{snbt.quote(name)}" for name in names)
    text = f"execute as @a unless entity @s[{others}]"
    return Command(text, parse, label="execute as @a unless entity")


def player_uuids(name: str | None = None) -> Command[dict[str, str]]:
    """Get the UUID of one account or of everyone, by display name.

    Each player gets a short message of their own. One that is cut all the same is left out, so
    compare the result with the number of players.

    Checked against: vanilla 1.21.1, 26.1.2 and 26.3, and Paper.
    """

    def parse(reply: str) -> dict[str, str]:
        found = _by_display_name(reply, r"\[I;[-\d, ]+]")
        return {shown: uuid_text(numbers) for shown, numbers in found.items()}

    return Command(_data_of_each(name, "UUID"), parse)


def account_names(name: str | None = None) -> Command[dict[str, str]]:
    """Get account names by display name, for one player or all. Paper and Spigot only.

    Checked against: vanilla 1.21.1, 26.1.2 and 26.3, and Paper.
    """
    return Command(
        _data_of_each(name, "bukkit.lastKnownName"),
        lambda reply: _by_display_name(reply, snbt.QUOTED.pattern),
    )


def is_in_world(player_uuid: str) -> Command[bool]:
    """Ask whether a player is online and not on the death screen, before a datapack is answered.

    Checked against: vanilla 1.21.1 and 26.1.2.
    """
    return Command(f"execute if entity {player_uuid}", _parse_test)


def belongs_to(player_uuid: str, group: Literal["team", "tag"], name: str) -> Command[bool]:
    """Ask whether a player is on a team or has a tag, to find their rank.

    Checked against: vanilla 1.21.1 and 26.1.2.
    """
    if not _WORD.fullmatch(name):
        raise InvalidError(
            "The name of a team or a tag may contain only letters, digits and _ . + -"
        )

    def parse(reply: str) -> bool:
        return bool(reply.strip()) and _parse_test(reply)  # After `as`, a failure is silent.

    return Command(f"execute as {player_uuid} if entity @s[{group}={name}]", parse)


def uuid_text(numbers: Iterable[int]) -> str:
    """Turn the four numbers that NBT holds a UUID in into its usual form."""
    try:
        return str(uuid.UUID(bytes=struct.pack(">4i", *numbers)))
    except struct.error as error:
        raise ValueError(error) from None


# Chat


def tellraw(target: str, component: str) -> Command[bool]:
    """Show a chat message to a player, or to everyone.

    The result says whether anyone was there.

    Checked against: vanilla 1.21.1 and 26.1.2.
    """

    def parse(reply: str) -> bool:
        return not _match(r"(No player was found)?", reply)[1]

    return Command(f"tellraw {target} {component}", parse, Effect.REPEATABLE, "tellraw")


def tellraw_by_uuid(player_uuid: str, component: str) -> Command[bool]:
    """Show a chat message to a player whose name cannot be used in a command.

    The reply is the same whether or not the player is there.

    Checked against: vanilla 1.21.1 and 26.1.2.
    """
    inner = tellraw("@s", component)
    text = f"execute as {player_uuid} run {inner.text}"
    return Command(text, inner.parse, inner.effect, inner.label)


def refusable(command: Command[bool]) -> Command[bool | None]:
    """Return a `tellraw` whose result is None if the server refuses it, and so shows nothing.

    Any other strange reply is still an error, because the message may have been shown.
    """

    def parse(reply: str) -> bool | None:
        return None if _is_refusal(reply) else command.parse(reply)

    return Command(command.text, parse, command.effect, command.label)


def reads_old_event_keys() -> Command[bool]:
    """Ask whether the server is older than 1.21.5, and so ignores a malformed `hover_event`.

    Nobody is shown anything, since RCON is not a player.

    Checked against: vanilla 1.21.1 and 26.1.2.
    """

    def parse(reply: str) -> bool:
        return bool(_match(r"(?s)(No player was found)|Invalid chat component.*", reply)[1])

    return Command('tellraw @s {"text":"","hover_event":0}', parse)


def show_action_bar(player_uuid: str, namespace: str, component: str) -> Command[None]:
    """Show a question's progress above the hotbar.

    Only Paper takes a namespace here, after `run`.

    Checked against: vanilla 1.21.1, 26.1.2 and 26.3.
    """

    def parse(reply: str) -> None:
        _match(r"(?:Showing new actionbar title for .*)?", reply)

    text = f"execute as {player_uuid} run {namespace}title @s actionbar {component}"
    return Command(text, parse, Effect.REPEATABLE, "title")


# The world


def time_on_timeline(namespace: str) -> Command[int | None]:
    """Get the ticks since sunrise, from 26.1 on.

    On an older server the command means something else, and the result is None.

    Checked against: vanilla 1.21.1 and 26.1.2.
    """

    def parse(reply: str) -> int | None:
        ticks = _match(r"Timeline \S+ is at (\d+) tick\(s\)|The time is -?\d+", reply)[1]
        return int(ticks) if ticks else None

    return Command(f"{namespace}time query day", parse)


def daytime(namespace: str) -> Command[int]:
    """Get the ticks since sunrise, before 26.1.

    Checked against: vanilla 1.21.1 and 26.1.2.
    """
    return Command(
        f"{namespace}time query daytime",
        lambda reply: int(_match(r"The time is (-?\d+)", reply)[1]),
    )


def has_weather(kind: Literal["raining", "thundering"]) -> Command[bool]:
    """Ask whether it is raining, or whether it is thundering.

    Checked against: vanilla 1.21.1 and 26.1.2.
    """
    # 26.3 renamed `condition` to `type`, and each version ignores the other key.
    predicate = f'{{condition:"weather_check",type:"weather_check",{kind}:true}}'
    return Command(f"execute if predicate {predicate}", _parse_test)


def tick_query() -> Command[str | None]:
    """Get the server's report on its speed, for `ai diagnose`.

    The result is None if the server has no such command, as on Folia.

    Checked against: vanilla 1.21.1 and 26.1.2.
    """

    def parse(reply: str) -> str | None:
        if reply.startswith(_UNKNOWN_COMMAND):
            return None
        return " ".join(_match(r"(?s)The game is .*tick rate.*", reply)[0].split())

    return Command("tick query", parse)


class PackList(NamedTuple):
    """The reply to `datapack list`."""

    total: int
    ids: list[str]
    """Such as `vanilla` or `file/shop.zip`. Fewer than the total if the server cut the list."""


def list_datapacks(state: Literal["enabled", "available"]) -> Command[PackList]:
    """List the enabled datapacks in the order in which they apply, or the disabled ones.

    Checked against: vanilla 1.21.1 and 26.1.2, Paper and NeoForge.
    """

    def parse(reply: str) -> PackList:
        if re.fullmatch(r"There are no (?:more )?data packs \w+", reply.strip()):
            return PackList(0, [])
        total, entries = _match(_PACK_LIST, reply).groups()
        return PackList(int(total), _PACK.findall(entries))

    return Command(f"datapack list {state}", parse)


# NBT data


class Nbt(NamedTuple):
    """An NBT value, both as the server printed it and parsed."""

    text: str
    value: Any


class NoNbt(Enum):
    """The reason why `data get` gave no whole value."""

    MISSING = auto()
    CUT = auto()
    BAD_PATH = auto()
    """The path into an entity is not valid, or matches several values. A plugin may give any."""


def storage(name: str) -> str:
    """Name a command storage, for `get_data` and `get_uncut_data`."""
    return f"storage {name}"


def entity(entity_uuid: str) -> str:
    """Name an entity, for `get_data` and `get_uncut_data`."""
    return f"entity {entity_uuid}"


def get_data(holder: str, path: str, max_bytes: int) -> Command[Nbt | NoNbt]:
    """Read a player's data, or a datapack's request.

    Paper cuts all but the smallest values, and any server cuts a list or an array of over 128
    items. On Paper, a team prefix with about 30 differently coloured letters leaves no room even
    for one number, so that player's health cannot be read.

    Checked against: vanilla 1.21.1, 26.1.2 and 26.3, and Paper.
    """

    def parse(reply: str) -> Nbt | NoNbt:
        if reply.startswith(_NO_SUCH_DATA):
            return NoNbt.MISSING
        if holder.startswith("entity ") and _rejects_path(reply):
            return NoNbt.BAD_PATH
        if reply.rstrip().endswith(_CUT):  # No whole value ends in a dot.
            return NoNbt.CUT
        text = _match(r"(?s).*? has the following (?:contents|entity data): (.*)", reply)[1]
        try:
            return Nbt(text, snbt.parse(text, max_bytes=max_bytes))
        except snbt.CutShortError:
            return NoNbt.CUT

    return Command(f"data get {holder} {path}", parse)


def get_uncut_data(holder: str, path: str, max_bytes: int) -> Command[Nbt | None]:
    """Read a value that `data get` cut short. The command fails on purpose, and changes nothing.

    It asks for the value as a string, and the server's refusal quotes all of the value as one piece
    of text. For a value that is a string or a number, no substring runs from index 1 to index 0.
    The result is None if the value is missing.

    Checked against: vanilla 1.21.1, 26.1.2 and 26.3, and Paper.
    """

    def parse(reply: str) -> Nbt | None:
        if reply.startswith(_NO_SUCH_DATA):
            return None
        text = _match(r"(?s)Expected (?:value, got:|a value: got) (.*)", reply)[1]
        return Nbt(text, snbt.parse(text, max_bytes=max_bytes))

    text = f"data modify storage aidbwapi:bridge unused set string {holder} {path} 1 0"
    return Command(text, parse)


def collapses_spaces() -> Command[bool]:
    """Ask whether the server turns two spaces into one. It quotes a path that it cannot find.

    Checked against: vanilla 1.21.1, 26.1.2 and 26.3, and Paper.
    """
    return Command(
        'data get storage aidbwapi:bridge "a  b"',
        lambda reply: _match(r'Found no elements matching "a( +)b"', reply)[1] == " ",
    )


def modify_storage(name: str, path: str, verb: str, value: str) -> Command[bool]:
    """Set or append a value in a command storage, to answer a datapack.

    The value is SNBT, and the result is False if the server rejects it. `verb` is `set` or
    `append`. The command is never sent twice, because a second `append` would double the value.

    Checked against: vanilla 1.21.1, 26.1.2 and 26.3, and Paper.
    """

    def parse(reply: str) -> bool:
        if _SYNTAX_ERROR in reply or reply.startswith("Resulting NBT too"):
            return False
        return bool(_parse_change(reply))

    text = f"data modify storage {name} {path} {verb} value {value}"
    return Command(text, parse, Effect.ONCE, "data modify storage")


def remove_from_storage(name: str, path: str) -> Command[str]:
    """Remove the value at a path in a command storage, if there is one.

    Checked against: vanilla 1.21.1, 26.1.2 and 26.3, and Paper.
    """
    return Command(f"data remove storage {name} {path}", _parse_change, Effect.REPEATABLE)


# Functions


def has_function(name: str) -> Command[bool]:
    """Ask whether a function is loaded. It does not run, because its arguments are missing.

    Checked against: vanilla 1.21.1 and 26.1.2, and Paper.
    """

    def parse(reply: str) -> bool:
        return not _match(r"(Unknown function) \S+|Found no elements matching nothing", reply)[1]

    return Command(f"function {name} with storage aidbwapi:bridge nothing", parse)


def run_function(name: str, arguments: str, player_uuid: str = "") -> Command[None]:
    """Run a datapack's function that is safe to run twice, as a player if one is given.

    The reply is empty if that player is not there.

    Checked against: vanilla 1.21.1 and 26.1.2, and Paper.
    """

    def parse(reply: str) -> None:
        _match(r"(?:Running function \S+\s*(?:Function \S+ returned -?\d+)?)?", reply)

    run_as = f"execute as {player_uuid} at @s run " if player_uuid else ""
    text = f"{run_as}function {name} {arguments}"
    return Command(text, parse, Effect.REPEATABLE, f"function {name}")


def _match(pattern: str | re.Pattern[str], reply: str) -> re.Match[str]:
    """Match the whole reply. Some servers end each message with a line break, and some do not."""
    if found := re.fullmatch(pattern, reply.strip()):
        return found
    raise ValueError("it has none of the expected forms")


def _parse_test(reply: str) -> bool:
    """Return whether an `execute if` passed."""
    return _match(r"Test (passed|failed)(?:[,.] [Cc]ount: \d+)?", reply)[1] == "passed"


def _parse_change(reply: str) -> str:
    """Return the reply, if it says that a storage was modified or that nothing changed."""
    return _match(r"Modified storage \S+|Nothing changed\. .*", reply)[0]


def _is_refusal(reply: str) -> bool:
    """Return True if the server could not parse a text component, or failed while using it."""
    is_syntax_error = _SYNTAX_ERROR in reply and not reply.startswith(_UNKNOWN_COMMAND)
    return is_syntax_error or reply.startswith(_FAILED_COMPONENT)


def _rejects_path(reply: str) -> bool:
    """Return True if the reply says that the NBT path is invalid or matches several values."""
    is_syntax_error = reply.rstrip().endswith(_SYNTAX_ERROR)
    if is_syntax_error and not reply.startswith(_UNKNOWN_COMMAND):
        return True
    return reply.startswith("This argument accepts a single NBT value")


def _data_of_each(name: str | None, path: str) -> str:
    """Return the command text that reads a path from one player's data, or from everyone's."""
    players = "@a" if name is None else f"@a[name={snbt.quote(name)}]"
    return f"execute as {players} run data get entity @s {path}"


def _by_display_name(reply: str, value_pattern: str) -> dict[str, Any]:
    """Return each player's value by display name, from a reply with a message for each.

    The server may join the messages with nothing between them. A message that is cut runs into the
    next one, whose name then matches nobody. A name that two players show is left out.
    """
    shown, *rests = reply.split(_OF_ENTITY)
    if not rests and shown.strip() and not shown.rstrip().endswith(_CUT):
        raise ValueError("it has no entity data")
    pairs = []
    for rest in rests:
        found = re.match(value_pattern, rest)
        if found:
            pairs.append((strip_formatting(shown).strip(), snbt.parse(found[0])))
        shown = rest[found.end() :] if found else rest
    counts = Counter(name for name, _value in pairs)
    return {name: value for name, value in pairs if counts[name] == 1}
