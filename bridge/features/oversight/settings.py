"""The `[questionLog]` section of the settings."""

from typing import Annotated

from msgspec import Meta

from bridge.common.i18n import N_, _
from bridge.config.about import About
from bridge.config.decoding import Strict
from bridge.config.settings import Section, Settings


class QuestionLogSettings(Strict, frozen=True):
    """How many days questions are kept, and whether the text of private ones is kept too."""

    days: Annotated[
        int,
        Meta(ge=0, le=365),
        About(
            N_(
                "How many days the question log keeps each question. 0 erases the log, and turns "
                "off both the log and players' reports."
            )
        ),
    ] = 7
    private_text: Annotated[
        bool,
        About(
            N_(
                "Also keep the text of private questions and answers. The bridge tells players "
                "that it does this. Turning this off erases that text."
            ),
            is_shell_only=True,
        ),
    ] = False

    @property
    def keeps_private_text(self) -> bool:
        """True if the log is on, and keeps the text of private questions."""
        return self.private_text and self.days > 0


def _keeps_private_text_longer(before: Settings, after: Settings) -> str | None:
    """Say so if a change keeps private text for more days, as turning the log back on does."""
    old, new = QUESTION_LOG.of(before), QUESTION_LOG.of(after)
    if new.private_text and new.days > old.days:
        return _("This change would keep private questions for longer.")
    return None


QUESTION_LOG: Section[QuestionLogSettings] = Section(
    "question_log",
    QuestionLogSettings,
    QuestionLogSettings(),
    widens_trust=_keeps_private_text_longer,
    about=About(N_("The question log records the questions that players ask.")),
)
