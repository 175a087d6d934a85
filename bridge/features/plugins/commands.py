"""`dbwapi plugin ...`"""

from bridge.commands.command import Group, Sender
from bridge.common.i18n import _, ngettext
from bridge.common.text import Part, Reply, Span, faint, value
from bridge.plugins.loader import PluginLoader

COMMANDS = Group()


@COMMANDS.command("plugin list", "Show each plugin's state")
async def list_plugins(loader: PluginLoader, sender: Sender) -> Reply:
    lines: list[list[Part]] = []
    data = []
    for plugin in loader.registry.in_force:
        state = Span(_("loaded"), "green") if plugin.is_loaded else Span(_("failed"), "red")
        offers = [*plugin.triggers, *(command.usage for command in plugin.commands)]
        lines.append([value(plugin.name), " ", state, faint(f" {', '.join(offers)}".rstrip())])
        failures, last = plugin.guard.failures, plugin.guard.last_failure
        if failures:
            summary = ngettext(
                "{count} error, the last at {last}", "{count} errors, the last at {last}", failures
            )
            lines.append(["  ", Span(_(summary, last=last) if plugin.is_loaded else last, "red")])
        data.append(
            {
                "name": plugin.name,
                "state": "loaded" if plugin.is_loaded else "failed",
                "triggers": list(plugin.triggers),
                "errors": failures,
                "lastError": last or None,
            }
        )
    return Reply.say("Plugins: {number}", number=len(data), data=data).lines(lines)
