"""The `[[triggers]]`, `[[ranks]]` and `[[actions]]` sections of the settings file."""

from collections.abc import Iterator

from bridge.common.errors import InvalidError
from bridge.common.i18n import N_, _, did_you_mean
from bridge.common.strict_json import find_repeat
from bridge.config.about import About
from bridge.config.settings import Section, Settings
from bridge.features.assistant.settings.blocks import Action, Blocks, Parameter, Rank, Trigger
from bridge.features.assistant.settings.trust import makes_a_prefix_public, widens_an_action

__all__ = [
    "ACTIONS",
    "RANKS",
    "TRIGGERS",
    "Action",
    "Parameter",
    "Rank",
    "Trigger",
    "forms_of",
    "small_token_limits",
]

_TOKENS_A_QUESTION = 1200  # The default question's size in bytes, which is its worst case.
_NO_RANK = N_(
    "{name} has {word} in its ranks, but there is no rank with that name. Add the rank, or remove "
    "it from that list. {hint}"
)


def _blocks_of(settings: Settings) -> Blocks:
    return Blocks(TRIGGERS.of(settings), RANKS.of(settings), ACTIONS.of(settings))


def _check(settings: Settings) -> None:
    """Check the three sections against each other, for repeated names and unknown references."""
    triggers, ranks, actions = _blocks_of(settings)
    prefixes = [prefix.casefold() for trigger in triggers for prefix in trigger.prefixes]
    rank_names = [rank.name.casefold() for rank in ranks]
    if repeated := find_repeat(prefixes):
        raise InvalidError(
            "two personas in [[triggers]] have the prefix {prefix}. Change one of the prefixes",
            prefix=repeated,
        )
    if repeated := find_repeat([action.name.casefold() for action in actions]):
        raise InvalidError("two actions have the name {name}. Rename one of them", name=repeated)
    if repeated := find_repeat(rank_names):
        raise InvalidError("two ranks have the name {name}. Rename one of them", name=repeated)
    for action in actions:
        message = N_(
            "the action {name} has {word} in its triggers, but no persona has that prefix. Add "
            "the persona, or remove the prefix from that list. {hint}"
        )
        _check_known(action.triggers, prefixes, message, action.name)
        _check_known(action.ranks, rank_names, _NO_RANK, action.name)
    for rank in ranks:
        message = N_(
            "the rank {name} has {word} in its triggers, but no persona has that prefix. Add the "
            "persona, or remove the prefix from that list. {hint}"
        )
        _check_known(rank.triggers, prefixes, message, rank.name)
    for trigger in triggers:
        _check_known(trigger.ranks, rank_names, _NO_RANK, trigger.prefix)
        if any(form.only_models and not form.models for form in forms_of(trigger, settings)):
            raise InvalidError(
                "onlyModels is true for {prefix} or for one of its ranks, but models is empty. "
                "Add a model to models, or set onlyModels = false",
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


TRIGGERS: Section[tuple[Trigger, ...]] = Section(
    "triggers",
    tuple[Trigger, ...],
    (Trigger(prefix="!ai"),),
    widens_trust=lambda old, new: makes_a_prefix_public(_blocks_of(old), _blocks_of(new)),
    about=About(
        N_(
            "A persona is an assistant with its own prefix, instructions and limits. It answers "
            "the chat messages that start with its prefix."
        )
    ),
)
RANKS = Section(
    "ranks",
    tuple[Rank, ...],
    (),
    about=About(
        N_(
            "A rank gives a group of players their own limits or models. List the highest rank "
            "first: a player gets the first of their ranks that sets a limit or a model."
        )
    ),
)
ACTIONS: Section[tuple[Action, ...]] = Section(
    "actions",
    tuple[Action, ...],
    (),
    _check,
    widens_trust=lambda old, new: widens_an_action(_blocks_of(old), _blocks_of(new)),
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
                "A daily token limit of {prefix} may be too small for even one question. Raise "
                "playerDailyTokens or serverDailyTokens to at least several thousand.",
                prefix=trigger.prefix,
            )
