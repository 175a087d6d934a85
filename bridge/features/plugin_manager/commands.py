"""The commands `plugin list` and `plugin new`."""

import asyncio

from bridge.commands.command import Effect, Group, Sender
from bridge.common.i18n import _, ngettext
from bridge.events import PlayerChatted
from bridge.features.plugin_manager.game_jar import current_warning, needs_game_jar
from bridge.features.plugin_manager.scaffold import write_plugin
from bridge.host import Host
from bridge.plugins.loader import PluginLoader
from bridge.plugins.registry import Plugin
from bridge.text.spans import Part, Reply, Span, faint, value

COMMANDS = Group()


@COMMANDS.command("plugin list", "List the plugins, and show whether each one works")
async def list_plugins(host: Host, sender: Sender) -> Reply:
    plugins = host.shared(PluginLoader).registry.in_force
    data = [
        {
            "name": plugin.name,
            "state": _state_name(plugin),
            "triggers": list(plugin.triggers),
            "tools": list(plugin.tools),
            "readsChat": plugin.hears(PlayerChatted),
            "needsGameJar": needs_game_jar(plugin),
            "errors": plugin.guard.failures,
            "lastError": plugin.guard.last_failure or None,
        }
        for plugin in plugins
    ]
    lines = (line for plugin in plugins for line in _plugin_lines(plugin))
    reply = Reply.say("Plugins: {number}", number=len(data), data=data).lines(lines)
    return reply.warn(await current_warning(host))


@COMMANDS.command("plugin new <name>", "Create a small working plugin and its test", Effect.RISKY)
async def new_plugin(host: Host, sender: Sender, name: str) -> Reply:
    taken = host.shared(PluginLoader).registry.match(f"!{name}", is_slash=False)
    if taken:
        return Reply.deny(
            "The prefix {prefix} is already in use. Choose another name for the plugin.",
            prefix=f"!{name}",
        )
    plugin, test, command = await asyncio.to_thread(write_plugin, host.paths.plugins, name)
    return Reply.say(
        "Wrote {plugin} and {test}. Run dbwapi reload, and type {prefix} in chat. To run the test: "
        "{command}",
        plugin=plugin,
        test=test.relative_to(plugin.parent),
        prefix=f"!{name}",
        command=command,
        data={"plugin": str(plugin), "test": str(test)},
    )


def _state_name(plugin: Plugin) -> str:
    """Return a plugin's state as the JSON output names it."""
    if plugin.is_loaded:
        return "loaded"
    return "waiting" if plugin.waits_for_server else "failed"


def _plugin_lines(plugin: Plugin) -> list[list[Part]]:
    """Format a plugin's state, its triggers, commands and tools, and its errors."""
    if plugin.waits_for_server:
        state = Span(_("waiting for the server"), "gold")
    elif plugin.is_loaded:
        state = Span(_("loaded"), "green")
    else:
        state = Span(_("failed"), "red")
    offers = [*plugin.triggers, *(command.usage for command in plugin.commands)]
    offers += [f"{name}()" for name in plugin.tools]
    lines: list[list[Part]] = [
        [value(plugin.name), " ", state, faint(f" {', '.join(offers)}".rstrip())]
    ]
    if plugin.hears(PlayerChatted):
        lines.append(["  ", Span(_("This plugin reads all chat messages."), "gold")])
    failures = plugin.guard.failures
    last = plugin.guard.last_failure
    if failures:
        summary = ngettext(
            "{count} error, the last at {last}", "{count} errors, the last at {last}", failures
        )
        text = _(summary, last=last) if plugin.is_loaded else last
        lines.append(["  ", Span(text, "red")])
    return lines
