"""Shows in the action bar that a question is waiting, or is being answered."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator

from bridge import Bridge, Player, Span, Stage
from bridge.common.i18n import N_, _

# If a player has several questions open, the bar shows the first of these that applies.
_TEXTS = {
    Stage.ANSWERING: Span(N_("Answering your question…"), "green"),
    Stage.WAITING_FOR_MODEL: Span(N_("The AI is busy. Please wait…"), "gold"),
    Stage.QUEUED: Span(N_("Your question is waiting its turn…"), "gray"),
}
_FIRST_SECONDS = 0.05  # Long enough to learn whether there is a wait at all.
_REFRESH_SECONDS = 2  # The game fades the text after about three.


class _Bar:
    """The stage of each of one player's open questions."""

    def __init__(self) -> None:
        self.stages: dict[object, Stage] = {}
        self.has_changed = asyncio.Event()


class ActionBars:
    """One bar for each player, however many questions they have open."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._bars: dict[Player, _Bar] = {}

    def has_open_question(self, player: Player) -> bool:
        """Return whether the player is waiting for an answer."""
        return player in self._bars and bool(self._bars[player].stages)

    @contextlib.contextmanager
    def following(self, player: Player) -> Iterator[Callable[[Stage], None]]:
        """Yield a function to call with each stage of one question. The first call starts a bar."""
        question = object()

        def show(stage: Stage) -> None:
            if player not in self._bars:
                self._bars[player] = _Bar()
                self._bridge.spawn(self._keep_showing(player, self._bars[player]))
            bar = self._bars[player]
            if bar.stages.get(question) is not stage:
                bar.stages[question] = stage
                bar.has_changed.set()

        try:
            yield show
        finally:
            if bar := self._bars.get(player):
                bar.stages.pop(question, None)
                bar.has_changed.set()

    async def _keep_showing(self, player: Player, bar: _Bar) -> None:
        """Send the bar's text again and again, and clear it when the last question ends."""
        # Where the server tells ops of every `title`, send only the changes.
        sends_only_changes = self._bridge.ops_see_commands
        shown = None
        await asyncio.sleep(_FIRST_SECONDS)
        while bar.stages:
            bar.has_changed.clear()
            text = next(text for stage, text in _TEXTS.items() if stage in bar.stages.values())
            with contextlib.ExitStack() as stack, contextlib.suppress(TimeoutError):
                if text != shown or not sends_only_changes:
                    shown = text
                    translated = text._replace(text=_(text.text))
                    sending = asyncio.create_task(self._bridge.show_action_bar(player, translated))
                    stack.callback(sending.cancel)  # If it is still waiting then, it is stale.
                await asyncio.wait_for(bar.has_changed.wait(), _REFRESH_SECONDS)
        del self._bars[player]
        if shown and not sends_only_changes:
            await self._bridge.show_action_bar(player, "")
