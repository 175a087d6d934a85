"""The types that hold a quest book, and one team's progress in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec


class Rules(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What decides when a quest is shown and can be done, with its chapter's defaults applied."""

    id: str
    chapter: str
    """The chapter that players find it in. It is empty if that chapter is always invisible."""
    tasks: tuple[str, ...]
    dependencies: tuple[str, ...]
    """The ids of the quests, tasks or chapters that come before it."""
    needed: int
    """How many of the dependencies must be met."""
    needs_only_start: bool
    """Whether a dependency is met once it is started, rather than completed."""
    is_flexible: bool
    """Whether its tasks can be worked on before the dependencies are met."""
    is_optional: bool
    is_repeatable: bool
    is_sequential: bool
    """Whether each task is shown only when the one before it is done."""
    is_invisible: bool
    """Whether it is hidden until it is completed, or until `tasks_to_reveal` tasks are."""
    tasks_to_reveal: int
    hides_until_met: bool
    """Whether it is hidden until its dependencies are met."""
    hides_until_visible: bool
    """Whether it is hidden until enough of its dependencies are visible."""
    hides_details: bool
    """Whether only its title and subtitle are shown until it can be started."""
    hides_text: bool
    """Whether its description is hidden until it is completed."""
    most_branches: int
    """How many of the quests that depend on it a team may complete, or 0 for all."""


class Outline(msgspec.Struct):
    """How the quests of a book hang together, without their words."""

    quests: list[Rules] = []
    """The quests, in the order of their chapters in the book."""
    chapters: dict[str, list[str]] = {}
    """The quests in each chapter that is not always invisible, with those that it links to."""
    hides_excluded: bool = False
    """Whether a quest is hidden once the team has taken another branch."""


class Task(msgspec.Struct, frozen=True, array_like=True):
    """One thing that a quest asks for."""

    id: str
    text: str
    """What it asks for in English, such as `Apple x3`."""
    things: tuple[str, ...]
    is_optional: bool


class Words(msgspec.Struct, frozen=True, array_like=True):
    """The plain text of a quest or a chapter, in one language."""

    title: str
    subtitle: str = ""
    description: str = ""


class Details(msgspec.Struct, frozen=True, array_like=True):
    """What a quest needs and gives."""

    tasks: list[Task]
    rewards: list[str]


@dataclass
class QuestBook:
    """All of a server's quests, including the hidden ones. `View` says what may be told."""

    outline: Outline = field(default_factory=Outline)
    details: dict[str, Details] = field(default_factory=dict)
    words: dict[str, dict[str, Words]] = field(default_factory=dict)
    """The words by language, and then by id. The first language is the one that the book was
    written in. The others hold only what differs from it."""


@dataclass(frozen=True)
class Progress:
    """What one team has done. The keys are ids, and the times are in milliseconds since 1970."""

    started: Mapping[str, int] = field(default_factory=dict)
    completed: Mapping[str, int] = field(default_factory=dict)
    amounts: Mapping[str, int] = field(default_factory=dict)
    """How much of each task is done."""
    repeatable_at: Mapping[str, int] = field(default_factory=dict)
    is_locked: bool = False
    """Whether an admin has stopped the team from making progress."""
    hides_rewards: bool = False
    """Whether an admin has blocked the team's rewards, which also hides them."""
