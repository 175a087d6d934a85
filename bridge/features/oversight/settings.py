"""The `[questionLog]` section of the settings, and the period that the log covers."""

from typing import Annotated, NamedTuple

from msgspec import Meta

from bridge.config.decoding import Strict
from bridge.config.settings import Section


class Period(NamedTuple):
    """The span of time whose questions are shown or kept."""

    oldest: float
    newest: float

    def holds(self, time: float) -> bool:
        """Return True if the time is within this period."""
        return self.oldest < time < self.newest


class QuestionLogSettings(Strict, frozen=True):
    """How many days questions are kept, and whether the text of private ones is kept too."""

    days: Annotated[int, Meta(ge=0, le=365)] = 7
    private_text: bool = False

    @property
    def keeps_private_text(self) -> bool:
        """True if the log is on, and keeps the text of private questions."""
        return self.private_text and self.days > 0


QUESTION_LOG = Section("question_log", QuestionLogSettings, QuestionLogSettings())
