"""Takes players' reports of wrong answers, within limits, and tells the admins who are online."""

import math
import time

from bridge.common.errors import DeniedError
from bridge.common.i18n import N_
from bridge.common.player import Player
from bridge.conversations.forgetting import UNDO_SECONDS
from bridge.conversations.reporting import ShownAnswer
from bridge.events import Trouble
from bridge.features.oversight.recorder import Recorder, one_line
from bridge.features.oversight.reports import Fact, Report, digest_of
from bridge.knowledge.citations import cited_sources

MAX_REPORTS_OF_PLAYER = 10
"""Limit: The reports by one player that are waiting in `ai reports`. Further reports are
refused."""
MAX_REPORTED_LENGTH = 2000
"""Limit: The length of a question or an answer in a report. A longer text is shortened."""
MOST_REPORTED_FACTS = 5
"""Limit: The facts that are kept with a report. The rest are left out, starting with facts that the
answer did not use."""

_ALERT_SECONDS = 300
_ALERT = N_("A player has reported a wrong answer. To see it, run dbwapi ai reports.")


class ReportInbox:
    """Turns an answer that a player has reported into a stored report."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._host = recorder.host
        self._alerted_at = -math.inf

    @property
    def is_open(self) -> bool:
        """Whether reports are taken. They are not if the settings allow nothing to be kept."""
        return self._recorder.settings.days > 0

    def add(self, answer: ShownAnswer, reporter: Player, *, is_proven: bool) -> None:
        """Keep a report, or raise DeniedError if the player has too many waiting."""
        recorder, chat, now = self._recorder, answer.chat, self._host.clock()
        waiting = recorder.reports.newest_first(recorder.shown_period())
        if sum(other.reporter_uuid == reporter.uuid for other in waiting) >= MAX_REPORTS_OF_PLAYER:
            raise DeniedError(
                "Too many of your reports are waiting for staff: the limit is {limit}. Try "
                "again after staff have dealt with them.",
                limit=MAX_REPORTS_OF_PLAYER,
            )
        report = Report(
            id=answer.code,
            time=now,
            player=chat.player.name,
            player_uuid=chat.player.uuid,
            reporter=reporter.name,
            reporter_uuid=reporter.uuid,
            trigger=chat.prefix,
            is_public=answer.is_public,
            question=one_line(chat.text, MAX_REPORTED_LENGTH),
            answer=one_line(answer.text, MAX_REPORTED_LENGTH),
            model=answer.origin.model,
            kind=answer.origin.kind,
            facts=_facts_of(answer),
            hidden_until=0 if is_proven or answer.is_public else now + UNDO_SECONDS,
            approved_digest=digest_of(answer.text) if answer.origin.kind == "approved" else "",
        )
        recorder.reports.add(report)
        self._alert_admins()

    async def withdraw(self, code: str, reporter: Player) -> None:
        """Erase one of a player's own reports, from the journal too. Raises DeniedError."""
        if not self._recorder.reports.delete(
            lambda report: report.id == code and report.reporter_uuid == reporter.uuid
        ):
            raise DeniedError("That report has already been deleted.")
        await self._host.state.purge()

    def _alert_admins(self) -> None:
        """Tell the online admins of a report, unless they were told of another just now."""
        if time.monotonic() - self._alerted_at >= _ALERT_SECONDS:
            self._alerted_at = time.monotonic()
            self._host.events.emit(Trouble(_ALERT))


def _facts_of(answer: ShownAnswer) -> list[Fact]:
    """Return the first few passages that the model had, with those that it used first."""
    cited = cited_sources(answer.chat.text, answer.text, answer.passages)
    passages = sorted(dict.fromkeys(answer.passages), key=lambda one: one.source not in cited)
    return [
        Fact(one_line(passage.place), one_line(passage.text), passage.source in cited)
        for passage in passages[:MOST_REPORTED_FACTS]
    ]
