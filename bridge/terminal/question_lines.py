"""Shows one line in the bridge console for each question: who asked, what answered, and how fast.

No line has the text of a question or an answer, since either may be private. For the same reason
a failure is named only by its kind: a provider's error may quote the question.
"""

import asyncio
import contextlib
import logging
from collections import Counter
from collections.abc import Iterator

from bridge.common import hints
from bridge.common.errors import AiError, AiErrorKind, DeniedError, ErasedError, LimitError
from bridge.conversations.announcing import AskingEnded
from bridge.conversations.question import QuestionEnded
from bridge.events import EventBus
from bridge.ledger.records import Asker

log = logging.getLogger(__name__)

MAX_LINES_FOR_AN_ASKER = 10
"""Limit: The lines that the bridge console shows in a minute for the questions of one player or
program. The other questions are counted in one line at the end of the minute."""
MAX_QUESTION_LINES = 120
"""Limit: The lines that the bridge console shows in a minute for all questions. The other
questions are counted in one line at the end of the minute."""
_MINUTE = 60
_SOURCES_NAMED = 5

_AI_FAILURES = {
    AiErrorKind.RATE_LIMITED: "a rate limit, a daily limit or a budget was reached",
    AiErrorKind.ALL_FAILED: "no model gave a usable answer (see dbwapi ai errors)",
    AiErrorKind.NO_MODELS: "there is no model to ask (see dbwapi model list)",
    AiErrorKind.BAD_REQUEST: "the provider rejected the request (see dbwapi ai errors)",
    AiErrorKind.REFUSED: "the provider refused the content of the question",
    AiErrorKind.QUEUE_FULL: "too many questions were waiting",
    AiErrorKind.PAUSED: "the AI is paused",
    AiErrorKind.MUTED: "the player is muted",
}


@contextlib.contextmanager
def showing_questions(events: EventBus) -> Iterator[None]:
    """Log a line for each question that ends inside the `with` block."""
    lines = _QuestionLines()
    with contextlib.ExitStack() as stack:
        stack.callback(lines.end_minute)
        stack.callback(events.on(AskingEnded, lines.show_ended))
        stack.callback(events.on(QuestionEnded, lines.show_if_blocked))
        yield


class _QuestionLines:
    """Logs the lines, and only counts those that would flood the console."""

    def __init__(self) -> None:
        self._shown: Counter[Asker] = Counter()
        self._skipped_by_source: Counter[str] = Counter()
        self._skipped_failures = 0
        self._timer: asyncio.TimerHandle | None = None

    def show_ended(self, ended: AskingEnded) -> None:
        """Show a question that was answered or that failed."""
        self._show(ended.asker, _describe(ended), is_failure=ended.error is not None)

    def show_if_blocked(self, ended: QuestionEnded) -> None:
        """Show a chat line that the word filter stopped before it could be asked."""
        if ended.is_blocked:
            asker = Asker(ended.chat.prefix, ended.chat.player.uuid, ended.chat.player.name)
            self._show(asker, "not answered, because it has a blocked word", is_failure=True)

    def end_minute(self) -> None:
        """Say how many questions were not shown, and start to count again."""
        if self._timer:
            self._timer.cancel()
        if skipped := self._skipped_by_source:
            busiest = skipped.most_common(_SOURCES_NAMED)
            log.info(
                "Questions not shown in the last minute: %s (%s). Of these, %s got no answer.",
                skipped.total(),
                ", ".join(f"{count} from {source}" for source, count in busiest),
                self._skipped_failures,
            )
        self._shown.clear()
        self._skipped_by_source.clear()
        self._skipped_failures = 0
        self._timer = None

    def _show(self, asker: Asker, outcome: str, *, is_failure: bool) -> None:
        """Log one line, unless this asker or all askers together have had too many."""
        self._timer = self._timer or asyncio.get_running_loop().call_later(_MINUTE, self.end_minute)
        is_flood = self._shown[asker] >= MAX_LINES_FOR_AN_ASKER
        if is_flood or self._shown.total() >= MAX_QUESTION_LINES:
            self._skipped_by_source[asker.source] += 1
            self._skipped_failures += is_failure
            return
        self._shown[asker] += 1
        who = f"{asker.player_name} ({asker.source})" if asker.player_name else asker.source
        log.info("Question from %s: %s.", " ".join(who.split()), outcome)


def _describe(ended: AskingEnded) -> str:
    """Say what answered a question or why nothing did, and how long that took."""
    seconds = f"{ended.seconds:.2f} s"
    if ended.error:
        reason = hints.rewrite_all(_reason(ended.error), hints.command())
        return f"not answered after {seconds}, because {reason}"
    if ended.origin.kind == "model":
        return f"{ended.origin.model} answered in {seconds}"
    return f"{ended.origin.kind} answer in {seconds}"


def _reason(error: BaseException) -> str:
    """Say why a question failed, in words that hold nothing of the question."""
    match error:
        case AiError(kind=kind):
            return _AI_FAILURES[kind]
        case LimitError():
            return "a cooldown or a daily limit was reached"
        case ErasedError():
            return "the conversation was erased"
        case DeniedError():
            return "it was not allowed"
        case asyncio.CancelledError():
            return "it was cancelled"
    return "there was an error"
