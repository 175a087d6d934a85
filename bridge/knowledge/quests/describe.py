"""Describes quests for a model, as one team sees them."""

import time
from collections import Counter

from bridge.common.i18n import N_
from bridge.knowledge.catalog.quests import QuestIndex
from bridge.knowledge.passages import PASSAGE_LENGTH, Passage
from bridge.minecraft.content.quests import pages
from bridge.minecraft.content.quests.model import Progress, Rules
from bridge.minecraft.content.quests.view import View
from bridge.text.spans import shorten

MOST_NEXT_QUESTS = 5
"""Limit: The quests that are suggested for "what next?". The rest are only counted."""
MOST_NEXT_IN_CHAPTER = 2
"""Limit: The quests that are suggested from one chapter. More are suggested only if other chapters
have too few.
"""
MOST_NEXT_TASKS = 3
"""Limit: The tasks that are listed for each suggested quest. The rest are only counted."""
MOST_LINKED_QUESTS = 8
"""Limit: The quests that are listed as needed for a quest, or as unlocked by it. The rest are only
counted.
"""

_SOURCE = N_("Quests")
_AS_OF_SAVE = "as of the server's last save"
_UNKNOWN = "This player's progress in the quests is not known, so do not say what they have done."


class QuestTeller:
    """Puts quests into words for one asker. It tells nothing that their quest book hides."""

    def __init__(self, index: QuestIndex, progress: Progress | None, language: str) -> None:
        """With no `progress`, it tells only what everyone sees from the start."""
        self.view = View(index.outline(), progress or Progress())
        self._index = index
        self._knows_progress = progress is not None
        self._language = language
        self._now = time.time()

    def quest(self, quest: Rules) -> Passage:
        """Return all that the asker may know of a quest that they can see."""
        view = self.view
        words = self._index.words(quest.id, self._language)
        details = self._index.details(quest.id)
        lines = [self._status(quest), _kind(quest)]
        if view.shows_details(quest):
            lines += [
                pages.say_tasks(view, quest, details),
                pages.say_rewards(view, quest, details),
                self._dependencies(quest),
                self._dependants(quest),
            ]
        else:
            lines.append("The quest book shows its details only once it can be started.")
        lines.append(shorten(pages.say_text(view, quest, words), PASSAGE_LENGTH))
        text = "\n".join(line for line in lines if line)
        return Passage(pages.book_name(self._title(quest.chapter)), (words.title,), text)

    def next_quests(self, chapters: list[str]) -> list[Passage]:
        """Return a few of the quests that the asker can do now, in these chapters or in any."""
        view = self.view
        shown = [quest for quest in view.quests.values() if view.shows(quest.id)]
        if chapters:
            shown = [quest for quest in shown if quest.chapter in chapters]
        if not shown:
            return []
        if view.progress.is_locked:
            return [Passage(_SOURCE, (), "This player's quest book is locked by the server.")]
        can_do = [quest for quest in shown if view.is_open(quest, self._now)]
        where = f" in {' and '.join(map(self._title, chapters))}" if chapters else ""
        if self._knows_progress:
            done = sum(view.is_done(quest.id) for quest in shown)
            counts = f"{done} completed, and {len(can_do)} that they can do now"
            lines = [f"The asker's own quests{where}, {_AS_OF_SAVE}: {counts}."]
        else:
            lines = [_UNKNOWN, f"Quests{where} that a new player can do at once: {len(can_do)}."]
        if len(can_do) > MOST_NEXT_QUESTS:
            lines.append("Some of those:")
        lines += map(self._in_brief, self._choose(can_do))
        return [Passage(_SOURCE, (), "\n".join(lines))]

    def _choose(self, quests: list[Rules]) -> list[Rules]:
        """Return the few quests to suggest, from several chapters if there are several.

        Main quests come first, and among them what the team worked on last. Ties stay in the
        order of the book.
        """
        ranked = sorted(quests, key=lambda quest: (self._is_aside(quest), -self._worked_on(quest)))
        counts = Counter[str]()
        first: list[Rules] = []
        spare: list[Rules] = []
        for quest in ranked:
            counts[quest.chapter] += 1
            (first if counts[quest.chapter] <= MOST_NEXT_IN_CHAPTER else spare).append(quest)
        return (first + spare)[:MOST_NEXT_QUESTS]

    def _is_aside(self, quest: Rules) -> bool:
        """Return True for a quest that is optional, repeatable, or tied to no other."""
        stands_alone = not quest.dependencies and not self.view.dependants(quest)
        return quest.is_optional or quest.is_repeatable or stands_alone

    def _worked_on(self, quest: Rules) -> int:
        """Return when the team last started a quest, unlocked it or did a task of it, or else 0."""
        progress = self.view.progress
        times = [progress.completed.get(part, 0) for part in (*quest.dependencies, *quest.tasks)]
        return max([progress.started.get(quest.id, 0), *times])

    def _in_brief(self, quest: Rules) -> str:
        """Return one line on a quest: where it is in the book, and what it needs."""
        details = self._index.details(quest.id)
        needs = pages.say_tasks(self.view, quest, details, MOST_NEXT_TASKS)
        chapter = self._title(quest.chapter)
        where = f" (chapter: {chapter})" if chapter else ""
        return f'- "{self._title(quest.id)}"{where}. {needs} {_kind(quest)}'.strip()

    def _status(self, quest: Rules) -> str:
        """Return a sentence on where the asker stands with a quest."""
        view = self.view
        if not self._knows_progress:
            return _UNKNOWN
        if view.is_done(quest.id):
            status = "has completed this quest"
        elif view.is_excluded(quest):
            status = "can no longer do this quest, since they chose another branch"
        elif not view.has_met(quest):
            status = "cannot complete this quest yet, since others come first"
        elif view.is_open(quest, self._now) and not view.progress.is_locked:
            status = "can do this quest now, and has not completed it"
        else:
            status = "cannot do this quest at present"
        return f"The asker {status} ({_AS_OF_SAVE})."

    def _dependencies(self, quest: Rules) -> str:
        """Return a sentence on what comes before a quest. Like the book, it counts hidden ones."""
        view = self.view
        if not quest.dependencies:
            return "No other quest must come before it."
        shown = [one for one in quest.dependencies if view.shows(view.owner_of(one))]
        names = []
        for one in sorted(shown, key=lambda one: view.is_met(quest, one)):
            names.append(self._name(one) + (" (met)" if view.is_met(quest, one) else ""))
        if hidden := len(quest.dependencies) - len(shown):
            names.insert(0, f"{hidden} that the quest book does not show")
        verb = "start" if quest.needs_only_start else "complete"
        share = "" if quest.needed == len(quest.dependencies) else f" any {quest.needed} of"
        return f"To unlock it, {verb}{share}: {pages.join_some(names, MOST_LINKED_QUESTS)}."

    def _dependants(self, quest: Rules) -> str:
        """Return a sentence on the visible quests that come after a quest."""
        names = []
        for one in self.view.dependants(quest):
            needs_more = one.needed > 1
            names.append(self._name(one.id) + (" (which needs others too)" if needs_more else ""))
        if not names:
            return "It unlocks no quest that is visible now."
        listing = pages.join_some(names, MOST_LINKED_QUESTS)
        limit = f" Only {quest.most_branches} can be completed." if quest.most_branches else ""
        return f"Of the quests that are visible now, it unlocks: {listing}.{limit}"

    def _name(self, part: str) -> str:
        """Return the words for a visible quest or chapter, or for a task of a visible quest."""
        owner = self.view.owner_of(part)
        title = f'"{self._title(owner)}"'
        if owner != part:
            return f"a task of {title}"
        return title if part in self.view.quests else f"the chapter {title}"

    def _title(self, part: str) -> str:
        """Return the title of a quest or a chapter, in the asker's language if it has one."""
        return self._index.words(part, self._language).title


def _kind(quest: Rules) -> str:
    """Return a sentence on whether a quest is optional or can be repeated. It may be empty."""
    kinds = {"optional": quest.is_optional, "repeatable": quest.is_repeatable}
    said = " and ".join(kind for kind, holds in kinds.items() if holds)
    return f"It is {said}." if said else ""
