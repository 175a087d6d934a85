"""Turns a model's Markdown into chat formatting. Nothing in it becomes clickable."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Self

from bridge.common.text import Span, Styled

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_MARKDOWN_LENGTH = 20_000  # Longer text is shown as it is.
MAX_BRACKETS = 500  # So is text with more: the parser looks far ahead from each for a link.
MAX_MARKDOWN_DEPTH = 7  # And lists or quotes that are nested deeper on one line.

_MAY_BE_MARKDOWN = re.compile(r"[*_`~]|]\(|^[^\S\n]*+(?:[#>+-]|\d+[.)] )", re.MULTILINE)
# The parser drops whatever lies deeper than it goes.
_TOO_DEEP = re.compile(
    rf"^(?:\s*+(?:>|[*+-]\s|\d+[.)]\s)){{{MAX_MARKDOWN_DEPTH + 1}}}|^[\s>]{{32}}", re.MULTILINE
)
_STYLES: dict[str, Callable[[Span], Span]] = {
    "strong_open": lambda span: span._replace(bold=True),
    "em_open": lambda span: span._replace(italic=True),
    "s_open": lambda span: span._replace(strikethrough=True),
}


class Markdown(Styled):
    """Text in Markdown, as a part of a message."""

    def __new__(cls, text: str) -> Self:
        return super().__new__(cls, to_spans(text))


def to_spans(text: str) -> list[Span]:
    is_too_much = len(text) > MAX_MARKDOWN_LENGTH or text.count("[") > MAX_BRACKETS
    if is_too_much or not _MAY_BE_MARKDOWN.search(text) or _TOO_DEEP.search(text):
        return [Span(text)]
    spans = [span for line in _lines(_parser().parse(text)) for span in (Span("\n"), *line)]
    return [span for span in spans[1:] if span.text] or [Span(text)]


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Not at start-up: a shell command never needs it.

    # Only rules whose marks are plainly meant as marks. A backslash or a `<` is just text.
    rules = ["fence", "blockquote", "list", "hr", "heading"]
    rules += ["newline", "backticks", "emphasis", "strikethrough", "link"]
    return MarkdownIt("zero", {"maxNesting": 100}).enable(rules)


def _lines(tokens: list["Token"]) -> Iterator[list[Span]]:
    indents: list[str] = []
    marker, style = "", Span("")
    for token in tokens:
        content: list[Span] | None = None
        match token.type:
            case "blockquote_open":
                indents.append("│ ")
            case "list_item_open":
                marker += f"{token.info}{token.markup} " if token.info else "• "
                indents.append("  ")
            case "blockquote_close" | "list_item_close":
                if marker:  # An item with no text: a lone "64." is one.
                    yield [Span(marker.rstrip())]
                    marker = ""
                indents.pop()
            case "heading_open" | "heading_close":
                style = Span("", "gold", bold=True) if token.nesting > 0 else Span("")
            case "hr":
                content = [Span("────────", "gray")]
            case "fence":
                content = [Span(token.content.removesuffix("\n") or token.info, "aqua")]
            case "inline":
                content = list(_inline(token.children or [], style))
        if content:
            margin = "".join(indents[:-1]) + marker if marker else "".join(indents)
            yield [Span(margin, "gray"), *content]
            marker = ""


def _inline(tokens: list["Token"], base: Span) -> Iterator[Span]:
    styles = [base]
    closers: list[str] = []
    for index, token in enumerate(tokens):
        style = styles[-1]
        if token.nesting < 0:
            styles.pop()
            yield styles[-1]._replace(text=closers.pop())
        elif token.type == "link_open":
            address = str(token.attrs["href"])
            styles.append(style)
            closers.append("" if tokens[index + 1].content == address else f" ({address})")
        elif token.nesting > 0:
            # In `2*3*4` the stars are arithmetic.
            is_literal = index and re.search(r"[0-9A-Za-z)]$", tokens[index - 1].content)
            styles.append(style if is_literal else _STYLES[token.type](style))
            closers.append(token.markup if is_literal else "")
            yield style._replace(text=closers[-1])
        elif token.type == "code_inline":
            yield style._replace(text=token.content, color="aqua")
        else:
            yield style._replace(text="\n" if token.type.endswith("break") else token.content)
