"""Turns a model's Markdown and LaTeX into chat formatting. Nothing in it becomes clickable."""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Self

from bridge.text import latex
from bridge.text.spans import Span, Styled, shorten

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

MAX_MARKDOWN_LENGTH = 20_000
"""Limit: The length of the Markdown in an answer. From the line that passes the limit, the text is
shown without formatting."""
MAX_BRACKETS = 500
"""Limit: The `[` characters in an answer's Markdown, each of which is slow to parse. From the line
that passes the limit, the text is shown without formatting."""
MAX_MARKDOWN_DEPTH = 7
"""Limit: The lists and quotes that are nested on one line of Markdown. From that line on, the text
is shown without formatting."""
MAX_FORMULAS = 100
"""Limit: The LaTeX formulas in one answer. Further formulas are shown unchanged."""

_LABEL_LENGTH = 60  # A column's heading is repeated in every row.

# Text that does not match is not parsed, so it must look the same as if it had been.
_MAY_BE_MARKDOWN = re.compile(
    r"[*_`~|\\$\r]|]\(|\s\n|\n\s|\A\s++.*\n|^[^\S\n]*+(?:[#>+-]|\d+[.)](?:\s|$))", re.MULTILINE
)
# A mark that the parser has left as text, but would apply if later text closed it.
_OPEN_MARK = re.compile(r"\*[^\s*]|(?<!\w)_+[^\s_]|~~\S|`|\[[^\[\]]*\Z|\]\([^)]*\Z|\\[(\[]|\$\$")
# The parser drops text that is nested beyond its limit.
_TOO_DEEP = re.compile(
    rf"^(?:\s*+(?:>|[*+-]\s|\d+[.)]\s)){{{MAX_MARKDOWN_DEPTH + 1}}}|^[\s>]{{32}}", re.MULTILINE
)
# A table's header, its row of dashes, and then its other rows.
_TABLE_HEAD = re.compile(
    r"(?m)^(?=.*\|)(?P<header>.++)\n(?P<margin>[ >]*+)(?=.*\|)(?=\|.*-|.*--)(?P<dashes>[|: -]++)$"
)
_TABLE = re.compile(rf"{_TABLE_HEAD.pattern}(?:\n(?=.*\|).++)*+")
_PIPE = re.compile(r"(?<!\\)\|")
_PROSE_LANGUAGES = ("", "markdown", "md", "text", "txt", "plaintext")
_STYLES: dict[str, Callable[[Span], Span]] = {
    "strong_open": lambda span: span._replace(bold=True),
    "em_open": lambda span: span._replace(italic=True),
    "s_open": lambda span: span._replace(strikethrough=True),
}


class Markdown(Styled):
    """Markdown text, such as a model's answer, as a part of a message.

    Example:
        await chat.reply(Markdown("Well **met**!"))
    """

    def __new__(cls, text: str) -> Self:
        return super().__new__(cls, to_spans(text))

    @staticmethod
    def is_settled(text: str) -> bool:
        """Return True if more text, after this line or word, cannot change how this text looks."""
        last_line = text.removesuffix("\n").rpartition("\n")[2]
        is_mid_line = not text.endswith("\n")
        if is_mid_line and re.search(r"[|$\\]", last_line):  # It may be in a row or a formula.
            return False
        if not _MAY_BE_MARKDOWN.search(text) and "[" not in text:
            return True
        blocks = [token for token in _parse(text) if token.nesting >= 0]
        if not blocks:
            return False
        if blocks[-1].type == "fence" and "|" in last_line:
            return False
        if blocks[-1].type != "inline":
            return bool(blocks[-1].content.strip()) or blocks[-1].type == "hr"
        if not last_line.strip() and not is_mid_line:  # A blank line has ended the block.
            return True
        if blocks[-2].type in ("th_open", "td_open"):
            return blocks[-2].type == "td_open" and not is_mid_line
        children = blocks[-1].children or []
        unparsed = "".join(child.content if child.type == "text" else "." for child in children)
        # A line with a pipe may turn out to be the header of a table.
        return "|" not in last_line and not _OPEN_MARK.search(unparsed)


def to_spans(text: str) -> list[Span]:
    """Convert Markdown to styled spans. Text past the size limits is left as it is."""
    end = _parsable_end(text)
    if not _MAY_BE_MARKDOWN.search(text, 0, end):
        return [Span(text)]
    lines = list(_render_blocks(_parse(text[:end])))
    if text[end:]:
        lines.append([Span(text[end:])])
    spans = [span for span in _join_lines(lines) if span.text]
    return spans or [Span(text)]


def _join_lines(lines: Iterable[list[Span]]) -> list[Span]:
    """Join lines of spans, with a line break between each two."""
    spans = [span for line in lines for span in (Span("\n"), *line)]
    return spans[1:]


def _parsable_end(text: str) -> int:
    """Return the start of the first line that passes a limit, or else the end of the text."""
    head = text[:MAX_MARKDOWN_LENGTH]
    excess_brackets = itertools.islice(re.finditer(r"\[", head), MAX_BRACKETS, None)
    over_limit = (next(excess_brackets, None), _TOO_DEEP.search(head))
    end = min((found.start() for found in over_limit if found), default=len(head))
    return end if end == len(text) else text.rfind("\n", 0, end) + 1


def _parse(text: str) -> list["Token"]:
    """Parse Markdown into tokens, after fixing any table whose header does not fit its dashes."""
    return _parser().parse(_TABLE_HEAD.sub(_with_equal_columns, text))


