"""The step of `dbwapi init` that installs the library datapack."""

from bridge.cli.init.context import InitContext
from bridge.cli.prompts import done, heading, say
from bridge.common.i18n import _
from bridge.features.datapack import install as datapack


def set_up_datapack(context: InitContext) -> None:
    """Offer to install or update the datapack.

    A first run does not offer to install it, unless `--datapack` is given.
    """
    server = context.server
    world = server.game.properties.world
    state = datapack.state(world)
    if state == "missing" and context.is_first_run and not context.options.datapack:
        return
    heading("The datapack")
    if not server.kind.has_data_commands:
        say(datapack.NO_DATAPACKS)
        return
    if state == "current":
        done("The library datapack is installed and up to date.")
        return
    say(
        "The library datapack lets other datapacks use the AI and store data. You do not need it "
        "for chat."
    )
    is_update = state == "outdated"
    question = _("Update the datapack?") if is_update else _("Install the datapack?")
    if context.agrees(question, default=is_update, given=context.options.datapack):
        folder = datapack.install(world, server.folder)
        server.finish_sending()
        done("Installed the datapack in {folder}", folder=server.folder.where(folder))
        context.restart_for.append(_("the datapack"))
    else:
        say(
            "To install it later, run: {command}",
            command=context.command_line("datapack", "install"),
        )
