"""The `[[triggers]]`, `[[ranks]]` and `[[actions]]` sections of the settings file."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from msgspec import Meta, field, structs

from bridge.commands.triggers import check_prefix
from bridge.common.errors import InvalidError
from bridge.common.i18n import N_, _, did_you_mean
from bridge.common.strict_json import find_repeat
from bridge.config.decoding import LimitValue, Strict
from bridge.config.settings import Section, Settings
from bridge.text.spans import Color, shorten

MAX_ACTION_NAME_LENGTH = 48
_TOKENS_A_QUESTION = 1200  # The default question's size in bytes, which is its worst case.

_OpLevel = Annotated[int, Meta(ge=0, le=4)]
_Bound = Annotated[float, Meta(ge=-(2**31), le=2**31)]
_Cooldown = Annotated[float, Meta(ge=0, le=31 * 86_400)]

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_COMMAND_WORD = re.compile(r"[\w.:/+-]+")
_SETTINGS_A_RANK_OVERRIDES = (
    "models",
    "only_models",
    "cooldown_seconds",
    "player_daily_limit",
    "player_daily_tokens",
)
_NO_RANK = N_("{name} is for the rank {word}, which no [[ranks]] block has. {hint}")
_ACCOUNT_NAME = re.compile(r"(?a)[*.]?[\w.+-]{1,16}")  # Floodgate's prefix is `.` or `*`.
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")


class Trigger(Strict, frozen=True):
    """One `[[triggers]]` block: a persona, who may use it, and its limits."""

    prefix: str
    system: str = (
        "You help players on a Minecraft server. Answer briefly, in the player's language."
    )
    name: str = ""
    color: Color | None = None
    aliases: tuple[str, ...] = ()
    welcome: bool = True
    models: tuple[str, ...] = ()
    only_models: bool = False
    public: bool = False

    permission_level: _OpLevel = 0
    players: tuple[str, ...] = ()
    ranks: tuple[str, ...] = ()

    memory: Annotated[int, Meta(ge=0, le=50)] = 6
    knowledge: bool = True
    tools: bool = True
    instant: bool = True

    cooldown_seconds: _Cooldown = 5
    player_daily_limit: LimitValue = 50
    server_daily_limit: LimitValue = 1000
    player_daily_tokens: LimitValue = -1
    server_daily_tokens: LimitValue = -1

    def __post_init__(self) -> None:
        for prefix in self.prefixes:
            check_prefix(prefix)
        _check_players(self.players)

    @property
    def prefixes(self) -> tuple[str, ...]:
        """The prefix and its aliases."""
        return self.prefix, *self.aliases

    def is_among(self, prefixes: tuple[str, ...]) -> bool:
        """Return whether a list of prefixes covers this trigger. An empty list covers all."""
        own = {prefix.casefold() for prefix in self.prefixes}
        return not prefixes or any(prefix.casefold() in own for prefix in prefixes)


class Rank(Strict, frozen=True):
    """One `[[ranks]]` block: a group of players with their own models and limits.

    A player has the rank by any one of `players`, `permission_level`, `team` and `tag`.
    """

    name: str
    players: tuple[str, ...] = ()
    permission_level: _OpLevel = 0
    team: str = ""
    tag: str = ""
    triggers: tuple[str, ...] = ()
    models: tuple[str, ...] | None = None
    only_models: bool | None = None
    cooldown_seconds: _Cooldown | None = None
    player_daily_limit: LimitValue | None = None
    player_daily_tokens: LimitValue | None = None

    def __post_init__(self) -> None:
        if not (self.players or self.permission_level or self.team or self.tag):
            raise InvalidError("nobody has this rank. Give players, permissionLevel, team or tag")
        if not re.fullmatch(r"[A-Za-z0-9_.+-]{0,500}", self.team + self.tag):
            raise InvalidError("team and tag are each one word, as /team list and /tag show them")
        _check_players(self.players)

    def applied_to(self, trigger: Trigger) -> Trigger | None:
        """Return the trigger with this rank's settings, or None if the rank changes nothing."""
        values = {key: getattr(self, key) for key in _SETTINGS_A_RANK_OVERRIDES}
        changes = {key: value for key, value in values.items() if value is not None}
        if not (changes and trigger.is_among(self.triggers)):
            return None
        return structs.replace(trigger, **changes)


