"""`[questionLog]`"""

from typing import Annotated

from msgspec import Meta

from bridge.config.decoding import Strict
from bridge.config.settings import Section


class QuestionLogSettings(Strict, frozen=True):
    days: Annotated[int, Meta(ge=0, le=365)] = 7
    private_text: bool = False

    @property
    def keeps_private_text(self) -> bool:
        return self.private_text and self.days > 0

    def oldest_kept(self, now: float) -> float:
        return now - self.days * 86_400


QUESTION_LOG = Section("question_log", QuestionLogSettings, QuestionLogSettings())
