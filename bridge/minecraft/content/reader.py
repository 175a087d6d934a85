"""Reads all of a server's sources, and offers their files as the game would see them."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bridge.common.errors import BridgeError, InvalidError
from bridge.common.files import cause
from bridge.common.i18n import _
from bridge.minecraft.announcements import templates_in
from bridge.minecraft.content import warps
from bridge.minecraft.content.coded_names import add_coded_names
from bridge.minecraft.content.conditions import Conditions
from bridge.minecraft.content.layers import File, Layers
from bridge.minecraft.content.manifests import read_mods, read_plugin
from bridge.minecraft.content.names import ENGLISH, Names
from bridge.minecraft.content.overlays import pack_format
from bridge.minecraft.content.packs import Pack, open_pack, parse_object
from bridge.minecraft.content.sources import Kind, Source
from bridge.minecraft.content.summary import Manifest, Summary, plain_line
from bridge.minecraft.content.tags import Tags, tag_at
from bridge.minecraft.content.things import Registry, full_id, is_tag, mod_of, registry_of
from bridge.minecraft.server_kind import ServerKind
from bridge.text.spans import safe_to_show

# These sources are not laid out as packs. The pattern says which of their files are kept.
_LOOSE_FILES = {
    Kind.RECIPE_TYPES: r".*",
    Kind.SCRIPTS: r".*\.(js|zs)",
    Kind.EXPORT: r"(recipes/.*|dbwapi\w*)\.json",
    Kind.QUESTS: r"(data|chapter_groups|chapters/[^/]*|lang/.*)\.(snbt|json5)",
}


class Entry(NamedTuple):
    """A data file that the game loads, such as a recipe or a loot table."""

    id: str
    json: dict[str, Any]
    file: str
    """The file's name, for `Content.reading`."""
    is_certain: bool
    """False if a load condition that we cannot judge may have turned it off."""


