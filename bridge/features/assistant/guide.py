"""Tells a player how to use the assistant: `help`, `language`, and a first welcome."""

from collections.abc import Sequence

from bridge import AiError, Bridge, Chat, Player, Span, Trigger, styled
from bridge.common.i18n import (
    N_,
    _,
    find_language,
    language,
    language_names,
    languages,
    speaking,
    spellings,
)
from bridge.conversations.keywords import Keyword
from bridge.features.assistant.actions import Actions
from bridge.features.assistant.ranks import is_allowed
from bridge.features.assistant.settings import TRIGGERS
from bridge.knowledge.question.shortcuts import LOOK_UPS
from bridge.text.spans import button, command_button

_NEW_LINE = Span("\n")
_KEYWORD_HELP = {
    Keyword.MORE: N_("{command} shows the next page of a long answer."),
    Keyword.STOP: N_("{command} stops an answer."),
    Keyword.CLEAR: N_("{command} starts a new conversation."),
    Keyword.WRONG: N_("{command} reports a wrong answer to staff."),
    Keyword.FORGET: N_("{command} erases all your conversations with the AI."),
    Keyword.LANGUAGE: N_("{command} changes your language."),
}


async def welcome(bridge: Bridge, player: Player) -> None:
    """Tell a player about the assistant, once, on the first visit when they may ask."""
    try:
        bridge.check_may_ask(player)
    except AiError:
        return
    if not bridge.has_models:
        return
    for trigger in TRIGGERS.of(bridge.settings):
        if trigger.welcome and await is_allowed(bridge, player, trigger):
            if await bridge.is_first_time(player, "welcome"):
                prefix = bridge.as_typed(trigger.prefix)
                line = styled(
                    "This server has an AI. Type {prefix} and a question, or {help}.",
                    prefix=_question_button(prefix, prefix),
                    help=command_button(Keyword.HELP.typed_after(prefix)),
                )
                await bridge.tell(player, line)
            return


async def show_help(bridge: Bridge, chat: Chat, trigger: Trigger) -> None:
    """Show how to ask, what the persona can do, and how much the player has left."""
    example = _("{prefix} how do I tame a wolf?", prefix=chat.prefix)
    lines = [
        styled(
            "Ask a question like this: {example}",
            example=_question_button(example, chat.prefix),
        ),
        [Span(" ".join(await _abilities(bridge, chat.player, trigger)))],
        *_look_up_lines(chat, trigger),
        *_allowance_lines(bridge, chat.player, trigger),
        *(
            styled(message, command=command_button(keyword.typed_after(chat.prefix)))
            for keyword, message in _KEYWORD_HELP.items()
        ),
    ]
    others = [
        bridge.as_typed(other.prefix)
        for other in TRIGGERS.of(bridge.settings)
        if other.prefix != trigger.prefix and await is_allowed(bridge, chat.player, other)
    ]
    if others:
        lines.append(styled("You can also ask: {prefixes}", prefixes=", ".join(others)))
    spans = [*lines[0]]
    for line in lines[1:]:
        spans += [_NEW_LINE, *line]
    await chat.reply(*spans)


async def pick_language(bridge: Bridge, chat: Chat, typed: str) -> None:
    """Set the player's language, or list the languages to click if none was recognised."""
    if code := find_language(typed):
        # If the line was faked, the player may not be able to read the new language.
        way_back = _language_link(chat, language()) if code != language() else []
        bridge.set_language(chat.player, code)
        with speaking(code):
            done = styled("Your language is now {name}.", name=language_names(code)[0])
            await chat.reply(done, *way_back)
        return
    choices = [span for code in languages() for span in _language_link(chat, code)]
    if typed:
        await chat.reply(
            Span(_("That language is not available. Click one of these:"), "red"), *choices
        )
    else:
        await chat.reply(_("Click your language:"), *choices)


def _language_link(chat: Chat, code: str) -> list[Span]:
    """Return a space and a language's own name, which a player can click to pick that language."""
    line = f"{Keyword.LANGUAGE.typed_after(chat.prefix)} {code}"
    with speaking(code):  # The player who wants this language can read it.
        hover = _("Use this language")
    return [Span(" "), button(f"[{language_names(code)[0]}]", line, hover=hover)]


async def _abilities(bridge: Bridge, player: Player, trigger: Trigger) -> list[str]:
    """Return sentences that say what the persona can see and do for this player."""
    sentences = [
        _("Everyone sees the AI's answers.")
        if trigger.public
        else _("Other players do not see the AI's answers.")
    ]
    if trigger.knowledge:
        sentences.append(_("It can look up this server's rules, mods and recipes."))
    if trigger.tools and not trigger.public:
        sentences.append(_("It can see where you are and what you carry."))
    if actions := await Actions(bridge, trigger, player).allowed():
        listed = "; ".join(action.description.rstrip(".") for action in actions)
        sentences.append(_("It can do this for you: {actions}.", actions=listed))
    return sentences


def _look_up_lines(chat: Chat, trigger: Trigger) -> list[Sequence[Span]]:
    """Return a line on the words that start a look-up, if the persona answers those."""
    if not (trigger.instant and trigger.knowledge):
        return []
    words = ", ".join(spellings(shortcut)[0] for shortcut in LOOK_UPS)
    example = command_button(_("{prefix} recipe piston", prefix=chat.prefix))
    return [
        styled("Instant answers are free ({words}): {example}", words=Span(words), example=example)
    ]


def _allowance_lines(bridge: Bridge, player: Player, trigger: Trigger) -> list[Sequence[Span]]:
    """Return lines with the questions and tokens left today, and any pause or mute."""
    own, everyones = (bridge.usage_today(trigger.prefix, who) for who in (player, None))
    questions = _least_left(
        (trigger.player_daily_limit, own.requests), (trigger.server_daily_limit, everyones.requests)
    )
    tokens = _least_left(
        (trigger.player_daily_tokens, own.tokens), (trigger.server_daily_tokens, everyones.tokens)
    )
    lines: list[Sequence[Span]] = [
        styled(
            "Questions left today: {number}",
            number=_("unlimited") if questions is None else questions,
        )
    ]
    if tokens is not None:
        lines.append(styled("Tokens left today: {number}", number=tokens))
    try:
        bridge.check_may_ask(player)
    except AiError as error:
        lines.append([Span(error.plain_words, "red")])
    return lines


def _least_left(*limits: tuple[int, int]) -> int | None:
    """Return the least that is left under any `(limit, used)` pair, or None if unlimited."""
    return min((max(0, most - used) for most, used in limits if most >= 0), default=None)


def _question_button(label: str, prefix: str) -> Span:
    """Return a button that puts the prefix in the chat box, ready for a question."""
    return button(label, f"{prefix} ", hover=_("Start a question"))
