"""Reads all of a server's sources into what is in force."""

import contextlib
import functools
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from bridge.common.errors import BridgeError, InvalidError
from bridge.common.i18n import _
from bridge.minecraft.announcements import templates_in
from bridge.minecraft.content import guides
from bridge.minecraft.content.conditions import Conditions
from bridge.minecraft.content.guides import Page
from bridge.minecraft.content.layers import File, Layers
from bridge.minecraft.content.manifests import read_mods, read_plugin
from bridge.minecraft.content.packs import Pack, open_pack, parse_object
from bridge.minecraft.content.recipes import Recipe, Slot, full_id, read_recipe
from bridge.minecraft.content.sources import Kind, Source
from bridge.minecraft.content.summary import Manifest, Summary, plain_line, plain_name
from bridge.minecraft.content.tags import Tags
from bridge.minecraft.server_kind import ServerKind
from bridge.text.spans import safe_to_show

MAX_ITEM_NAME_LENGTH = 80

_RECIPE_SCRIPT = re.compile(r"ServerEvents\s*\.\s*recipes")
_SAME_TIME = 60 * 10**9  # In nanoseconds. Files that were copied together differ by less.
_BOOK_ENTRY = re.compile(r"(.+?)/(\w+)/entries/.+")
_NAME_KEY = re.compile(r"(?:item|block)\.([a-z0-9_-]+)\.([a-z0-9_]+)")


