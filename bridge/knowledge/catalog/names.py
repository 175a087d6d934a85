"""The part of the catalog that holds the names of things, and the members of tags."""

import contextlib
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from bridge.knowledge.catalog.part import Part
from bridge.knowledge.catalog.spellings import Form, Named, write_spellings
from bridge.knowledge.guide_terms import GuideTerms
from bridge.minecraft.content.names import ENGLISH, JAPANESE, RUSSIAN
from bridge.minecraft.content.packs import parse_object
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_name
from bridge.minecraft.content.things import (
    GAME,
    Registry,
    id_of,
    is_tag,
    is_words,
    make_thing,
    mod_of,
    registry_of,
    variety_of,
)

_MATERIAL_TAG = re.compile(r"#c:(ingots|gems)/.*")
_MATERIAL_ID = re.compile(r"[:_](ingot|gem|gemstone)(_|$)")
_MATERIAL_WORD = re.compile(r"(?i)\b(ingot|gem(stone)?|crystal|shard|слиток)\b|の?インゴット")
_SCHEMA = """
CREATE TABLE names (id INTEGER PRIMARY KEY, item TEXT, language TEXT, name TEXT);
CREATE TABLE namesakes (item TEXT PRIMARY KEY, mod TEXT) WITHOUT ROWID;
CREATE TABLE name_keys (item TEXT PRIMARY KEY, key TEXT) WITHOUT ROWID;
CREATE TABLE unused_blocks (item TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE members (tag TEXT, item TEXT);
CREATE INDEX names_by_item ON names (item);
CREATE INDEX members_by_tag ON members (tag);
CREATE INDEX members_by_item ON members (item);
"""


class NameIndex(Part):
    """Queries the names of things, and the members of tags."""

    def of(self, item: str, language: str = ENGLISH) -> str:
        """Return the thing's name, with its mod's in brackets if another mod has that name too."""
        name = self.without_mod(item, language)
        mods = self._column("SELECT mod FROM namesakes WHERE item = ?", item)
        return f"{name} ({mods[0]})" if mods else name

    def without_mod(self, item: str, language: str = ENGLISH) -> str:
        """Return the item's English name, then " / " and its name in the language, if different."""
        query = "SELECT name FROM names WHERE item = ? AND language IN ('en_us', ?) ORDER BY id"
        return " / ".join(self._column(query, item, language)) or plain_name(id_of(item))

    def in_language(self, thing: str, language: str) -> str:
        """Return the thing's name in a language, or else in English."""
        return self.without_mod(thing, language).rpartition(" / ")[2]

    def in_every_language(self, thing: str) -> list[str]:
        """Return the thing's name in English, Russian and Japanese, as far as it has them."""
        query = "SELECT name FROM names WHERE item = ? AND language IN (?, ?, ?) ORDER BY id"
        return self._column(query, thing, ENGLISH, RUSSIAN, JAPANESE)

    def has(self, thing: str) -> bool:
        """Return True if the catalog knows of the thing."""
        return bool(self._column("SELECT 1 FROM name_keys WHERE item = ?", thing))

    def translation_key(self, thing: str) -> str | None:
        """Return the key by which a player's game can name the thing, if there is one."""
        return next(iter(self._column("SELECT key FROM name_keys WHERE item = ?", thing)), None)

    def called(self, name: str) -> list[str]:
        """Return the things that have exactly this name in some language."""
        return self._column("SELECT DISTINCT item FROM names WHERE name = ? COLLATE NOCASE", name)

    def with_path(self, path: str) -> list[str]:
        """Return the items whose id is this after its namespace."""
        query = "SELECT DISTINCT item FROM names WHERE substr(item, instr(item, ':') + 1) = ?"
        return [one for one in self._column(query, path) if registry_of(one) is Registry.ITEM]

    def may_be_no_item(self, item: str) -> bool:
        """Return True for a block that drops nothing and is in no recipe, such as a portal."""
        return bool(self._column("SELECT 1 FROM unused_blocks WHERE item = ?", item))

    def tag_members(self, tag: str, most: int) -> list[str]:
        """Return up to `most` of the items in a tag."""
        return self._column("SELECT item FROM members WHERE tag = ? LIMIT ?", tag, most)

    def tags_of(self, item: str) -> list[str]:
        """Return the tags that hold the thing, among those that the catalog uses."""
        return self._column("SELECT tag FROM members WHERE item = ?", item)


