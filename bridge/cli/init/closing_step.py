"""The last step of `dbwapi init`, which says what the admin should do next."""

from bridge.cli.init.context import InitContext
from bridge.cli.init.start_command import start_command
from bridge.cli.prompts import done, heading, remark, say, show
from bridge.cli.server.inspection import Inspection
from bridge.commands.triggers import without_marks
from bridge.common.i18n import _
from bridge.terminal.control_client import ask_daemon
from bridge.text.spans import Span, value


def say_what_is_next(context: InitContext) -> None:
    """Say what is left to do: restart, add a model, start the bridge, and ask a question."""
    server = context.server
    heading("Next")
    if context.restart_for:
        mention_restart(context)
    elif context.rcon.is_on:
        _check_connection(server)
    if not server.config.models:
        say(
            "Add a model with {command}, or in the bridge's console:",
            command=context.command_line("init"),
        )
        show(value("  dbwapi keyname add <keyName> <apiUrl> <apiKey>"))
        show(value("  dbwapi model add <keyName>.<model>"))
    if not ask_daemon(server.paths, {"words": ["version"]}):
        say("Start the bridge: {command}", command=context.command_line("run"))
        if not server.paths.is_remote:
            both = context.command_line("run", "--", *start_command(server.paths.root, server.kind))
            say("Or the bridge and the server in one window: {command}", command=both)
    for prefix in server.prefixes[:1]:
        typed = _prefix_to_suggest(context, prefix)
        say("Then type this in the game's chat: {line}", line=_("{prefix} hello", prefix=typed))
    if context.is_first_run and server.config.models:
        again = context.command_line("init")
        remark("Later, run {command} again for a second provider and other extras.", command=again)


def mention_restart(context: InitContext) -> None:
    """Say that the server must be restarted, if any change so far needs that."""
    if context.restart_for:
        what = ", ".join(context.restart_for)
        message = _("Restart the server if it is running, to apply: {what}.", what=what)
        show(Span(message, bold=True))


def _prefix_to_suggest(context: InitContext, prefix: str) -> str:
    """Return the trigger's slash command if that is set up, or else its prefix for chat.

    A prefix that the admin has only just chosen is suggested as it is.
    """
    if not context.has_new_prefix:
        for word in context.slash_words:
            if word.casefold() == without_marks(prefix).casefold():
                return f"/{word}"
    return context.server.game.chat_plugins.as_typed(prefix)


def _check_connection(server: Inspection) -> None:
    """Log in to RCON, and print whether that worked."""
    if problem := server.rcon_problem():
        show(str(problem))
    else:
        done("The server answers over RCON, and needs no restart.")
