"""Holds the configuration in force, and loads and saves its two files."""

import asyncio
import codecs
import contextlib
from collections.abc import Callable
from pathlib import Path

from msgspec import structs

from bridge.common.errors import ConfigError
from bridge.common.files import cause, write_whole
from bridge.common.paths import Paths
from bridge.config.decoding import decode, read_bytes, same_key
from bridge.config.keynames import KeyEntry, KeyNames, Model, Provider, make_provider
from bridge.config.settings import Settings, default_file


class Config:
    """A file that does not load changes nothing: the last good values stay in force."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._loaded_key_names: bytes | None = None
        self._saving = asyncio.Lock()
        self.settings = Settings()
        self.key_names: dict[str, KeyEntry] = {}
        self.providers: dict[str, Provider] = {}
        self.models: dict[str, Model] = {}
        """By id, best priority first."""
        self.on_change: list[Callable[[], object]] = []

    def load(self) -> None:
        """Read both files, writing any that is missing. One error reports the faults of both."""
        problems = []
        for load_file in (self._load_settings, self._load_key_names):
            try:
                load_file()
            except ConfigError as error:
                problems.append(str(error))
        self._changed()
        if problems:
            raise ConfigError("\n".join(problems))

    async def reload(self) -> None:
        async with self._saving:
            self.load()

    def warnings(self) -> list[str]:
        found = [provider.problem for provider in self.providers.values() if provider.problem]
        found += [
            f"The trigger {trigger.prefix} prefers {name}, which is not in dbwapi model list."
            for trigger in self.settings.triggers
            for name in trigger.models
            if not self.find_models(name)
        ]
        return found if self.models else [*found, NO_MODELS_ADVICE]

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

    async def save_setting(self, key: str, value: bool | int) -> None:
        """Change one top-level key in the file as it stands, keeping its comments and order."""
        path = self._paths.settings
        async with self._saving:
            before = read_bytes(path) or default_file()
            decode(path, before, Settings)
            after = _with_setting(before, key, value)
            await asyncio.to_thread(_save, path, after)
            # Only this one: hand edits wait for `reload`, which puts them in force everywhere.
            (name,) = (f.name for f in structs.fields(Settings) if f.encode_name == key)
            self.settings = structs.replace(self.settings, **{name: value})
        self._changed()

    async def edit_key_names(self, edit: Callable[[dict[str, KeyEntry]], object]) -> None:
        """Save what `edit` makes of a copy of the key names, then put it in force."""
        path = self._paths.key_names
        async with self._saving:
            if read_bytes(path) != self._loaded_key_names:
                raise ConfigError(
                    f"{path.name} was edited after it was loaded, and saving now would undo "
                    "that. Run dbwapi reload, then try again."
                )
            entries = dict(self.key_names)
            try:
                edit(entries)
                data = KeyNames(entries).encode()
            except ValueError as error:
                raise ConfigError(f"Nothing was changed: {error}.") from None
            key_names = decode(path, data, KeyNames)  # Never save what would not load.
            await asyncio.to_thread(_save, path, data, private=True)
            self._use_key_names(key_names, data)
        self._changed()

    def _load_settings(self) -> None:
        path = self._paths.settings
        data = read_bytes(path)
        if data is None:
            data = _save(path, default_file())
        self.settings = decode(path, data, Settings)

    def _load_key_names(self) -> None:
        path = self._paths.key_names
        data = read_bytes(path)
        if data is None:
            data = _save(path, KeyNames().encode(), private=True)
        self._use_key_names(decode(path, data, KeyNames), data)
        _make_private(path)

    def _use_key_names(self, loaded: KeyNames, data: bytes) -> None:
        self._loaded_key_names = data
        self.key_names = loaded.key_names
        self.providers = {name: make_provider(name, key) for name, key in self.key_names.items()}
        models = [
            Model(f"{name}.{entry.name}", self.providers[name], entry)
            for name, key in self.key_names.items()
            for entry in key.models
        ]
        self.models = {model.id: model for model in sorted(models, key=lambda m: m.entry.priority)}

    def _changed(self) -> None:
        for listener in self.on_change:
            listener()


NO_MODELS_ADVICE = (
    "No model is set up. Run dbwapi init, or dbwapi keyname add <keyName> <apiUrl> and then "
    "dbwapi model add <keyName>.<model>."
)


def _with_setting(data: bytes, key: str, value: bool | int) -> bytes:
    import tomlkit  # Slow to import, and only a save needs it.

    text = data.decode("utf-8-sig")
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    document[next((old for old in document if same_key(old) == same_key(key)), key)] = value
    saved = document.as_string().replace("\n", "\r\n" if "\r\n" in text else "\n")
    return (codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b"") + saved.encode()


def _save(path: Path, data: bytes, *, private: bool = False) -> bytes:
    try:
        write_whole(path, data, private=private)
    except OSError as error:
        raise ConfigError(
            f"Cannot write {path}: {cause(error)}. Nothing was changed. Check its permissions "
            "and the disk's free space."
        ) from None
    return data


def _make_private(path: Path) -> None:
    """A file made in an editor is readable by all."""
    # A read-only mount or another's file cannot be mended here; `dbwapi doctor` reports it.
    with contextlib.suppress(OSError):
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)
