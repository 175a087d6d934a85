"""Loads the files in `config/ftbquests/quests/`, and finds what their ids refer to."""

import itertools
import re
from typing import Any

from bridge.minecraft.content.names import ENGLISH
from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.quests.files import JSON5, SNBT, flag, object_id, parse_file
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.sources import Kind
from bridge.text.spans import safe_to_show

MAX_QUESTS = 20_000
"""Limit: The quests in the quest book. Further chapters are left out, and `knowledge list` names
them.
"""
MAX_QUEST_PARTS = 500
"""Limit: The tasks, rewards or dependencies of one quest, each counted separately. The quest's
chapter is left out, and `knowledge list` names it.
"""

# The add-on FTB Quests Lang Splitter merges the files in `lang/<locale>/` over `<locale>.snbt`.
_LANGUAGE_FILE = re.compile(r"lang/([a-z]{2,4}(?:_[a-z]{2,4})?)[./].+", re.IGNORECASE)


class QuestFolder:
    """The parsed files of a quest book. Each chapter, quest and task has an `id` of its own."""

    def __init__(self, content: Content) -> None:
        self.settings: dict[str, Any] = {}
        self.chapters: dict[str, dict[str, Any]] = {}
        """The chapters by the names of their files, in the order of the book."""
        self.translations: dict[str, dict[str, Any]] = {}
        """The texts by language, and then by a key such as `quest.<id>.title`."""
        self._groups: list[str] = []
        self._ids: set[str] = set()
        self._tagged: dict[str, str] = {}
        self._spare_ids = (f"spare {number}" for number in itertools.count())
        self._quest_count = 0
        self._has_every_chapter = True
        self._load(content)

    @property
    def language(self) -> str:
        """The language that the book falls back on where a translation is missing."""
        return safe_to_show(str(self.settings.get("fallback_locale") or ENGLISH)).lower()

    def dependencies(self, quest: dict[str, Any]) -> tuple[str, ...]:
        """Return the ids of a quest's dependencies.

        Like the mod, drop those that do not exist. If a chapter could not be read, they may be in
        it, and are kept so that the quests which they hide stay hidden.
        """
        written = listed(quest.get("dependencies"))
        ids = dict.fromkeys(self._tagged.get(one) or object_id(one) for one in written)
        return tuple(one for one in ids if one in self._ids or not self._has_every_chapter)

    def _load(self, content: Content) -> None:
        """Read the files of one format. A pack that was upgraded may still hold the old ones."""
        files = content.loose_files[Kind.QUESTS]
        has_json5 = any(name.startswith("chapters/") and name.endswith(JSON5) for name in files)
        suffix = JSON5 if has_json5 else SNBT
        places = {}
        for name, file in files.items():  # They are sorted, so `en_us.snbt` precedes `en_us/`.
            if not name.endswith(suffix):
                continue
            with content.reading(file.name):
                found = parse_file(file.data)
                if name.startswith("chapters/"):
                    places[file.name] = self._place_of(found)
                    self._add_chapter(file.name, found)
                else:
                    self._add_other_file(name, found)
            if name.startswith("chapters/") and file.name not in self.chapters:
                self._has_every_chapter = False
        in_order = sorted(self.chapters, key=places.__getitem__)
        self.chapters = {name: self.chapters[name] for name in in_order}
        if flag(self.settings, "disable_gui"):  # Players cannot open the book at all.
            self.chapters = {}

    def _add_other_file(self, name: str, found: dict[str, Any]) -> None:
        """Take in the book's settings, its groups of chapters, or a language file."""
        if name.startswith("data."):
            self.settings = found
        elif name.startswith("chapter_groups."):  # Its name is sorted before the chapters.
            self._groups = [self._register(group) for group in listed(found.get("chapter_groups"))]
        elif language := _LANGUAGE_FILE.fullmatch(name):
            texts = self.translations.setdefault(language[1].lower(), {})
            texts.update((_tidy_key(key), text) for key, text in found.items() if text)

    def _place_of(self, chapter: dict[str, Any]) -> tuple[int, int]:
        """Return a key that sorts chapters as the book does. Those in no group come first."""
        group = object_id(chapter.get("group", ""))
        group_index = self._groups.index(group) if group in self._groups else -1
        return group_index, int(chapter.get("order_index", 0))

    def _add_chapter(self, file_name: str, chapter: dict[str, Any]) -> None:
        """Take in a chapter, or raise ValueError if it is over a limit."""
        quests = listed(chapter.get("quests"))
        if self._quest_count + len(quests) > MAX_QUESTS:
            raise ValueError("there are too many quests")
        for quest in quests:
            parts = [listed(quest.get(key)) for key in ("tasks", "rewards", "dependencies")]
            if max(map(len, parts)) > MAX_QUEST_PARTS:
                raise ValueError("a quest has too many parts")
            for part in (quest, *listed(quest.get("tasks"))):
                self._register(part)
        for part in (chapter, *listed(chapter.get("quest_links"))):
            self._register(part)
        self._quest_count += len(quests)
        self.chapters[file_name] = chapter

    def _register(self, part: dict[str, Any]) -> str:
        """Tidy a part's id and return it. As in the mod, a missing or repeated id is replaced."""
        tidied = object_id(part.get("id", ""))
        if not tidied or tidied in self._ids:
            tidied = next(self._spare_ids)
        part["id"] = tidied
        self._ids.add(tidied)
        for tag in listed(part.get("tags")):
            self._tagged.setdefault(f"#{tag}", tidied)
        return tidied


def _tidy_key(key: str) -> str:
    """Return a language file's key, such as `quest.<id>.title`, with its id in the usual form."""
    kind, _dot, rest = key.partition(".")
    written_id, _dot, field = rest.partition(".")
    return f"{kind}.{object_id(written_id)}.{field}"
