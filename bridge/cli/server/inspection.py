"""Reads a server's folder for `init`, `doctor` and `uninstall`, without changing the server."""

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
"""Limit: The end of the log that `init` and `doctor` search for chat lines. Earlier lines are
not checked."""
_RCON_SECONDS = 3
_API_KEY = re.compile(r'(?i)"\s*api[\W_]?key\s*"\s*:\s*"([^"\n]+)')


class Inspection:
    """A server's settings, kind and files, read without opening the host or locking the folder.

    A file that does not load is treated as having its defaults. Its own check reports the error.
    """

    def __init__(self, paths: Paths, overrides: Overrides) -> None:
        self.paths = paths
        self.overrides = overrides
        host = build_host(paths, overrides)
        self.config = host.config
        self.game = host.game
        self.folder = host.folder
        with contextlib.suppress(ConfigError):
            self.config.read_settings()
        self.link_problem: LinkError | None = None
        with contextlib.suppress(ConfigError):
            if paths.is_remote and not asyncio.run(self._refresh(host)):
                self.link_problem = host.refresher.failure
        self.kind = self.game.kind
        with contextlib.suppress(ConfigError):
            self._register_keys_as_secrets()
            self.config.read_key_names()

    @property
    def prefixes(self) -> list[str]:
        """The prefixes of all the triggers in the settings, such as `!ai`."""
        return [word for trigger in TRIGGERS.of(self.config.settings) for word in trigger.prefixes]

    def finish_sending(self) -> None:
        """Wait until a remote server has everything that was written, or raise BridgeError."""
        asyncio.run(self.folder.finish_sending())

    def rcon_problem(self) -> BridgeError | None:
        """Try to log in to RCON, and return the error, or None if that works."""
        try:
            login = self.game.properties.rcon_login(self.overrides, self.folder)
            log_in(login, _RCON_SECONDS).close()
        except BridgeError as error:
            return error
        return None

    def outline(self) -> Outline:
        """Return the commands that a script must offer, including those of plugins."""
        return msgspec.convert(self._command_data("script", "list")["outline"], Outline)

    def last_log_lines(self) -> list[str]:
        """Return the whole lines at the log's end. A byte that is not UTF-8 is a lone surrogate."""
        with self.folder.open(self.paths.log) as file:
            size = file.seek(0, os.SEEK_END)
            start = file.seek(max(0, size - _LOG_END_BYTES))
            lines = file.read(_LOG_END_BYTES).decode(errors="surrogateescape").split("\n")
        # The last line is unfinished, and the first is cut unless the whole file was read.
        return lines[1:-1] if start else lines[:-1]

    def host_names(self) -> set[str]:
        """Return the host names and addresses that may give away where the server is."""
        names = {origin(provider.url)[1] for provider in self.config.providers.values()}
        with contextlib.suppress(ConfigError):
            names |= set(map(self.game.properties.get, ("server-ip", "rcon.ip")))
        with contextlib.suppress(ConfigError):
            if self.paths.is_remote:
                login = load_login(self.paths)
                names |= {login.address.host, login.rcon_host}
        return {name for name in (*names, self.overrides.rcon_host) if name}

    def ask_bridge(self, *words: str) -> dict[str, Any] | None:
        """Run a command on the daemon and return its `--json` reply, or None if none is running."""
        response = ask_daemon(self.paths, {"words": words, "style": "json"})
        return json.loads(response["output"]) if response else None

    def listing(self, group: str) -> list[dict[str, Any]]:
        """Return the rows of `dbwapi <group> list`."""
        return self._command_data(group, "list") or []

    def _command_data(self, *words: str) -> Any:
        """Return a command's JSON data, from the running bridge or else from a dry run."""
        request = {"words": words, "style": "json"}
        response = ask_daemon(self.paths, request) or dry_run(self.paths, request)
        reply = json.loads(response["output"])
        if not reply["ok"]:
            raise BridgeError(reply["message"])
        return reply["data"]

    async def _refresh(self, host: Host) -> bool:
        """Download the remote files that the checks read, and return whether that worked."""
        if not await host.refresher.refresh():
            return False
        world = self.game.properties.world
        await asyncio.gather(
            datapack.refresh(world, self.folder), refresh_scripts(self.paths, self.game)
        )
        return True

    def _register_keys_as_secrets(self) -> None:
        """Register each API key in the key names file with the scrubber.

        This works even if the file does not load, or if a key was put after `env:` by mistake.
        """
        text = (read_bytes(self.paths.key_names) or b"").decode(errors="replace")
        for key in _API_KEY.findall(text):
            variable = key_variable(key)
            if not (variable and is_variable_name(variable)):
                Secret(variable or clean_key(key))
