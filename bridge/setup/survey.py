"""What the checks of `dbwapi doctor` share. Looking at it changes nothing."""

import asyncio
import contextlib
import json
import re
from functools import cached_property
from typing import Any

from bridge.alone import rehearse
from bridge.common.errors import ConfigError
from bridge.common.paths import Paths
from bridge.common.secrets import Secret
from bridge.config.decoding import read_bytes
from bridge.config.keynames import KeyEntry, clean_key, key_variable
from bridge.config.settings import Settings
from bridge.config.urls import origin
from bridge.frontends.shell import ShellRequest
from bridge.frontends.shell_client import ask_daemon
from bridge.minecraft.properties import Overrides, Properties
from bridge.setup.own_files import is_variable_name, read_key_names, read_settings
from bridge.setup.server_kind import identify

_API_KEY = re.compile(r'(?i)"\s*api[\W_]?key\s*"\s*:\s*"([^"\n]+)')


class Survey:
    """A file that does not load counts as a default one here. Its own check reports it."""

    def __init__(self, paths: Paths, overrides: Overrides) -> None:
        self.paths = paths
        self.overrides = overrides
        self.log = overrides.log or paths.log
        self.kind = identify(paths.root, self.log)
        self.settings = Settings()
        self.key_names: dict[str, KeyEntry] = {}
        self.hosts = {overrides.rcon_host or ""}
        """Names that may give away where the server is."""
        with contextlib.suppress(ConfigError):
            self.settings = read_settings(paths)
        with contextlib.suppress(ConfigError):
            self._learn_keys()
            self.key_names = read_key_names(paths)
            self.hosts |= {origin(entry.api_url)[1] or "" for entry in self.key_names.values()}
        with contextlib.suppress(ConfigError):
            self.hosts |= {self.properties.get("server-ip"), self.properties.get("rcon.ip")}

    @cached_property
    def properties(self) -> Properties:
        return Properties(self.paths)

    def ask_bridge(self, *words: str) -> dict[str, Any] | None:
        """Return the running bridge's answer, as `--json` gives it, or None if none runs."""
        response = ask_daemon(self.paths, {"words": words, "style": "json"})
        return json.loads(response["output"]) if response else None

    def listing(self, group: str) -> list[dict[str, Any]]:
        """Return the data of `<group> list`, from the running bridge or else from a rehearsal."""
        answer = self.ask_bridge(group, "list") or self._rehearsed[group]
        return list(answer["data"] or [])

    @cached_property
    def _rehearsed(self) -> dict[str, Any]:
        groups = ["model", "plugin", "knowledge"]
        requests = [ShellRequest([group, "list"], "json") for group in groups]
        responses = asyncio.run(rehearse(self.paths, *requests))
        return {g: json.loads(r["output"]) for g, r in zip(groups, responses, strict=True)}

    def _learn_keys(self) -> None:
        """Have them scrubbed even if the file does not load, or one was put after `env:`."""
        text = (read_bytes(self.paths.key_names) or b"").decode(errors="replace")
        for key in _API_KEY.findall(text):
            variable = key_variable(key)
            if not (variable and is_variable_name(variable)):
                Secret(variable or clean_key(key))
