"""Holds the configuration in force, and loads and saves its two files."""

import asyncio
import codecs
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from msgspec import UNSET, structs

from bridge.common.errors import ConfigError
from bridge.common.files import save_config
from bridge.common.i18n import ENGLISH, N_, _, find_language, set_server_language
from bridge.common.ownership import make_private
from bridge.common.paths import Paths
from bridge.config.decoding import decode, read_bytes, same_key
from bridge.config.keynames import (
    KeyEntry,
    KeyNames,
    Model,
    ModelEntry,
    Provider,
    make_provider,
    make_webhook,
)
from bridge.config.settings import KNOWLEDGE, Section, Settings, settings_type
from bridge.events import ConfigChanged, EventBus

NO_MODELS_ADVICE = N_(
    "No model is set up. Run dbwapi init, or dbwapi keyname add <keyName> <apiUrl> and then "
    "dbwapi model add <keyName>.<model>."
)

_LANGUAGE = re.compile(rb"(?im)^[^#\w\n]*language *= *[\"']? *([\w-]+)")


class Config:
    """A file that does not load changes nothing: the last good values stay in force."""

    def __init__(self, paths: Paths, events: EventBus) -> None:
        self._paths = paths
        self._events = events
        self._sections: list[Section[Any]] = []
        self._default_parts = [Path(__file__).with_name("default_settings.toml")]
        self._loaded_key_names: bytes | None = None
        self._saving = asyncio.Lock()
        self.settings, self._has_settings = Settings(), False
        self.key_names: dict[str, KeyEntry] = {}
        self.webhook: Provider | None = None
        self._typed_webhook = ""
        self.providers: dict[str, Provider] = {}
        self.models: dict[str, Model] = {}
        """By id, best priority first."""

    def add_sections(self, *sections: Section[Any], defaults: Path) -> None:
        """`defaults` has their text, with comments, for a settings file that is missing."""
        self._sections += sections
        self._default_parts.append(defaults)
        self.settings = settings_type(self._sections)()

    def read_settings(self) -> None:
        """Put the file in force, writing nothing. A missing one counts as the default."""
        data = self.settings_bytes()
        if not self._has_settings and (found := _LANGUAGE.search(data)):
            # So that even a file that does not load is complained of in its own language.
            set_server_language(find_language(found[1].decode()) or ENGLISH)
        self._use_settings(self._decode_settings(data))

    def read_key_names(self) -> None:
        data = read_bytes(path := self._paths.key_names)
        self._use_key_names(KeyNames() if data is None else decode(path, data, KeyNames), data)

    def load(self) -> None:
        """Read both files, writing any that is missing. One error reports the faults of both."""
        problems = []
        for path, default, read in (
            (self._paths.settings, self.settings_bytes, self.read_settings),
            (self._paths.key_names, KeyNames().encode, self.read_key_names),
        ):
            try:
                if read_bytes(path) is None:
                    save_config(path, default(), private=path == self._paths.key_names)
                read()
            except ConfigError as error:
                problems.append(str(error))
        make_private(self._paths.key_names)  # A file made in an editor is readable by all.
        if problems:
            both = "\n".join(problems)
            raise ConfigError(both)

    async def reload(self) -> None:
        async with self._saving:
            try:
                self.load()
            finally:  # The other file may have loaded.
                self._events.emit(ConfigChanged())

    @property
    def embedding_model(self) -> Model | None:
        """It need not be in the key names file, unless it is to have limits or a price."""
        key_name, name = KNOWLEDGE.of(self.settings).embedding_names
        alike = (p for p in self.providers.values() if p.name.casefold() == key_name.casefold())
        if not (provider := self.providers.get(key_name) or next(alike, None)):
            return None
        listed = self.find_models(model_id := f"{provider.name}.{name}")
        return listed[0] if listed else Model(model_id, provider, ModelEntry(name))

    @property
    def chat_models(self) -> list[Model]:
        """Best priority first."""
        embeds = KNOWLEDGE.of(self.settings).embedding_names[1].casefold()
        return [model for model in self.models.values() if model.entry.name.casefold() != embeds]

    def warnings(self) -> list[str]:
        found = [provider.problem for provider in self.providers.values() if provider.problem]
        return found if self.chat_models else [*found, _(NO_MODELS_ADVICE)]

    def find_models(self, name: str) -> list[Model]:
        """Return the model with this id, or else all that their providers call by this name."""
        if name in self.models:
            return [self.models[name]]
        wanted = name.casefold()
        return [
            model
            for model in self.models.values()
            if wanted in (model.id.casefold(), model.entry.name.casefold())
        ]

    def models_of(self, key_name: str) -> list[Model]:
        return [model for model in self.models.values() if model.provider.name == key_name]

    def next_priority(self) -> int:
        return max((model.entry.priority for model in self.models.values()), default=-1) + 1

    async def save_setting(self, key: str, value: bool | int | str) -> None:
        """Change one top-level key in the file as it stands, keeping its comments and order."""
        async with self._saving:
            self._decode_settings(before := self.settings_bytes())
            after = _with_setting(before, key, value)
            await asyncio.to_thread(save_config, self._paths.settings, after)
            # Only this one: hand edits wait for `reload`, which puts them in force everywhere.
            (name,) = (f.name for f in structs.fields(Settings) if f.encode_name == key)
            self._use_settings(structs.replace(self.settings, **{name: value}))
        self._events.emit(ConfigChanged())

    async def edit_key_names(
        self, edit: Callable[[dict[str, KeyEntry]], object], webhook: str | None = None
    ) -> None:
        """Save what `edit` makes of a copy of the key names, then put it in force."""
        path = self._paths.key_names
        async with self._saving:
            if read_bytes(path) != self._loaded_key_names:
                raise ConfigError(
                    "{name} was edited after it was loaded, and saving now would undo that. Run "
                    "dbwapi reload, then try again.",
                    name=path.name,
                )
            entries = dict(self.key_names)
            edit(entries)
            webhook = self._typed_webhook if webhook is None else webhook
            data = KeyNames(entries, webhook or UNSET).encode()
            key_names = decode(path, data, KeyNames)  # Never save what would not load.
            await asyncio.to_thread(save_config, path, data, private=True)
            self._use_key_names(key_names, data)
        self._events.emit(ConfigChanged())

    def settings_bytes(self) -> bytes:
        data = read_bytes(self._paths.settings)
        return b"\n".join(map(Path.read_bytes, self._default_parts)) if data is None else data

    def _decode_settings(self, data: bytes) -> Settings:
        return decode(self._paths.settings, data, type(self.settings))

    def _use_settings(self, settings: Settings) -> None:
        self.settings, self._has_settings = settings, True
        set_server_language(find_language(settings.language) or ENGLISH)

    def _use_key_names(self, loaded: KeyNames, data: bytes | None) -> None:
        self._loaded_key_names = data
        self.key_names, self._typed_webhook = loaded.key_names, loaded.webhook or ""
        self.webhook = make_webhook(self._typed_webhook) if self._typed_webhook else None
        self.providers = {name: make_provider(name, key) for name, key in self.key_names.items()}
        models = [
            Model(f"{name}.{entry.name}", self.providers[name], entry)
            for name, key in self.key_names.items()
            for entry in key.models
        ]
        self.models = {model.id: model for model in sorted(models, key=lambda m: m.entry.priority)}


def _with_setting(data: bytes, key: str, value: bool | int | str) -> bytes:
    def put(document: dict[str, Any]) -> None:
        document[as_spelt(document, key)] = value

    return edit_toml(data, put)


def as_spelt(table: Iterable[str], key: str) -> str:
    return next((old for old in table if same_key(old) == same_key(key)), key)


def edit_toml(data: bytes, edit: Callable[[dict[str, Any]], object]) -> bytes:
    """Keep its comments, order, line ends and BOM."""
    import tomlkit  # Slow to import, and only a save needs it.

    text = data.decode("utf-8-sig")
    edit(document := tomlkit.parse(text.replace("\r\n", "\n")))
    saved = document.as_string().replace("\n", "\r\n" if "\r\n" in text else "\n")
    return (codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b"") + saved.encode()
