"""The last step of `dbwapi init`, which says what the admin should do next."""

from bridge.cli.init.context import InitContext
from bridge.cli.init.start_command import start_command
from bridge.cli.prompts import done, heading, remark, say, show
from bridge.cli.server.inspection import Inspection
from bridge.commands.triggers import without_marks
from bridge.common.i18n import N_, _
from bridge.terminal.control_client import ask_daemon
from bridge.text.spans import Span


def say_what_is_next(context: InitContext) -> None:
    """Say what is left to do: restart, start the bridge, ask a question, and add a model."""
    server = context.server
    has_model = bool(server.config.chat_models)
    heading("What to do next")
    if context.restart_for:
        mention_restart(context)
    elif context.rcon.is_on:
        _check_connection(server)
    if not ask_daemon(server.paths, {"words": ["version"]}):
        say("Start the bridge: {command}", command=context.command_line("run"))
        if not server.paths.is_remote:
            both = context.command_line("run", "--", *start_command(server.paths.root, server.kind))
            say("Or start the bridge and the server in one window: {command}", command=both)
    for prefix in server.prefixes[:1]:
        typed = _prefix_to_suggest(context, prefix)
        example = N_("{prefix} hello") if has_model else N_("{prefix} recipe piston")
        say(
            "To try the bridge, type this in the game's chat: {line}", line=_(example, prefix=typed)
        )
    again = context.command_line("init")
    if not has_model:
        say(
            "Without a provider, players get instant answers about recipes, the uses of an item, "
            "where to find it and how to craft it. To answer other questions, add a provider at "
            "any time with: {command}",
            command=again,
        )
    elif context.is_first_run:
        remark("To add a second provider or the datapack later, run: {command}", command=again)


def mention_restart(context: InitContext) -> None:
    """Say that the server must be restarted, if any change so far needs that."""
    if context.restart_for:
        what = ", ".join(context.restart_for)
        message = _(
            "If the server is running, restart it to apply the changes to: {what}.", what=what
        )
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
        done("Connected to the server over RCON. You do not need to restart the server.")
