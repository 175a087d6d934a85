"""Stores the answers that players have reported as wrong, for `ai reports`."""

import hashlib
from collections.abc import Callable

import msgspec

from bridge.conversations.question import AnswerKind
from bridge.features.oversight.period import Period
from bridge.state.database import State

MAX_REPORTS = 500
"""Limit: The reports in `ai reports`. The oldest report is erased."""

_SECTION = "reports"


class Fact(msgspec.Struct, frozen=True, rename="camel"):
    """A passage that the model was given with the question."""

    place: str
    text: str
    is_cited: bool
    """Whether the answer seems to rest on it."""


class Report(msgspec.Struct, frozen=True, rename="camel"):
    """One reported answer, with what staff need to judge it."""

    id: str
    time: float
    player: str
    player_uuid: str
    reporter: str
    """This is the player who asked, unless the answer was public."""
    reporter_uuid: str
    trigger: str
    is_public: bool
    question: str
    answer: str
    model: str | None
    kind: AnswerKind | None
    facts: list[Fact]
    hidden_until: float = 0
    """Until then its text is not shown in the game, so that a faked report can be withdrawn."""
    approved_digest: str = ""
    """If the reported answer is an approved one, this shows whether it has been changed since."""


def digest_of(answer: str) -> str:
    """Return a short fingerprint of an approved answer's whole text."""
    return hashlib.sha256(answer.encode(errors="replace")).hexdigest()[:16]


class Reports:
    """The reports, which are few enough to hold in memory as well as in the state database."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._by_id = state.load(_SECTION, Report)

    def newest_first(self, period: Period) -> list[Report]:
        """Return the reports that were made in a period."""
        reports = [report for report in self._by_id.values() if period.holds(report.time)]
        return sorted(reports, key=lambda report: report.time)[::-1]

    def add(self, report: Report) -> None:
        """Store a report. Past the limit, the oldest one is deleted."""
        self._by_id[report.id] = report
        self._state.put(_SECTION, report.id, report)
        if len(self._by_id) > MAX_REPORTS:
            oldest = min(self._by_id.values(), key=lambda other: other.time)
            self.delete(lambda other: other is oldest)

    def delete(self, is_unwanted: Callable[[Report], bool]) -> list[Report]:
        """Delete the reports for which `is_unwanted` is true, and return them."""
        deleted = [report for report in self._by_id.values() if is_unwanted(report)]
        for report in deleted:
            del self._by_id[report.id]
            self._state.delete(_SECTION, report.id)
        return deleted

    def forget(self, player_uuid: str, *, keeps_public: bool) -> list[Report]:
        """Delete the reports by or about a player, or only the private ones, and return them."""
        return self.delete(
            lambda report: (
                player_uuid in (report.player_uuid, report.reporter_uuid)
                and not (keeps_public and report.is_public)
            )
        )
