"""The commands `errors` and `errors clear`, which the `ai` and `db` groups share."""

import msgspec

from bridge.commands.command import Effect, Group, Sender
from bridge.commands.parser.arguments import Integer
from bridge.common.i18n import ngettext
from bridge.host import Host
from bridge.state.error_log import Area
from bridge.text.spans import Reply, faint, value

MAX_ERRORS_SHOWN = 50
"""Limit: The errors that `ai errors` or `db errors` shows at once. A higher count is refused."""


def add_error_commands(group: Group, area: Area, summary: str, empty_message: str) -> None:
    """Add the commands that show and clear one area's recent errors to a group."""

    @group.command(f"{area} errors [count]", summary, count=Integer(1, MAX_ERRORS_SHOWN))
    async def show(host: Host, sender: Sender, count: int = 10) -> Reply:
        errors = list(host.errors.held[area])
        if not errors:
            return Reply.say(empty_message, data=[])
        latest = errors[-count:]
        heading = ngettext(
            "The latest {shown} of {count} error:",
            "The latest {shown} of {count} errors:",
            len(errors),
        )
        return Reply.say(heading, shown=len(latest), data=msgspec.to_builtins(latest)).lines(
            (
                faint(f"{error.time.astimezone():%Y-%m-%d %H:%M:%S} "),
                value(error.subject),
                f" {error.type}: {error.message}",
            )
            for error in latest
        )

    @group.command(
        f"{area} errors clear",
        "Clear the list of errors. The error files on disk are kept",
        Effect.ADJUST,
    )
    async def clear(host: Host, sender: Sender) -> Reply:
        count = len(host.errors.held[area])
        host.errors.clear(area)
        return Reply.ok(ngettext("Cleared {count} error.", "Cleared {count} errors.", count))
