"""Reads the descriptions of items in language files: tooltips, and the info pages of JEI."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from bridge.minecraft.content.guides import markup
from bridge.minecraft.content.guides.pages import LANGUAGES, Page
from bridge.minecraft.content.guides.subjects import Subjects
from bridge.minecraft.content.names import ENGLISH, Names
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_name

_HELP = "(?:auto_tooltip|tooltips?|description|desc|info|information|usage)"
_ITEM = r"(?P<mod>[a-z0-9_-]+)\.(?P<path>[a-z0-9_]+)"
_LINE = r"(?:[._]?(?:line)?(?P<line>\d{1,2}))?"
# Keys of these forms describe something, even if it is a family of items such as all knives.
_DESCRIPTION_KEYS = (
    rf"(?:item|block)\.{_ITEM}\.tooltip\.summary",
    rf"description\.{_ITEM}",
    r"(?P<mod>[a-z0-9_-]+)\.jei\.(?:info|desc)\.(?P<path>[a-z0-9_]+)",
)
# Keys of these forms also hold the labels of screens, so they count only if they name an item.
_ITEM_KEYS = (
    rf"(?:item|block|jei)\.{_ITEM}\.{_HELP}{_LINE}",
    rf"(?:jei\.)?{_HELP}\.(?:item\.|block\.)?{_ITEM}{_LINE}",
    rf"jei\.(?P<mod>[a-z0-9_-]+)\.(?:ingredient|{_HELP})\.(?P<path>[a-z0-9_]+)(?:\.{_HELP})?",
    rf"(?P<mod>[a-z0-9_-]+)\.{_HELP}\.(?P<path>[a-z0-9_]+){_LINE}",
    rf"{_ITEM}\.{_HELP}{_LINE}",
)
_KEYS = {form: re.compile(form) for form in (*_DESCRIPTION_KEYS, *_ITEM_KEYS)}
_ANY_HELP = re.compile(_HELP)
_FEWEST_WORDS = 4


def read_pages(content: Content, subjects: Subjects) -> Iterator[Page]:
    """Yield a page for each item that a language file describes."""
    names = content.names
    for (mod, path), keys in _keys_by_subject(names, subjects).items():
        english = _text(names, keys, ENGLISH)
        # A few words are a label, and not a description.
        if len(english.replace(markup.UNKNOWN_VALUE, "").split()) < _FEWEST_WORDS:
            continue
        things = subjects.items([f"{mod}:{path}"]) or subjects.called(mod, plain_name(path))
        for language in LANGUAGES:
            title = markup.item_name(names, things[0], language) if things else plain_name(path)
            text = _text(names, keys, language)
            yield Page(subjects.mod_name(mod), title, text, language, tuple(things), mod)


def _keys_by_subject(names: Names, subjects: Subjects) -> dict[tuple[str, str], list[str]]:
    """Return the keys of the descriptions in order, by the mod and the path that they name."""
    lines = []
    for key in filter(_ANY_HELP.search, names.words[ENGLISH]):
        for form, pattern in _KEYS.items():
            found = pattern.fullmatch(key)
            if not found:
                continue
            is_item = subjects.items([f"{found['mod']}:{found['path']}"])
            # A tooltip with a gap tells the state of one stack, such as "Bound to %s".
            is_state = markup.UNKNOWN_VALUE in markup.plain_text(names.text(key) or "")
            if form in _DESCRIPTION_KEYS or (is_item and not is_state):
                number = int(found.groupdict().get("line") or 0)
                lines.append((found["mod"], found["path"], number, key))
                break
    keys = defaultdict[tuple[str, str], list[str]](list)
    for mod, path, _number, key in sorted(lines):
        keys[mod, path].append(key)
    return keys


def _text(names: Names, keys: list[str], language: str) -> str:
    """Return the text of a description's keys, in a language."""
    lines: list[str] = []
    for key in keys:
        if key.endswith(".summary"):
            lines += _create_tooltip(names, key.removesuffix(".summary"), language)
        else:
            lines.append(names.text(key, language) or "")
    return markup.plain_text("\n".join(dict.fromkeys(lines)))


def _create_tooltip(names: Names, prefix: str, language: str) -> Iterator[str]:
    """Yield the lines of a tooltip in Create's form: a summary, then what the item does when."""

    def text(part: str) -> str:
        # Underscores mark the words that are highlighted.
        return (names.text(f"{prefix}.{part}", language) or "").replace("_", "")

    yield text("summary")
    for when, what in (("condition", "behaviour"), ("control", "action")):
        for number in itertools.count(1):
            if not text(f"{when}{number}"):
                break
            yield f"{text(f'{when}{number}')}: {text(f'{what}{number}')}"