def _with_equal_columns(head: re.Match[str]) -> str:
    """Give a table's header and its dashes the same number of cells, as the parser requires."""
    header = head["header"].rstrip()
    named = _count_cells(header)
    dashed = _count_cells(head["dashes"])
    if named == dashed:
        return head[0]
    header = header.removesuffix("|") + "| " * max(0, dashed - named) + "|"
    return f"{header}\n{head['margin']}{'|-' * max(named, dashed)}|"


def _count_cells(row: str) -> int:
    """Count the cells in a table's row, whether or not it has pipes at its ends."""
    return len(_PIPE.findall(row.strip(" >")[1:-1])) + 1


@functools.cache
def _parser() -> "MarkdownIt":
    """Build the Markdown parser on first use, since a shell command never needs it."""
    from markdown_it import MarkdownIt

    # Enable only rules whose marks are plainly meant as marks. A backslash or a `<` is just text.
    rules = ["fence", "blockquote", "list", "hr", "heading", "table"]
    rules += ["newline", "backticks", "emphasis", "strikethrough", "link"]
    parser = MarkdownIt("zero", {"maxNesting": 100}).enable(rules)
    parser.inline.ruler.after("text", "formula", _formula_rule)
    return parser


def _formula_rule(state: "StateInline", silent: bool) -> bool:
    """Parse a LaTeX formula at the parser's place, if there is one. This is a markdown-it rule."""
    found = latex.FORMULA.match(state.src, state.pos, state.posMax)
    if not found or state.env.get("formulas", 0) >= MAX_FORMULAS:
        return False
    if not silent:
        state.env["formulas"] = state.env.get("formulas", 0) + 1
        plain = latex.as_plain_text(found[found.lastindex or 0])
        state.push("formula", "", 0).content = plain or found[0]
    state.pos = found.end()
    return True


def _render_blocks(tokens: list["Token"]) -> Iterator[list[Span]]:
    """Yield a line of spans for each paragraph, heading, rule, fence and table row."""
    indents: list[str] = []
    marker = ""  # The bullet or number of a list item whose first line is still to come.
    style = Span("")
    header: list[list[Span]] = []
    cells: list[list[Span]] = []
    for index, token in enumerate(tokens):
        content: list[Span] | None = None
        match token.type:
            case "blockquote_open":
                indents.append("│ ")
            case "list_item_open":
                marker += f"{token.info}{token.markup} " if token.info else "• "
                indents.append("  ")
            case "blockquote_close" | "list_item_close":
                if marker:  # The item has no text. A lone "64." parses as such an item.
                    yield [Span(marker.rstrip())]
                    marker = ""
                indents.pop()
            case "heading_open" | "heading_close":
                style = Span("", "gold", bold=True) if token.nesting > 0 else Span("")
            case "hr":
                content = [Span("────────", "gray")]
            case "fence":
                content = list(_render_fence(token))
            case "inline" if tokens[index - 1].type in ("th_open", "td_open"):
                cells.append(list(_render_inline(token.children or [], style)))
            case "thead_close":
                header = cells
                cells = []
                if tokens[index + 1].type == "table_close":  # There are no rows to label.
                    content = _render_row(header, [])
            case "tr_close" if tokens[index - 1].type == "td_close":
                content = _render_row(cells, header)
                cells = []
            case "inline":
                content = list(_render_inline(token.children or [], style))
        if content:
            margin = "".join(indents[:-1]) + marker if marker else "".join(indents)
            yield [Span(margin, "gray"), *content]
            marker = ""


def _render_fence(fence: "Token") -> Iterator[Span]:
    """Write a fence's text as code, except for the tables in a fence that holds no program."""
    code = fence.content.removesuffix("\n") or fence.info
    is_prose = fence.info.strip().lower() in _PROSE_LANGUAGES
    tables = _TABLE.finditer(code) if is_prose else ()
    at = 0
    for table in tables:
        tokens = _parse(table[0])
        if tokens[0].type == "table_open" and tokens[-1].type == "table_close":
            yield Span(code[at : table.start()], "aqua")
            yield from _join_lines(_render_blocks(tokens))
            at = table.end()
    yield Span(code[at:], "aqua")


def _render_row(cells: list[list[Span]], header: list[list[Span]]) -> list[Span]:
    """Write a table's row as `Sword: Iron, Damage: 6`, since chat cannot line up columns."""
    if not any(cells[1:]) and any(header):  # It may be a line of text that follows the table.
        return cells[0]
    spans: list[Span] = []
    for cell, heading in itertools.zip_longest(cells, header):
        label = shorten("".join(span.text for span in heading or ()), _LABEL_LENGTH)
        text = [span._replace(text=re.sub(r"<br ?/?>", " ", span.text)) for span in cell]
        spans += [Span(", ", "gray"), Span(f"{label}: " if label else "", "gray")]
        spans += text or [Span("-")]
    return spans[1:]


def _render_inline(tokens: list["Token"], base: Span) -> Iterator[Span]:
    """Yield the spans for one block's inline tokens. A link's address follows its text."""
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
            is_literal = index > 0 and re.search(r"[0-9A-Za-z)]$", tokens[index - 1].content)
            styles.append(style if is_literal else _STYLES[token.type](style))
            closers.append(token.markup if is_literal else "")
            yield style._replace(text=closers[-1])
        elif token.type == "code_inline":
            yield style._replace(text=token.content, color="aqua")
        else:
            yield style._replace(text="\n" if token.type.endswith("break") else token.content)
