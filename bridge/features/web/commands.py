"""The commands `web` and `web stop`."""

from bridge.commands.command import Effect, Group, Sender
from bridge.commands.parser.arguments import Integer
from bridge.common.errors import BridgeError, DeniedError
from bridge.common.i18n import _, duration
from bridge.features.web.access import LINK_SECONDS
from bridge.features.web.service import AdminPage
from bridge.text.spans import Reply, Span, faint

COMMANDS = Group(port=Integer(1, 65_535))


def _guard_channel(page: AdminPage, sender: Sender) -> None:
    """Refuse a line that came through the log, where it can be faked and its reply read."""
    if sender.channel.is_through_log:
        raise DeniedError(
            "For security, the admin page cannot be opened or closed from the game or the server "
            "console. Type this command in a terminal, or in the bridge console."
        )


def _guard_open(page: AdminPage, sender: Sender, _port: int | None = None) -> None:
    """Refuse a line that came through the log, and a bridge that is not running."""
    _guard_channel(page, sender)
    if not page.host.is_daemon:
        raise BridgeError(
            "The bridge is not running, so it cannot serve the page. Start it with dbwapi run, "
            "then try again."
        )


@COMMANDS.command(
    "web [port]", "Open the admin page, and show a login link", Effect.ADJUST, _guard_open
)
async def open_page(page: AdminPage, sender: Sender, port: int | None = None) -> Reply:
    port = await page.open(port)
    url = f"http://127.0.0.1:{port}/login?token={page.access.make_link()}"
    data = {"url": url, "port": port, "secondsLeft": LINK_SECONDS}
    reply = Reply.say(
        "Open this link in a browser. It works once, within {wait}:",
        wait=Span(duration(LINK_SECONDS)),
        data=data,
    )
    tunnel = _(
        "If your browser is on another computer, first run this on that computer: ssh -N -L "
        "{port}:127.0.0.1:{port} USER@SERVER",
        port=port,
    )
    return reply.line(Span(url, "aqua")).line(faint(tunnel))


@COMMANDS.command(
    "web stop", "Close the admin page, and log everyone out", Effect.ADJUST, _guard_channel
)
async def close_page(page: AdminPage, sender: Sender) -> Reply:
    if not page.port:
        return Reply.say("The admin page is not open.")
    page.close()
    return Reply.say("Closed the admin page, and logged everyone out.")
