"""The step of `dbwapi init` that adds aliases for slash commands on Paper and Spigot."""

from bridge.cli.init.context import InitContext
from bridge.cli.prompts import done, heading, remark, say, show, warn
from bridge.cli.server import bukkit
from bridge.commands.command import CONSOLE_WORD
from bridge.common.errors import ConfigError
from bridge.common.i18n import _
from bridge.minecraft.slash_commands import logs_commands
from bridge.text.spans import Span


def set_up_aliases(context: InitContext) -> None:
    """Check that the server logs slash commands, and if so offer the aliases."""
    server = context.server
    try:
        if not logs_commands(server.paths.server):
            warn(f"{_(bukkit.NOT_LOGGED)} {_(bukkit.HOW_TO_LOG)}")
            return
        aliases = bukkit.Aliases(server.paths.server, server.kind, server.prefixes, server.folder)
        heading("Slash commands")
        _offer_to_remove_overriding(context, aliases)
        _offer_aliases(context, aliases)
        missing = aliases.missing()  # This includes our aliases for another server version.
        context.slash_words = [word for word in aliases.ours() if word not in missing]
    except ConfigError as error:  # Aliases are optional, so the other steps go on.
        warn(str(error))


def _offer_to_remove_overriding(context: InitContext, aliases: bukkit.Aliases) -> None:
    """Take out our aliases that hide a plugin's or the game's command, if the admin agrees."""
    overriding = aliases.overriding()
    if not overriding:
        return
    for word, owner in overriding.items():
        warn(bukkit.OVERRIDES, word=word, owner=owner)
    question = _("Delete the bridge's alias from commands.yml?")
    if context.agrees(question, default=True, given=context.options.aliases):
        aliases.remove([*overriding])
        context.server.finish_sending()
        context.restart_for.append("commands.yml")
        done("Deleted the alias from commands.yml.")


def _offer_aliases(context: InitContext, aliases: bukkit.Aliases) -> None:
    """Show the aliases that commands.yml lacks, and add them if the admin agrees."""
    server = context.server
    for word, owner in aliases.taken().items():
        remark(
            "{owner} also has a command /{word}. To avoid a conflict, choose another prefix for "
            "the assistant in the settings.",
            owner=owner,
            word=word,
        )
    words = aliases.missing()
    if not words:
        done("commands.yml already has the aliases.")
        return
    typed = ", ".join(f"/{word}" for word in words)
    say(
        'When a player types {commands}, the server replies "Unknown command". These lines in '
        "commands.yml stop that reply:",
        commands=typed,
    )
    for word in words:
        show(Span(f'  + {word}: ["{aliases.target}"]', "green"))
    if context.agrees(_("Make this change?"), default=True, given=context.options.aliases):
        aliases.add(words)
        server.finish_sending()
        if "commands.yml" not in context.restart_for:
            context.restart_for.append("commands.yml")
        done(
            "Saved. From now on, type {word} instead of dbwapi in the server console.",
            word=CONSOLE_WORD,
        )
