"""The AI service by itself, with no server, for the tests of `ai/` and the benchmark."""

import asyncio
import contextlib
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random

import pytest

from bridge.ai.messages import Request
from bridge.ai.progress import Progress
from bridge.ai.service import Ai
from bridge.common.errors import AiError
from bridge.common.paths import Paths
from bridge.common.tasks import Tasks
from bridge.config.files import Config
from bridge.config.settings import KNOWLEDGE
from bridge.events import EventBus
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Asker
from bridge.state.database import State
from bridge.state.error_log import ErrorLog
from tests.harness import KEY, NO_WAIT, ROOT, write_keys, write_settings

# Penalty points then pass no model over, so a test sees only the rule it is about.
NO_LUCK = "penaltyCurveFactor = 1e12\n"
KNOWLEDGE_DEFAULTS = ROOT / "bridge" / "features" / "indexing" / "default_settings.toml"


@dataclass
class Clock:
    now: float = datetime(2030, 6, 1, 12, tzinfo=UTC).timestamp()

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += seconds


class Rig:
    """The AI service over real files, on a wall clock that the test moves."""

    def __init__(self, folder, network=None):
        self._network = network
        self.folder, self.clock, self.errors = folder, Clock(), ErrorLog()
        self._open = contextlib.AsyncExitStack()

    def follow_loop_time(self):
        """Make the wall clock move along with the event loop's."""
        start, loop = self.clock(), asyncio.get_running_loop()
        self.clock = lambda: start + loop.time()

    async def start(self, settings=NO_LUCK + NO_WAIT, **key_names):
        write_settings(self.folder, settings)
        write_keys(self.folder, **key_names)
        await self.restart()

    async def restart(self):
        await self.close()
        paths = Paths(self.folder)
        events, state = EventBus(Tasks()), State(paths.state)
        self.config, self.ledger = Config(paths, events), Ledger(state, self.clock)
        self.config.add_sections(KNOWLEDGE, defaults=KNOWLEDGE_DEFAULTS)
        self.config.load()
        self.events, self.state = events, state
        self.ai = Ai(
            self.config,
            state,
            self.ledger,
            self.errors,
            events,
            self.clock,
            Random(1),
            self._network,
        )
        self._open.callback(state.close)
        self._open.push_async_callback(self.ai.close)

    async def close(self):
        await self._open.aclose()

    async def ask(self, text="hi", by="test", *, on_change=None, limits=(), **options):
        """`text` may be a list of messages. `on_change` gets the Progress at each change."""
        messages = [{"role": "user", "content": text}] if isinstance(text, str) else text
        with self.ledger.reserve(Asker(by), limits) as reservation:
            request, progress = Request(messages, **options), Progress()
            if not on_change:
                return await self.ai.ask(request, reservation)
            asking = asyncio.create_task(self.ai.ask(request, reservation, progress))
            async for _change in progress.changes(asking):
                on_change(progress)
            return await asking

    async def failure(self, text="hi", **options):
        with pytest.raises(AiError) as caught:
            await self.ask(text, **options)
        return caught.value

    def status(self, name):
        return self.ai.health.status(self.config.models[f"{name}.m"])

    def points(self, name):
        return self.ai.health.penalty_points(self.config.models[f"{name}.m"])


def one_model(url, **entry):
    return {"apiUrl": url, "apiKey": KEY, "models": [{"name": "m", **entry}]}
