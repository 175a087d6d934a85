"""The `[[triggers]]` and `[[actions]]` sections of the settings file."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from msgspec import Meta, field

from bridge.common.errors import InvalidError
from bridge.common.i18n import N_, _, did_you_mean
from bridge.common.strict_json import find_repeat
from bridge.common.text import Color
from bridge.config.decoding import LimitValue, Strict
from bridge.config.settings import Section, Settings
from bridge.plugins.registry import check_prefix

MAX_ACTION_NAME_LENGTH = 48
_TOKENS_A_QUESTION = 1200  # The default question's size in bytes, which is its worst case.

_OpLevel = Annotated[int, Meta(ge=0, le=4)]
_Bound = Annotated[float, Meta(ge=-(2**31), le=2**31)]
_Cooldown = Annotated[float, Meta(ge=0, le=31 * 86_400)]

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_COMMAND_WORD = re.compile(r"[\w.:/+-]+")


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
    player_daily_limit: LimitValue = 50
    server_daily_limit: LimitValue = 1000
    player_daily_tokens: LimitValue = -1
    server_daily_tokens: LimitValue = -1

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
                raise InvalidError("a number needs both min and max")
            if self.min > self.max:
                raise InvalidError("min is above max")
        if self.type == "choice" and not (
            self.choices and all(map(_COMMAND_WORD.fullmatch, self.choices))
        ):
            raise InvalidError('choices must list single words, such as ["clear", "rain"]')


class Action(Strict, frozen=True):
    name: str
    description: str
    command: str
    parameters: dict[str, Parameter] = field(default_factory=dict)
    triggers: tuple[str, ...] = ()

    permission_level: _OpLevel = 2
    players: tuple[str, ...] = ()

    cooldown_seconds: _Cooldown = 60
    player_daily_limit: LimitValue = 10
    server_daily_limit: LimitValue = 100

    def __post_init__(self) -> None:
        fits = len(self.name) <= MAX_ACTION_NAME_LENGTH
        if not (fits and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", self.name)):
            raise InvalidError(
                "name must be up to {limit} English letters, digits and _, such as give_bread",
                limit=MAX_ACTION_NAME_LENGTH,
            )
        if not self.command or not self.command.isprintable():
            raise InvalidError("command must be one line")
        if "player" in self.parameters:
            raise InvalidError("{player} is always the asker. Give the parameter another name")
        used = set(_PLACEHOLDER.findall(self.command)) - {"player"}
        for name in sorted(used ^ self.parameters.keys()):
            raise InvalidError("{{{name}}} must be both in command and under parameters", name=name)

    def command_with(self, words: Mapping[str, str]) -> str:
        return _PLACEHOLDER.sub(lambda found: words[found[1]], self.command)


def _check(settings: Settings) -> None:
    prefixes = [trigger.prefix.casefold() for trigger in TRIGGERS.of(settings)]
    if twin := find_repeat(prefixes):
        raise InvalidError("two triggers have the prefix {prefix}. Give each its own", prefix=twin)
    if twin := find_repeat([action.name.casefold() for action in ACTIONS.of(settings)]):
        raise InvalidError("two actions have the name {name}. Give each its own", name=twin)
    for action in ACTIONS.of(settings):
        for prefix in (p for p in action.triggers if p.casefold() not in prefixes):
            message = N_("the action {name} is for {prefix}, which is no trigger. {hint}")
            hint = did_you_mean(prefix, prefixes)
            raise InvalidError(message, name=action.name, prefix=prefix, hint=hint)


TRIGGERS = Section("triggers", tuple[Trigger, ...], (Trigger(prefix="!ai"),))
ACTIONS = Section("actions", tuple[Action, ...], (), _check)


def small_token_limits(settings: Settings) -> Iterator[str]:
    for trigger in TRIGGERS.of(settings):
        tokens = (trigger.player_daily_tokens, trigger.server_daily_tokens)
        if any(0 < most < _TOKENS_A_QUESTION for most in tokens):
            yield _(
                "A daily token limit of {prefix} may be too small for even one question. Make it "
                "several thousand.",
                prefix=trigger.prefix,
            )
