"""`dbwapi plugin ...`"""

from bridge.commands.command import Group, Sender
from bridge.common.i18n import N_, _, ngettext
from bridge.common.text import Part, Reply, Span, faint, value
from bridge.plugins.loader import PluginLoader

COMMANDS = Group()


@COMMANDS.add("plugin list", N_("Show each plugin's state"))
async def list_plugins(loader: PluginLoader, sender: Sender) -> Reply:
    lines: list[list[Part]] = []
    data = []
    for plugin in loader.plugins:
        added, guard = loader.registry.by_plugin[plugin.name], plugin.guard
        state = Span(_("loaded"), "green") if plugin.is_loaded else Span(_("failed"), "red")
        offers = [*added.triggers, *(command.usage for command in added.commands)]
        lines.append([value(plugin.name), " ", state, faint(f" {', '.join(offers)}".rstrip())])
        if last := guard.last_failure:
            summary = ngettext(
                "{count} error, the last at {last}",
                "{count} errors, the last at {last}",
                guard.failures,
                last=last,
            )
            lines.append(["  ", Span(summary if plugin.is_loaded else last, "red")])
        data.append(
            {
                "name": plugin.name,
                "state": "loaded" if plugin.is_loaded else "failed",
                "triggers": list(added.triggers),
                "errors": guard.failures,
                "lastError": last or None,
            }
        )
    return Reply.say("Plugins: {number}", number=len(data), data=data).lines(lines)
