"""The step of `dbwapi init` that chooses the RCON port of a remote server."""

import unicodedata

from msgspec.structs import replace

from bridge.cli.prompts import ask, remark, warn
from bridge.cli.server.inspection import Inspection
from bridge.common.errors import ConfigError
from bridge.common.i18n import N_, _
from bridge.minecraft.properties import as_port
from bridge.remote.login import load_login, save_login

_PORT_IS_TAKEN = N_("The game or SFTP already uses that port. Choose another port for RCON.")


def choose_rcon_port(server: Inspection, *, may_ask: bool) -> int | None:
    """Return the port that `rcon.port` should be changed to, or None to leave it.

    If the given port answers although the server listens on another, the port is forwarded. It is
    then saved with the login instead.
    """
    login = load_login(server.paths)
    given = server.overrides.rcon_port
    listening_port = server.game.properties.rcon_port
    taken = login.address.port, as_port(server.game.properties.get("server-port"))
    if given and given in taken:
        raise ConfigError(_PORT_IS_TAKEN)
    if not server.rcon_problem():
        if given:
            forwarded_port = None if given == listening_port else given
            save_login(server.paths, replace(login, rcon_port=forwarded_port))
        return None
    if login.rcon_in_clear and not given:
        remark(
            "RCON needs its own port. In your panel, add a port on the page called Network or "
            "Ports."
        )
        given = _ask_for_port(login.rcon_port or listening_port, taken) if may_ask else None
    return None if given == login.rcon_port else given


def forget_forwarded_port(server: Inspection) -> None:
    """Remove the forwarded port from the login, once `rcon.port` is the port that was chosen."""
    save_login(server.paths, replace(load_login(server.paths), rcon_port=None))


def _ask_for_port(default: int | None, taken: tuple[int | None, ...]) -> int:
    """Ask until the answer is a valid port that is not taken."""
    while True:
        typed = ask(_("Number of the port for RCON"), str(default) if default else None)
        port = as_port(unicodedata.normalize("NFKC", typed))
        if not port:
            warn("Type a number from 1 to {last}.", last=65_535)
        elif port in taken:
            warn(_PORT_IS_TAKEN)
        else:
            return port
