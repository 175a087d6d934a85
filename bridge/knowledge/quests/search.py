"""Finds the facts for a question on quests."""

import asyncio
import contextlib

from bridge.common.player import Player
from bridge.host import Host
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.catalog.quests import QuestIndex, QuestName
from bridge.knowledge.passages import Passage
from bridge.knowledge.quests.describe import QuestTeller
from bridge.knowledge.quests.question import QuestQuestion, quest_question
from bridge.knowledge.terms import Terms
from bridge.minecraft.content.quests.model import Progress
from bridge.minecraft.content.quests.progress import read_progress
from bridge.minecraft.content.quests.view import View
from bridge.minecraft.content.sources import QUESTS_FOLDER

MOST_QUESTS_DESCRIBED = 2
"""Limit: The quests that are described for one question. Quests that are not yet completed are
chosen first.
"""
MAX_PROGRESS_SECONDS = 2
"""Limit: The time to download and read a player's progress in the quest book. The question is
answered without their progress.
"""


async def find_progress(host: Host, question: str, player: Player) -> Progress | None:
    """Return the player's own progress, if the question may need it and it can be read in time."""
    if quest_question(question):
        with contextlib.suppress(TimeoutError, OSError):
            async with asyncio.timeout(MAX_PROGRESS_SECONDS):
                if await asyncio.to_thread((host.paths.server / QUESTS_FOLDER).is_dir):
                    game = host.game
                    return await read_progress(game.properties.world, game.folder, player.uuid)
    return None


def find_quest_facts(
    catalog: Catalog, text: str, progress: Progress | None, before: str = ""
) -> list[Passage]:
    """Return the quests that a question names, or those to do next, or else nothing.

    `progress` is the asker's own, if it is known. `before` is their previous question.
    """
    question = quest_question(text)
    if not question:
        return []
    asks_for_list = question.asks_next or question.asks_overview
    if not question.topic and not asks_for_list:
        # "And what does it unlock?" is about the quest in the previous question.
        earlier = quest_question(before)
        if not earlier:
            return []
        question = earlier._replace(asks_next=False, language=question.language)
    teller = QuestTeller(catalog.quests, progress, question.language)
    view = teller.view
    named = _best_matches(catalog.quests, view, question) if question.topic else []
    chapters = [part for part in named if part not in view.quests]
    quests = [view.quests[part] for part in named if part in view.quests]
    if chapters and (asks_for_list or (question.says_quest and not quests)):
        return teller.next_quests(chapters)
    if quests:
        return [teller.quest(quest) for quest in quests[:MOST_QUESTS_DESCRIBED]]
    if (asks_for_list and not question.topic) or (question.asks_next and question.says_quest):
        return teller.next_quests([])
    return []


def _best_matches(index: QuestIndex, view: View, question: QuestQuestion) -> list[str]:
    """Return the ids of the visible quests and chapters that fit the question best."""
    terms = Terms()
    chapter_terms: dict[str, set[str]] = {"": set()}
    scores: dict[str, tuple[float, ...]] = {}
    for name in index.names_with(question.topic):
        quest = view.quests.get(name.id)
        # Even to find a quest by a hidden task would tell what that task is.
        if not view.shows(name.id) or (quest and name.task > view.count_shown_tasks(quest)):
            continue
        chapter = quest.chapter if quest else ""
        if chapter not in chapter_terms:
            chapter_terms[chapter] = set(terms.of(index.words(chapter, question.language).title))
        if score := _score(name, chapter_terms[chapter], question):
            scores[name.id] = max(score, scores.get(name.id, ()))
    best = max(scores.values(), default=())
    found = [part for part, score in scores.items() if score == best]
    return sorted(found, key=view.is_done)


def _score(name: QuestName, chapter: set[str], question: QuestQuestion) -> tuple[float, ...]:
    """Return a key that is higher the better a name fits the question, or () if it does not fit."""
    of_name = len(name.terms & question.terms) / len(name.terms)
    of_topic = len(question.topic & (name.terms | chapter)) / len(question.topic)
    is_title = name.task == 0
    if question.says_quest:
        fits = (of_name == 1 and of_topic > 0.5) or (of_topic == 1 and of_name >= 0.5)
    else:
        fits = of_name == 1 and of_topic == 1
    return (of_topic, of_name, is_title, len(name.terms)) if fits else ()
