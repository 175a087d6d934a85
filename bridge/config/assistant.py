"""The `[[triggers]]` and `[[actions]]` sections of the settings file."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta, field

from bridge.common.text import Color
from bridge.config.decoding import Limit, Strict

MAX_ACTION_NAME_LENGTH = 48

_OpLevel = Annotated[int, Meta(ge=0, le=4)]
_Bound = Annotated[float, Meta(ge=-(2**31), le=2**31)]
_Cooldown = Annotated[float, Meta(ge=0, le=31 * 86_400)]

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_COMMAND_WORD = re.compile(r"[\w.:/+-]+")


def check_prefix(prefix: str) -> None:
    word = prefix.strip().casefold()
    if not word or not word.isprintable() or word.lstrip("!/") == "dbwapi":
        raise ValueError('a trigger\'s prefix must be a word of its own, such as "!ai"')


class Trigger(Strict, frozen=True):
    prefix: str
    system: str = (
        "You help players on a Minecraft server. Answer briefly, in the player's language."
    )
    name: str = ""
    color: Color | None = None
    models: tuple[str, ...] = ()
    public: bool = False

    permission_level: _OpLevel = 0
    players: tuple[str, ...] = ()

    memory: Annotated[int, Meta(ge=0, le=50)] = 6
    knowledge: bool = True
    tools: bool = True

    cooldown_seconds: _Cooldown = 5
    player_daily_limit: Limit = 50
    server_daily_limit: Limit = 1000
    player_daily_tokens: Limit = -1
    server_daily_tokens: Limit = -1

    def __post_init__(self) -> None:
        check_prefix(self.prefix)


class Parameter(Strict, frozen=True):
    """One value that the model picks. There is no free text: text could change the command."""

    type: Literal["int", "number", "bool", "choice", "player"]
    description: str = ""
    min: _Bound | None = None
    max: _Bound | None = None
    choices: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.type in ("int", "number"):
            if self.min is None or self.max is None:
                raise ValueError("a number needs both min and max")
            if self.min > self.max:
                raise ValueError("min is above max")
        if self.type == "choice" and not (
            self.choices and all(map(_COMMAND_WORD.fullmatch, self.choices))
        ):
            raise ValueError('choices must list single words, such as ["clear", "rain"]')


class Action(Strict, frozen=True):
    name: str
    description: str
    command: str
    parameters: dict[str, Parameter] = field(default_factory=dict)
    triggers: tuple[str, ...] = ()

    permission_level: _OpLevel = 2
    players: tuple[str, ...] = ()

    cooldown_seconds: _Cooldown = 60
    player_daily_limit: Limit = 10
    server_daily_limit: Limit = 100

    def __post_init__(self) -> None:
        fits = len(self.name) <= MAX_ACTION_NAME_LENGTH
        if not (fits and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", self.name)):
            raise ValueError(
                f"name must be up to {MAX_ACTION_NAME_LENGTH} English letters, digits and _, such "
                "as give_bread"
            )
        if not self.command or not self.command.isprintable():
            raise ValueError("command must be one line")
        if "player" in self.parameters:
            raise ValueError("{player} is always the asker. Give the parameter another name")
        used = set(_PLACEHOLDER.findall(self.command)) - {"player"}
        for name in sorted(used ^ self.parameters.keys()):
            raise ValueError(f"{{{name}}} must be both in command and under parameters")

    def command_with(self, words: Mapping[str, str]) -> str:
        return _PLACEHOLDER.sub(lambda found: words[found[1]], self.command)
