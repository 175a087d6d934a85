"""What the world's datapacks define. All that fails to load is reported in `rejected`."""

import contextlib
import gzip
import json
import re
import struct
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .advancements import Advancement, compile_advancement
from .functions import Function, compile_function
from .pack_files import read_pack
from .predicates import InvalidDataError, Predicate, compile_predicate, required
from .reader import CommandError, CommandSyntaxError, namespaced

if TYPE_CHECKING:
    from .game import Game

_KINDS = "function|tags/function|predicate|advancement"
_RESOURCE = re.compile(rf"([^/]+)/({_KINDS})(s?)/(.+)\.(mcfunction|json)")
_LEGAL_PATH = re.compile(r"[a-z0-9_./-]+")


class Datapacks:
    def __init__(self, game: "Game") -> None:
        self.names: list[str] = []  # Those of the world's folder that are enabled.
        self.functions: dict[str, Function] = {}
        self.advancements: dict[str, Advancement] = {}
        self.tags: dict[str, list[str]] = {}
        self._predicates: dict[str, Predicate] = {}
        self._tag_entries: dict[str, list[tuple[str, bool]]] = {}  # With whether it must exist.
        self._game = game

    def load(self) -> None:
        for path in sorted((self._game.world_folder / "datapacks").glob("*")):
            left_out = {*self._game.world.disabled_packs, *dict(self._game.flavor.own_packs)}
            if (path.is_dir() or path.suffix == ".zip") and f"file/{path.name}" not in left_out:
                with self._reporting(f"file/{path.name}"):
                    self._load_pack(read_pack(path, self._game.version))
                    self.names.append(f"file/{path.name}")
        for tag in self._tag_entries:
            with self._reporting(tag):
                self.tags[tag] = list(dict.fromkeys(self._expand(tag, ())))

    def enabled(self) -> list[tuple[str, str]]:
        """The id and the source of each enabled pack, in the order in which they apply."""
        in_world = [(name, "world") for name in self.names]
        return [("vanilla", "built-in"), *self._game.flavor.own_packs, *in_world]

    def save(self) -> None:
        """Write level.dat, with only its two lists of datapacks."""

        def text(value: str) -> bytes:
            return struct.pack(">H", len(value.encode())) + value.encode()

        def strings(key: str, values: list[str]) -> bytes:
            head = b"\x09" + text(key) + struct.pack(">bi", 8, len(values))
            return head + b"".join(map(text, values))

        data = strings("Enabled", [name for name, _ in self.enabled()])
        data += strings("Disabled", sorted(self._game.world.disabled_packs))
        for key in ("DataPacks", "Data", ""):
            data = b"\x0a" + text(key) + data + b"\0"
        (self._game.world_folder / "level.dat").write_bytes(gzip.compress(data))

    def predicate(self, name: str) -> Predicate:
        if name not in self._predicates:
            self._game.reject(name, "Unknown predicate")
            raise CommandError(f"Unknown predicate: {name}")
        return self._predicates[name]

    def _load_pack(self, files: dict[str, bytes]) -> None:
        for path, content in files.items():
            if not (match := _RESOURCE.fullmatch(path)):
                continue
            namespace, kind, plural, name, extension = match.groups()
            with self._reporting(f"data/{path}"):
                if plural or (kind == "function") != (extension == "mcfunction"):
                    raise InvalidDataError("Never read: folders are singular, and endings matter")
                if not _LEGAL_PATH.fullmatch(path):
                    raise InvalidDataError("Invalid path in pack")
                self._define(kind, f"{namespace}:{name}", content.decode())

    def _define(self, kind: str, name: str, text: str) -> None:
        version = self._game.version
        match kind:
            case "function":
                self.functions.pop(name, None)  # A broken override hides the one beneath it.
                self.functions[name] = compile_function(name, text, version)
            case "predicate":
                self._predicates[name] = compile_predicate(json.loads(text), version)
            case "advancement":
                self.advancements[name] = compile_advancement(json.loads(text), version)
            case _:
                self._extend_tag(f"#{name}", json.loads(text))

    def _extend_tag(self, tag: str, definition: dict[str, object]) -> None:
        values = required(definition, "values", list)
        entries = self._tag_entries.setdefault(tag, [])
        if definition.get("replace"):
            entries.clear()
        for value in values:
            entry = {"id": value} if isinstance(value, str) else value
            name = required(entry, "id", str)
            full_name = "#" + namespaced(name[1:]) if name.startswith("#") else namespaced(name)
            entries.append((full_name, bool(entry.get("required", True))))

    def _expand(self, tag: str, outer_tags: tuple[str, ...]) -> Iterator[str]:
        for name, must_exist in self._tag_entries[tag]:
            if name in self.functions:
                yield name
            elif name in self._tag_entries and name not in outer_tags:
                yield from self._expand(name, (*outer_tags, tag))
            elif must_exist:  # One missing function loses the whole tag, for every pack.
                raise InvalidDataError(f"It is missing the following reference: {name}")

    @contextlib.contextmanager
    def _reporting(self, what: str) -> Iterator[None]:
        try:
            yield
        except (InvalidDataError, CommandSyntaxError, ValueError, zipfile.BadZipFile) as error:
            self._game.reject(what, str(error))
            self._game.log.write(f"Failed to load {what}: {error}", level="ERROR")
