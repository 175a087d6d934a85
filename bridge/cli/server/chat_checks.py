"""What keeps the bridge from reading chat, as `init` and `doctor` see it."""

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


def chat(server: Inspection) -> Iterator[Finding]:
    yield from legibility(server)
    if prefixes := stripped_prefixes(server):
        word = prefixes[0][1:]
        mend = _("Have players type /{word}, or let dbwapi init change the prefix.", word=word)
        yield note(mark_is_taken(server), mend)


def legibility(server: Inspection) -> Iterator[Finding]:
    lines, names, layout = [], [], STANDARD
    with contextlib.suppress(OSError, BridgeError):  # Other checks say so.
        lines = server.last_log_lines()
        layout = LogSample.read(server.paths.log, server.folder).layout
        players = asyncio.run(server.game.known_players())
        names = [player.name for player in players]
    if any(map(_STRAY_BYTE.search, lines)):
        yield broken(loglines.NOT_UTF8)
    patterns = server.config.settings.chat_patterns
    has_styled_chat = server.game.chat_plugins.has_styled_chat
    entries = [
        loglines.parse(line, "", patterns, has_styled_chat=has_styled_chat, layout=layout)
        for line in lines
    ]
    prefixes = [prefix.casefold() for prefix in server.prefixes]
    if not any(isinstance(entry, loglines.ChatLine) for entry in entries):
        missed = (entry for entry in entries if isinstance(entry, loglines.PassedOver))
        if (
            sum(e.weight_as_chat(prefixes) for e in missed if e.names_a_player(names))
            >= loglines.SURELY_CHAT
        ):
            yield broken(loglines.NOT_UNDERSTOOD)


def stripped_prefixes(server: Inspection) -> list[str]:
    is_taken = server.game.chat_plugins.mark_taker
    return [prefix for prefix in server.prefixes if is_taken and prefix.startswith("!")]


def mark_is_taken(server: Inspection) -> str:
    return _(
        "{plugin} takes a leading ! to mean shout, and drops it, so {prefix} is not seen.",
        plugin=server.game.chat_plugins.mark_taker,
        prefix=stripped_prefixes(server)[0],
    )
