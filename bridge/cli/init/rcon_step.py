"""The step of `dbwapi init` that turns RCON on in server.properties."""

from bridge.cli.init.context import InitContext
from bridge.cli.init.port_step import choose_rcon_port, forget_forwarded_port
from bridge.cli.prompts import done, heading, remark, say, show, warn
from bridge.cli.server.rcon_settings import PASSWORD
from bridge.common.i18n import _
from bridge.text.spans import Span


def set_up_rcon(context: InitContext) -> None:
    """Offer the changes that RCON needs, and warn of any setting that is unsafe."""
    server = context.server
    rcon = context.rcon
    heading("RCON (the connection that the bridge uses to answer players)")
    changes = rcon.needed_changes(server.kind, server.overrides)
    port = None
    if server.paths.is_remote:
        port = choose_rcon_port(server, may_ask=not context.options.yes)
    if port and str(port) != rcon.values.get("rcon.port"):
        changes["rcon.port"] = str(port)
    if changes:
        _show_changes(context, changes)
        if context.agrees(_("Make this change?"), default=True):
            rcon.apply(changes)
            context.restart_for.append("server.properties")
            done("Saved server.properties. No other line was changed.")
    else:
        done("server.properties needs no changes.")
    if port and str(port) == rcon.values.get("rcon.port"):
        forget_forwarded_port(server)
    _warn_of_problems(context)


def _warn_of_problems(context: InitContext) -> None:
    """Warn if RCON is off, has a short password, or listens beyond this machine."""
    server = context.server
    rcon = context.rcon
    if not rcon.is_on:
        warn("RCON is off, so the bridge cannot answer anyone yet.")
        return
    if rcon.has_weak_password:
        warn(
            "rcon.password is short. It was not changed, because other tools may use it. Please "
            "choose a longer password."
        )
    if not (rcon.is_only_local(server.kind) or server.folder.rcon_place.is_in_clear):
        warn(
            "Do not open port {port} to the internet in your router or firewall. Anyone who logs "
            "in to RCON controls the server.",
            port=rcon.values.get("rcon.port", "25575"),
        )


def _show_changes(context: InitContext, changes: dict[str, str]) -> None:
    """Print the changes as a diff, with the password hidden."""
    server = context.server
    rcon = context.rcon
    say("The bridge needs this change in server.properties:")
    for key, new in changes.items():
        old = rcon.values.get(key)
        if key == PASSWORD:
            given = server.overrides.rcon_password
            new = _("(the password that you gave)") if given else _("(32 random characters)")
            if old:
                old = _("(not shown)")
        if old is not None:
            show(Span(f"  - {key}={old}", "red"))
        show(Span(f"  + {key}={new}", "green"))
    if "rcon.ip" in changes:
        remark("With rcon.ip, only programs on this machine can reach RCON.")
