"""Checks for what keeps the bridge from reading chat. `init` and `doctor` both run them."""

import asyncio
import contextlib
import re
from collections.abc import Iterator

from bridge.cli.server.findings import Finding, broken, note
from bridge.cli.server.inspection import Inspection
from bridge.common.errors import BridgeError
from bridge.common.i18n import _
from bridge.minecraft import loglines
from bridge.minecraft.log_headers import STANDARD
from bridge.minecraft.log_sample import LogSample

_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def check_chat(server: Inspection) -> Iterator[Finding]:
    """Check that chat can be read from the log, and that no plugin strips a trigger's prefix."""
    yield from unreadable_chat(server)
    if prefixes := stripped_prefixes(server):
        word = prefixes[0][1:]
        fix = _("Tell players to type /{word}, or change the prefix with: dbwapi init", word=word)
        yield note(stripped_prefix_warning(server), fix)


def unreadable_chat(server: Inspection) -> Iterator[Finding]:
    """Yield a finding if the log's last lines are not UTF-8, or have chat in an unknown format."""
    lines = []
    names = []
    layout = STANDARD
    with contextlib.suppress(OSError, BridgeError):  # Other checks report these errors.
        lines = server.last_log_lines()
        layout = LogSample.read(server.paths.log, server.folder).layout
        players = asyncio.run(server.game.known_players())
        names = [player.name for player in players]
    if any(map(_STRAY_BYTE.search, lines)):
        yield broken(loglines.NOT_UTF8)
    patterns = server.config.settings.chat_patterns
    has_styled_chat = server.game.chat_plugins.has_styled_chat
    entries = [
        loglines.parse(line, (), patterns, has_styled_chat=has_styled_chat, layout=layout)
        for line in lines
    ]
    prefixes = [prefix.casefold() for prefix in server.prefixes]
    if not any(isinstance(entry, loglines.ChatLine) for entry in entries):
        skipped = (entry for entry in entries if isinstance(entry, loglines.SkippedLine))
        weight = sum(e.weight_as_chat(prefixes) for e in skipped if e.names_a_player(names))
        if weight >= loglines.SURELY_CHAT:
            yield broken(loglines.NOT_UNDERSTOOD)


def stripped_prefixes(server: Inspection) -> list[str]:
    """Return the trigger prefixes whose leading `!` a chat plugin removes."""
    shout_plugin = server.game.chat_plugins.shout_plugin
    return [prefix for prefix in server.prefixes if shout_plugin and prefix.startswith("!")]


def stripped_prefix_warning(server: Inspection) -> str:
    """Return the warning that names the plugin which removes a leading `!`."""
    return _(
        "{plugin} treats a ! at the start of a message as a shout and removes the !, so the "
        "bridge never sees {prefix}.",
        plugin=server.game.chat_plugins.shout_plugin,
        prefix=stripped_prefixes(server)[0],
    )
