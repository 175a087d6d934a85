"""The commands that belong to no group: `status`, `reload`, `version` and `help`."""

from bridge.commands.command import ROOT, Effect, Group, Sender
from bridge.commands.parser.arguments import Rest
from bridge.commands.syntax import usage_line
from bridge.common.errors import BridgeError, ConfigError
from bridge.common.i18n import _, ngettext
from bridge.common.version import NAME, VERSION
from bridge.features.admin import status_view
from bridge.host import Host
from bridge.plugins.loader import PluginLoader
from bridge.text.spans import Part, Reply, faint, styled, value

COMMANDS = Group()


@COMMANDS.command("status", "Show whether questions are being answered, and what to fix")
async def status(host: Host, sender: Sender) -> Reply:
    return await status_view.report(host, sender)


@COMMANDS.command(
    "reload", "Reload the settings file, the key names file and the plugins", Effect.ADJUST
)
async def reload(host: Host, sender: Sender) -> Reply:
    config = host.config
    loader = host.shared(PluginLoader)
    problem = None
    try:
        await config.reload()
    except ConfigError as error:
        problem = _(
            "{error} Until you fix this, the bridge keeps its previous settings.", error=error
        )
    if not await host.refresher.refresh():
        problem = problem or _(
            "The bridge could not reload the server's files. {why}",
            why=host.refresher.failure,
        )
    host.reopen_store()
    await host.ai.look_up_prices()
    await loader.reload()
    plugins = loader.registry.in_force
    failures = loader.failures()
    if problem:
        return Reply.error(problem).warn(*failures)
    reloaded = styled(
        "Reloaded {key_names}, {models} and {plugins}.",
        key_names=ngettext("{count} key name", "{count} key names", len(config.key_names)),
        models=ngettext("{count} model", "{count} models", len(config.models)),
        plugins=ngettext("{count} plugin", "{count} plugins", len(plugins) - len(failures)),
    )
    return Reply.ok(reloaded).warn(*failures, *host.warnings())


@COMMANDS.command("version", "Show the bridge's version")
async def version(host: Host, sender: Sender) -> Reply:
    return Reply.ok(NAME, " ", value(VERSION), data={"version": VERSION})


@COMMANDS.command(
    "help [command]", "List all commands, or explain one command or group", command=Rest()
)
async def show_help(host: Host, sender: Sender, topic: str = "") -> Reply:
    words = topic.lstrip("/!").removeprefix(ROOT).split()
    steps = host.commands.tree.parse(" ".join([ROOT, *words])).steps
    if words and len(steps) == 1:
        raise BridgeError(
            "There is no such command here. For the list of commands, run dbwapi help. For init, "
            "run and doctor, type dbwapi --help in a terminal."
        )
    commands = steps[-1].node.commands()
    data = [{"usage": command.usage, "summary": command.summary} for command in commands]
    if words or not sender.player:
        return Reply.say("Commands:", data=data).lines(usage_line(sender, c) for c in commands)

    # The full list would scroll out of the chat window, so each group gets one line.
    lines: list[list[Part]] = []
    for name, node in steps[-1].node.literals.items():
        if node.literals:
            lines.append([sender.link(f"help {name}", name), faint(f" {'|'.join(node.literals)}")])
        else:
            lines += [usage_line(sender, command) for command in node.commands()]
    return Reply.say("Commands. Click a group for more:", data=data).lines(lines)
