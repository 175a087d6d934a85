import asyncio

import pytest

from bridge.common.tasks import Tasks


@pytest.mark.slow
async def test_lifelong_work_that_fails_is_reported_and_started_again(caplog):
    tasks, starts, has_recovered = Tasks(), [], asyncio.Event()

    async def work():
        starts.append(None)
        if len(starts) == 1:
            raise ValueError("a slip")
        has_recovered.set()

    tasks.keep_running(work)
    await has_recovered.wait()
    await tasks.cancel()

    assert "a slip" in caplog.text
