"""Merges packs so that each overrides those before it, as the game does."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bridge.common.errors import InvalidError
from bridge.minecraft.content.manifests import is_for_clients, nested_jars, read_mods
from bridge.minecraft.content.overlays import PackFormat, overlay_files
from bridge.minecraft.content.packs import Pack, listed, parse_object
from bridge.minecraft.content.summary import Manifest

MAX_LANGUAGES = 300

_LANGUAGE = re.compile(r"assets/([^/]+)/lang/(\w+)\.json")
_BOOK = re.compile(r"(?:assets|data)/([^/]+)/patchouli_books/(.+)\.json")
_RECIPE_OR_TAG = re.compile(r"data/([^/]+)/(?:(recipe)|tags/item)/(.+)\.json")


class File(NamedTuple):
    """The text of one file in a pack."""

    name: str
    """The file's path, with the jar or folder that it is in, so that an admin can find it."""
    text: str


@dataclass
class Layers:
    """The merged content of the packs that have been added so far.

    Recipes and tags are kept by their path in a pack, since overrides and filters go by that.
    """

    mods: dict[str, Manifest] = field(default_factory=dict)
    recipes: dict[str, File] = field(default_factory=dict)
    tags: list[tuple[str, str, File]] = field(default_factory=list)
    """The path, the tag's id and the file, for each tag file."""
    books: dict[str, File] = field(default_factory=dict)
    words: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """The translations, by language and then by key."""
    namespaces: set[str] = field(default_factory=set)
    """The namespaces that have a language file."""
    unreadable: list[str] = field(default_factory=list)
    pack_format: PackFormat | None = None
    """The game's datapack format, which decides the overlays that apply."""

    def add(self, pack: Pack, where: str) -> None:
        """Merge a pack over the earlier ones. If this raises, nothing of the pack is merged."""
        added = Layers(pack_format=self.pack_format)
        added._read(pack, where)
        if len(added.words) > MAX_LANGUAGES:
            raise InvalidError("it has over {limit} languages", limit=MAX_LANGUAGES)
        for block in _filters(pack):
            self.recipes = {k: v for k, v in self.recipes.items() if not _blocks(block, k)}
            self.tags = [tag for tag in self.tags if not _blocks(block, tag[0])]
        self.mods |= added.mods
        self.recipes |= added.recipes
        self.tags += added.tags
        self.namespaces |= added.namespaces
        self.books |= added.books
        self.unreadable += added.unreadable
        for language, words in added.words.items():
            self.words[language] |= words

    @contextlib.contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """Catch the errors of a malformed file and list it as unreadable, so the rest are read."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            self.unreadable.append(name)

    def _read(self, pack: Pack, where: str) -> None:
        """Read a pack's mods, recipes, tags, books and translations, and its nested jars."""
        if is_for_clients(pack):
            return
        self.mods |= {mod.id: mod for mod in read_mods(pack)}
        for name in nested_jars(pack):
            self._read(pack.nested(name), f"{where}/{name}")
        files = {name: name for name in pack.names}
        with self.reading(f"{where}/pack.mcmeta"):
            files |= overlay_files(pack, _meta(pack), self.pack_format)
        for seen_as in sorted(name for name in files if name.endswith(".json")):
            name = files[seen_as]
            if found := _RECIPE_OR_TAG.fullmatch(seen_as):
                namespace, is_recipe, path = found.groups()
                file = File(f"{where}/{name}", pack.text(name))
                if is_recipe:
                    self.recipes[seen_as] = file
                else:
                    self.tags.append((seen_as, f"#{namespace}:{path}", file))
            elif found := _BOOK.fullmatch(seen_as):
                self.books[f"{found[1]}:{found[2]}"] = File(f"{where}/{name}", pack.text(name))
            elif found := _LANGUAGE.fullmatch(name):
                text = pack.text(name)
                with self.reading(f"{where}/{name}"):
                    words = parse_object(text).items()
                    self.namespaces.add(found[1])
                    self.words[found[2].lower()] |= {k: v for k, v in words if isinstance(v, str)}


def _meta(pack: Pack) -> dict[str, Any]:
    """Return the content of a pack's `pack.mcmeta`."""
    try:
        return parse_object(pack.text("pack.mcmeta"))
    except ValueError:  # Many mods ship one with a build tool's placeholders in it.
        return {}


def _filters(pack: Pack) -> list[dict[str, re.Pattern[str]]]:
    """Return the patterns in `pack.mcmeta` that hide the files of earlier packs."""
    return [
        {part: re.compile(block.get(part, "")) for part in ("namespace", "path")}
        for block in listed(_meta(pack).get("filter", {}).get("block"))
    ]


def _blocks(block: dict[str, re.Pattern[str]], name: str) -> bool:
    """Return True if a filter hides the file with this path."""
    _data, namespace, path = name.split("/", 2)
    return bool(block["namespace"].search(namespace) and block["path"].search(path))