class Content:
    """The files, names and tags of a server's jars and packs, after overrides."""

    def __init__(
        self,
        root: Path,
        server: ServerKind,
        sources: Sequence[Source],
        on_source: Callable[[Source], object],
    ) -> None:
        """Read the sources. `on_source` is called with each before its files are worked on."""
        self._on_source = on_source
        self._sources_by_name = {source.name(root): source for source in sources}
        self._loaders = {"minecraft", server.name.lower(), f"{server.name.lower()}loader"}
        self.server = server
        self.sources = sources
        self.summary = Summary()
        self.layers = Layers()
        self.loose_files: dict[Kind, dict[str, File]] = {kind: {} for kind in _LOOSE_FILES}
        """The files of each source that is not a pack, by their paths in it."""
        self.names = Names(self.layers.words)
        for where, source in self._sources_by_name.items():
            self._add(source, where)
        add_coded_names(self.layers.words)
        self.tags = Tags(lambda thing: self.exists(thing) is not False)
        self._merge_tags()
        mods = {*self.layers.mods, *self._loaders}
        self.conditions = Conditions(mods, self._has_item, self._has_item_tag)

    def entries(self, folder: str) -> Iterator[Entry]:
        """Yield the JSON files in `data/*/<folder>/` that their load conditions do not rule out.

        An empty file is left out too, since that is how a datapack removes an earlier one.
        """
        pattern = re.compile(rf"data/([^/]+)/{re.escape(folder)}/(.+)\.json")
        for path, files in self.layers.files.items():
            found = pattern.fullmatch(path)
            if not found:
                continue
            json: dict[str, Any] = {}
            is_enabled: bool | None = False
            with self.reading(files[-1].name):
                json = parse_object(files[-1].text)
                # A loot modifier's `conditions` are about the loot, and not about loading it.
                loading = json | {"conditions": []} if folder == "loot_modifiers" else json
                is_enabled = self.conditions.allow(loading)  # None if only a mod's code could tell.
            if json and is_enabled is not False:
                yield Entry(f"{found[1]}:{found[2]}", json, files[-1].name, bool(is_enabled))

    def reading(self, file_name: str) -> contextlib.AbstractContextManager[None]:
        """Report the file's source to `on_source`, and catch the errors of a malformed file."""
        self.working_on(file_name)
        return self.layers.reading(file_name)

    def working_on(self, file_name: str) -> None:
        """Report the file's source to `on_source`, so that it is blamed if the work never ends."""
        self._on_source(self.source_of(file_name))

    def source_of(self, file_name: str) -> Source:
        """Return the jar or folder that a file came from."""
        name = file_name
        while name and name not in self._sources_by_name:
            name = name.rpartition("/")[0]
        return self._sources_by_name[name]

    def exists(self, thing: str) -> bool | None:
        """Return whether a thing exists, or None if its mod is there but does not name it."""
        known = (self.layers.mods, self.layers.namespaces, self._loaders, {"kubejs"})
        if not any(mod_of(thing) in namespaces for namespaces in known):
            return False
        return True if self.names.has(thing) else None

    @functools.cached_property
    def fluids(self) -> set[str]:
        """The fluids that a tag or a name shows to exist. Most are named only as blocks are."""
        tagged = (thing for things in self.tags.entries.values() for thing in things)
        fluids = {thing for thing in tagged if registry_of(thing) is Registry.FLUID}
        return fluids.union(self.names.named(Registry.FLUID))

    def has_members(self, tag: str) -> bool | None:
        """Return whether a tag holds anything, or None if that is unknown."""
        if tag in self.tags.entries:
            return any(not is_tag(thing) for thing in self.tags.members(tag))
        return None if self.tags.may_be_missing(tag) else False

    def finish_summary(self) -> Summary:
        """Return the summary, with the files that proved malformed. Call this after all reading."""
        self.summary.announcements = templates_in(self.layers.words[ENGLISH])
        for name in self.layers.unreadable:
            self.summary.files[safe_to_show(name)] = _(
                "the bridge does not understand the content of this file. If you wrote the file, "
                "check it for mistakes"
            )
        return self.summary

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
        layers = self.layers
        path = source.file

        def files(pattern: str) -> dict[str, File]:
            names = sorted(name for name in pack.names if re.fullmatch(pattern, name))
            return {name: File(f"{where}/{name}", pack.read(name)) for name in names}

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
                    raise InvalidError(
                        "it has no pack.mcmeta at its top level. If it is a zip, zip the files "
                        "inside the datapack's folder, and not the folder itself"
                    )
                layers.add(pack, where)
                summary.datapacks.append(
                    Manifest("", plain_line(path.name.removesuffix(".zip"), 64))
                )
            case Kind.KUBEJS:
                layers.add(pack, where)
            case Kind.BOOKS:
                for name, file in files(r".*\.json").items():
                    layers.files[f"assets/patchouli/patchouli_books/{name}"] = [file]
            case Kind.WARPS:
                if not warps.warps_are_public(path):
                    return
                for file in files(r".*\.yml").values():
                    with layers.reading(file.name):
                        summary.warps.append(warps.warp_name(file.text))
            case Kind.SCRIPTS:  # Several folders may each have a script of the same name.
                scripts = files(_LOOSE_FILES[Kind.SCRIPTS]).values()
                self.loose_files[Kind.SCRIPTS] |= {file.name: file for file in scripts}
            case kind:
                self.loose_files[kind] |= files(_LOOSE_FILES[kind])

    def _merge_tags(self) -> None:
        """Add every pack's file for every tag."""
        for path, files in self.layers.files.items():
            if tag := tag_at(path):
                for file in files:
                    with self.reading(file.name):
                        self.tags.add(tag, parse_object(file.text))

    def _has_item(self, item: str) -> bool | None:
        """Return whether an item that a condition names exists, or None if that is unknown."""
        return self.exists(full_id(item))

    def _has_item_tag(self, tag: str) -> bool | None:
        """Return whether a tag that a condition names holds any item, or None if unknown."""
        return self.has_members(full_id("#" + tag.removeprefix("#")))


def _why_unreadable(error: Exception) -> str:
    """Return the reason to give for a source that could not be read, with the next step."""
    if isinstance(error, BridgeError):
        return _("the bridge cannot read it, or its settings file. Check both for mistakes")
    if isinstance(error, OSError) and error.filename:
        return _("{reason}. Check that the bridge has permission to read it", reason=cause(error))
    return _("it is damaged. Download it again")
