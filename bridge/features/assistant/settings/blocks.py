"""One persona, one rank and one action, as the settings file has them."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, field, structs

from bridge.commands.triggers import check_prefix
from bridge.common.errors import InvalidError
from bridge.common.i18n import N_
from bridge.common.player import as_uuid
from bridge.config.about import About
from bridge.config.decoding import LimitValue, Strict
from bridge.text.spans import Color, shorten

MAX_ACTION_NAME_LENGTH = 48
"""Limit: The length of an action's name. A longer name is refused."""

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
_ACCOUNT_NAME = re.compile(r"(?a)[*.]?[\w.+-]{1,16}")  # Floodgate's prefix is `.` or `*`.


class Trigger(Strict, frozen=True):
    """One `[[triggers]]` block: a persona, who may use it, and its limits.

    Example:
        Trigger(prefix="!sage", system="You are a sage.")
    """

    prefix: Annotated[
        str,
        About(
            N_(
                "What a player types in chat before a question, such as !ai. Capital letters make "
                "no difference."
            )
        ),
    ]
    system: Annotated[
        str,
        About(
            N_(
                "The instructions that the model gets with each question. In them, {player}, "
                "{dimension} and {time} become the player's name, their dimension and the time in "
                "the game."
            ),
            is_long=True,
        ),
    ] = "You help players on a Minecraft server. Answer briefly, in the player's language."
    name: Annotated[str, About(N_("The name that is shown before each answer."))] = ""
    color: Annotated[
        Color | None, About(N_("The colour of the name, or of the answer if there is no name."))
    ] = None
    aliases: Annotated[
        tuple[str, ...],
        About(N_("More prefixes for this persona. They share its conversations and limits.")),
    ] = ()
    welcome: Annotated[
        bool,
        About(
            N_(
                "Tell each player about this persona once, when they join. Only the first persona "
                "that they may use is named."
            )
        ),
    ] = True
    models: Annotated[
        tuple[str, ...],
        About(
            N_(
                "The models to try first, in this order, each written as <keyName>.<model>. If "
                "they fail, your other models are tried."
            )
        ),
    ] = ()
    only_models: Annotated[
        bool, About(N_("Use only the models listed in models, even when all of them are down."))
    ] = False
    public: Annotated[
        bool,
        About(
            N_("Show each answer to everyone, and keep its text in the question log."),
            is_shell_only=True,
        ),
    ] = False

    permission_level: Annotated[
        _OpLevel,
        About(
            N_(
                "Ops of this level or higher may ask. If this is 0, and players and ranks are "
                "empty, everyone may ask."
            )
        ),
    ] = 0
    players: Annotated[
        tuple[str, ...],
        About(
            N_(
                "The players who may ask. Each entry must be a player's name or UUID. A selector "
                "such as @a is rejected."
            )
        ),
    ] = ()
    ranks: Annotated[
        tuple[str, ...], About(N_("Players who have one of these ranks may ask."))
    ] = ()

    memory: Annotated[
        int,
        Meta(ge=0, le=50),
        About(
            N_(
                "How many of a player's earlier questions and answers the model gets with a new "
                "question. 0 turns the memory off."
            )
        ),
    ] = 6
    knowledge: Annotated[
        bool, About(N_("Give the model facts from the server's files and your notes."))
    ] = True
    tools: Annotated[
        bool,
        About(
            N_(
                "Let the model check the game, such as the time, the weather and the inventory of "
                "the player who asks."
            )
        ),
    ] = True
    instant: Annotated[
        bool,
        About(
            N_(
                "Give instant answers, such as recipes, from the server's files without asking a "
                "model. Turn this off to keep the persona's own style. Approved answers are given "
                "either way."
            )
        ),
    ] = True

    cooldown_seconds: Annotated[
        _Cooldown, About(N_("How many seconds a player must wait between questions."))
    ] = 5
    player_daily_limit: Annotated[
        LimitValue,
        About(
            N_(
                "How many questions each player may ask this persona in a day. The day ends at "
                "midnight on the bridge's computer. -1 means no limit."
            )
        ),
    ] = 50
    server_daily_limit: Annotated[
        LimitValue,
        About(
            N_(
                "How many questions all players together may ask this persona in a day, whatever "
                "their rank. -1 means no limit."
            )
        ),
    ] = 1000
    player_daily_tokens: Annotated[
        LimitValue,
        About(
            N_(
                "How many model tokens each player may use in a day. Allow at least several "
                "thousand, or even one question may not fit. -1 means no limit."
            )
        ),
    ] = -1
    server_daily_tokens: Annotated[
        LimitValue,
        About(
            N_("How many model tokens all players together may use in a day. -1 means no limit.")
        ),
    ] = -1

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

    Example:
        Rank(name="vip", tag="vip")
    """

    name: Annotated[
        str,
        About(
            N_(
                "The rank's name. Add it to the ranks of a persona or an action to give this rank "
                "access."
            )
        ),
    ]
    players: Annotated[
        tuple[str, ...], About(N_("The players who have this rank, by name or UUID."))
    ] = ()
    permission_level: Annotated[
        _OpLevel,
        About(
            N_(
                "Ops of this level or higher have this rank. With 0, op levels are not used for "
                "this rank."
            )
        ),
    ] = 0
    team: Annotated[
        str, About(N_("Players on this Minecraft team (see /team) have this rank."))
    ] = ""
    tag: Annotated[str, About(N_("Players with this Minecraft tag (see /tag) have this rank."))] = (
        ""
    )
    triggers: Annotated[
        tuple[str, ...],
        About(
            N_(
                "The prefixes of the personas that use this rank's models and limits. If this is "
                "empty, all personas use them."
            )
        ),
    ] = ()
    models: Annotated[
        tuple[str, ...] | None,
        About(
            N_("The models to try first for this rank. If not set, the persona's setting applies.")
        ),
    ] = None
    only_models: Annotated[
        bool | None,
        About(
            N_(
                "Use only the listed models for this rank, even when all of them are down. If not "
                "set, the persona's setting applies."
            )
        ),
    ] = None
    cooldown_seconds: Annotated[
        _Cooldown | None,
        About(
            N_(
                "How many seconds a player of this rank must wait between questions. If not set, "
                "the persona's setting applies."
            )
        ),
    ] = None
    player_daily_limit: Annotated[
        LimitValue | None,
        About(
            N_(
                "How many questions each player of this rank may ask in a day. -1 means no limit. "
                "If not set, the persona's setting applies."
            )
        ),
    ] = None
    player_daily_tokens: Annotated[
        LimitValue | None,
        About(
            N_(
                "How many model tokens each player of this rank may use in a day. -1 means no "
                "limit. If not set, the persona's setting applies."
            )
        ),
    ] = None

    def __post_init__(self) -> None:
        if not (self.players or self.permission_level or self.team or self.tag):
            raise InvalidError(
                "a rank must say who has it. Set at least one of players, permissionLevel, team "
                "and tag"
            )
        if not re.fullmatch(r"[A-Za-z0-9_.+-]{0,500}", self.team + self.tag):
            raise InvalidError(
                "team and tag must each be one word of English letters, digits and _ . + or -, as "
                "in the game's /team and /tag commands"
            )
        _check_players(self.players)

    def applied_to(self, trigger: Trigger) -> Trigger | None:
        """Return the trigger with this rank's settings, or None if the rank changes nothing."""
        values = {key: getattr(self, key) for key in _SETTINGS_A_RANK_OVERRIDES}
        changes = {key: value for key, value in values.items() if value is not None}
        if not (changes and trigger.is_among(self.triggers)):
            return None
        return structs.replace(trigger, **changes)


