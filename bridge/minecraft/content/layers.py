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
"""Limit: The languages in one jar or datapack. The jar or datapack is left out, and `knowledge
list` names it.
"""

_LANGUAGE = re.compile(r"assets/([^/]+)/lang/(\w+)\.json")
_DEPRECATED = "assets/minecraft/lang/deprecated.json"
# These are the files of a pack that something is learnt from, besides its language files.
_WANTED = re.compile(
    r"data/[^/]+/(?:recipe|tags|enchantment|advancement(?!/recipes/)|patchouli_books)/.+\.json"
    r"|assets/[^/]+/patchouli_books/.+\.json"
    r"|data/[^/]+/modonomicon/books/.+\.json|assets/[^/]+/(?:ae2guide|guides)/.+\.md"
    r"|assets/[^/]+/manual/.+\.(?:txt|json)"
    r"|data/[^/]+/(?:loot_table|loot_modifiers|predicate|villager_trade|trade_set|data_maps/item"
    r"|dimension|dimension_type|neoforge/biome_modifier"
    r"|worldgen/(?:biome|noise_settings|(?:placed_|configured_)?feature))/.+\.json"
)
# The game skips any other file, such as `Saw.json` or `saw - Copy.json`.
_VALID_PATH = re.compile(r"[a-z0-9_./-]+")


class File(NamedTuple):
    """One file of a pack."""

    name: str
    """The file's path, with the jar or folder that it is in, so that an admin can find it."""
    data: bytes

    @property
    def text(self) -> str:
        """The content as text. As in the game, a byte that is not UTF-8 is replaced."""
        return self.data.decode("utf-8-sig", "replace")


@dataclass
class Layers:
    """The merged content of the packs that have been added so far."""

    mods: dict[str, Manifest] = field(default_factory=dict)
    files: dict[str, list[File]] = field(default_factory=dict)
    """Each pack's file at each path, earliest first. The last one counts, but tags are merged."""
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
            raise InvalidError(
                "it has over {limit} languages, which is more than the bridge reads",
                limit=MAX_LANGUAGES,
            )
        for block in _filters(pack):
            self.files = {k: v for k, v in self.files.items() if not _blocks(block, k)}
        self.mods |= added.mods
        for path, files in added.files.items():
            self.files.setdefault(path, []).extend(files)
        self.namespaces |= added.namespaces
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
        """Read a pack's mods, files and translations, and its nested jars."""
        if is_for_clients(pack):
            return
        self.mods |= {mod.id: mod for mod in read_mods(pack)}
        for name in nested_jars(pack):
            self._read(pack.nested(name), f"{where}/{name}")
        files = {name: name for name in pack.names}
        with self.reading(f"{where}/pack.mcmeta"):
            files |= overlay_files(pack, _meta(pack), self.pack_format)
        wanted = filter(_WANTED.fullmatch, files)
        for seen_as in sorted(filter(_VALID_PATH.fullmatch, wanted)):
            name = files[seen_as]
            self.files.setdefault(seen_as, []).append(File(f"{where}/{name}", pack.read(name)))
        self._read_languages(pack, where)

    def _read_languages(self, pack: Pack, where: str) -> None:
        """Read a pack's language files."""
        for name in sorted(pack.names - {_DEPRECATED}):
            if found := _LANGUAGE.fullmatch(name):
                text = pack.text(name)
                with self.reading(f"{where}/{name}"):
                    words = parse_object(text).items()
                    self.namespaces.add(found[1])
                    self.words[found[2].lower()] |= {k: v for k, v in words if isinstance(v, str)}
        with self.reading(f"{where}/{_DEPRECATED}"):
            self._apply_deprecations(parse_object(pack.text(_DEPRECATED)))

    def _apply_deprecations(self, deprecated: dict[str, Any]) -> None:
        """Remove and rename keys as the game does. Some true names have keys ending in `.new`."""
        for words in self.words.values():
            for key in listed(deprecated.get("removed")):
                words.pop(key, None)
            for old_key, new_key in deprecated.get("renamed", {}).items():
                words.pop(new_key, None)
                if old_key in words:
                    words[new_key] = words.pop(old_key)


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
    top, namespace, path = name.split("/", 2)
    is_matched = block["namespace"].search(namespace) and block["path"].search(path)
    return top == "data" and bool(is_matched)
