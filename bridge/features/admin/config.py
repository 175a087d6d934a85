"""The `config` commands, which show and change the bridge's settings."""

import msgspec

from bridge.commands.command import Effect, Group, Known, Sender
from bridge.commands.parser.arguments import Boolean, Integer
from bridge.common.i18n import N_, _, languages
from bridge.host import Host
from bridge.text.spans import Reply, value

LANGUAGE = Known(
    lambda _host: languages(), N_("There is no language {name}. {hint}"), "config language"
)
COMMANDS = Group(enabled=Boolean(), seconds=Integer(1, 600), code=LANGUAGE)


@COMMANDS.command("config show", "Show the settings in force")
async def show(host: Host, sender: Sender) -> Reply:
    data = msgspec.to_builtins(host.config.settings)
    # Show only the number of blocked words, since nobody wants to read them.
    shown = data | {"blockedWords": len(data["blockedWords"])}
    return Reply.say("Settings:", data=data).lines(
        (f"{key}: ", value(_as_text(setting))) for key, setting in shown.items()
    )


@COMMANDS.command("config debug <enabled>", "Say why log lines are skipped", Effect.SAVE)
async def set_debug(host: Host, sender: Sender, enabled: bool) -> Reply:
    return await _save_setting(host, "debugLogging", enabled)


@COMMANDS.command("config timeout <seconds>", "Set how long a model may take", Effect.SAVE)
async def set_timeout(host: Host, sender: Sender, seconds: int) -> Reply:
    return await _save_setting(host, "requestTimeoutSeconds", seconds)


@COMMANDS.command("config language <code>", "Set the server's language", Effect.SAVE)
async def set_language(host: Host, sender: Sender, code: str) -> Reply:
    return await _save_setting(host, "language", code)


async def _save_setting(host: Host, key: str, setting: bool | int | str) -> Reply:
    """Write one setting to the config file, and return the reply that confirms it."""
    await host.config.save_setting(key, setting)
    return Reply.say("Set {key} to {value}.", key=key, value=_as_text(setting))


def _as_text(setting: object) -> str:
    """Format a setting's value for one line of `config show`."""
    match setting:
        case bool():
            return str(setting).lower()
        case float():
            return f"{setting:.12g}"
        case list() | tuple():
            return ", ".join(_item_as_text(item) for item in setting) or _("none")
        case dict():
            return ", ".join(f"{key} {_as_text(inner)}" for key, inner in setting.items())
    return str(setting)


def _item_as_text(item: object) -> str:
    """Format one item of a list. A table, such as a trigger, is shown by its first value."""
    if isinstance(item, dict):
        return _as_text(next(iter(item.values())))
    return _as_text(item)
