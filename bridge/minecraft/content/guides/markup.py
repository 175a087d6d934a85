"""Turns the markup that several kinds of guide share into plain text."""

import re
from collections.abc import Callable, Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

from bridge.minecraft.content.guides.pages import TITLE_LENGTH
from bridge.minecraft.content.names import ENGLISH, Names
from bridge.minecraft.content.summary import plain_name

MAX_GUIDE_PAGE_LENGTH = 100_000
"""Limit: One page of a mod's guide book. The rest of the page is left out."""

# These stand for what only the running game could fill in, so that the gap is not overlooked.
CONFIG_VALUE = "[a value from the server's config]"
UNKNOWN_VALUE = "[varies]"
PLAYER_NAME = "[the player's name]"

LANGUAGE_KEY = re.compile(r"[\w-]+(?:\.[\w/-]+){2,}")
"""Matches what is shown in place of text that no language file has."""

_COLOUR_OR_ESCAPE = re.compile(r'§.?|\\(?=")')
_PLACEHOLDER = re.compile(r"%%|%(?:\d+\$)?(?:[sd]|\.\d+f)|\{\d\}")
_LINE_BREAK = re.compile(r"\\n|<br ?/?>")
# Guides indent their text freely, and use the tags of their own formats in place of HTML.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MARKDOWN.disable("code")
_UNDERLINE = re.compile(r"\+\+(?=\S)([^+\n]+)\+\+")

LinkText = Callable[[str, str], str]
"""Returns what to show for a link, given its own text and its target."""


def plain_text(text: str) -> str:
    """Return text without colour codes, placeholders, escaped line breaks and spare spaces."""
    text = _LINE_BREAK.sub("\n", _COLOUR_OR_ESCAPE.sub("", text[:MAX_GUIDE_PAGE_LENGTH]))
    text = _PLACEHOLDER.sub(lambda found: "%" if found[0] == "%%" else UNKNOWN_VALUE, text)
    lines = (" ".join(line.split()) for line in text.splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def item_name(names: Names, item: str, language: str) -> str:
    """Return an item's name in a language or else in English, without its placeholders."""
    translations = names.of(item)
    return _PLACEHOLDER.sub("", translations.get(language, translations[ENGLISH])).strip()


def key_binding(names: Names, key: str, language: str) -> str:
    """Return words for a key binding. Which key it is depends on the player's own settings."""
    action = names.text(key, language) or names.text(f"key.{key}", language)
    return f"[the key for {action or plain_name(key.rpartition('.')[2])}]"


def section(heading: str, text: str) -> str:
    """Return a part of a page under its heading, if it has both a heading and text."""
    return f"# {' '.join(heading.split())}\n\n{text}" if heading and text else text


def from_markdown(markdown: str, link_text: LinkText = lambda text, _target: text) -> str:
    """Return Markdown as plain paragraphs. Only headings and list items keep their marks."""
    tokens = _MARKDOWN.parse(markdown[:MAX_GUIDE_PAGE_LENGTH])
    return plain_text("".join(_blocks(tokens, link_text)))


def _blocks(tokens: Sequence[Token], link_text: LinkText) -> Iterator[str]:
    """Yield the text of each block.

    Each cell of a table gets its column's name, since a passage may hold only some of the rows.
    """
    columns: list[str] = []
    cells: list[str] = []
    mark = ""
    opener = ""
    for token in tokens:
        match token.type:
            case "heading_open":
                mark = "\n\n" + "#" * int(token.tag[1]) + " "
            case "list_item_open":
                mark = f"{token.info}. " if token.info else "- "
            case "table_open":
                columns = []
            case "inline" if opener == "th_open":
                columns.append(_inline(token, link_text)[:TITLE_LENGTH])
            case "inline" if opener == "td_open":
                cells.append(_inline(token, link_text))
            case "tr_close":
                pairs = zip(columns, cells, strict=False)
                named = (f"{column}: {cell}".removeprefix(": ") for column, cell in pairs if cell)
                yield "; ".join(named) + "\n\n"
                cells = []
            case "inline":
                yield f"{mark}{_inline(token, link_text)}\n\n"
                mark = ""
            case "fence":
                yield f"{token.content}\n\n"
        opener = token.type


def _inline(block: Token, link_text: LinkText) -> str:
    """Return the text of a paragraph, a heading or a cell, without its images."""
    parts: list[str] = []
    link_start, target = 0, ""
    for token in block.children or ():
        match token.type:
            case "text" | "code_inline":
                parts.append(token.content)
            case "softbreak":
                parts.append(" ")
            case "hardbreak":
                parts.append("\n")
            case "link_open":
                link_start, target = len(parts), str(token.attrs["href"])
            case "link_close":
                parts[link_start:] = [link_text("".join(parts[link_start:]), target)]
    return _UNDERLINE.sub(r"\1", "".join(parts)).removesuffix("\\")
