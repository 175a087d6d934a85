"""`errors` and `errors clear`, which the `ai` and `db` groups share."""

import msgspec

from bridge.commands.call import Call, Effect, Group
from bridge.common.errorlog import Area
from bridge.common.text import Reply, faint, value
from bridge.common.wording import count
from bridge.parser.arguments import Integer

MAX_SHOWN = 50


def add_error_commands(group: Group, area: Area, label: str) -> None:
    @group.add(
        f"{area} errors [count]", f"Show the latest {label} errors", count=Integer(1, MAX_SHOWN)
    )
    async def show(call: Call, most: int = 10) -> Reply:
        held = list(call.core.errors.held[area])
        if not held:
            return Reply.ok(f"No {label} errors.", data=[])
        latest = held[-most:]
        heading = f"The latest {len(latest)} of {count(len(held), f'{label} error')}:"
        return Reply.ok(heading, data=msgspec.to_builtins(latest)).lines(
            (
                faint(f"{error.time.astimezone():%Y-%m-%d %H:%M:%S} "),
                value(error.subject),
                f" {error.type}: {error.message}",
            )
            for error in latest
        )

    @group.add(
        f"{area} errors clear", "Empty that list; the log on disk stays whole", Effect.ADJUST
    )
    async def clear(call: Call) -> Reply:
        held = call.core.errors.held[area]
        cleared = count(len(held), f"{label} error")
        held.clear()
        return Reply.ok("Cleared ", value(cleared), ".")
