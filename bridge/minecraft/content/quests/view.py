"""Works out what one team sees in the quest book, by the rules in FTB Quests' `Quest.java`.

A quest that a team has revealed is told only to that team's members. As in the book, a hidden
dependency is counted but not named. With `disable_gui`, players cannot open the book, so no quest
is told.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from bridge.minecraft.content.quests.model import Outline, Progress, Rules


class View:
    """The quest book as a team sees it. With an empty `Progress`, that is what everyone sees."""

    def __init__(self, outline: Outline, progress: Progress) -> None:
        self.progress = progress
        self.quests = {quest.id: quest for quest in outline.quests}
        self._outline = outline
        self._task_owners = {task: quest.id for quest in outline.quests for task in quest.tasks}
        # For each id, the quests that depend on it and the chapters that hold it.
        self._followers = defaultdict[str, list[str]](list)
        for quest in outline.quests:
            for dependency in quest.dependencies:
                self._followers[dependency].append(quest.id)
        for chapter, members in outline.chapters.items():
            for member in members:
                self._followers[member].append(chapter)
        self._excluded = self._find_excluded()
        self._visible = self._spread([*self.quests, *outline.chapters], self._is_visible)

    def shows(self, part: str) -> bool:
        """Return True if the team can see the quest or the chapter with this id."""
        quest = self.quests.get(part)
        return part in self._visible and (quest is None or bool(quest.chapter))

    def shows_details(self, quest: Rules) -> bool:
        """Return True if the team can open the quest, to see more than its title and subtitle."""
        can_start = (quest.is_flexible or self.has_met(quest)) and not self.is_excluded(quest)
        return self.shows(quest.id) and (can_start or not quest.hides_details)

    def shows_text(self, quest: Rules) -> bool:
        """Return True if the team can read the quest's description."""
        return self.shows_details(quest) and (self.is_done(quest.id) or not quest.hides_text)

    def count_shown_tasks(self, quest: Rules) -> int:
        """Return how many of the quest's tasks the team can see, counting from the first."""
        if not self.shows_details(quest):
            return 0
        if quest.is_sequential:
            for number, task in enumerate(quest.tasks, start=1):
                if not self.is_done(task):
                    return number
        return len(quest.tasks)

    def is_done(self, part: str) -> bool:
        """Return True if the team has completed the quest, the task or the chapter."""
        return part in self.progress.completed

    def is_met(self, quest: Rules, dependency: str) -> bool:
        """Return True if the team has met one of a quest's dependencies."""
        progress = self.progress
        return dependency in (progress.started if quest.needs_only_start else progress.completed)

    def has_met(self, quest: Rules) -> bool:
        """Return True if the team has met enough of the quest's dependencies."""
        return sum(self.is_met(quest, one) for one in quest.dependencies) >= quest.needed

    def is_excluded(self, quest: Rules) -> bool:
        """Return True if the team can no longer do the quest, since it took another branch."""
        return quest.id in self._excluded

    def is_open(self, quest: Rules, now: float) -> bool:
        """Return True if the team sees the quest and can complete it. `now` is in seconds."""
        if self.is_done(quest.id) or not self.has_met(quest) or self.is_excluded(quest):
            return False
        is_cooling_down = self.progress.repeatable_at.get(quest.id, 0) > now * 1000
        return bool(quest.tasks) and self.shows(quest.id) and not is_cooling_down

    def owner_of(self, part: str) -> str:
        """Return the quest that a task belongs to. Any other id is returned as it is."""
        return self._task_owners.get(part, part)

    def dependants(self, quest: Rules) -> list[Rules]:
        """Return the quests that the team can see depend on this one, or on one of its tasks."""
        ids = [one for part in (quest.id, *quest.tasks) for one in self._followers.get(part, ())]
        found = [self.quests[one] for one in dict.fromkeys(ids) if one in self.quests]
        return [one for one in found if self.shows(one.id)]

    def _is_visible(self, part: str, visible: set[str]) -> bool:
        """Return True if a quest or a chapter is visible, given those that are known to be."""
        quest = self.quests.get(part)
        if quest is None:
            members = self._outline.chapters[part]
            return not members or not visible.isdisjoint(members)
        if quest.is_invisible and not self.is_done(part):
            tasks_done = sum(map(self.is_done, quest.tasks))
            if not 0 < quest.tasks_to_reveal <= tasks_done:
                return False
        if self._outline.hides_excluded and self.is_excluded(quest):
            return False
        if not quest.dependencies:
            return True
        if quest.hides_until_met:
            return self.has_met(quest)
        # For the mod, a task is visible even if its quest is not.
        seen = sum(one in visible or one in self._task_owners for one in quest.dependencies)
        return seen >= (quest.needed if quest.hides_until_visible else 1)

    def _find_excluded(self) -> set[str]:
        """Return the quests that the team has shut out, by completing other branches of a fork."""
        quests = self.quests
        forks = {quest.id for quest in quests.values() if quest.most_branches}
        branches = [(fork, one) for fork in forks for one in self._followers[fork] if one in quests]
        taken = Counter(fork for fork, branch in branches if self.is_done(branch))
        closed = {fork for fork in forks if taken[fork] >= quests[fork].most_branches}

        def is_excluded(part: str, excluded: set[str]) -> bool:
            if part not in quests:
                return False
            ways_left = 0
            for dependency in quests[part].dependencies:
                is_shut = dependency in closed and not self.is_done(part)
                is_lost = dependency in excluded and not self.is_done(dependency)
                ways_left += not (is_shut or is_lost)
            return ways_left < quests[part].needed

        return self._spread([one for fork, one in branches if fork in closed], is_excluded)

    def _spread(self, first: Iterable[str], holds: Callable[[str, set[str]], bool]) -> set[str]:
        """Return the ids for which a test holds. It is given those that were found so far.

        The mod recurses. This tries an id again when one before it is found, so that neither a
        long chain of quests nor a circle can overflow the stack.
        """
        found: set[str] = set()
        pending = dict.fromkeys(first)
        while pending:
            tried, pending = pending, {}
            for part in tried:
                if part not in found and holds(part, found):
                    found.add(part)
                    for follower in self._followers.get(part, ()):
                        pending[follower] = None
        return found
