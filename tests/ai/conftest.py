import contextlib
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random

import pytest

from bridge.ai.messages import Asker, Request
from bridge.ai.service import Ai
from bridge.common.errorlog import ErrorLog
from bridge.common.errors import AiError
from bridge.common.paths import Paths
from bridge.common.state import State
from bridge.config.files import Config
from tests.harness import write_keys, write_settings

# Penalty points then pass no model over, so a test sees only the rule it is about.
NO_LUCK = "penaltyCurveFactor = 1e12\n"


@dataclass
class Clock:
    now: float = datetime(2030, 6, 1, 12, tzinfo=UTC).timestamp()

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += seconds


class Rig:
    """The AI service over real files and sockets, on a clock that the test moves."""

    def __init__(self, folder):
        self.folder, self.clock, self.errors = folder, Clock(), ErrorLog()
        self._open = contextlib.AsyncExitStack()

    async def start(self, settings=NO_LUCK, **key_names):
        write_settings(self.folder, settings)
        write_keys(self.folder, **key_names)
        await self.restart()

    async def restart(self):
        await self.close()
        paths = Paths(self.folder)
        self.config, state = Config(paths), State(paths.state)
        self.config.load()
        self.ai = Ai(self.config, state, self.errors, self.clock, Random(1))
        self._open.callback(state.close)
        self._open.push_async_callback(self.ai.close)

    async def close(self):
        await self._open.aclose()

    async def ask(self, text="hi", by="test", **options):
        return await self.ai.ask(Request([{"role": "user", "content": text}], **options), Asker(by))

    async def failure(self, text="hi", **options):
        with pytest.raises(AiError) as caught:
            await self.ask(text, **options)
        return caught.value

    def standing(self, name):
        return self.ai.health.standing(self.config.models[f"{name}.m"])

    def points(self, name):
        return self.ai.health.penalty_points(self.config.models[f"{name}.m"])


@pytest.fixture
async def rig(tmp_path):
    rig = Rig(tmp_path)
    yield rig
    await rig.close()
