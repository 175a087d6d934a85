"""Reads all of a server's sources, and merges them into its items, recipes, tags and guides."""

import contextlib
import functools
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from bridge.common.errors import BridgeError, InvalidError
from bridge.common.files import cause
from bridge.common.i18n import _
from bridge.minecraft.announcements import templates_in
from bridge.minecraft.content import ftb_snbt, guides
from bridge.minecraft.content.conditions import Conditions
from bridge.minecraft.content.guides import Page
from bridge.minecraft.content.layers import File, Layers
from bridge.minecraft.content.manifests import read_mods, read_plugin
from bridge.minecraft.content.overlays import pack_format
from bridge.minecraft.content.packs import Pack, open_pack, parse_object
from bridge.minecraft.content.recipes import Recipe, Slot, full_id, read_recipe
from bridge.minecraft.content.sources import Kind, Source
from bridge.minecraft.content.summary import Manifest, Summary, plain_line, plain_name
from bridge.minecraft.content.tags import Tags
from bridge.minecraft.server_kind import ServerKind
from bridge.text.spans import safe_to_show

MAX_ITEM_NAME_LENGTH = 80

_RECIPE_SCRIPT = re.compile(r"ServerEvents\s*\.\s*recipes")
_SAME_TIME_NS = 60 * 10**9  # Files that were copied together differ by less.
_BOOK_ENTRY = re.compile(r"(.+?)/(\w+)/entries/.+")
_QUEST_FILE = re.compile(r"(chapters|lang)/.*\.snbt")
_NAME_KEY = re.compile(r"(?:item|block)\.([a-z0-9_-]+)\.([a-z0-9_]+)")


