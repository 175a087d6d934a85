"""Holds the current configuration, and loads and saves its two files."""

import asyncio
import codecs
import re
from collections.abc import Callable
from pathlib import Path
from tomllib import TOMLDecodeError
from typing import Any

from msgspec import UNSET

from bridge.common.errors import ConfigError, InvalidError
from bridge.common.files import save_config
from bridge.common.i18n import ENGLISH, N_, _, find_language, set_server_language
from bridge.common.ownership import make_private
from bridge.common.paths import Paths
from bridge.config.decoding import MAX_CONFIG_BYTES, decode, decode_text, read_bytes
from bridge.config.keynames import (
    KeyEntry,
    KeyNames,
    Model,
    ModelEntry,
    Provider,
    make_providers,
    make_webhook,
)
from bridge.config.settings import KNOWLEDGE, Section, Settings, settings_type
from bridge.config.toml_edits import with_value
from bridge.events import ConfigChanged, EventBus

NO_MODELS_ADVICE = N_(
    "No model is set up, so players get only instant answers, such as recipes. To add a model, "
    "run dbwapi init. Or run dbwapi keyname add <keyName> <apiUrl> and then dbwapi model add "
    "<keyName>.<model>."
)
_FIX_AND_RELOAD = N_("Fix the file and save it. If the bridge is running, also run dbwapi reload.")

TextEdit = Callable[[str], str]
SettingsCheck = Callable[[Settings, Settings], None]
"""Takes the settings before and after a change, and raises BridgeError to refuse it."""

_LANGUAGE = re.compile(rb"(?im)^[^#\w\n]*language *= *[\"']? *([\w-]+)")


