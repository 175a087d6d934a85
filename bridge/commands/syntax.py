"""Formats syntax errors and usage lines, and masks any key in a line that is shown back."""

import re

from bridge.commands.command import ROOT, Channel, Command, Sender, Sensitive
from bridge.commands.parser.arguments import Token, Value
from bridge.commands.parser.reader import ErrorKind, ParseError, quote
from bridge.commands.parser.tree import Parse, Tree
from bridge.common.i18n import N_, _
from bridge.common.secrets import mask_possible_keys
from bridge.config.keynames import FIELD_NAMES
from bridge.text.spans import Part, Reply, Span, Status, faint, shorten

_CONTEXT_LENGTH = 10
_MOST_SUGGESTIONS = 40
"""Limit: The number of next words that a syntax error suggests. The others are only counted."""
_FEW_COMMANDS = 2
_EXPECTED = {
    ErrorKind.EXPECTED_INT: N_("a whole number"),
    ErrorKind.INVALID_INT: N_("a whole number"),
    ErrorKind.EXPECTED_BOOL: N_("true or false"),
}


def without_secrets(parse: Parse[Command]) -> str:
    """Return the typed line with its secrets masked. If it did not parse, mask likely keys."""
    if parse.error:
        pairs = zip(parse.text.split(" "), mask_possible_keys(parse.text).split(" "), strict=True)
        return " ".join(typed if typed in FIELD_NAMES else masked for typed, masked in pairs)
    words = []
    for index, step in enumerate(parse.steps):
        shown = _shown(parse, index)
        is_as_typed = shown == str(step.value) and not isinstance(step.node.type, Sensitive)
        words.append(parse.text[step.start : step.end] if is_as_typed else quote(shown))
    return " ".join(words)


def holds_key(parse: Parse[Command]) -> bool:
    """Return True if the line has a secret in it, or did not parse and seems to have one."""
    if parse.error:
        return bool(re.search("(?i)key|hook", parse.text)) and without_secrets(parse) != parse.text
    return any(_is_secret(parse, index) for index in range(len(parse.steps)))


def _is_secret(parse: Parse[Command], index: int) -> bool:
    """Return True if one step of a line is a secret."""
    step = parse.steps[index]
    if isinstance(step.node.type, Value):
        return step.node.type.is_secret(str(parse.steps[index - 1].value), str(step.value))
    return _shown(parse, index) != str(step.value)


def _shown(parse: Parse[Command], index: int) -> str:
    """Return the value of one step of a line, with any secret in it masked."""
    step = parse.steps[index]
    if isinstance(step.node.type, Sensitive):
        return step.node.type.show(str(step.value))
    if isinstance(step.node.type, Value):
        return step.node.type.show(str(parse.steps[index - 1].value), str(step.value))
    return str(step.value)


def syntax_error(
    tree: Tree[Command], sender: Sender, parse: Parse[Command], error: ParseError
) -> Reply:
    """Build the reply that points at an error as the game does, and says what to type instead."""
    before, after = _split_masked(parse, error.cursor)
    message = str(error)
    if error.kind in (ErrorKind.INVALID_BOOL, ErrorKind.INVALID_INT) and "****" in after:
        message = _(error.kind.value, found=after.partition(" ")[0])
    reply = Reply.error(shorten(message, 200), status=Status.BAD_SYNTAX)
    if sender.channel is Channel.PAGE:  # A form made the line, so nobody would recognise it.
        return reply.lines(_expected_value(parse, error) + _usage_lines(sender, parse))
    ellipsis = "..." if len(before) > _CONTEXT_LENGTH else ""
    reply = reply.line(
        faint(ellipsis + before[-_CONTEXT_LENGTH:]),
        Span(shorten(after, 200), "red", underlined=True),
        Span("<--[HERE]", "red", italic=True),
    )
    return reply.lines(
        _expected_value(parse, error)
        + _next_words(tree, sender, parse)
        + _usage_lines(sender, parse)
        + _advice_on_quotes(parse, error)
    )


def usage_line(sender: Sender, command: Command) -> list[Part]:
    """Return a command's usage and summary, with a link that fills in its fixed words."""
    words = command.usage.split()
    fixed_count = next((index for index, word in enumerate(words) if word[0] in "<[("), len(words))
    typed = " ".join(words[:fixed_count])
    if fixed_count < len(words):
        typed += " "
    link = sender.link(typed, sender.link(command.usage).text)
    return [link, faint(f" - {_(command.summary)}")] if command.summary else [link]


def _split_masked(parse: Parse[Command], cursor: int) -> tuple[str, str]:
    """Mask the line, and split it at the place that matches the cursor in the original.

    That place is found by counting words, since masking changes their lengths but not their number.
    """
    *earlier_words, partial_word = parse.text[:cursor].split(" ")
    masked = without_secrets(parse)
    words = masked.split(" ")
    word_start = sum(len(word) + 1 for word in words[: len(earlier_words)])
    word_length = len(words[len(earlier_words)])
    is_past_word = partial_word and parse.text[cursor : cursor + 1] in ("", " ")
    offset = word_length if is_past_word else min(len(partial_word), word_length)
    return masked[: word_start + offset], masked[word_start + offset :]


def _expected_value(parse: Parse[Command], error: ParseError) -> list[list[Part]]:
    """Return a line that names the argument, if the game's message names only its type."""
    argument = parse.steps[-1].node.argument if parse.steps else None
    if not argument or error.kind not in _EXPECTED:
        return []
    what = _(_EXPECTED[error.kind])
    return [[_("The value of {name} must be {what}.", name=argument.name, what=what)]]


def _next_words(tree: Tree[Command], sender: Sender, parse: Parse[Command]) -> list[list[Part]]:
    """Return a line with the words that can come next, if there are any."""
    if not parse.steps:
        return []
    understood = parse.text[: parse.steps[-1].end]
    words = tree.suggest(f"{understood} ").words
    if not words or mask_possible_keys(understood) != understood:
        return []
    start = f"{understood} ".removeprefix(f"{ROOT} ")
    line: list[Part] = [faint(_("Next:"))]
    for word in words[:_MOST_SUGGESTIONS]:
        has_more = tree.parse(f"{understood} {word}").steps[-1].node.children()
        gap = " " if has_more else ""
        line += [" ", sender.link(start + word + gap, word)]
    if len(words) > _MOST_SUGGESTIONS:
        line += [" ", faint(_("and {more} more", more=len(words) - _MOST_SUGGESTIONS))]
    return [line]


def _usage_lines(sender: Sender, parse: Parse[Command]) -> list[list[Part]]:
    """Return the usage of each command that the line could still become.

    If there are many, and a fixed word must come next, the list of those words says enough.
    """
    if not parse.steps:
        return []
    node = parse.steps[-1].node
    commands = node.commands()
    if len(commands) > _FEW_COMMANDS and not node.argument:
        return []
    return [[faint(_("Usage:")), " ", *usage_line(sender, command)] for command in commands]


def _advice_on_quotes(parse: Parse[Command], error: ParseError) -> list[list[Part]]:
    """Return a line about quotes, if the wrong word may be the second word of a name."""
    follows_name = bool(parse.steps) and isinstance(parse.steps[-1].node.type, Token)
    is_extra_word = error.kind in (ErrorKind.EXPECTED_INT, ErrorKind.UNKNOWN_ARGUMENT)
    if not (follows_name and is_extra_word):
        return []
    return [[faint(_('If a value has a space in it, put it in quotes: "two words".'))]]
