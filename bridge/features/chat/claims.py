"""Lets a player prove that a name in chat is theirs, with a code that only they are shown."""

import asyncio
import logging
import re
import secrets
import time
from typing import NamedTuple

from bridge.commands.command import ROOT
from bridge.common.i18n import N_
from bridge.common.player import Player
from bridge.events import PlayerJoined
from bridge.features.chat.speakers import Speakers
from bridge.host import Host
from bridge.minecraft.loglines import Reading
from bridge.minecraft.names import author, untagged
from bridge.text.spans import Reply, Span, faint, shorten, styled

log = logging.getLogger(__name__)

CLAIM_SECONDS = 300
MAX_UNCLAIMED = 256
MAX_NOTICES = 10  # For one name, while its codes last. Everyone has to read them.
_NOTICE_SECONDS = 2

# With no `!`, which some plugins take off. Ten digits, since every player has a code at once.
_CLAIM = re.compile(rf"\s*(?:[!/]+(?=.*\d{{10}}))?{ROOT} +claim +(\d+)\s*", re.IGNORECASE)
_NOTICE = N_(
    "{name} asked for the AI, but that name does not say which player it is. If that was you, "
    "send this in chat (a click fills it in): {link}"
)


class _Held(NamedTuple):
    text: str
    since: float
    notices: int = 0

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() - self.since < CLAIM_SECONDS


def code_in(text: str) -> str | None:
    return found[1] if (found := _CLAIM.fullmatch(text)) else None


class Claims:
    def __init__(self, host: Host, speakers: Speakers) -> None:
        self._host = host
        self._game = host.game
        self._speakers = speakers
        self._codes: dict[Player, _Held] = {}
        self._unanswered: dict[str, _Held] = {}
        """The last line under each name that is nobody's yet."""
        self._to_announce: list[str] = []
        self._announcer: asyncio.Task[None] | None = None
        host.on(PlayerJoined, self._welcome)

    def offer(self, reading: Reading) -> None:
        """The speaker could be anyone online, so each of them is sent a code of their own."""
        name = untagged(reading.display_name)
        before = self._unanswered.pop(name, None)
        if not (before and before.is_fresh):
            log.info("%r is no online player's name, until one claims it.", shorten(name, 80))
            before = _Held("", time.monotonic())
        asked = before.text if code_in(reading.text) else reading.text
        self._unanswered[name] = _Held(asked, before.since, before.notices + 1)
        if len(self._unanswered) > MAX_UNCLAIMED:
            del self._unanswered[next(iter(self._unanswered))]
        if before.notices >= MAX_NOTICES:
            return
        self._to_announce = [*dict.fromkeys([*self._to_announce, shorten(name, 40)])][-3:]
        if not self._announcer or self._announcer.done():
            self._announcer = self._host.tasks.start(self._announce())

    def take_code(self, code: str) -> Player | None:
        """Return whose it is. Everyone has seen it now, so it works no second time."""
        owner = next((player for player, held in self._codes.items() if held.text == code), None)
        return owner if owner and self._codes.pop(owner).is_fresh else None

    def _welcome(self, _event: PlayerJoined) -> None:
        """One who has just come has no code yet, so no name's notices are used up for them."""
        self._unanswered = {
            name: held._replace(notices=0) for name, held in self._unanswered.items()
        }

    async def grant(self, player: Player, display_name: str) -> str | None:
        """Return what they had asked under that name."""
        name, account = untagged(display_name), author(display_name, self._game.roster.online)
        if account == player.name:
            reply = Reply.say("Your name needs no code. That notice was for someone else.")
        elif account or not name:
            reply = Reply.deny("That name cannot be yours here. Take another, and ask again.")
        else:
            self._speakers.claim(player, display_name)
            self._host.audit.record(f"{player.name} claimed the name {name} in chat")
            reply = Reply.say("You are known as {name} now.", name=name)
        await self._game.tell(player, reply.spans)
        asked = None if account else self._unanswered.pop(name, None)
        return asked.text if asked and asked.is_fresh else None

    async def _announce(self) -> None:
        """One round at a time, so that a flood of such lines is no flood of notices."""
        while self._to_announce:
            name, self._to_announce = Span(", ".join(self._to_announce), "yellow"), []
            self._codes = {player: held for player, held in self._codes.items() if held.is_fresh}
            for player in [*self._game.roster.online.values()]:
                with self._host.languages.speaking_to(player.uuid):
                    await self._game.tell(player, self._notice(player, name).spans)
            await asyncio.sleep(_NOTICE_SECONDS)

    def _notice(self, player: Player, name: Span) -> Reply:
        code = (
            held.text if (held := self._codes.get(player)) else f"{secrets.randbelow(10**10):010}"
        )
        self._codes[player] = _Held(code, time.monotonic())
        line = f"{ROOT} claim {code}"
        link = Span(line, "yellow", underlined=True, suggest=line)
        return Reply.ok(
            *(s if s.color else faint(s.text) for s in styled(_NOTICE, name=name, link=link))
        )
