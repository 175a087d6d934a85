"""`dbwapi config ...`"""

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
    shown = data | {"blockedWords": len(data["blockedWords"])}  # Nobody wants to read those.
    return Reply.say("Settings:", data=data).lines(
        (f"{key}: ", value(_as_text(setting))) for key, setting in shown.items()
    )


@COMMANDS.command("config debug <enabled>", "Say why log lines are passed over", Effect.SAVE)
async def set_debug(host: Host, sender: Sender, enabled: bool) -> Reply:
    return await _save(host, "debugLogging", enabled)


@COMMANDS.command("config timeout <seconds>", "Set how long a model may take", Effect.SAVE)
async def set_timeout(host: Host, sender: Sender, seconds: int) -> Reply:
    return await _save(host, "requestTimeoutSeconds", seconds)


@COMMANDS.command("config language <code>", "Set the server's language", Effect.SAVE)
async def set_language(host: Host, sender: Sender, code: str) -> Reply:
    return await _save(host, "language", code)


async def _save(host: Host, key: str, setting: bool | int | str) -> Reply:
    await host.config.save_setting(key, setting)
    return Reply.say("Set {key} to {value}.", key=key, value=_as_text(setting))


def _as_text(setting: object) -> str:
    match setting:
        case bool():
            return str(setting).lower()
        case float():
            return f"{setting:.12g}"
        case list() | tuple():  # A block, such as a trigger, goes by its first key.
            names = (next(iter(i.values())) if isinstance(i, dict) else i for i in setting)
            return ", ".join(map(_as_text, names)) or _("none")
        case dict():
            return ", ".join(f"{key} {_as_text(inner)}" for key, inner in setting.items())
    return str(setting)