class Parameter(Strict, frozen=True):
    """One value of an action that the model picks. Free text could change the command.

    Example:
        Parameter(type="int", min=1, max=8)
    """

    type: Annotated[
        Literal["int", "number", "bool", "choice", "player"],
        About(
            "The kind of value: int is a whole number, number may have decimals, bool is true or "
            "false, choice is a word from choices, and player is the account name of an online "
            "player. There is no type for free text."
        ),
    ]
    description: Annotated[str, About("Tells the model what this value is for.")] = ""
    min: Annotated[
        _Bound | None,
        About("The lowest value that the model may choose. The types int and number need it."),
    ] = None
    max: Annotated[
        _Bound | None,
        About("The highest value that the model may choose. The types int and number need it."),
    ] = None
    choices: Annotated[
        tuple[str, ...],
        About("The words that the model may choose from. The type choice needs them."),
    ] = ()

    def __post_init__(self) -> None:
        if self.type in ("int", "number"):
            if self.min is None or self.max is None:
                raise InvalidError("a parameter of the type int or number needs both min and max")
            if self.min > self.max:
                raise InvalidError("min must not be higher than max")
        if self.type == "choice" and not (
            self.choices and all(map(_COMMAND_WORD.fullmatch, self.choices))
        ):
            raise InvalidError('choices must list single words, such as ["clear", "rain"]')


