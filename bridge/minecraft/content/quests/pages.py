"""Writes out what a team may be told of a quest, and makes pages of what everyone may be."""

from collections.abc import Iterator

from bridge.minecraft.content.guides.pages import Page
from bridge.minecraft.content.quests.model import Details, Progress, QuestBook, Rules, Task, Words
from bridge.minecraft.content.quests.view import View

MOST_TASKS_LISTED = 12
"""Limit: The tasks, and separately the rewards, that are listed for a quest. The rest are only
counted.
"""


def quest_pages(book: QuestBook) -> Iterator[Page]:
    """Yield a page for each quest that is visible from the start, in each language that it has."""
    view = View(book.outline, Progress())
    originals = next(iter(book.words.values()))
    for quest in book.outline.quests:
        if not view.shows(quest.id):
            continue
        details = book.details[quest.id]
        lines = [say_tasks(view, quest, details), say_rewards(view, quest, details)]
        things = [thing for task in shown_tasks(view, quest, details) for thing in task.things]
        original_text = say_text(view, quest, originals[quest.id])
        for language, words in book.words.items():
            if quest.id not in words:
                continue
            text = say_text(view, quest, words[quest.id])
            if words is not originals and text and text == original_text:
                continue  # Only its title is translated, so the page is not in that language.
            chapter = words.get(quest.chapter) or originals.get(quest.chapter, Words(""))
            if page_text := "\n".join(line for line in (text, *lines) if line):
                title = words[quest.id].title
                about = tuple(dict.fromkeys(things))
                yield Page(book_name(chapter.title), title, page_text, language, about)


def book_name(chapter_title: str) -> str:
    """Return the name of a chapter as a source."""
    return f"Quests: {chapter_title}" if chapter_title else "Quests"


def shown_tasks(view: View, quest: Rules, details: Details) -> list[Task]:
    """Return the tasks of a quest that the team can see."""
    return details.tasks[: view.count_shown_tasks(quest)]


def say_text(view: View, quest: Rules, words: Words) -> str:
    """Return the subtitle and the description of a quest, as far as the team can see them."""
    description = words.description if view.shows_text(quest) else ""
    return f"{words.subtitle}\n{description}".strip()


def say_tasks(view: View, quest: Rules, details: Details, most: int = MOST_TASKS_LISTED) -> str:
    """Return a sentence on what a quest needs, with how far the team is. It may be empty."""
    tasks = shown_tasks(view, quest, details)
    if not tasks:
        return ""
    # If every task is optional, the mod wants one of them.
    is_choice = all(task.is_optional for task in details.tasks)
    is_under_way = not view.is_done(quest.id) and any(_is_begun(view, task) for task in tasks)
    texts = []
    for task in sorted(tasks, key=lambda task: view.is_done(task.id)):
        optional = " (optional)" if task.is_optional and not is_choice else ""
        texts.append(task.text + optional + (_how_far(view, task) if is_under_way else ""))
    needs = "needs any one of" if is_choice and len(tasks) > 1 else "needs"
    later = ", then more that is shown later" if len(tasks) < len(details.tasks) else ""
    return f"The quest {needs}: {join_some(texts, most)}{later}."


def say_rewards(view: View, quest: Rules, details: Details) -> str:
    """Return a sentence on what a quest gives, or an empty string if the team sees no reward."""
    if not details.rewards or not view.shows_details(quest) or view.progress.hides_rewards:
        return ""
    return f"Reward: {join_some(details.rewards, MOST_TASKS_LISTED)}."


def join_some(texts: list[str], most: int) -> str:
    """List up to `most` of the texts, and count the rest."""
    rest = f", and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def _is_begun(view: View, task: Task) -> bool:
    """Return True if the team has done some or all of a task."""
    return view.is_done(task.id) or task.id in view.progress.amounts


def _how_far(view: View, task: Task) -> str:
    """Return a note on how much of a task the team has done."""
    if view.is_done(task.id):
        return " (done)"
    amount = view.progress.amounts.get(task.id)
    return f" ({amount} so far)" if amount else " (to do)"
