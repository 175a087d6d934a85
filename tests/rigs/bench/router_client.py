"""LiteLLM's router, in an environment of its own. Answers each line of JSON with one."""

import asyncio
import json
import sys
import time

import litellm

_GIVE_UP_SECONDS = 70


def make_router(models):
    """Its defaults, but for the bridge's time-out and an ordered fallback."""
    names = [f"m{number}" for number in range(len(models))]
    model_list = [
        {"model_name": name, "litellm_params": {"model": "openai/m", "api_key": "test", **model}}
        for name, model in zip(names, models, strict=True)
    ]
    fallbacks = [{"m0": names[1:]}] if names[1:] else []
    return litellm.Router(model_list=model_list, fallbacks=fallbacks, timeout=60)


async def ask(router, body):
    start = time.perf_counter()
    try:
        reply = await asyncio.wait_for(router.acompletion(model="m0", **body), _GIVE_UP_SECONDS)
    except Exception:
        return None, time.perf_counter() - start
    return reply.choices[0].message.content, time.perf_counter() - start


async def serve():
    routers = {}
    while line := await asyncio.to_thread(sys.stdin.readline):
        models, bodies = json.loads(line)
        if str(models) not in routers:
            routers[str(models)] = make_router(models)
        results = await asyncio.gather(*(ask(routers[str(models)], body) for body in bodies))
        print(f"\nRESULTS {json.dumps(results)}", flush=True)


asyncio.run(serve())