class Config:
    """The current settings and key names. If a file fails to load, its last good values stay."""

    def __init__(self, paths: Paths, events: EventBus) -> None:
        self._paths = paths
        self._events = events
        self.sections: list[Section[Any]] = []
        self._default_parts = [Path(__file__).with_name("default_settings.toml")]
        self._loaded_key_names: bytes | None = None
        self._saving = asyncio.Lock()
        self.settings = Settings()
        self._loaded_settings: bytes | None = None
        self.key_names: dict[str, KeyEntry] = {}
        self.webhook: Provider | None = None
        self._typed_webhook = ""
        self.providers: dict[str, Provider] = {}
        self.models: dict[str, Model] = {}
        """Every model by its id, best priority first."""

    def add_sections(self, *sections: Section[Any], defaults: Path) -> None:
        """Add a feature's sections to the settings.

        The file `defaults` has their text, with comments, for when the settings file is missing.
        """
        self.sections += sections
        self._default_parts.append(defaults)
        self.settings = settings_type(self.sections)()

    def read_settings(self) -> None:
        """Read and apply the settings file, or the defaults if it is missing. Write nothing."""
        data = self.settings_bytes()
        found = _LANGUAGE.search(data) if self._loaded_settings is None else None
        if found:
            # Set the language first, so that an error in this file is reported in it.
            set_server_language(find_language(found[1].decode()) or ENGLISH)
        self._apply_settings(data)

    def read_key_names(self) -> None:
        """Read and apply the key names file. A missing one counts as empty."""
        path = self._paths.key_names
        data = read_bytes(path)
        loaded = KeyNames() if data is None else decode(path, data, KeyNames, _FIX_AND_RELOAD)
        self._apply_key_names(loaded, data)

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
        """Load both files again, and emit ConfigChanged even if one of them fails."""
        async with self._saving:
            try:
                self.load()
            finally:  # The other file may have loaded.
                self._events.emit(ConfigChanged())

    @property
    def embedding_model(self) -> Model | None:
        """The model that makes embeddings, or None if none is set or its key name is unknown.

        The model need not be in the key names file, unless it is to have limits or a price.
        """
        key_name, name = KNOWLEDGE.of(self.settings).embedding_names
        in_any_case = (
            provider
            for provider in self.providers.values()
            if provider.name.casefold() == key_name.casefold()
        )
        provider = self.providers.get(key_name) or next(in_any_case, None)
        if not provider:
            return None
        model_id = f"{provider.name}.{name}"
        listed = self.find_models(model_id)
        return listed[0] if listed else Model(model_id, provider, ModelEntry(name))

    @property
    def chat_models(self) -> list[Model]:
        """Every model but the embedding model, best priority first."""
        embedding_name = KNOWLEDGE.of(self.settings).embedding_names[1].casefold()
        return [
            model for model in self.models.values() if model.entry.name.casefold() != embedding_name
        ]

    def warnings(self) -> list[str]:
        """Return a warning if an `env:` key is not set, and one if there is no chat model."""
        found = list({provider.problem for provider in self.providers.values() if provider.problem})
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
        """Return the models under one key name, best priority first."""
        return [model for model in self.models.values() if model.provider.name == key_name]

    def next_priority(self) -> int:
        """Return the priority that puts a new model after all the others."""
        return max((model.entry.priority for model in self.models.values()), default=-1) + 1

    async def save_setting(self, key: str, value: bool | int | str) -> None:
        """Change the setting with this dotted key, as `edit_settings` does."""
        await self.edit_settings(lambda text: with_value(text, tuple(key.split(".")), value))

    async def edit_settings(self, edit: TextEdit, check: SettingsCheck | None = None) -> bool:
        """Edit the settings file as it stands, and apply only that change.

        The change is made twice, in the file and in the text that was loaded, so that a hand edit
        is neither lost nor applied before `reload`. Return whether there is such an edit.
        Raises what `try_edit` does.
        """
        async with self._saving:
            in_file, to_apply = await asyncio.to_thread(self.try_edit, edit, check)
            await asyncio.to_thread(save_config, self._paths.settings, in_file)
            self._apply_settings(to_apply)
            has_waiting_edit = self._decode_settings(in_file) != self.settings
        self._events.emit(ConfigChanged())
        return has_waiting_edit

    def try_edit(self, edit: TextEdit, check: SettingsCheck | None = None) -> tuple[bytes, bytes]:
        """Return the file and the loaded text as an edit would leave them. Save nothing.

        Raises InvalidError if the result breaks a rule, and ConfigError if the file does not load
        or has a hand edit that clashes with this one.
        """
        on_disk = self.settings_bytes()
        loaded = on_disk if self._loaded_settings is None else self._loaded_settings
        self._decode_settings(on_disk)  # This raises if the file does not load.
        if on_disk == loaded:
            edited = self._edited(loaded, edit, check)
            return edited, edited
        results, problems = [], []
        for data in (on_disk, loaded):
            try:
                results.append(self._edited(data, edit, check))
            except (InvalidError, LookupError) as error:
                problems.append(error)
        if not results:
            raise problems[-1]
        if problems:
            raise ConfigError(
                "{name} was edited after it was loaded, and this change conflicts with that edit. "
                "Run dbwapi reload, then try again.",
                name=self._paths.settings.name,
            )
        return results[0], results[1]

    async def edit_key_names(
        self, edit: Callable[[dict[str, KeyEntry]], object], webhook: str | None = None
    ) -> None:
        """Let `edit` change a copy of the key names, then save and apply the result."""
        path = self._paths.key_names
        async with self._saving:
            if read_bytes(path) != self._loaded_key_names:
                raise ConfigError(
                    "{name} was edited after it was loaded, and saving now would overwrite that "
                    "edit. Run dbwapi reload, then try again.",
                    name=path.name,
                )
            entries = dict(self.key_names)
            edit(entries)
            webhook = self._typed_webhook if webhook is None else webhook
            data = KeyNames(entries, webhook or UNSET).encode()
            key_names = decode(path, data, KeyNames)  # Never save what would not load.
            await asyncio.to_thread(save_config, path, data, private=True)
            self._apply_key_names(key_names, data)
        self._events.emit(ConfigChanged())

    def settings_bytes(self) -> bytes:
        """Return the settings file's content, or the default content if it is missing."""
        data = read_bytes(self._paths.settings)
        return b"\n".join(map(Path.read_bytes, self._default_parts)) if data is None else data

    def _decode_settings(self, data: bytes) -> Settings:
        """Decode the settings, with every feature's section. Raises ConfigError."""
        return decode(self._paths.settings, data, type(self.settings), _FIX_AND_RELOAD)

    def _edited(self, data: bytes, edit: TextEdit, check: SettingsCheck | None) -> bytes:
        """Return the content of a settings file after an edit, if that passes every check."""
        bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        try:
            edited = bom + edit(data.decode("utf-8-sig")).encode()
            if len(edited) > MAX_CONFIG_BYTES:
                limit = MAX_CONFIG_BYTES >> 20
                raise InvalidError(
                    "the settings file would be larger than {limit} MiB. Use a shorter value",
                    limit=limit,
                )
            after = decode_text(edited, type(self.settings), is_toml=True)
        except (UnicodeError, TOMLDecodeError, RecursionError):
            raise InvalidError(
                "the settings file cannot store that value. Remove any unusual characters or "
                "extra brackets"
            ) from None
        except ValueError as error:
            raise InvalidError(str(error).rstrip(".。")) from None
        if check:
            check(self._decode_settings(data), after)
        return edited

    def _apply_settings(self, data: bytes) -> None:
        """Apply this content of the settings file, with its language. Raises ConfigError."""
        self.settings = self._decode_settings(data)
        self._loaded_settings = data
        set_server_language(find_language(self.settings.language) or ENGLISH)

    def _apply_key_names(self, loaded: KeyNames, data: bytes | None) -> None:
        """Make these the current key names, and build their providers, models and webhook."""
        self._loaded_key_names = data
        self.key_names = loaded.key_names
        self._typed_webhook = loaded.webhook or ""
        self.webhook = make_webhook(self._typed_webhook) if self._typed_webhook else None
        self.providers = make_providers(self.key_names)
        models = [
            Model(f"{name}.{entry.name}", self.providers[name], entry)
            for name, key in self.key_names.items()
            for entry in key.models
        ]
        self.models = {model.id: model for model in sorted(models, key=lambda m: m.entry.priority)}
