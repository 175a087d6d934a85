"""Reads GuideME's guides, such as that of Applied Energistics 2: Markdown with tags of its own."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from bridge.minecraft.content.guides import markup
from bridge.minecraft.content.guides.pages import LANGUAGES, Page
from bridge.minecraft.content.guides.subjects import Subjects
from bridge.minecraft.content.names import ENGLISH, Names
from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_name

_PATH = re.compile(
    r"assets/(?P<mod>[^/]+)/(?:ae2guide|guides/[^/]+/[^/]+)/"
    r"(?:_(?P<language>[a-z]{2,3}_[a-z]{2,3})/)?(?:.+/)?(?P<name>[^/]+)\.md"
)
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_TITLE = re.compile(r"# (.+)\n*")
# The text in a scene labels parts of a picture, and misleads without it.
_COMMENT_OR_SCENE = re.compile(
    r"\{/\*.*?(?:\*/\}|\Z)|<!--.*?(?:-->|\Z)|<GameScene\b[^<>]*+(?<!/)>.*?(?:</GameScene>|\Z)",
    re.DOTALL,
)
# Code is matched to be kept, since a command's `<argument>` in it is not a tag.
_CODE_OR_TAG = re.compile(
    r"`[^`\n]*+`|(?<!\\)</?(?P<name>[A-Za-z][\w:]*+)(?P<attributes>(?:\s[^<>]*+)?/?)>"
)
_ID = re.compile(r"""\bid=["']([^"']+)""")
_TAG_WITHOUT_WORDS = re.compile(r"a|\w*(?:Image|Scene)|Recipe\w*|CategoryIndex|SubPages")


def read_pages(content: Content, subjects: Subjects) -> Iterator[Page]:
    """Yield the pages of each guide. GuideME has no way to lock or hide one."""
    for path, files in content.layers.files.items():
        found = _PATH.fullmatch(path)
        if found and (found["language"] or ENGLISH) in LANGUAGES:
            with content.reading(files[-1].name):
                yield _page(files[-1].text, found, content.names, subjects)


def _page(source: str, path: re.Match[str], names: Names, subjects: Subjects) -> Page:
    """Return one Markdown file as a page."""
    mod = path["mod"]
    language = path["language"] or ENGLISH
    source = "\n".join(source[: markup.MAX_GUIDE_PAGE_LENGTH].splitlines())
    header: dict[str, Any] = {}
    if front_matter := _FRONT_MATTER.match(source):
        source = source[front_matter.end() :]
        try:
            header = yaml.load(front_matter[1], yaml.BaseLoader) or {}
        except yaml.YAMLError as error:
            raise ValueError("The front matter is not YAML.") from error

    source = _COMMENT_OR_SCENE.sub("", source)
    source = _CODE_OR_TAG.sub(lambda tag: _tag_text(tag, mod, names, language), source)
    text = markup.from_markdown(source)
    if heading := _TITLE.match(text):
        title, text = heading[1], text[heading.end() :]
    else:
        title = (header.get("navigation") or {}).get("title") or plain_name(path["name"])
    ids = [_full_id(item, mod) for item in listed(header.get("item_ids")) if isinstance(item, str)]
    things = subjects.items([*ids, *subjects.called(mod, title)])
    return Page(subjects.mod_name(mod), markup.plain_text(title), text, language, things, mod)


def _tag_text(tag: re.Match[str], mod: str, names: Names, language: str) -> str:
    """Return the words that a tag stands for."""
    name = tag["name"]
    if not name:
        return tag[0]
    target = _ID.search(tag["attributes"])
    if name in ("ItemLink", "ItemIcon") and target:
        item = markup.item_name(names, _full_id(target[1], mod), language)
        return item if name == "ItemLink" else f"\n- {item}"
    if name == "KeyBind" and target:
        return markup.key_binding(names, target[1], language)
    if name == "PlayerName":
        return markup.PLAYER_NAME
    if name == "br":
        return " "  # A line break would end a table's row.
    if "Config" in name:
        return markup.CONFIG_VALUE
    has_content = not tag["attributes"].endswith("/")
    return "" if has_content or _TAG_WITHOUT_WORDS.fullmatch(name) else markup.UNKNOWN_VALUE


def _full_id(item: str, mod: str) -> str:
    """Return an id with its namespace, which by default is the page's own."""
    return item if ":" in item else f"{mod}:{item}"
