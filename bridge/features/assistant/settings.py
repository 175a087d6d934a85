"""The `[[triggers]]`, `[[ranks]]` and `[[actions]]` sections of the settings file."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from msgspec import Meta, field, structs

from bridge.commands.triggers import check_prefix
from bridge.common.errors import InvalidError
from bridge.common.i18n import N_, _, did_you_mean
from bridge.common.player import as_uuid
from bridge.common.strict_json import find_repeat
from bridge.config.about import About
from bridge.config.decoding import LimitValue, Strict
from bridge.config.settings import Section, Settings
from bridge.text.spans import Color, shorten

MAX_ACTION_NAME_LENGTH = 48
"""Limit: REWRITE An action's name. Refused."""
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
_EVERYONE = "everyone"
_NO_RANK = N_("{name} is for the rank {word}, which no [[ranks]] block has. {hint}")
_ACCOUNT_NAME = re.compile(r"(?a)[*.]?[\w.+-]{1,16}")  # Floodgate's prefix is `.` or `*`.


class Trigger(Strict, frozen=True):
    """One `[[triggers]]` block: a persona, who may use it, and its limits."""

    prefix: Annotated[str, About(N_("What a player types in chat before a question, such as !ai."))]
    system: Annotated[
        str,
        About(
            N_(
                "The instructions that the model gets before each question. They can use "
                "{player}, {dimension} and {time}."
            ),
            is_long=True,
        ),
    ] = "You help players on a Minecraft server. Answer briefly, in the player's language."
    name: Annotated[str, About(N_("The name that is shown before each answer."))] = ""
    color: Annotated[
        Color | None, About(N_("The colour of the name, or of the answer if there is no name."))
    ] = None
    aliases: Annotated[tuple[str, ...], About(N_("Other prefixes that work as well."))] = ()
    welcome: Annotated[
        bool, About(N_("Tell each player about this persona once, when they join."))
    ] = True
    models: Annotated[
        tuple[str, ...], About(N_("The models that are tried first, each as <keyName>.<model>."))
    ] = ()
    only_models: Annotated[
        bool, About(N_("Use no other models than those, even when they are down."))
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
        About(N_("Ops of this level may ask. With 0, and no players or ranks, everyone may.")),
    ] = 0
    players: Annotated[tuple[str, ...], About(N_("The players who may ask, by name or UUID."))] = ()
    ranks: Annotated[tuple[str, ...], About(N_("The ranks whose players may ask."))] = ()

    memory: Annotated[
        int,
        Meta(ge=0, le=50),
        About(N_("How many earlier questions and answers are sent along. 0 keeps none.")),
    ] = 6
    knowledge: Annotated[bool, About(N_("Answer from the server's files and your notes."))] = True
    tools: Annotated[
        bool, About(N_("Let the model look at the game, such as the player's inventory."))
    ] = True
    instant: Annotated[
        bool, About(N_("Answer look-ups, such as recipes, at once and with no model."))
    ] = True

    cooldown_seconds: Annotated[
        _Cooldown, About(N_("How many seconds a player must wait between questions."))
    ] = 5
    player_daily_limit: Annotated[
        LimitValue, About(N_("How many questions each player may ask in a day. -1 is no limit."))
    ] = 50
    server_daily_limit: Annotated[
        LimitValue,
        About(N_("How many questions all players together may ask in a day. -1 is no limit.")),
    ] = 1000
    player_daily_tokens: Annotated[
        LimitValue, About(N_("How many tokens each player may use in a day. -1 is no limit."))
    ] = -1
    server_daily_tokens: Annotated[
        LimitValue,
        About(N_("How many tokens all players together may use in a day. -1 is no limit.")),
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
    """

    name: Annotated[str, About(N_("The name by which personas and actions refer to this rank."))]
    players: Annotated[
        tuple[str, ...], About(N_("The players who have this rank, by name or UUID."))
    ] = ()
    permission_level: Annotated[
        _OpLevel, About(N_("Ops of this level have this rank. 0 gives it to nobody."))
    ] = 0
    team: Annotated[str, About(N_("Players on this team have this rank."))] = ""
    tag: Annotated[str, About(N_("Players with this tag have this rank."))] = ""
    triggers: Annotated[
        tuple[str, ...],
        About(
            N_("The prefixes of the personas that this rank changes. With none, it changes all.")
        ),
    ] = ()
    models: Annotated[
        tuple[str, ...] | None,
        About(
            N_("The models that are tried first for this rank. If not set, the persona decides.")
        ),
    ] = None
    only_models: Annotated[
        bool | None,
        About(N_("Use no other models for this rank. If not set, the persona decides.")),
    ] = None
    cooldown_seconds: Annotated[
        _Cooldown | None,
        About(N_("The seconds between questions for this rank. If not set, the persona decides.")),
    ] = None
    player_daily_limit: Annotated[
        LimitValue | None,
        About(
            N_(
                "Each player's questions in a day, or -1 for no limit. If not set, the persona "
                "decides."
            )
        ),
    ] = None
    player_daily_tokens: Annotated[
        LimitValue | None,
        About(
            N_(
                "Each player's tokens in a day, or -1 for no limit. If not set, the persona "
                "decides."
            )
        ),
    ] = None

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

    name: Annotated[str, About(N_("The name by which the model calls this action."))]
    description: Annotated[str, About(N_("What the model is told that this action does."))]
    command: Annotated[
        str,
        About(
            N_(
                "The server command that is run. {player} is the asker, and each parameter goes "
                "in braces too."
            )
        ),
    ]
    parameters: Annotated[
        dict[str, Parameter],
        About(N_("The values that the model picks, each with its type and its range or choices.")),
    ] = field(default_factory=dict)
    triggers: Annotated[
        tuple[str, ...],
        About(N_("The prefixes of the personas that have this action. With none, all have it.")),
    ] = ()

    permission_level: Annotated[
        _OpLevel,
        About(N_("Ops of this level may use it. With 0, and no players or ranks, everyone may.")),
    ] = 2
    players: Annotated[
        tuple[str, ...], About(N_("The players who may use it, by name or UUID."))
    ] = ()
    ranks: Annotated[tuple[str, ...], About(N_("The ranks whose players may use it."))] = ()

    cooldown_seconds: Annotated[
        _Cooldown, About(N_("How many seconds a player must wait between uses."))
    ] = 60
    player_daily_limit: Annotated[
        LimitValue, About(N_("How often each player may use it in a day. -1 is no limit."))
    ] = 10
    server_daily_limit: Annotated[
        LimitValue, About(N_("How often all players together may use it in a day. -1 is no limit."))
    ] = 100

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
        if not (_ACCOUNT_NAME.fullmatch(entry) or as_uuid(entry)):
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


def _widens_an_action(before: Settings, after: Settings) -> str | None:
    """Say so if a change of personas or ranks lets anyone run an action who could not before."""
    for action in ACTIONS.of(after):
        could_run, could_ask = _admitted(action, before), _askers_for(action, before)
        new_runners = _not_among(_admitted(action, after), could_run)
        if new_runners or _not_among(_askers_for(action, after), could_ask):
            return _("That would let more players run the action {name}.", name=action.name)
    return None


def _makes_a_prefix_public(before: Settings, after: Settings) -> str | None:
    """Say so if a public persona gains a prefix, which players may know as a private one."""

    def public_prefixes(settings: Settings) -> set[str]:
        public = [trigger for trigger in TRIGGERS.of(settings) if trigger.public]
        return {prefix.casefold() for trigger in public for prefix in trigger.prefixes}

    for prefix in sorted(public_prefixes(after) - public_prefixes(before)):
        return _("That would show the answers of {prefix} to everyone.", prefix=prefix)
    return None


def _askers_for(action: Action, settings: Settings) -> set[str]:
    """Return who may use any persona that has this action."""
    triggers = (trigger for trigger in TRIGGERS.of(settings) if trigger.is_among(action.triggers))
    return {group for trigger in triggers for group in _admitted(trigger, settings)}


def _admitted(rule: Trigger | Action, settings: Settings) -> set[str]:
    """Return the players and groups that a rule lets in, as labels that can be compared."""
    if not (rule.permission_level or rule.players or rule.ranks):
        return {_EVERYONE}
    wanted = {name.casefold() for name in rule.ranks}
    ranks = [rank for rank in RANKS.of(settings) if rank.name.casefold() in wanted]
    groups = {f"team {rank.team}" for rank in ranks if rank.team}
    groups |= {f"tag {rank.tag}" for rank in ranks if rank.tag}
    naming: list[Trigger | Action | Rank] = [rule, *ranks]
    for one in naming:
        groups |= {f"player {name.casefold()}" for name in one.players}
        if one.permission_level:
            groups |= {f"op {level}" for level in range(one.permission_level, 5)}
    return groups


def _not_among(groups: set[str], others: set[str]) -> set[str]:
    """Return the groups that the others do not surely cover."""
    return set() if _EVERYONE in others else groups - others


def forms_of(trigger: Trigger, settings: Settings) -> list[Trigger]:
    """Return the trigger as it is written, and then as each rank changes it."""
    ranked = [rank.applied_to(trigger) for rank in RANKS.of(settings)]
    return [trigger, *filter(None, ranked)]


TRIGGERS = Section(
    "triggers",
    tuple[Trigger, ...],
    (Trigger(prefix="!ai"),),
    widens_trust=_makes_a_prefix_public,
    about=About(N_("A persona answers the chat lines that start with its prefix.")),
)
RANKS = Section(
    "ranks",
    tuple[Rank, ...],
    (),
    about=About(
        N_("A rank gives some players other limits or models. The first that a player has counts.")
    ),
)
ACTIONS = Section(
    "actions",
    tuple[Action, ...],
    (),
    _check,
    widens_trust=_widens_an_action,
    about=About(
        N_("An action is a server command that the model may run for a player."), is_shell_only=True
    ),
)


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
