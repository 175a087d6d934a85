"""The types that hold what has been understood of a question."""

from enum import IntEnum
from typing import NamedTuple

from bridge.knowledge.intent import Intent
from bridge.knowledge.question.look_ups import LookUp
from bridge.minecraft.content.names import ENGLISH


class Certainty(IntEnum):
    """How sure it is that a thing is the one that the player means."""

    GUESS = 0
    """Its name is only like what was typed: a typo was corrected, or initials were read."""
    ONE_OF_SEVERAL = 1
    """The words fit other things as well."""
    LIKELY = 2
    """The words are a part of its name, and fit nothing else as well."""
    CERTAIN = 3
    """The words are its whole name, or the player holds it."""


class Subject(NamedTuple):
    """Something that a question names."""

    thing: str
    certainty: Certainty
    amount: int | None = None
    """How many of it the question says."""
    rivals: tuple[str, ...] = ()
    """The other things that the words fit as well, likeliest first."""
    namesakes: tuple[str, ...] = ()
    """Things of the same name that are seldom meant, such as the chemical Osmium."""
    is_unmistakable: bool = False
    """Whether it is sure enough to be answered with no model to judge that."""


class Question(NamedTuple):
    """What a question asks for, and about what."""

    text: str
    intent: Intent
    subjects: tuple[Subject, ...] = ()
    """What it is about, in the order of the text. For totals, only what is to be made."""
    language: str = ENGLISH
    """The language in which it names things."""
    other_terms: frozenset[str] = frozenset()
    """The terms of its other words, which may name a machine or a process such as washing."""
    has_other_topic: bool = False
    """Whether it has words that are neither a name nor a usual part of a question."""
    previous_text: str = ""
    """The asker's question before this one."""
    continues: bool = False
    """Whether it asks the same as that one of something else, as "and a ghast?" does."""
    frame: str = ""
    """What it asks, without what it asks about: see `frames.py`."""
    look_up: LookUp | None = None
    """The look-up that it asks for, if its wording asks for nothing else."""
    is_shortcut: bool = False
    """Whether it is a word such as `recipe`, followed by a name."""
    materials: tuple[Subject, ...] = ()
    """For totals, what it asks the amount of: the osmium in "how much osmium for a casing?"."""

    @property
    def things(self) -> list[str]:
        """The likeliest thing for each subject."""
        return [subject.thing for subject in self.subjects]

    @property
    def has_unread_number(self) -> bool:
        """Whether it has a number that is no subject's count, so that it was not fully read."""
        return "N" in self.frame and all(subject.amount is None for subject in self.subjects)

    @property
    def is_chat(self) -> bool:
        """Whether it asks nothing that the server's files could answer."""
        return self.intent.small_talk or not (self.intent.asks or self.subjects)
