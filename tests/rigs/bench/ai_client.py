"""Sends requests one after another with one client, and prints the median in milliseconds.

Each client runs in a process of its own, and LiteLLM in an environment of its own.
"""

import asyncio
import statistics
import sys
import time
from collections.abc import Awaitable, Callable

_WARM_UP, _REQUESTS = 30, 300
_ASK = {"model": "mock", "messages": [{"role": "user", "content": "ping"}]}


async def median_ms(send: Callable[[], Awaitable[object]]) -> float:
    """Return the median time of a request in milliseconds, after a warm-up."""
    times = []
    for _ in range(_WARM_UP + _REQUESTS):
        start = time.perf_counter()
        reply = await send()
        times.append(time.perf_counter() - start)
        assert "pong" in str(reply), reply
    return statistics.median(times[_WARM_UP:]) * 1000


async def measure(name: str, url: str, folder: str) -> float:
    """Return the median time of a request with the client of this name."""
    if name == "bridge":
        from bridge import open_bridge

        async with open_bridge(folder) as bridge:
            return await median_ms(lambda: bridge.request_ai("ping"))
    if name == "litellm":
        import litellm

        params = {"model": "openai/mock", "api_base": url, "api_key": "test"}
        router = litellm.Router(model_list=[{"model_name": "mock", "litellm_params": params}])
        return await median_ms(lambda: router.acompletion(**_ASK))

    import httpx

    async with httpx.AsyncClient(base_url=url, headers={"Authorization": "Bearer test"}) as client:

        async def send() -> object:
            return (await client.post("chat/completions", json=_ASK)).json()

        return await median_ms(send)


print(asyncio.run(measure(*sys.argv[1:])))
