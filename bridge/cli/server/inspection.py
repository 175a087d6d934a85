"""What `init` and `doctor` know of a server's folder. Looking at it changes nothing."""

import asyncio
import contextlib
import json
import os
import re
from typing import Any

import msgspec

from bridge.common.errors import BridgeError, ConfigError, LinkError
from bridge.common.paths import Paths
from bridge.common.secrets import Secret
from bridge.config.decoding import read_bytes
from bridge.config.keynames import clean_key, is_variable_name, key_variable
from bridge.config.urls import origin
from bridge.features import build_host
from bridge.features.assistant.settings import TRIGGERS
from bridge.features.datapack import install as datapack
from bridge.features.script.files import refresh_scripts
from bridge.features.script.outline import Outline
from bridge.host import Host
from bridge.minecraft.properties import Overrides
from bridge.minecraft.rcon import log_in
from bridge.one_shot import dry_run
from bridge.remote.login import load_login
from bridge.terminal.control_client import ask_daemon

_LOG_END_BYTES = 64 * 1024
_RCON_SECONDS = 3
_API_KEY = re.compile(r'(?i)"\s*api[\W_]?key\s*"\s*:\s*"([^"\n]+)')


class Inspection:
    """A file that does not load counts as a default one here. Its own check reports it."""

    def __init__(self, paths: Paths, overrides: Overrides) -> None:
        self.paths = paths
        self.overrides = overrides
        host = build_host(paths, overrides)
        self.config, self.game, self.folder = host.config, host.game, host.folder
        with contextlib.suppress(ConfigError):
            self.config.read_settings()
        self.link_problem: LinkError | None = None
        with contextlib.suppress(ConfigError):
            if paths.is_remote and not asyncio.run(self._refresh(host)):
                self.link_problem = host.refresher.failure
        self.kind = self.game.kind
        with contextlib.suppress(ConfigError):
            self._learn_keys()
            self.config.read_key_names()

    @property
    def prefixes(self) -> list[str]:
        return [word for trigger in TRIGGERS.of(self.config.settings) for word in trigger.prefixes]

    def finish_sending(self) -> None:
        """Raises BridgeError unless the server has all that was written."""
        asyncio.run(self.folder.finish_sending())

    def rcon_problem(self) -> BridgeError | None:
        try:
            login = self.game.properties.rcon_login(self.overrides, self.folder)
            log_in(login, _RCON_SECONDS).close()
        except BridgeError as error:
            return error
        return None

    def outline(self) -> Outline:
        """What a script must offer, plugins' commands included."""
        return msgspec.convert(self._data_of("script", "list")["outline"], Outline)

    def last_log_lines(self) -> list[str]:
        """Return whole lines, in which a byte that is not UTF-8 is a lone surrogate."""
        with self.folder.open(self.paths.log) as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_END_BYTES))
            lines = file.read(_LOG_END_BYTES).decode(errors="surrogateescape").split("\n")
        return lines[bool(start) : -1]

    def host_names(self) -> set[str]:
        """Return those that may give away where the server is."""
        names = {origin(provider.url)[1] for provider in self.config.providers.values()}
        with contextlib.suppress(ConfigError):
            names |= set(map(self.game.properties.get, ("server-ip", "rcon.ip")))
        with contextlib.suppress(ConfigError):
            if login := self.paths.is_remote and load_login(self.paths):
                names |= {login.address.host, login.rcon_host}
        return set(filter(None, {*names, self.overrides.rcon_host}))

    def ask_bridge(self, *words: str) -> dict[str, Any] | None:
        """Return the running bridge's answer, as `--json` gives it, or None if none runs."""
        response = ask_daemon(self.paths, {"words": words, "style": "json"})
        return json.loads(response["output"]) if response else None

    def listing(self, group: str) -> list[dict[str, Any]]:
        return self._data_of(group, "list") or []

    def _data_of(self, *words: str) -> Any:
        """From the running bridge, or else from a dry run."""
        request = {"words": words, "style": "json"}
        response = ask_daemon(self.paths, request) or dry_run(self.paths, request)
        reply = json.loads(response["output"])
        if not reply["ok"]:
            raise BridgeError(reply["message"])
        return reply["data"]

    async def _refresh(self, host: Host) -> bool:
        if not await host.refresher.refresh():
            return False
        world = self.game.properties.world
        await asyncio.gather(
            datapack.refresh(world, self.folder), refresh_scripts(self.paths, self.game)
        )
        return True

    def _learn_keys(self) -> None:
        """Have them scrubbed even if the file does not load, or one was put after `env:`."""
        text = (read_bytes(self.paths.key_names) or b"").decode(errors="replace")
        for key in _API_KEY.findall(text):
            variable = key_variable(key)
            if not (variable and is_variable_name(variable)):
                Secret(variable or clean_key(key))
