"""The `config` commands, which show and change the bridge's settings."""

from dataclasses import replace

import msgspec

from bridge.commands.command import Channel, Effect, Group, Known, Sender
from bridge.commands.parser.arguments import Boolean, Integer, Value
from bridge.common.i18n import N_, languages
from bridge.common.secrets import MASK
from bridge.config.catalog import Setting
from bridge.features.admin import settings_changes as changes
from bridge.features.admin import settings_view
from bridge.features.admin.settings_changes import Change, all_settings, change_command, suggesting
from bridge.features.admin.settings_view import as_text, is_plugin_secret, mask_plugin_value
from bridge.host import Host
from bridge.plugins.settings import PLUGINS
from bridge.text.spans import Reply, value


class _Key(Known):
    """The dotted key of a setting, in any spelling that the file would take."""

    def check(self, context: object, name: str) -> None:
        assert isinstance(context, Host)
        all_settings(context).find(name)


_KEY = _Key(lambda host: [setting.key for setting in all_settings(host).walk()])
_VALUE = Value(show=mask_plugin_value, is_secret=is_plugin_secret)
LANGUAGE = Known(
    lambda _host: languages(), N_("There is no language {name}. {hint}"), "config language"
)
COMMANDS = Group(enabled=Boolean(), seconds=Integer(1, 600), code=LANGUAGE)


@COMMANDS.command("config show", "Show the current settings")
async def show(host: Host, sender: Sender) -> Reply:
    data = msgspec.to_builtins(host.config.settings)
    if sender.channel is not Channel.SHELL:  # Any of a plugin's values may be a secret.
        data[PLUGINS.key] = {
            name: dict.fromkeys(own, MASK) for name, own in data[PLUGINS.key].items()
        }
    # Show only the number of blocked words, since nobody wants to read them.
    shown = data | {"blockedWords": len(data["blockedWords"])}
    return Reply.say("Settings:", data=data).lines(
        (f"{key}: ", value(as_text(setting))) for key, setting in shown.items()
    )


@COMMANDS.command("config list", "List every setting with its value")
async def list_settings(host: Host, sender: Sender) -> Reply:
    root = all_settings(host)
    data = [settings_view.as_data(sender, setting) for setting in root.settings]
    return Reply.say("Settings:", data=data).lines(settings_view.summary_lines(sender, root))


@COMMANDS.command("config get <key>", "Show a setting and what it means", key=_KEY)
async def get(host: Host, sender: Sender, key: str) -> Reply:
    return settings_view.details(sender, all_settings(host).find(key))


def _add_entry(root: Setting, key: str, typed: str) -> Change:
    setting = root.find(key)
    return changes.adding(setting, changes.read_entry(setting, typed))


change_command(
    COMMANDS,
    "config set <key> <value>",
    N_("Change a setting"),
    lambda root, key, typed: changes.setting_to(root.find(key), typed),
    key=_KEY,
    value=replace(_VALUE, offer=suggesting(Setting.find)),
)
change_command(
    COMMANDS,
    "config reset <key>",
    N_("Reset a setting to its default"),
    lambda root, key: changes.resetting(root.find(key)),
    key=_KEY,
)
change_command(
    COMMANDS,
    "config add <key> <value>",
    N_("Add an entry to a list"),
    _add_entry,
    key=_KEY,
    value=_VALUE,
)
change_command(
    COMMANDS,
    "config remove <key> <value>",
    N_("Remove an entry from a list"),
    lambda root, key, typed: changes.removing(root.find(key), typed),
    key=_KEY,
    value=replace(_VALUE, offer=suggesting(Setting.find, changes.entries_of)),
)


@COMMANDS.command(
    "config debug <enabled>",
    "Turn on (true) or off (false) the messages about skipped log lines",
    Effect.SAVE,
)
async def set_debug(host: Host, sender: Sender, enabled: bool) -> Reply:
    return await _save_setting(host, "debugLogging", enabled)


@COMMANDS.command(
    "config timeout <seconds>", "Set how long to wait for new text from a model", Effect.SAVE
)
async def set_timeout(host: Host, sender: Sender, seconds: int) -> Reply:
    return await _save_setting(host, "requestTimeoutSeconds", seconds)


@COMMANDS.command(
    "config language <code>", "Set the language of the bridge's messages", Effect.SAVE
)
async def set_language(host: Host, sender: Sender, code: str) -> Reply:
    return await _save_setting(host, "language", code)


async def _save_setting(host: Host, key: str, setting: bool | int | str) -> Reply:
    """Write one setting to the config file, and return the reply that confirms it."""
    await host.config.save_setting(key, setting)
    return Reply.say("Set {key} to {value}.", key=key, value=as_text(setting))
