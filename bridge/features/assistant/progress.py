"""Shows in the action bar that a question is waiting, or is being answered."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator

from bridge import Bridge, Player, Span
from bridge.common.i18n import N_, _

IN_QUEUE = Span(N_("Your question is waiting its turn…"), "gray")
ANSWERING = Span(N_("Answering your question…"), "green")
WAITING_FOR_MODEL = Span(N_("The AI is busy. Your question is waiting for it…"), "gold")
_FIRST_SECONDS = 0.05  # Long enough to learn whether there is a wait at all.
_REFRESH_SECONDS = 2  # The game fades the text after about three.


class _Bar:
    def __init__(self) -> None:
        self.stages: dict[object, Span] = {}
        self.has_changed = asyncio.Event()


class Progress:
    """One bar for each player, however many questions they have out."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._bars: dict[Player, _Bar] = {}

    def is_busy_for(self, player: Player) -> bool:
        return player in self._bars and bool(self._bars[player].stages)

    @contextlib.contextmanager
    def waiting(self, player: Player) -> Iterator[Callable[[Span], None]]:
        """Yields what to call with each new stage of the question."""
        if player not in self._bars:
            self._bars[player] = _Bar()
            self._bridge.spawn(self._keep_showing(player, self._bars[player]))
        bar, question = self._bars[player], object()

        def show(stage: Span) -> None:
            if bar.stages.get(question, stage) != stage:
                bar.stages[question] = stage
                bar.has_changed.set()

        bar.stages[question] = IN_QUEUE
        try:
            yield show
        finally:
            del bar.stages[question]
            bar.has_changed.set()

    async def _keep_showing(self, player: Player, bar: _Bar) -> None:
        # Where the server tells ops of every `title`, send as few as can be.
        is_sparing, shown = self._bridge.ops_see_commands, None
        await asyncio.sleep(_FIRST_SECONDS)
        while bar.stages:
            bar.has_changed.clear()
            text = min(bar.stages.values(), key=[ANSWERING, WAITING_FOR_MODEL, IN_QUEUE].index)
            with contextlib.ExitStack() as stack, contextlib.suppress(TimeoutError):
                if text != shown or not is_sparing:
                    shown, words = text, text._replace(text=_(text.text))
                    sending = asyncio.create_task(self._bridge.show_action_bar(player, words))
                    stack.callback(sending.cancel)  # If it is still waiting then, it is stale.
                await asyncio.wait_for(bar.has_changed.wait(), _REFRESH_SECONDS)
        del self._bars[player]
        if shown and not is_sparing:
            await self._bridge.show_action_bar(player, "")
