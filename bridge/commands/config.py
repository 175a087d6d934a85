"""`dbwapi config ...`"""

import msgspec

from bridge.commands.call import Call, Effect, Group
from bridge.common.text import Reply, value
from bridge.parser.arguments import Boolean, Integer

COMMANDS = Group()


@COMMANDS.add("config show", "Show the settings in force")
async def show(call: Call) -> Reply:
    settings = call.core.config.settings
    data = msgspec.to_builtins(settings)
    brief = data | {
        "triggers": [trigger.prefix for trigger in settings.triggers],
        "actions": [action.name for action in settings.actions],
    }
    return Reply.ok("Settings:", data=data).lines(
        (f"{key}: ", value(_as_text(setting))) for key, setting in brief.items()
    )


@COMMANDS.add(
    "config debug <enabled>", "Say why log lines are passed over", Effect.SAVE, enabled=Boolean()
)
async def set_debug(call: Call, enabled: bool) -> Reply:
    return await _save(call, "debugLogging", enabled)


@COMMANDS.add(
    "config timeout <seconds>",
    "Set how long a model may take",
    Effect.SAVE,
    seconds=Integer(1, 600),
)
async def set_timeout(call: Call, seconds: int) -> Reply:
    return await _save(call, "requestTimeoutSeconds", seconds)


async def _save(call: Call, key: str, setting: bool | int) -> Reply:
    await call.core.config.save_setting(key, setting)
    return Reply.ok("Set ", value(key), " to ", value(_as_text(setting)), ".")


def _as_text(setting: object) -> str:
    match setting:
        case bool():
            return str(setting).lower()
        case float():
            return f"{setting:.12g}"
        case list() | tuple():
            return ", ".join(setting) or "none"
        case dict():
            return ", ".join(f"{key} {_as_text(inner)}" for key, inner in setting.items())
    return str(setting)
