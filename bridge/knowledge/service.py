"""Gathers the facts that go with a question. Get it with `host.shared(Knowledge)`."""

import asyncio
import contextlib
from dataclasses import dataclass
from functools import partial

from bridge.ai.tools import Tool
from bridge.common.errors import BridgeError
from bridge.common.player import Player
from bridge.config.settings import KNOWLEDGE
from bridge.events import HostClosing
from bridge.host import Host
from bridge.knowledge.catalog import Catalog
from bridge.knowledge.facts import Facts, as_notes
from bridge.knowledge.intent import Intent, intent_of, is_asking_word
from bridge.knowledge.items import facts_on
from bridge.knowledge.notes import Notes
from bridge.knowledge.overview import overview
from bridge.knowledge.passages import Passage
from bridge.knowledge.server_files import ServerFiles
from bridge.knowledge.terms import Terms
from bridge.minecraft.content.summary import plain_name

MAX_LOOK_UP_LENGTH = 2000
MOST_GUIDE_PASSAGES = 2
MOST_SEARCH_WORDS = 12

_HAND_SECONDS = 2
_NOTHING = "Nothing found. Try other words."
_STILL_READING = (
    "The server's mods and recipes are still being read. If asked about them, say so, and do not "
    "guess."
)


@dataclass
class _Query:
    keywords: str


class Knowledge:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.notes = Notes(host)
        self.files = ServerFiles(host)
        host.on(HostClosing, self._close)

    async def look_up(self, question: str, before: str = "", held: str | None = None) -> Facts:
        """`before` is the asker's last question, and `held` the id of the item in their hand."""
        question = question[:MAX_LOOK_UP_LENGTH]
        intent, facts = intent_of(question), Facts(question)
        await asyncio.gather(self._add_notes(facts, before), self.files.upkeep.catch_up())
        summary = self.files.summary
        if summary.files or intent.version or intent.additions:
            facts.overview = self._overview(question, intent)
        if summary.files:
            facts.shared_overview = self._overview("", intent_of(""))
        if not summary.files and self.files.upkeep.is_behind:
            facts.overview.append(_STILL_READING)
        if held:
            name = await self.files.read(lambda catalog: catalog.name(held))
            facts.overview.append(f"The player is holding: {name or plain_name(held)}.")
        await self.files.read(partial(self._add_content, facts, question, before, held))
        facts.shared_passages = self.notes.whole
        facts.passages = [*dict.fromkeys(facts.passages + facts.shared_passages)]
        if not self.notes.are_sent_whole:
            about = (
                "Search this server's rules and guides, in other words than the player's. They "
                f"are in {self.notes.language}, so search in that."
            )
            facts.tools.append(
                Tool("search_server_notes", about, partial(self._notes, facts), _Query)
            )
        if summary.files:
            about = (
                "Look up an item's recipes and uses, a mod, a quest or a warp, by its English name."
            )
            facts.tools.append(Tool("look_up", about, partial(self._content, facts), _Query))
        return facts

    async def held_item(self, question: str, player: Player | None) -> str | None:
        """Return the id of the item in the player's hand, if the question is about that."""
        if player and intent_of(question).hand:
            with contextlib.suppress(BridgeError, TimeoutError):
                async with asyncio.timeout(_HAND_SECONDS):
                    item: str | None = await self._host.game.player_data(player, "SelectedItem.id")
                    return item
        return None

    async def _add_notes(self, facts: Facts, before: str) -> None:
        question = facts.question
        is_follow_up = (
            before and question.endswith(("?", "？")) and len({*Terms().of(question)}) <= 1
        )
        found = await self.notes.search(question)
        if is_follow_up:  # Such as "for how long?", which is about what was asked before it.
            found += await self.notes.search(before)
        facts.passages += dict.fromkeys(found)
        words = [pair for pair in Terms().words(question).items() if not is_asking_word(pair[0])]
        facts.lacking = await self.notes.lacking(dict(words[:MOST_SEARCH_WORDS]))

    def _overview(self, question: str, intent: Intent) -> list[str]:
        summary, lists_mods = self.files.summary, KNOWLEDGE.of(self._host.config.settings).list_mods
        is_unknown = not summary.files and (self.files.upkeep.is_behind or self.files.problem)
        intent = intent._replace(additions=intent.additions and not is_unknown)
        return [*overview(self._host.game.kind, summary, question, intent, lists_mods=lists_mods)]

    def _add_content(
        self, facts: Facts, text: str, before: str, held: str | None, catalog: Catalog
    ) -> list[Passage]:
        intent = intent_of(text)
        found = facts_on(catalog, text, intent, held)
        if not found.passages and (intent.make or intent.use) and len({*Terms().of(text)}) <= 2:
            found = facts_on(catalog, before, intent)  # "And how do I craft it?"
        passages = found.passages
        if found.grid and not facts.grid:
            facts.grid, facts.grid_source = found.grid, found.grid_source
        facts.may_be_scripted |= bool(passages) and catalog.summary.may_be_scripted
        passages += _guides(catalog, text)
        facts.passages += passages
        return passages

    async def _notes(self, facts: Facts, query: _Query) -> str:
        facts.passages += (found := await self.notes.search(query.keywords[:MAX_LOOK_UP_LENGTH]))
        return as_notes(found) or _NOTHING

    async def _content(self, facts: Facts, query: _Query) -> str:
        text, asked = query.keywords[:MAX_LOOK_UP_LENGTH], intent_of(facts.question)
        # The keywords are a name, so the question says what is wanted of it.
        wanted = f"{text} {'make' if asked.make else 'use' if asked.use else 'make, use'}"
        found = await self.files.read(partial(self._add_content, facts, wanted, "", None))
        news = [
            line for line in self._overview(text, intent_of(text)) if line not in facts.overview
        ]
        return "\n\n".join([*news, as_notes(found or [])]).strip() or _NOTHING

    async def _close(self, _event: HostClosing) -> None:
        await asyncio.gather(*map(asyncio.to_thread, (self.notes.close, self.files.close)))


def _guides(catalog: Catalog, text: str) -> list[Passage]:
    """A modpack's books have nearly every word somewhere, so one in common is not enough."""
    terms = Terms()
    asked = set(terms.of(text))

    def fits(passage: Passage) -> bool:
        own = set(terms.of(" ".join([passage.source, passage.text])))
        return len(asked & own) >= min(2, len(asked) / 2)

    return [*filter(fits, catalog.guides.find(text))][:MOST_GUIDE_PASSAGES]
