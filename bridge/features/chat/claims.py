"""Lets a player prove that a name in chat is theirs, with a code that only they are shown."""

import asyncio
import logging
import re
import secrets
import time
from typing import NamedTuple

from cachetools import FIFOCache

from bridge.commands.command import ROOT
from bridge.common.errors import ConfigError
from bridge.common.i18n import N_
from bridge.common.player import Player
from bridge.common.server_folder import LOCAL
from bridge.events import PlayerJoined
from bridge.features.chat.speakers import Speakers
from bridge.host import Host
from bridge.minecraft.loglines import Reading
from bridge.minecraft.names import author, untagged
from bridge.minecraft.players import read_entries
from bridge.text.spans import Reply, Span, command_button, faint, shorten, styled

log = logging.getLogger(__name__)

CLAIM_SECONDS = 300
"""Limit: How long the code works with which a player proves that a nickname is theirs. The player
must then ask again to get a new code."""
MAX_UNCLAIMED = 256
"""Limit: The unknown nicknames whose last question is kept until a player claims the name. The
oldest question is dropped, and its player must ask again."""
MAX_NOTICES = 10
"""Limit: The notices that all players get about one unknown nickname. No more are sent until a
player joins or the codes expire."""
_NOTICE_SECONDS = 2
_NAMES_IN_A_NOTICE = 3

# A claim needs no `!`, because some plugins strip it. A code has ten digits, because every
# player has a valid code at the same time.
_CLAIM = re.compile(rf"\s*(?:[!/]+(?=.*\d{{10}}))?{ROOT} +claim +(\d+)\s*", re.IGNORECASE)
_NOTICE = N_(
    "{name} asked for the AI, but the AI cannot tell which player has that name. "
    "If that was you, click this and press Enter: {link}"
)


class _Code(NamedTuple):
    """A claim code, and when it was last shown to its player."""

    digits: str
    since: float


class _Unanswered(NamedTuple):
    """The last question under a name that nobody has claimed yet."""

    text: str
    since: float
    """When the first question under this name was asked."""
    notices: int = 0
    """How many questions under this name count toward `MAX_NOTICES`."""


def _is_fresh(entry: _Code | _Unanswered) -> bool:
    """Return True if a code or a question has not expired yet."""
    return time.monotonic() - entry.since < CLAIM_SECONDS


def find_claim_code(text: str) -> str | None:
    """Return the code if the text is `dbwapi claim <code>`, or else None."""
    found = _CLAIM.fullmatch(text)
    return found[1] if found else None


class Claims:
    """Issues claim codes for unknown names in chat, and keeps their questions until claimed."""

    def __init__(self, host: Host, speakers: Speakers) -> None:
        self._host = host
        self._game = host.game
        self._speakers = speakers
        self._codes: dict[Player, _Code] = {}
        self._unanswered: FIFOCache[str, _Unanswered] = FIFOCache(MAX_UNCLAIMED)
        self._to_announce: list[str] = []
        self._announcer: asyncio.Task[None] | None = None
        host.on(PlayerJoined, self._reset_notice_counts)

    async def offer_codes(self, reading: Reading) -> None:
        """Keep a question that was asked under an unknown name, and send out claim codes.

        The speaker could be anyone online, so each player is sent a code of their own.
        """
        name = untagged(reading.display_name)
        if await self._is_an_ops(reading.display_name):
            log.info("%r is no online player's name, and nobody may claim an op's name.", name[:80])
            return
        before = self._unanswered.pop(name, None)
        if not (before and _is_fresh(before)):
            log.info(
                "%r is no online player's name. Players get a code with which to claim it.",
                shorten(name, 80),
            )
            before = _Unanswered("", time.monotonic())
        # A failed claim must not replace the question that is waiting.
        question = before.text if find_claim_code(reading.text) else reading.text
        self._unanswered[name] = _Unanswered(question, before.since, before.notices + 1)
        if before.notices >= MAX_NOTICES:
            return
        short_name = shorten(name, 40)
        if short_name not in self._to_announce:
            self._to_announce = [*self._to_announce, short_name][-_NAMES_IN_A_NOTICE:]
        if not self._announcer or self._announcer.done():
            self._announcer = self._host.tasks.start(self._send_notices())

    def redeem_code(self, code: str) -> Player | None:
        """Return the player whose code this is, or None if it is unknown or has expired.

        Everyone has now seen the code in chat, so it works only once.
        """
        for player, issued in self._codes.items():
            if issued.digits == code:
                del self._codes[player]
                return player if _is_fresh(issued) else None
        return None

    def _reset_notice_counts(self, _event: PlayerJoined) -> None:
        """Allow notices for every name again, since a player who just joined has no code yet."""
        for name, question in list(self._unanswered.items()):
            self._unanswered[name] = question._replace(notices=0)

    async def grant(self, player: Player, display_name: str) -> str | None:
        """Give a name to the player who claimed it, if allowed, and tell them the result.

        Return the question that was waiting under that name, if any.
        """
        name = untagged(display_name)
        is_an_ops = await self._is_an_ops(display_name)
        account = author(display_name, self._game.roster.online)
        if account == player.name:
            reply = Reply.say("You do not need to send a code. That message was for someone else.")
        elif account or is_an_ops or not name:
            reply = Reply.deny(
                "You cannot use that nickname with the AI. Change your nickname, and ask again."
            )
        else:
            self._speakers.claim(player, display_name)
            self._host.audit.record(f"{player.name} claimed the name {name} in chat")
            reply = Reply.say("The AI now knows that you are {name}.", name=name)
        await self._game.tell(player, reply.spans)
        if account or is_an_ops:
            return None
        question = self._unanswered.pop(name, None)
        return question.text if question and _is_fresh(question) else None

    async def _is_an_ops(self, display_name: str) -> bool:
        """Return True if the name is an op's account, with or without tags.

        Such a name gets no notice and no claim while the op is online. If it got one while the op
        is away, anyone who can take a nickname could test for a vanished op.
        """
        try:
            # The copy will do. A download for each line would let a flood hold up a remote server.
            ops = await read_entries(self._host.paths.ops, LOCAL)
        except ConfigError:
            return False
        return author(display_name, {op.name for op in ops if op.name}) is not None

    async def _send_notices(self) -> None:
        """Send every online player a notice about the unknown names, until none is left.

        There is a pause after each round, so a flood of chat does not become a flood of notices.
        """
        while self._to_announce:
            names = Span(", ".join(self._to_announce), "yellow")
            self._to_announce = []
            self._codes = {player: code for player, code in self._codes.items() if _is_fresh(code)}
            for player in list(self._game.roster.online.values()):
                with self._host.languages.speaking_to(player.uuid):
                    await self._game.tell(player, self._build_notice(player, names).spans)
            await asyncio.sleep(_NOTICE_SECONDS)

    def _build_notice(self, player: Player, names: Span) -> Reply:
        """Build the notice that asks a player to send their code if one of the names is theirs."""
        line = f"{ROOT} claim {self._issue_code(player)}"
        spans = styled(_NOTICE, name=names, link=command_button(line, underlined=True))
        return Reply.ok(*(span if span.color else faint(span.text) for span in spans))

    def _issue_code(self, player: Player) -> str:
        """Return the player's code, creating one if they have none, and restart its lifetime."""
        previous = self._codes.get(player)
        digits = previous.digits if previous else f"{secrets.randbelow(10**10):010}"
        self._codes[player] = _Code(digits, time.monotonic())
        return digits
