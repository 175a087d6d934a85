"""Drives `router_client.py`."""

import contextlib
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

# Without the first, importing LiteLLM fetches a price list.
ENVIRONMENT = {**os.environ, "LITELLM_LOCAL_MODEL_COST_MAP": "True", "NO_PROXY": "127.0.0.1"}

Router = Callable[[list[Any], list[Any]], list[tuple[str | None, float]]]
"""Takes models and bodies, sends all at once, and returns each answer and its seconds."""


@contextlib.contextmanager
def litellm_router(python: str) -> Iterator[Router]:
    command = [python, "-P", Path(__file__).with_name("router_client.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=ENVIRONMENT, text=True, **pipes) as process:

        def ask(models: list[Any], bodies: list[Any]) -> list[tuple[str | None, float]]:
            models = [{"api_base": model} if isinstance(model, str) else model for model in models]
            print(json.dumps([models, bodies]), file=process.stdin, flush=True)
            line = next(line for line in process.stdout if line.startswith("RESULTS "))
            return json.loads(line.removeprefix("RESULTS "))

        try:
            yield ask
        finally:
            process.kill()