class Content:
    def __init__(
        self,
        root: Path,
        server: ServerKind,
        sources: Sequence[Source],
        on_source: Callable[[Source], object],
    ) -> None:
        """`on_source` hears whose files are about to be worked on."""
        self._on_source = on_source
        self._sources = {source.name(root): source for source in sources}
        self.summary = Summary()
        self._layers = Layers()
        self._english = self._layers.words["en_us"]
        self._loaders = {"minecraft", server.name.lower(), f"{server.name.lower()}loader"}
        self._scripts_changed = 0
        self._quest_files: dict[str, File] = {}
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
        found = filter(None, map(_NAME_KEY.fullmatch, self._english))
        return {item for key in found if self._has_item(item := f"{key[1]}:{key[2]}")}

    def names(self, item: str) -> dict[str, str]:
        """By language, English first. An item's name outranks that of the block that it places."""
        dotted = re.sub("[:/]", ".", item)
        keys = [f"item.{dotted}"] + [f"block.{dotted}"] * (f"item.{dotted}" not in self._english)
        names = {"en_us": plain_name(item)}
        for language, words in self._layers.words.items():
            if name := words.get(keys[0]) or words.get(keys[-1]):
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
        parts = file_name.split("/")
        starts = ("/".join(parts[:end]) for end in range(len(parts), 0, -1))
        return next(self._sources[start] for start in starts if start in self._sources)

    def _reading(self, file_name: str) -> contextlib.AbstractContextManager[None]:
        self._on_source(self._source_of(file_name))
        return self._layers.reading(file_name)

    def _add(self, source: Source, where: str) -> None:
        self._on_source(source)
        try:
            with open_pack(source.file) as pack:
                self._read(source, pack, where)
            self.summary.files[where] = None
        except InvalidError as error:
            self.summary.files[where] = str(error)
        except (BridgeError, PermissionError):
            self.summary.files[where] = _("it or its settings cannot be read. Check them")
        except Exception:  # Five parsers read it, and each fails in its own ways.
            self.summary.files[where] = _("it is damaged. Get a fresh copy")

    def _read(self, source: Source, pack: Pack, where: str) -> None:
        summary, layers, path = self.summary, self._layers, source.file

        def files(pattern: str) -> dict[str, File]:
            names = sorted(name for name in pack.names if re.fullmatch(pattern, name))
            return {name: File(f"{where}/{name}", pack.text(name)) for name in names}

        match source.kind:
            case Kind.GAME:
                layers.add(pack, where)
                summary.version = summary.version or str(
                    parse_object(pack.text("version.json")).get("id", "")
                )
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
                self._use_export(source, files(r"(added_|removed_)?recipes/.*\.json"))
            case Kind.QUESTS:
                self._quest_files = files(r"(chapters|lang)/.*\.snbt")
            case Kind.BOOKS:
                found = files(r".*\.json").items()
                layers.books |= {f"patchouli:{n.removesuffix('.json')}": f for n, f in found}
            case Kind.WARPS:
                for file in files(r".*\.yml").values() if guides.warps_are_public(path) else ():
                    with layers.reading(file.name):
                        summary.warps.append(guides.warp_name(file.text))

    def _use_export(self, export: Source, files: dict[str, File]) -> None:
        """It has all the recipes of its day. What was installed since is laid over it."""
        if not any(name.startswith("recipes/") for name in files):
            return
        by_path = {_in_a_pack(n): f for n, f in files.items() if n.startswith("recipes/")}
        by_path |= {name: file for name, file in files.items() if name.startswith("added_")}
        removed = {_in_a_pack(name) for name in files if name.startswith("removed_")}
        packs = (Kind.MOD, Kind.KUBEJS, Kind.DATAPACK)
        newer = {
            source
            for source in self._sources.values()
            if source.kind in packs and source.changed > export.changed + _SAME_TIME
        }
        for path, file in self._layers.recipes.items():
            source = self._source_of(file.name)
            overrides = path not in by_path or source.kind is Kind.DATAPACK
            if source in newer and overrides and path not in removed:
                by_path[path] = file
        self._layers.recipes = by_path
        self.summary.may_be_scripted = bool(newer) or self._scripts_changed > export.changed

    def _has_item(self, item: str) -> bool | None:
        namespace, _colon, path = full_id(item).partition(":")
        known = (self._layers.mods, self._layers.namespaces, self._loaders, {"kubejs"})
        if not any(namespace in names for names in known):
            return False
        dotted = f"{namespace}.{path.replace('/', '.')}"
        return f"item.{dotted}" in self._english or f"block.{dotted}" in self._english or None

    def _has_tag(self, tag: str) -> bool | None:
        name = full_id("#" + tag.removeprefix("#"))
        if name in self.tags.entries:
            return any(not thing.startswith("#") for thing in self.tags.members(name))
        # Unless the loader's own tags were found, it may be one of those.
        return False if "#c:ingots/iron" in self.tags.entries or name[:3] != "#c:" else None

    def _recipes(self) -> Iterator[Recipe]:
        conditions = Conditions({*self._layers.mods, *self._loaders}, self._has_item, self._has_tag)
        for file in self._layers.recipes.values():
            with self._reading(file.name):
                found = parse_object(file.text)
                if (verdict := conditions.allow(found)) is not False and (
                    recipe := read_recipe(found)
                ):
                    is_certain = bool(verdict) and all(map(self._can_be_filled, recipe.inputs))
                    yield msgspec.structs.replace(recipe, is_certain=is_certain)

    def _can_be_filled(self, slot: Slot) -> bool:
        return any(thing[0] in "#?" or self._has_item(thing) is not False for thing in slot.any_of)

    def _quests(self) -> Iterator[Page]:
        chapters, languages = [], {"en_us": dict[str, object]()}
        for name, file in self._quest_files.items():
            with self._reading(file.name):
                found = guides.parse_quest_file(file.text)
                if name.startswith("chapters/"):
                    chapters.append((file.name, found))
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
        books = self._layers.books

        @functools.cache
        def other(key: str) -> dict[str, object]:
            return parse_object(books[key].text) if key in books else {}

        def categories(book: str, entry: dict[str, object]) -> Iterator[dict[str, object]]:
            name, seen = entry.get("category"), set()
            while isinstance(name, str) and name not in seen:
                seen.add(name)
                yield (category := other(f"{book}/en_us/categories/{name.rpartition(':')[2]}"))
                name = category.get("parent")

        for key, file in books.items():
            if not (found := _BOOK_ENTRY.fullmatch(key)):
                continue
            with self._reading(file.name):
                book, entry = other(f"{found[1]}/book"), parse_object(file.text)
                if any(map(guides.is_spoiler, [entry, *categories(found[1], entry)])):
                    continue
                title = str(book.get("name") or plain_name(found[1]))
                own = self._layers.words.get(found[2], {})
                translated = [w for w in self._layers.words.values() if entry["name"] in w]
                for words in translated if book.get("i18n") and translated else [own]:
                    yield guides.book_page(title, entry, ChainMap(words, self._english))


def _in_a_pack(exported: str) -> str:
    return re.sub(r"^[^/]+/([^/]+)/", r"data/\1/recipe/", exported)
