"""Shows a typed line back to its sender, with no key in it, and says what could have followed."""

import re

from bridge.commands.command import ROOT, Command, Sender, Sensitive
from bridge.commands.parser.reader import ErrorKind, ParseError, quote
from bridge.commands.parser.tree import Parse, Tree
from bridge.common.i18n import _
from bridge.common.secrets import mask_possible_keys
from bridge.text.spans import Part, Reply, Span, Status, faint, shorten

_CONTEXT = 10
_MOST_SUGGESTIONS = 40


def without_secrets(parse: Parse[Command]) -> str:
    if parse.error:
        return mask_possible_keys(parse.text)
    return " ".join(
        quote(step.node.type.show(str(step.value)))
        if isinstance(step.node.type, Sensitive)
        else parse.text[step.start : step.end]
        for step in parse.steps
    )


def holds_key(parse: Parse[Command]) -> bool:
    if parse.error:
        return bool(re.search("(?i)key|hook", parse.text)) and without_secrets(parse) != parse.text
    return any(
        isinstance(step.node.type, Sensitive) and step.node.type.show(str(step.value)) != step.value
        for step in parse.steps
    )


def syntax_error(
    tree: Tree[Command], sender: Sender, parse: Parse[Command], error: ParseError
) -> Reply:
    before, after = _split_masked(parse, error.cursor)
    message = str(error)
    if error.kind in (ErrorKind.INVALID_BOOL, ErrorKind.INVALID_INT) and "****" in after:
        message = _(error.kind.value, found=after.partition(" ")[0])
    reply = Reply.error(shorten(message, 200), status=Status.BAD_SYNTAX).line(
        faint(("..." if len(before) > _CONTEXT else "") + before[-_CONTEXT:]),
        Span(shorten(after, 200), "red", underlined=True),
        Span("<--[HERE]", "red", italic=True),
    )
    return reply.lines(_what_can_follow(tree, sender, parse))


def usage_line(sender: Sender, command: Command) -> list[Part]:
    words = command.usage.split()
    fixed = next((index for index, word in enumerate(words) if word[0] in "<[("), len(words))
    typed = " ".join(words[:fixed]) + " " * (fixed < len(words))
    link = sender.link(typed, sender.link(command.usage).text)
    return [link, faint(f" - {_(command.summary)}")] if command.summary else [link]


def _split_masked(parse: Parse[Command], cursor: int) -> tuple[str, str]:
    """Masking changes the words' lengths but not their number."""
    *earlier, begun = parse.text[:cursor].split(" ")
    words = without_secrets(parse).split(" ")
    at = sum(len(word) + 1 for word in words[: len(earlier)])
    is_past_word = begun and parse.text[cursor : cursor + 1] in ("", " ")
    at += len(words[len(earlier)]) if is_past_word else min(len(begun), len(words[len(earlier)]))
    masked = " ".join(words)
    return masked[:at], masked[at:]


def _what_can_follow(
    tree: Tree[Command], sender: Sender, parse: Parse[Command]
) -> list[list[Part]]:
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
            lines[0] += [" ", sender.link(start + word + " " * bool(has_more), word)]
        if len(words) > _MOST_SUGGESTIONS:
            lines[0] += [" ", faint(_("and {more} more", more=len(words) - _MOST_SUGGESTIONS))]
    commands = last.node.commands()
    if len(commands) <= 2:
        lines += [usage_line(sender, command) for command in commands]
    return lines
