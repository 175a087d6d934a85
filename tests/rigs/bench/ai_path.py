"""Times one AI request to a loopback mock, with the bridge, bare httpx and LiteLLM's router.

There are eleven rounds of 300 requests, sent one at a time, with each client in its own process.
The bridge's time includes the queue, the choice of model and saving the counts.
"""

import contextlib
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.harness import write_keys
from tests.mock_provider import MockProvider, completion
from tests.rigs.bench.measuring import Row
from tests.rigs.bench.router import ENVIRONMENT

_ROUNDS = 11


def measure(peers: str | None) -> Iterator[Row]:
    """Yield a row for each client that the bridge is compared with."""
    pythons = {"bridge": sys.executable, "httpx": sys.executable}
    if peers:
        pythons["litellm"] = peers
    medians: dict[str, list[float]] = {name: [] for name in pythons}
    with contextlib.closing(MockProvider()) as provider, tempfile.TemporaryDirectory() as folder:
        provider.replies(completion("pong"))
        write_keys(Path(folder), mock=provider.url)
        for _ in range(_ROUNDS):
            for name, python in pythons.items():
                # -P, or the files beside it would shadow the packages that it imports.
                command = [
                    python,
                    "-P",
                    Path(__file__).with_name("ai_client.py"),
                    name,
                    provider.url,
                    folder,
                ]
                output = subprocess.check_output(command, env=ENVIRONMENT, timeout=120)
                medians[name].append(float(output.split()[-1]))

    ms = {name: statistics.median(found) for name, found in medians.items()}
    for name, label in (("httpx", "Bare httpx"), ("litellm", "LiteLLM's router")):
        if name in ms:
            figure = f"{ms['bridge']:.2f} ms, {ms['bridge'] / ms[name]:.2f} times"
            yield Row("One AI request", figure, f"{label}: {ms[name]:.2f} ms")