class Content:
    """Everything that a server's jars, packs and guide files say, after overrides."""

    def __init__(
        self,
        root: Path,
        server: ServerKind,
        sources: Sequence[Source],
        on_source: Callable[[Source], object],
    ) -> None:
        """Read the sources. `on_source` is called with each before its files are worked on."""
        self._on_source = on_source
        self._sources = {source.name(root): source for source in sources}
        self.summary = Summary()
        self._layers = Layers()
        self._english = self._layers.words["en_us"]
        self._loaders = {"minecraft", server.name.lower(), f"{server.name.lower()}loader"}
        self._scripts_changed = 0
        self._quests_folder = ""
        self._quest_files: dict[str, bytes] = {}
        for where, source in self._sources.items():
            self._add(source, where)
        self.tags = Tags(lambda item: self._has_item(item) is not False)
        for _path, tag, file in self._layers.tags:
            with self._reading(file.name):
                self.tags.add(tag, parse_object(file.text))
        self.recipes = list(dict.fromkeys(self._recipes()))
        self.pages = list(dict.fromkeys([*self._quests(), *self._books()]))
        self.summary.announcements = templates_in(self._english)
        for name in self._layers.unreadable:
            self.summary.files[safe_to_show(name)] = _("it is not in the form that the game reads")

    def named_items(self) -> set[str]:
        """Return the ids of the items and blocks that have an English name."""
        matches = (_NAME_KEY.fullmatch(key) for key in self._english)
        items = {f"{match[1]}:{match[2]}" for match in matches if match}
        return {item for item in items if self._has_item(item)}

    def names(self, item: str) -> dict[str, str]:
        """Return an item's name in each language, English first.

        An item's own name overrides that of the block that it places.
        """
        dotted = re.sub("[:/]", ".", item)
        item_key = f"item.{dotted}"
        fallback_key = item_key if item_key in self._english else f"block.{dotted}"
        names = {"en_us": plain_name(item)}
        for language, words in self._layers.words.items():
            if name := words.get(item_key) or words.get(fallback_key):
                names[language] = plain_line(name, MAX_ITEM_NAME_LENGTH)
        return names

    def station(self, recipe_type: str) -> str | None:
        """Return what a mod calls its recipe type in a recipe viewer."""
        mod, _colon, kind = recipe_type.partition(":")
        keys = (f"{mod}.jei.{kind}", f"emi.category.{mod}.{kind}", f"{mod}.recipe.{kind}")
        return next(
            (self._english[k][:MAX_ITEM_NAME_LENGTH] for k in keys if k in self._english), None
        )

    def _source_of(self, file_name: str) -> Source:
        """Return the jar or folder that a file came from."""
        parts = file_name.split("/")
        starts = ("/".join(parts[:end]) for end in range(len(parts), 0, -1))
        return next(self._sources[start] for start in starts if start in self._sources)

    def _reading(self, file_name: str) -> contextlib.AbstractContextManager[None]:
        """Report the file's source to `on_source`, and catch the errors of a malformed file."""
        self._on_source(self._source_of(file_name))
        return self._layers.reading(file_name)

    def _add(self, source: Source, where: str) -> None:
        """Read one source, and record in the summary whether that worked, or why not."""
        self._on_source(source)
        try:
            with open_pack(source.file) as pack:
                self._read(source, pack, where)
            self.summary.files[where] = None
        except InvalidError as error:
            self.summary.files[where] = str(error)
        except Exception as error:  # Five parsers read it, and each fails in its own ways.
            self.summary.files[where] = _why_unreadable(error)
            # A disk's passing fault can look like damage, so any of these is worth another try.
            self.summary.gave_up = True

    def _read(self, source: Source, pack: Pack, where: str) -> None:
        """Read a source's files, in the way that its kind needs."""
        summary = self.summary
        layers = self._layers
        path = source.file

        def files(pattern: str) -> dict[str, File]:
            names = sorted(name for name in pack.names if re.fullmatch(pattern, name))
            return {name: File(f"{where}/{name}", pack.text(name)) for name in names}

        match source.kind:
            case Kind.GAME:
                layers.add(pack, where)
                version = parse_object(pack.text("version.json"))
                summary.version = summary.version or str(version.get("id", ""))
                layers.pack_format = layers.pack_format or pack_format(version)
            case Kind.MOD:
                layers.add(pack, where)
                summary.mods += [mod for mod in read_mods(pack) if mod.id in layers.mods]
            case Kind.PLUGIN:
                summary.plugins += read_plugin(pack)
            case Kind.DATAPACK:
                if "pack.mcmeta" not in pack.names:
                    raise InvalidError("it has no pack.mcmeta at its top. Zip the folder's content")
                layers.add(pack, where)
                summary.datapacks.append(
                    Manifest("", plain_line(path.name.removesuffix(".zip"), 64))
                )
            case Kind.KUBEJS:
                layers.add(pack, where)
            case Kind.SCRIPTS:
                scripts = files(r".*\.js").values()
                if files(r".*\.zs") or any(_RECIPE_SCRIPT.search(file.text) for file in scripts):
                    summary.may_be_scripted = True
                    self._scripts_changed = max(self._scripts_changed, source.changed)
            case Kind.EXPORT:
                self._apply_export(source, files(r"(added_|removed_)?recipes/.*\.json"))
            case Kind.QUESTS:
                names = sorted(filter(_QUEST_FILE.fullmatch, pack.names))
                self._quests_folder = where
                self._quest_files = {name: pack.read(name) for name in names}
            case Kind.BOOKS:
                found = files(r".*\.json").items()
                layers.books |= {f"patchouli:{n.removesuffix('.json')}": f for n, f in found}
            case Kind.WARPS:
                if not guides.warps_are_public(path):
                    return
                for file in files(r".*\.yml").values():
                    with layers.reading(file.name):
                        summary.warps.append(guides.warp_name(file.text))

    def _apply_export(self, export: Source, files: dict[str, File]) -> None:
        """Replace the recipes with those of a KubeJS export.

        The export has every recipe as of when it was made. Packs installed since then override it.
        """
        if not any(name.startswith("recipes/") for name in files):
            return
        by_path = {_path_in_pack(n): f for n, f in files.items() if n.startswith("recipes/")}
        by_path |= {name: file for name, file in files.items() if name.startswith("added_")}
        removed = {_path_in_pack(name) for name in files if name.startswith("removed_")}
        packs = (Kind.MOD, Kind.KUBEJS, Kind.DATAPACK)
        newer = {
            source
            for source in self._sources.values()
            if source.kind in packs and source.changed > export.changed + _SAME_TIME_NS
        }
        for path, file in self._layers.recipes.items():
            source = self._source_of(file.name)
            overrides = path not in by_path or source.kind is Kind.DATAPACK
            if source in newer and overrides and path not in removed:
                by_path[path] = file
        self._layers.recipes = by_path
        self.summary.may_be_scripted = bool(newer) or self._scripts_changed > export.changed

    def _has_item(self, item: str) -> bool | None:
        """Return whether an item exists, or None if its mod is there but does not name it."""
        namespace, _colon, path = full_id(item).partition(":")
        known = (self._layers.mods, self._layers.namespaces, self._loaders, {"kubejs"})
        if not any(namespace in names for names in known):
            return False
        dotted = f"{namespace}.{path.replace('/', '.')}"
        is_named = f"item.{dotted}" in self._english or f"block.{dotted}" in self._english
        return True if is_named else None

    def _has_tag(self, tag: str) -> bool | None:
        """Return whether a tag holds any item, or None if that is unknown."""
        name = full_id("#" + tag.removeprefix("#"))
        if name in self.tags.entries:
            return any(not thing.startswith("#") for thing in self.tags.members(name))
        # A `c:` tag may be one of the loader's own, unless those were found.
        has_loader_tags = "#c:ingots/iron" in self.tags.entries
        return None if name.startswith("#c:") and not has_loader_tags else False

    def _recipes(self) -> Iterator[Recipe]:
        """Yield each recipe that its load conditions do not rule out."""
        conditions = Conditions({*self._layers.mods, *self._loaders}, self._has_item, self._has_tag)
        for file in self._layers.recipes.values():
            with self._reading(file.name):
                found = parse_object(file.text)
                is_enabled = conditions.allow(found)  # None if only a mod's code could tell.
                if is_enabled is False:
                    continue
                if recipe := read_recipe(found):
                    is_certain = bool(is_enabled) and all(map(self._can_be_filled, recipe.inputs))
                    yield msgspec.structs.replace(recipe, is_certain=is_certain)

    def _can_be_filled(self, slot: Slot) -> bool:
        """Return True unless every item that the slot takes is known not to exist."""
        return any(thing[0] in "#?" or self._has_item(thing) is not False for thing in slot.any_of)

    def _quests(self) -> Iterator[Page]:
        """Yield the pages of FTB Quests, in each language."""
        chapters = []
        languages = {"en_us": dict[str, object]()}
        for name, data in self._quest_files.items():
            where = f"{self._quests_folder}/{name}"
            with self._reading(where):
                found = ftb_snbt.parse(data.decode("utf-8-sig"))
                if name.startswith("chapters/"):
                    chapters.append((where, found))
                else:
                    language = name.split("/")[1].removesuffix(".snbt").lower()
                    languages.setdefault(language, {}).update(found)
        for words in languages.values():
            for name, chapter in chapters:
                with self._reading(name):
                    yield from guides.quest_pages(
                        chapter, languages["en_us"] | words, lambda item: self.names(item)["en_us"]
                    )

    def _books(self) -> Iterator[Page]:
        """Yield the pages of Patchouli's books in each language, without spoilers."""
        books = self._layers.books

        @functools.cache
        def parsed(key: str) -> dict[str, object]:
            return parse_object(books[key].text) if key in books else {}

        def categories(book: str, entry: dict[str, object]) -> Iterator[dict[str, object]]:
            """Yield an entry's category, and each category above it."""
            name = entry.get("category")
            seen = set()
            while isinstance(name, str) and name not in seen:
                seen.add(name)
                category = parsed(f"{book}/en_us/categories/{name.rpartition(':')[2]}")
                yield category
                name = category.get("parent")

        for key, file in books.items():
            found = _BOOK_ENTRY.fullmatch(key)
            if not found:
                continue
            book_id, language = found.groups()
            with self._reading(file.name):
                book = parsed(f"{book_id}/book")
                entry = parse_object(file.text)
                if any(map(guides.is_spoiler, [entry, *categories(book_id, entry)])):
                    continue
                title = str(book.get("name") or plain_name(book_id))
                translations = [w for w in self._layers.words.values() if entry["name"] in w]
                if not (book.get("i18n") and translations):
                    translations = [self._layers.words.get(language, {})]
                for words in translations:
                    yield guides.book_page(title, entry, ChainMap(words, self._english))


def _why_unreadable(error: Exception) -> str:
    """Return the reason to give for a source that could not be read, with the next step."""
    if isinstance(error, BridgeError):
        return _("it or its settings cannot be read. Check them")
    if isinstance(error, OSError) and error.filename:
        return _("{reason}. Check its permissions", reason=cause(error))
    return _("it is damaged. Get a fresh copy")


def _path_in_pack(exported: str) -> str:
    """Return the path that an exported recipe's file would have in a datapack."""
    return re.sub(r"^[^/]+/([^/]+)/", r"data/\1/recipe/", exported)
