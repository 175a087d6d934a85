"""The paths of the bridge's own files, under `root`, and of the server's, under `server`."""

import os
from pathlib import Path

from bridge.common.errors import ConfigError

PRIVATE_FOLDER = ".aidbwapi"
_COPY_FOLDER = "copy-of-server"


class Paths:
    """The paths of the bridge's main files in one server's folder.

    For a server on another machine, `server` is a local copy of that server's files.
    """

    def __init__(self, root: Path, log: Path | None = None) -> None:
        self.root = root
        self.config = root / "config"
        self.remote = self.config / "aidbwapi_core-remote.json"
        # A local server's folder may have got the remote login file from a backup.
        has_server = os.access(root / "server.properties", os.F_OK)
        self.is_remote = not has_server and os.access(self.remote, os.F_OK)
        self.server = root / PRIVATE_FOLDER / _COPY_FOLDER if self.is_remote else root
        self.properties = self.server / "server.properties"
        self.ops = self.server / "ops.json"
        self.user_cache = self.server / "usercache.json"
        self.log = log or self.server / "logs" / "latest.log"

        self.settings = self.config / "aidbwapi_core-common.toml"
        self.key_names = self.config / "aidbwapi_core-keynames.json"
        self.plugins = self.config / "aidbwapi_plugins"

        self.notes = self.config / "aidbwapi_knowledge"
        self.recipe_types = self.config / "aidbwapi_recipe_types"
        self.private = root / PRIVATE_FOLDER
        self.opened_mark = root / ".aidbwapi-opened"
        """A file which shows that there was a private folder, in case the folder is deleted."""
        self.lock = self.private / "lock"
        self.command_mark = self.private / "lock.command"
        self.control = self.private / "control.json"
        self.state = self.private / "state.sqlite3"
        self.audit = self.private / "audit.log"
        self.init_changes = self.private / "init-changes.json"
        self.outbox = self.private / "outbox.json"
        self.server_flags = self.config / "aidbwapi_core-serverflags.json"
        self.private_store = self.private / "store"

    def check_is_server(self) -> None:
        """Raise ConfigError unless this is a server's folder, or is set up for a remote server."""
        if not (self.is_remote or self.properties.is_file()):
            raise ConfigError(
                "{folder} is not a Minecraft server's folder: it has no server.properties. Run "
                "dbwapi in your server's folder, or give that folder with --server. If the server "
                "is new, start it once first. For a rented server, run dbwapi init --remote "
                "sftp://USER@HOST:PORT",
                folder=self.root,
            )


def path_to_show(path: Path) -> str:
    """Return a path for a message that asks an admin to fix one of the server's files.

    A file in the copy of a remote server is named by its place in the server's folder. Otherwise
    the admin would edit the copy, which the next download replaces.
    """
    for folder in path.parents:
        if (folder.parent.name, folder.name) == (PRIVATE_FOLDER, _COPY_FOLDER):
            return path.relative_to(folder).as_posix()
    return str(path)
