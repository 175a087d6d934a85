"""Formats syntax errors and usage lines, and masks any key in a line that is shown back."""

import re

from bridge.commands.command import ROOT, Command, Sender, Sensitive
from bridge.commands.parser.arguments import Value
from bridge.commands.parser.reader import ErrorKind, ParseError, quote
from bridge.commands.parser.tree import Parse, Tree
from bridge.common.i18n import _
from bridge.common.secrets import mask_possible_keys
from bridge.text.spans import Part, Reply, Span, Status, faint, shorten

_CONTEXT_LENGTH = 10
_MOST_SUGGESTIONS = 40
"""Limit: REWRITE Suggestions shown. The rest are counted."""


def without_secrets(parse: Parse[Command]) -> str:
    """Return the typed line with its secrets masked. If it did not parse, mask likely keys."""
    if parse.error:
        return mask_possible_keys(parse.text)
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
    """Build the reply that points at an error as the game does, and says what could follow."""
    before, after = _split_masked(parse, error.cursor)
    message = str(error)
    if error.kind in (ErrorKind.INVALID_BOOL, ErrorKind.INVALID_INT) and "****" in after:
        message = _(error.kind.value, found=after.partition(" ")[0])
    ellipsis = "..." if len(before) > _CONTEXT_LENGTH else ""
    reply = Reply.error(shorten(message, 200), status=Status.BAD_SYNTAX).line(
        faint(ellipsis + before[-_CONTEXT_LENGTH:]),
        Span(shorten(after, 200), "red", underlined=True),
        Span("<--[HERE]", "red", italic=True),
    )
    return reply.lines(_what_can_follow(tree, sender, parse))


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


def _what_can_follow(
    tree: Tree[Command], sender: Sender, parse: Parse[Command]
) -> list[list[Part]]:
    """Return lines with the words that can come next, and the usage if few commands are left."""
    if not parse.steps:
        return []
    last = parse.steps[-1]
    understood = parse.text[: last.end]
    lines: list[list[Part]] = []
    words = tree.suggest(f"{understood} ").words
    if words and mask_possible_keys(understood) == understood:
        start = f"{understood} ".removeprefix(f"{ROOT} ")
        lines.append([faint(_("Next:"))])
        for word in words[:_MOST_SUGGESTIONS]:
            has_more = tree.parse(f"{understood} {word}").steps[-1].node.children()
            gap = " " if has_more else ""
            lines[0] += [" ", sender.link(start + word + gap, word)]
        if len(words) > _MOST_SUGGESTIONS:
            lines[0] += [" ", faint(_("and {more} more", more=len(words) - _MOST_SUGGESTIONS))]
    commands = last.node.commands()
    if len(commands) <= 2:
        lines += [usage_line(sender, command) for command in commands]
    return lines
