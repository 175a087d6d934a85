"""The step of `dbwapi init` that installs the KubeJS or Carpet script for slash commands."""

from bridge.cli.init.context import InitContext
from bridge.cli.prompts import done, heading, say, warn
from bridge.common.i18n import _
from bridge.features.script.files import NOT_OURS, REMOVED, Scripts, State


def set_up_script(context: InitContext, scripts: Scripts) -> None:
    """Offer to install or update the script, or remove one that cannot work on this server."""
    server = context.server
    heading("Slash commands")
    if scripts.why_unsupported:
        say(scripts.why_unsupported)
        for path in scripts.remove():
            server.finish_sending()
            done(REMOVED, name=path.name)
            context.restart_for.append(_("the script"))
        return
    outline = server.outline()
    states = scripts.states(outline)
    foreign = [path for path, state in states.items() if state is State.FOREIGN]
    for path in foreign:
        warn(NOT_OURS, name=path.name)
    words = [root.word for root in scripts.mod.supported_outline(outline).roots]
    provided_words = [] if foreign else words  # A script of the admin's own may lack our commands.
    if not any(state in (State.MISSING, State.STALE) for state in states.values()):
        done("The script is installed and up to date.")
        context.slash_words = provided_words
        return
    say(
        "A small script for {mod} adds {commands} to the game, with Tab completion.",
        mod=scripts.mod.name,
        commands=", ".join(f"/{word}" for word in words),
    )
    if context.agrees(_("Install the script?"), default=True, given=context.options.script):
        for path in scripts.install(outline):
            server.finish_sending()
            done("Wrote {path}", path=server.folder.where(path))
        context.restart_for.append(_("the script"))
        context.slash_words = provided_words
    else:
        say(
            "To install it later, run: {command}", command=context.command_line("script", "install")
        )