def write_names(database: sqlite3.Connection, content: Content, mentioned: set[str]) -> None:
    """Store the names of all items and mobs, and of what the catalog's other parts mention."""
    members = list(_tag_members(content, mentioned & content.tags.entries.keys()))
    mentioned = mentioned | {item for _tag, item in members}
    things = mentioned | set(_items_and_mobs(content))
    unused_blocks = (thing for thing in things - mentioned if _drops_nothing(content, thing))
    things |= _other_potions(content, mentioned)
    named = sorted(thing for thing in things if not (is_tag(thing) or is_words(thing)))
    names = list(_item_names(content, named))
    database.executescript(_SCHEMA)
    database.executemany("INSERT INTO names VALUES (NULL, ?, ?, ?)", names)
    database.executemany("INSERT INTO namesakes VALUES (?, ?)", _namesakes(content, names))
    keys = ((thing, content.names.translation_key(thing)) for thing in named)
    database.executemany("INSERT INTO name_keys VALUES (?, ?)", keys)
    database.executemany("INSERT INTO members VALUES (?, ?)", members)
    database.executemany("INSERT INTO unused_blocks VALUES (?)", zip(sorted(unused_blocks)))
    write_spellings(database, _spellings(content, names), mentioned)


def _items_and_mobs(content: Content) -> Iterator[str]:
    """Yield each item and entity that has a name."""
    for registry in (Registry.ITEM, Registry.ENTITY):
        yield from filter(content.exists, content.names.named(registry))


def _other_potions(content: Content, mentioned: set[str]) -> set[str]:
    """Return the potions that only have a name, so that none is taken for one with a longer name.

    A key does not say which mod a potion is from, so they are compared by name.
    """
    known = {content.names.english(thing) for thing in mentioned if variety_of(thing)}
    return {one for one in content.names.potions() if content.names.english(one) not in known}


def _has_only_block_name(content: Content, thing: str) -> bool:
    """Return True for a thing that is taken for an item though no item's key names it."""
    is_item = registry_of(thing) is Registry.ITEM
    return is_item and not content.names.text(f"item.{thing.replace(':', '.')}")


def _drops_nothing(content: Content, thing: str) -> bool:
    """Return True for a block with no loot. A mod's block may get its loot from code."""
    if not _has_only_block_name(content, thing):
        return False
    namespace, _, path = thing.partition(":")
    files = content.layers.files.get(f"data/{namespace}/loot_table/blocks/{path}.json")
    if not files:
        return namespace == GAME
    with content.reading(files[-1].name):
        return not parse_object(files[-1].text).get("pools")
    return False


def _is_fluid_block(content: Content, thing: str) -> bool:
    """Return True for what seems to be an item only because a fluid's block has a name."""
    is_fluid = make_thing(thing, Registry.FLUID) in content.fluids
    return is_fluid and _has_only_block_name(content, thing)


def _spellings(content: Content, names: list[Named]) -> Iterator[tuple[Named, Form]]:
    """Yield each name, and for an ingot or a gem also the name of its material.

    An everyday word is no material: "weather" does not mean the Weather Crystal.
    """
    terms = GuideTerms()
    tags = set(filter(_MATERIAL_TAG.fullmatch, content.tags.entries))
    materials = {item for _tag, item in _tag_members(content, tags)}
    for named in names:
        if _is_fluid_block(content, named.thing):
            continue
        is_made_up = named.language == ENGLISH and not content.names.has(named.thing)
        yield named, Form.ID if is_made_up else Form.NAME
        is_material = named.thing in materials or _MATERIAL_ID.search(named.thing)
        if is_material and _MATERIAL_WORD.search(named.name):
            material = _MATERIAL_WORD.sub("", named.name).strip()
            if " " in material or terms.everyday.isdisjoint(terms.of(material)):
                yield named._replace(name=material), Form.MATERIAL


def _tag_members(content: Content, tags: set[str]) -> Iterator[tuple[str, str]]:
    """Yield (tag, item) for each item in each of the tags."""
    for tag in sorted(tags):
        with contextlib.suppress(RecursionError):  # A tag nested too deep is shown by its name.
            yield from ((tag, item) for item in content.tags.members(tag))


def _item_names(content: Content, items: list[str]) -> Iterator[Named]:
    """Yield each different name of each item, with the first language that uses it."""
    for item in items:
        languages: dict[str, str] = {}
        for language, name in content.names.of(item).items():
            languages.setdefault(name, language)
        yield from (Named(item, language, name) for name, language in languages.items())


def _namesakes(content: Content, names: list[Named]) -> Iterator[tuple[str, str]]:
    """Yield each mod's thing that has the name of another mod's, with the name of its mod."""
    mod_names = {mod.id: mod.name for mod in content.summary.mods}
    by_name = defaultdict[tuple[Registry, str], list[str]](list)
    for thing, language, name in names:
        if language == ENGLISH:
            by_name[registry_of(thing), name].append(thing)
    for things in by_name.values():
        mods = {thing: mod_of(thing) for thing in things}
        if len(set(mods.values())) > 1:
            for thing, mod in mods.items():
                if mod != GAME:
                    yield thing, mod_names.get(mod) or plain_name(mod)
