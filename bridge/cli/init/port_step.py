"""`dbwapi init` on a rented server: which port RCON can be reached on."""

import unicodedata

from msgspec.structs import replace

from bridge.cli.prompts import ask, remark, warn
from bridge.cli.server.inspection import Inspection
from bridge.common.errors import ConfigError
from bridge.common.i18n import N_, _
from bridge.minecraft.properties import as_port
from bridge.remote.login import load_login, save_login

_TAKEN = N_("That is the game's port, or SFTP's. RCON needs another.")


def settle_rcon_port(server: Inspection, *, may_ask: bool) -> int | None:
    """Return what `rcon.port` should become, if anything. A port that answers though the server
    listens on another is forwarded, and is kept with the login."""
    login, given = load_login(server.paths), server.overrides.rcon_port
    own = server.game.properties.rcon_port
    taken = login.address.port, as_port(server.game.properties.get("server-port"))
    if given and given in taken:
        raise ConfigError(_TAKEN)
    if not server.rcon_problem():
        if given:
            save_login(server.paths, replace(login, rcon_port=None if given == own else given))
        return None
    if login.rcon_in_clear and not given:
        remark("RCON needs a port of its own. In your panel, add one under Network or Ports.")
        given = _ask_for_port(login.rcon_port or own, taken) if may_ask else None
    return None if given == login.rcon_port else given


def forget_forwarded_port(server: Inspection) -> None:
    """Once `rcon.port` is the one that was asked for."""
    save_login(server.paths, replace(load_login(server.paths), rcon_port=None))


def _ask_for_port(default: int | None, taken: tuple[int | None, ...]) -> int:
    while True:
        typed = ask(_("That port's number"), str(default or "") or None)
        port = as_port(unicodedata.normalize("NFKC", typed))
        if not port:
            warn("Type a number from 1 to {last}.", last=65_535)
        elif port in taken:
            warn(_TAKEN)
        else:
            return port