class Parameter(Strict, frozen=True):
    """One value of an action that the model picks. Free text could change the command."""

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
    """One `[[actions]]` block: a server command that the model may run."""

    name: str
    description: str
    command: str
    parameters: dict[str, Parameter] = field(default_factory=dict)
    triggers: tuple[str, ...] = ()

    permission_level: _OpLevel = 2
    players: tuple[str, ...] = ()
    ranks: tuple[str, ...] = ()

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
        _check_players(self.players)
        if not self.command or not self.command.isprintable():
            raise InvalidError("command must be one line")
        if "player" in self.parameters:
            raise InvalidError("{player} is always the asker. Give the parameter another name")
        used = set(_PLACEHOLDER.findall(self.command)) - {"player"}
        for name in sorted(used ^ self.parameters.keys()):
            raise InvalidError("{{{name}}} must be both in command and under parameters", name=name)

    def command_with(self, words: Mapping[str, str]) -> str:
        """Return the command with each `{placeholder}` replaced by its word."""
        return _PLACEHOLDER.sub(lambda found: words[found[1]], self.command)


def _check_players(entries: tuple[str, ...]) -> None:
    """Check that each entry is a player's name or UUID. A selector such as `@a` is rejected."""
    for entry in entries:
        if not (_ACCOUNT_NAME.fullmatch(entry) or _UUID.fullmatch(entry)):
            raise InvalidError(
                'players has "{entry}", which can be nobody. Give each account name or UUID in '
                "quotes of its own. For a group, use [[ranks]]",
                entry=shorten(entry, 50),
            )


def _check(settings: Settings) -> None:
    """Check the three sections against each other, for repeated names and unknown references."""
    triggers, ranks, actions = TRIGGERS.of(settings), RANKS.of(settings), ACTIONS.of(settings)
    prefixes = [prefix.casefold() for trigger in triggers for prefix in trigger.prefixes]
    rank_names = [rank.name.casefold() for rank in ranks]
    if repeated := find_repeat(prefixes):
        raise InvalidError(
            "two triggers have the prefix {prefix}. Give each its own", prefix=repeated
        )
    if repeated := find_repeat([action.name.casefold() for action in actions]):
        raise InvalidError("two actions have the name {name}. Give each its own", name=repeated)
    if repeated := find_repeat(rank_names):
        raise InvalidError("two ranks have the name {name}. Give each its own", name=repeated)
    for action in actions:
        message = N_("the action {name} is for {word}, which is no trigger. {hint}")
        _check_known(action.triggers, prefixes, message, action.name)
        _check_known(action.ranks, rank_names, _NO_RANK, action.name)
    for rank in ranks:
        message = N_("the rank {name} is for {word}, which is no trigger. {hint}")
        _check_known(rank.triggers, prefixes, message, rank.name)
    for trigger in triggers:
        _check_known(trigger.ranks, rank_names, _NO_RANK, trigger.prefix)
        if any(form.only_models and not form.models for form in forms_of(trigger, settings)):
            raise InvalidError(
                "{prefix} has onlyModels, itself or by a rank, but no models. Name some, or set "
                "onlyModels = false",
                prefix=trigger.prefix,
            )


def _check_known(words: tuple[str, ...], known: list[str], message: str, name: str) -> None:
    """Raise InvalidError with this message for the first word that is not a known one."""
    for word in words:
        if word.casefold() not in known:
            raise InvalidError(message, name=name, word=word, hint=did_you_mean(word, known))


def forms_of(trigger: Trigger, settings: Settings) -> list[Trigger]:
    """Return the trigger as it is written, and then as each rank changes it."""
    ranked = [rank.applied_to(trigger) for rank in RANKS.of(settings)]
    return [trigger, *filter(None, ranked)]


TRIGGERS = Section("triggers", tuple[Trigger, ...], (Trigger(prefix="!ai"),))
RANKS = Section("ranks", tuple[Rank, ...], ())
ACTIONS = Section("actions", tuple[Action, ...], (), _check)


def small_token_limits(settings: Settings) -> Iterator[str]:
    """Yield a warning for each trigger whose token limit may not fit even one question."""
    for trigger in TRIGGERS.of(settings):
        tokens = [form.player_daily_tokens for form in forms_of(trigger, settings)]
        tokens.append(trigger.server_daily_tokens)
        if any(0 < most < _TOKENS_A_QUESTION for most in tokens):
            yield _(
                "A daily token limit of {prefix} may be too small for even one question. Make it "
                "several thousand.",
                prefix=trigger.prefix,
            )
