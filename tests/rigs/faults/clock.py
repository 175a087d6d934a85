"""The clock jumps by hours or years, either way, while a model is at its limits."""

import asyncio
import contextlib
import logging
import time

from bridge.ai.messages import Request
from bridge.common.errors import AiError
from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.ledger.records import Asker
from tests.harness import NO_WAIT, write_keys, write_settings
from tests.mock_provider import MockProvider, failure
from tests.rigs.faults.trial import Trial, check

_ASKED_SECONDS, _DAY_SECONDS = 600, 26 * 3600


def run(trial: Trial) -> str:
    provider = trial.cleanup.enter_context(contextlib.closing(MockProvider()))
    model = {"name": "m", "dailyLimit": 2, "minuteLimit": 2}
    write_keys(trial.folder, a={"apiUrl": provider.url, "models": [model]})
    write_settings(trial.folder, NO_WAIT)
    logging.disable()  # Each failure would be a line.
    trial.cleanup.callback(logging.disable, logging.NOTSET)
    jumps = trial.size(full=2000, short=40)
    asyncio.run(_jump(trial, provider, jumps))
    return f"{jumps:,} jumps of up to ten years, with restarts; no wait was longer than asked"


async def _jump(trial: Trial, provider: MockProvider, jumps: int) -> None:
    random, start = trial.random, time.time()
    now = start

    async def ask() -> None:
        with host.ledger.reserve(Asker("clock")) as place, contextlib.suppress(AiError):
            await host.ai.ask(Request([{"role": "user", "content": "Hello"}]), place)

    for _ in range(jumps // 10):
        host = build_host(Paths(trial.folder), clock=lambda: now)  # noqa: B023
        async with host.open_services():
            for _ in range(10):
                provider.replies(
                    random.choice(("Hi", failure(429, retry_after=_ASKED_SECONDS), failure(500)))
                )
                await ask()
                now = start + random.choice((-1, 1)) * 10 ** random.uniform(3, 8.5)
                status = host.ai.health.status(host.config.models["a.m"])
                most = _DAY_SECONDS if "daily" in status.reason else _ASKED_SECONDS + 2
                check(status.seconds_left <= most, f"{status} after a jump")
