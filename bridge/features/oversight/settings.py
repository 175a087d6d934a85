"""The `[questionLog]` section of the settings."""

from typing import Annotated

from msgspec import Meta

from bridge.config.decoding import Strict
from bridge.config.settings import Section


class QuestionLogSettings(Strict, frozen=True):
    """How many days questions are kept, and whether the text of private ones is kept too."""

    days: Annotated[int, Meta(ge=0, le=365)] = 7
    private_text: bool = False

    @property
    def keeps_private_text(self) -> bool:
        """True if the log is on, and keeps the text of private questions."""
        return self.private_text and self.days > 0


QUESTION_LOG = Section("question_log", QuestionLogSettings, QuestionLogSettings())
