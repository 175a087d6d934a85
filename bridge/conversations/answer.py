"""The result of asking: await it for the whole answer, or iterate it while it is written."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from typing import Any, Self

from bridge.ai.messages import Completion
from bridge.ai.progress import Progress, Stage
from bridge.knowledge.approved.file import ApprovedAnswer
from bridge.knowledge.cards.card import Card
from bridge.knowledge.facts import Facts
from bridge.ledger.records import TokenUsage
from bridge.text.spans import Span

_CANCELLED = "this question was cancelled, for example by leaving its async for loop. Ask again"


class Answer:
    """The answer to one question. Nothing is asked until you await it or iterate it.

    Example:
        answer: Answer = await bridge.ask(Voice("!sage"), chat)
    """

    def __init__(self, write: Callable[["Answer"], Coroutine[Any, Any, None]]) -> None:
        """Store `write`, the async function that asks the model and fills in this answer."""
        self._write = write
        self._task: asyncio.Task[None] | None = None
        self.progress = Progress()
        self.completion: Completion | None = None
        """The model's last reply, once there is one."""
        self.card: Card | None = None
        """The Card of an instant answer or an approved answer, or None if a model answered."""
        self.approved: ApprovedAnswer | None = None
        """An approved answer's `question` and `answer`, or None for any other answer."""
        self.is_preview = False
        """Whether the asking stops short of a model. See `preview`."""
        self.is_card_public = False
        """Whether a public voice's limits allow this card to be shown to everyone.

        If not, show it only to the player who asked.
        """
        self.closest: Card | None = None
        """With `instant`, the closest Card after an error that left no model, if there is one."""
        self.value: Any = None
        """The checked value, if the question asked for a shape."""
        self.facts = Facts()
        """The Facts that were found for the question."""
        self.usage = TokenUsage()
        """What all the calls for this answer used, as `usage.tokens` and `usage.usd`."""
        self.last_check: Callable[[], None] = lambda: None
        """What `check_may_show` runs."""

    def __str__(self) -> str:
        return self.text

    def __await__(self) -> Generator[Any, None, Self]:
        """Wait until the answer is whole, and return it."""
        try:
            yield from self._start().__await__()
        except asyncio.CancelledError:
            waiter = asyncio.current_task()
            if waiter and not waiter.cancelling():  # The question was cancelled, not its reader.
                raise RuntimeError(_CANCELLED) from None
            raise
        return self

    async def __aiter__(self) -> AsyncGenerator[str, None]:
        """Yield all the text so far, each time that the text or the stage changes.

        The text is empty at first, and starts again after a tool call or a failover. The last text
        is the whole answer. Leaving the loop early cancels the question.

        Example:
            async for text in bridge.ask(Voice("!sage"), chat): bridge.log.info(text)
        """
        writing = self._start()
        try:
            async for _change in self.progress.changes(writing):
                yield self.progress.text
            await writing
        finally:
            if not writing.done():
                writing.cancel()
                await asyncio.wait([writing])
            if not writing.cancelled():
                writing.exception()  # A reader who has left has no use for it. Nor has the log.
        yield self.text

    async def preview(self) -> Self:
        """Await this in place of the answer, to fill in only its `card`, or else its `facts`.

        No model is called, not even for a search by meaning. Nothing is counted or remembered.

        Example:
            await bridge.ask(Voice("!sage", knowledge=True), chat).preview()
        """
        if self._task:
            raise RuntimeError("this question has been asked already. Preview a new one")
        self.is_preview = True
        return await self

    def _start(self) -> asyncio.Task[None]:
        """Return the task that writes the answer, starting it the first time."""
        if self._task and self._task.cancelled():
            raise RuntimeError(_CANCELLED)
        self._task = self._task or asyncio.create_task(self._write(self))
        return self._task

    @property
    def text(self) -> str:
        """The whole text, or until there is one, the text so far."""
        if not self._task:
            raise RuntimeError("nothing has been asked yet. Write: answer = await bridge.ask(...)")
        if self.approved:
            return self.approved.answer
        if self.card:
            return self.card.text
        return self.completion.text if self.completion else self.progress.text

    @property
    def model(self) -> str:
        """The id of the model that answered, such as `groq.llama`. A card has none."""
        return self.completion.model if self.completion else self.progress.model

    @property
    def stage(self) -> Stage:
        """What the question is waiting for."""
        return self.progress.stage

    @property
    def is_done(self) -> bool:
        """Whether the question has ended, with or without an answer."""
        return self._task is not None and self._task.done()

    @property
    def is_cut(self) -> bool:
        """Whether the text was cut off before its end."""
        return self.completion is not None and self.completion.is_cut_short

    @property
    def sources(self) -> list[str]:
        """The notes and files whose words the text repeats."""
        return self.facts.sources(self.text)

    @property
    def footer(self) -> list[Span]:
        """The lines to show under the text: a recipe's grid, a warning, and the sources."""
        return self.facts.footer(self.text)

    def check_may_show(self) -> None:
        """Raise if the player has been muted since, or has erased the conversation of a Chat.

        `ask` has checked this once. Check again if you await anything before you show the text.

        Example:
            answer.check_may_show()
        """
        self.last_check()

    def mark_shown(self) -> None:
        """Record that someone has seen the text so far, so that no other model takes over.

        Call it before you show text that cannot be taken back, and before any `await`. If the model
        then fails, the answer ends there, and `is_cut` is true.

        Example:
            answer.mark_shown()
        """
        self.progress.mark_shown()