class Action(Strict, frozen=True):
    """One `[[actions]]` block: a server command that the model may run.

    Example:
        Action(name="sun", description="Stop the rain.", command="weather clear")
    """

    name: Annotated[
        str,
        About(
            N_(
                "The action's name, which the model sees. Use English letters, digits and _, as "
                "in give_bread."
            )
        ),
    ]
    description: Annotated[str, About(N_("Tells the model what this action does."))]
    command: Annotated[
        str,
        About(
            N_(
                "The server command to run. It runs with full permissions. {player} becomes the "
                "name of the player who asked, and each parameter's name in braces becomes its "
                "value. On Paper and Spigot, write minecraft:give instead of give if a server "
                "plugin replaces that command."
            )
        ),
    ]
    parameters: Annotated[
        dict[str, Parameter],
        About(
            N_(
                "The values in the command that the model chooses. Give each a type, and a range "
                "or a list of choices."
            )
        ),
    ] = field(default_factory=dict)
    triggers: Annotated[
        tuple[str, ...],
        About(
            N_(
                "The prefixes of the personas that can use this action. If this is empty, all "
                "personas can use it."
            )
        ),
    ] = ()

    permission_level: Annotated[
        _OpLevel,
        About(
            N_(
                "Ops of this level or higher may use this action. If this is 0, and players and "
                "ranks are empty, everyone may use it."
            )
        ),
    ] = 2
    players: Annotated[
        tuple[str, ...], About(N_("The players who may use this action, by name or UUID."))
    ] = ()
    ranks: Annotated[
        tuple[str, ...], About(N_("Players who have one of these ranks may use this action."))
    ] = ()

    cooldown_seconds: Annotated[
        _Cooldown, About(N_("How many seconds a player must wait before using this action again."))
    ] = 60
    player_daily_limit: Annotated[
        LimitValue,
        About(N_("How many times each player may use this action in a day. -1 means no limit.")),
    ] = 10
    server_daily_limit: Annotated[
        LimitValue,
        About(
            N_(
                "How many times all players together may use this action in a day. -1 means no "
                "limit."
            )
        ),
    ] = 100

    def __post_init__(self) -> None:
        fits = len(self.name) <= MAX_ACTION_NAME_LENGTH
        if not (fits and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", self.name)):
            raise InvalidError(
                "name must start with a letter, and have up to {limit} English letters, digits "
                "and _, such as give_bread",
                limit=MAX_ACTION_NAME_LENGTH,
            )
        _check_players(self.players)
        if not self.command or not self.command.isprintable():
            raise InvalidError("command must be one server command, on one line")
        if "player" in self.parameters:
            raise InvalidError(
                "a parameter cannot be named player, because {player} always means the player who "
                "asked. Give the parameter another name"
            )
        used = set(_PLACEHOLDER.findall(self.command)) - {"player"}
        for name in sorted(used ^ self.parameters.keys()):
            raise InvalidError(
                "{{{name}}} must be both in command and under parameters. Add it where it is "
                "missing, or remove it",
                name=name,
            )

    def command_with(self, words: Mapping[str, str]) -> str:
        """Return the command with each `{placeholder}` replaced by its word."""
        return _PLACEHOLDER.sub(lambda found: words[found[1]], self.command)


def _check_players(entries: tuple[str, ...]) -> None:
    """Check that each entry is a player's name or UUID. A selector such as `@a` is rejected."""
    for entry in entries:
        if not (_ACCOUNT_NAME.fullmatch(entry) or as_uuid(entry)):
            raise InvalidError(
                'players has "{entry}", which is not a player\'s name or UUID. Put each player in '
                'separate quotes, as in ["Steve", "Alex"]. A selector such as @a is not allowed: '
                "for a group of players, use [[ranks]]",
                entry=shorten(entry, 50),
            )


class Blocks(NamedTuple):
    """All the personas, ranks and actions in one version of the settings."""

    triggers: tuple[Trigger, ...]
    ranks: tuple[Rank, ...]
    actions: tuple[Action, ...]
