"""Gathers the facts that are sent with a question, from the notes and the server's files."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from bridge.ai.tools import Tool
from bridge.common.errors import DeniedError
from bridge.common.player import Player
from bridge.config.settings import KNOWLEDGE
from bridge.events import HostClosing
from bridge.host import Host
from bridge.knowledge.approved.service import ApprovedAnswers
from bridge.knowledge.asker import AskerState, find_inventory, read_inventory
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.recipes import RecipeFormatter
from bridge.knowledge.describe.things import Namer
from bridge.knowledge.facts import Facts, format_passages
from bridge.knowledge.gather import MAX_ITEM_FACTS_LENGTH, gather, plan_passage
from bridge.knowledge.intent import Intent, intent_of, is_intent_word
from bridge.knowledge.notes import Notes
from bridge.knowledge.overview import describe_server
from bridge.knowledge.passages import Passage
from bridge.knowledge.planning.naming import count_in, find_item
from bridge.knowledge.planning.plan import Plan, check_count, make_plan
from bridge.knowledge.question.understanding import understand, understand_keywords
from bridge.knowledge.server_files import ServerFiles
from bridge.knowledge.terms import Terms
from bridge.minecraft.content.names import ENGLISH
from bridge.minecraft.content.summary import plain_name

T = TypeVar("T")

MAX_LOOK_UP_LENGTH = 2000
"""Limit: The text of a question, or of a model's search, that is used to find facts. The rest is
ignored.
"""
MOST_SEARCH_WORDS = 12
"""Limit: The words of one question that count for `ai unanswered`. Later words are ignored."""

_NOTHING_FOUND = "Nothing found. Try other words."
_STILL_READING = (
    "The server's mods and recipes are still being read. If asked about them, say so, and do not "
    "guess."
)
_STILL_INDEXING = "The server's notes are still being read, so some may be missing here."


# These are the tools' arguments. A docstring would be sent to the model, in the JSON Schema.
@dataclass
class _Query:
    keywords: str


@dataclass
class _Order:
    item: str
    count: int = 1


class Knowledge:
    """Looks up what is true on this server. Get it with `host.shared(Knowledge)`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.notes = Notes(host)
        self.approved = ApprovedAnswers(host.paths.notes)
        self.files = ServerFiles(host)
        host.on(HostClosing, self._close)

    async def look_up(
        self,
        question: str,
        before: str | Sequence[str] = (),
        asker: AskerState | None = None,
        *,
        by_meaning: bool = True,
    ) -> Facts:
        """Return the facts that are relevant to a question, with tools to search for more.

        `before` is the asker's previous question, or several of them with the oldest first.
        Unless `by_meaning`, the question is not sent to the embedding model.
        """
        question = question[:MAX_LOOK_UP_LENGTH]
        earlier = [before] if isinstance(before, str) else before
        earlier = [text[:MAX_LOOK_UP_LENGTH] for text in earlier if text]
        asker = asker or AskerState()
        held = asker.held
        facts = Facts(question)
        await asyncio.gather(
            self._add_notes(facts, earlier[-1] if earlier else "", by_meaning=by_meaning),
            self.files.catch_up(),
        )
        has_server_files = bool(self.files.summary.files)
        self._add_overview(facts, has_server_files=has_server_files)
        if self.notes.is_indexing:
            facts.overview.append(_STILL_INDEXING)
        if held:
            name = await self.files.read(lambda catalog: catalog.names.of(held))
            facts.overview.append(f"The player is holding: {name or plain_name(held)}.")

        def search(catalog: Catalog) -> list[Passage]:
            understood = understand(catalog, question, earlier, held)
            return gather(catalog, understood, facts, asker)

        await self.files.read(search)
        await self._add_approved(facts, earlier[-1] if earlier else "")
        # Shared passages start the prompt, where they would come before an approved answer.
        facts.shared_passages = [] if facts.approved else self.notes.whole
        facts.passages = list(dict.fromkeys(facts.approved + facts.passages + self.notes.whole))
        self._add_tools(facts, asker, has_server_files=has_server_files)
        return facts

    async def uncovered_words(self, words: dict[str, str]) -> dict[str, str]:
        """Return those of the words, keyed by stem, that no note or approved answer has now."""
        await self.notes.take_in_changes()
        return await self.approved.missing_words(await self.notes.missing_words(words))

    async def plan(
        self,
        item: str,
        count: int | None,
        player: Player | None,
        present: Callable[[Catalog, Plan], T],
        *,
        may_wait: bool = True,
    ) -> T:
        """Make a plan for an item's id or name, and return what `present` makes of it.

        If `count` is None, `item` may include the count, as in "4 pistons". With a player, the plan
        uses their inventory. With `may_wait`, the server's files are indexed first, however long
        that takes. Raises DeniedError or RconError.
        """
        item = item[:MAX_LOOK_UP_LENGTH]
        if count is not None:
            check_count(count)
        await self.files.catch_up(every_file=may_wait, until_done=may_wait)
        inventory = await read_inventory(self._host, player) if player else {}

        def work_out(catalog: Catalog) -> T:
            target = find_item(catalog, item)
            amount = count or count_in(catalog, item)
            return present(catalog, make_plan(catalog, target, amount, inventory))

        if (result := await self.files.read(work_out)) is not None:
            return result
        if self.files.updater.is_running:
            raise DeniedError("The server's files are still being read. Try again in a minute.")
        raise DeniedError("No recipes could be read. To see why, run dbwapi knowledge list.")

    async def _add_notes(self, facts: Facts, previous_question: str, *, by_meaning: bool) -> None:
        """Add the notes that match the question, and record which of its words no note has."""
        if intent_of(facts.question).small_talk:
            await self.notes.take_in_changes()
            return
        found = await self.notes.search(facts.question, by_meaning=by_meaning)
        if previous_question and _is_follow_up(facts.question):
            found += await self.notes.search(previous_question, by_meaning=by_meaning)
        facts.passages += dict.fromkeys(found)
        words = Terms().words(facts.question)
        topic_words = [(stem, word) for stem, word in words.items() if not is_intent_word(word)]
        facts.lacking = await self.notes.missing_words(dict(topic_words[:MOST_SEARCH_WORDS]))

    async def _add_approved(self, facts: Facts, previous_question: str) -> None:
        """Add the approved answers to similar questions, and for a follow-up, to the one before."""
        found = await self.approved.similar(facts.question)
        if previous_question and _is_follow_up(facts.question):
            found += await self.approved.similar(previous_question)
        facts.approved = [answer.passage for answer in dict.fromkeys(found)]

    def _add_overview(self, facts: Facts, *, has_server_files: bool) -> None:
        """Add the description of the server, if its files were read or the question asks for it."""
        intent = intent_of(facts.question)
        if has_server_files or intent.version or intent.additions:
            facts.overview = self._overview_lines(facts.question, intent)
        if has_server_files:
            facts.shared_overview = self._overview_lines("", intent_of(""))
        elif self.files.updater.is_overdue:
            facts.overview.append(_STILL_READING)

    def _overview_lines(self, question: str, intent: Intent) -> list[str]:
        """Return the lines that describe the server, in the detail that the question asks for."""
        summary = self.files.summary
        if not summary.files and (self.files.updater.is_overdue or self.files.problem):
            # The mods are unknown, so the model must not be told that there are none.
            intent = intent._replace(additions=False)
        lists_mods = KNOWLEDGE.of(self._host.config.settings).list_mods
        server = self._host.game.kind
        return list(describe_server(server, summary, question, intent, lists_mods=lists_mods))

    def _add_tools(self, facts: Facts, asker: AskerState, *, has_server_files: bool) -> None:
        """Add a search tool for each source that has more than is sent, and one for plans."""
        if not self.notes.are_sent_whole:
            description = (
                "Search this server's rules and guides, in other words than the player's. They "
                f"are in {self.notes.language}, so search in that."
            )
            search = partial(self._run_notes_tool, facts)
            facts.tools.append(Tool("search_server_notes", description, search, _Query))
        if has_server_files:
            description = (
                "Look up an item's recipes and uses, a mod, a quest or a warp, by its English name."
            )
            search = partial(self._run_catalog_tool, facts, asker)
            facts.tools.append(Tool("look_up", description, search, _Query))
            description = "Work out all raw materials and steps for an item, by its English name."
            plan = partial(self._run_plan_tool, facts, asker)
            facts.tools.append(Tool("plan_crafting", description, plan, _Order))

    async def _run_notes_tool(self, facts: Facts, query: _Query) -> str:
        """Search the notes for a model's keywords. What is found is also added to the facts."""
        found = await self.notes.search(query.keywords[:MAX_LOOK_UP_LENGTH])
        facts.passages += found
        return format_passages(found) or _NOTHING_FOUND

    async def _run_catalog_tool(self, facts: Facts, asker: AskerState, query: _Query) -> str:
        """Search the catalog for a model's keywords. The passages are also added to the facts."""
        keywords = query.keywords[:MAX_LOOK_UP_LENGTH]

        def search(catalog: Catalog) -> list[Passage]:
            question = understand_keywords(catalog, keywords, intent_of(facts.question))
            return gather(catalog, question, facts, asker)

        found = await self.files.read(search)
        overview = self._overview_lines(keywords, intent_of(keywords))
        new_lines = [line for line in overview if line not in facts.overview]
        return "\n\n".join([*new_lines, format_passages(found or [])]).strip() or _NOTHING_FOUND

    async def _run_plan_tool(self, facts: Facts, asker: AskerState, order: _Order) -> str:
        """Make a plan for a model. It is also added to the facts."""
        inventory = await find_inventory(self._host, asker.player) if asker.player else None

        def work_out(catalog: Catalog) -> list[Passage]:
            target = find_item(catalog, order.item[:MAX_LOOK_UP_LENGTH])
            plan = make_plan(catalog, target, order.count, inventory or {})
            formatter = RecipeFormatter(Namer(catalog.names, ENGLISH))
            return [plan_passage(formatter, plan, facts, MAX_ITEM_FACTS_LENGTH)]

        found = await self.files.read(work_out) or []
        facts.passages += found
        return format_passages(found) or _NOTHING_FOUND

    async def _close(self, _event: HostClosing) -> None:
        await asyncio.gather(
            asyncio.to_thread(self.notes.close), asyncio.to_thread(self.files.close)
        )


def _is_follow_up(question: str) -> bool:
    """Return True for a question with no topic of its own, such as "for how long?"."""
    return question.endswith(("?", "？")) and len(set(Terms().of(question))) <= 1
