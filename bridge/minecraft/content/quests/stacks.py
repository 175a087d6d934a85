"""Says which items a quest's task accepts, or its reward gives."""

import re
from typing import Any, NamedTuple

from bridge.minecraft.content.names import Names
from bridge.minecraft.content.things import id_of, is_tag, make_thing, with_variety

MOST_ALTERNATIVES_NAMED = 6
"""Limit: The items that are named when a quest accepts any of several. The rest are only counted.
"""

_FILTER_MODS = ("ftbfiltersystem:", "itemfilters:")
_FILTER_TERM = re.compile(r"(?:ftbfiltersystem:)?(item|item_tag|mod)\(([\w.:/-]++)\)")
# The only filters that are put into words are an item, a tag, a mod, and a choice of those.
_CHOICE = re.compile(rf"(?:ftbfiltersystem:)?or\((?:{_FILTER_TERM.pattern})++\)")


class Stack(NamedTuple):
    """An item or a choice of items, in words."""

    text: str
    things: tuple[str, ...] = ()
    is_filter: bool = False


def read_stack(entry: dict[str, Any], names: Names) -> Stack:
    """Return the item of a task or a reward, which may be a filter that stands for other items."""
    stack = entry["item"] if isinstance(entry["item"], dict) else {"id": entry["item"]}
    components = stack.get("components", {})
    item = make_thing(stack["id"])
    if missing := components.get("ftbquests:missing_item"):
        # The mod once did not find the item, and wrote a stand-in such as `2x mod:item`.
        item = make_thing(missing.split()[-1])
        if not names.has(item):
            return Stack("an item that seems to be missing from this server")
    if item.startswith(_FILTER_MODS):
        return _read_filter(components.get("ftbfiltersystem:filter", ""), names)
    contents = components.get("minecraft:potion_contents")
    potion = contents.get("potion") if isinstance(contents, dict) else contents
    must_match = entry.get("match_components", "none") != "none" or entry.get("match_nbt")
    if potion and must_match and len(components) == 1:
        item = with_variety(item, potion)
    elif must_match and (components or stack.get("tag")):
        return Stack(f"{names.english(item)} of the exact kind that the quest book shows", (item,))
    return Stack(names.english(item), (item,))


def name_of(thing: str, names: Names) -> str:
    """Return the English name of a thing, or say that anything in a tag will do."""
    return f"anything tagged #{id_of(thing)}" if is_tag(thing) else names.english(thing)


def _read_filter(written: str, names: Names) -> Stack:
    """Return what a filter of FTB Filter System accepts."""
    if not (_FILTER_TERM.fullmatch(written) or _CHOICE.fullmatch(written)):
        return Stack("an item that matches the filter in the quest book", is_filter=True)
    terms = _FILTER_TERM.findall(written)
    things = tuple(
        make_thing(name if kind == "item" else f"#{name}") for kind, name in terms if kind != "mod"
    )
    choices = list(dict.fromkeys(name_of(thing, names) for thing in things))
    choices += [f"anything from the mod {name}" for kind, name in terms if kind == "mod"]
    if len(choices) == 1:
        return Stack(choices[0], things, is_filter=True)
    named = choices[:MOST_ALTERNATIVES_NAMED]
    if len(choices) > len(named):
        named.append(f"{len(choices) - len(named)} more")
    return Stack(f"any of ({' / '.join(named)})", things, is_filter=True)
