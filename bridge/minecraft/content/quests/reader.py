"""Reads a server's quest book."""

from typing import Any

from bridge.minecraft.content.names import ENGLISH
from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.quests.entries import describe_reward, describe_task, name_task
from bridge.minecraft.content.quests.files import flag, object_id
from bridge.minecraft.content.quests.folder import QuestFolder
from bridge.minecraft.content.quests.markup import Markup
from bridge.minecraft.content.quests.model import Details, QuestBook, Task, Words
from bridge.minecraft.content.quests.rules import read_rules
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_line

MAX_QUEST_TITLE_LENGTH = 80
"""Limit: The title of a quest or a chapter. A longer title is cut."""
MAX_TASK_LENGTH = 400
"""Limit: The description of a quest's task or reward. A longer description is cut."""

_UNNAMED = "Unnamed"


def read_quests(content: Content) -> QuestBook:
    """Return all the quests of FTB Quests, including the hidden ones."""
    return _BookReader(content).read()


class _BookReader:
    """Builds a `QuestBook` from the files of a `QuestFolder`."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._folder = QuestFolder(content)
        self._markup = Markup(content.names)
        self._book = QuestBook()
        self._originals = self._book.words.setdefault(self._folder.language, {})

    def read(self) -> QuestBook:
        """Read the quests in the book's own language, and then in each that it is translated to."""
        content, folder = self._content, self._folder
        self._book.outline.hides_excluded = flag(folder.settings, "hide_excluded_quests")
        homes = self._place_quests()
        for file_name, chapter in folder.chapters.items():
            with content.reading(file_name):
                title = self._title("chapter", chapter, folder.language)
                self._originals[chapter["id"]] = Words(title)
            for quest in listed(chapter.get("quests")):
                with content.reading(file_name):
                    self._add_quest(quest, chapter, homes.get(quest["id"], ""))
        for language in self._other_languages():
            for file_name, chapter in folder.chapters.items():
                with content.reading(file_name):
                    self._translate_chapter(chapter, language)
        return self._book

    def _place_quests(self) -> dict[str, str]:
        """Record what each chapter shows, and return the chapter to name for each quest.

        A quest of an invisible chapter is shown all the same if another chapter links to it.
        """
        own, linked = {}, {}
        for chapter in self._folder.chapters.values():
            if flag(chapter, "always_invisible"):
                continue
            quests = [quest["id"] for quest in listed(chapter.get("quests"))]
            link_parts = listed(chapter.get("quest_links"))
            links = [object_id(link.get("linked_quest")) for link in link_parts]
            self._book.outline.chapters[chapter["id"]] = quests + links
            own.update(dict.fromkeys(quests, chapter["id"]))
            linked.update(dict.fromkeys(links, chapter["id"]))
        return linked | own

    def _other_languages(self) -> list[str]:
        """Return the languages that the book is translated to, in its own files or in a pack's."""
        languages = set(self._folder.translations)
        for language, words in self._content.names.words.items():
            if any(key in words for key in self._markup.keys_used):
                languages.add(language)
        return sorted(languages - {self._folder.language})

    def _add_quest(self, quest: dict[str, Any], chapter: dict[str, Any], shown_in: str) -> None:
        """Add a quest. If it is malformed, this raises and adds nothing."""
        folder = self._folder
        dependencies = folder.dependencies(quest)
        rules = read_rules(
            quest, chapter, folder.settings, dependencies=dependencies, shown_in=shown_in
        )
        details = Details(self._tasks(quest, chapter), self._rewards(quest))
        self._originals[rules.id] = self._words(quest, folder.language)
        self._book.details[rules.id] = details
        self._book.outline.quests.append(rules)

    def _translate_chapter(self, chapter: dict[str, Any], language: str) -> None:
        """Add the words of a chapter and its quests in a language, where they differ."""
        found = {chapter["id"]: Words(self._title("chapter", chapter, language))}
        for quest in listed(chapter.get("quests")):
            if quest["id"] in self._originals:
                found[quest["id"]] = self._words(quest, language)
        translated = self._book.words.setdefault(language, {})
        for part, words in found.items():
            if words != self._originals.get(part):
                translated[part] = words

    def _tasks(self, quest: dict[str, Any], chapter: dict[str, Any]) -> list[Task]:
        """Return a quest's tasks."""
        book_consumes = flag(self._folder.settings, "default_consume_items")
        consumes = flag(chapter, "consume_items", default=book_consumes)
        found = []
        for task in listed(quest.get("tasks")):
            title = self._title("task", task, ENGLISH)
            text, things = describe_task(task, title, self._content.names, consumes=consumes)
            things = tuple(thing for thing in things if thing.isprintable())
            text = plain_line(text, MAX_TASK_LENGTH)
            found.append(Task(task["id"], text, things, flag(task, "optional_task")))
        return found

    def _rewards(self, quest: dict[str, Any]) -> list[str]:
        """Return the rewards of a quest that players see."""
        found = []
        for reward in listed(quest.get("rewards")):
            claim = reward.get("auto", "default")
            if claim == "default":
                claim = self._folder.settings.get("default_autoclaim_rewards")
            if claim != "invisible":
                title = self._title("reward", reward, ENGLISH)
                found.append(describe_reward(reward, title, self._content.names))
        return [plain_line(text, MAX_TASK_LENGTH) for text in found if text]

    def _words(self, quest: dict[str, Any], language: str) -> Words:
        """Return a quest's words in a language. An untitled quest goes by its first task."""
        title = self._title("quest", quest, language)
        if not title and (tasks := listed(quest.get("tasks"))):
            name = name_task(tasks[0], self._content.names, language)
            title = self._title("task", tasks[0], language) or name
        return Words(
            plain_line(title, MAX_QUEST_TITLE_LENGTH) or _UNNAMED,
            self._text("quest", quest, "quest_subtitle", "subtitle", language),
            self._text("quest", quest, "quest_desc", "description", language),
        )

    def _title(self, kind: str, part: dict[str, Any], language: str) -> str:
        """Return the title that a part was given, if any."""
        title = self._text(kind, part, "title", "title", language)
        return plain_line(title, MAX_QUEST_TITLE_LENGTH)

    def _text(self, kind: str, part: dict[str, Any], key: str, old_key: str, language: str) -> str:
        """Return a text from the language files, or else from the part, as in old versions."""
        full_key = f"{kind}.{object_id(part.get('id'))}.{key}"
        written = part.get(old_key)
        for one in (self._folder.language, language):
            written = self._folder.translations.get(one, {}).get(full_key, written)
        return self._markup.plain(written, language) if written else ""
