"""The tables of problems, alerts and metrics."""

import asyncio
import tempfile
from enum import StrEnum
from pathlib import Path

from prometheus_client.core import Metric

from bridge.common.paths import Paths
from bridge.common.problems import Problem
from bridge.features import build_host
from bridge.features.alerts.kinds import AlertKind
from bridge.features.gateway.monitoring import Metrics
from tests.harness import write_keys
from tests.mock_provider import dead_url
from tests.rigs.manual import table
from tests.rigs.manual.attribute_docs import attribute_docs


def render(name: str) -> str:
    return {"problems": _problems, "alerts": _alerts, "metrics": _metrics}[name]()


def _problems() -> str:
    return table(("Problem", "What it means"), _described_members(Problem))


def _alerts() -> str:
    return table(("`event`", "When it is sent"), _described_members(AlertKind))


def _described_members(enum: type[StrEnum]) -> list[tuple[str, str]]:
    docs = attribute_docs(enum)
    return [(f"`{member}`", docs[member.name]) for member in enum]


def _metrics() -> str:
    rows = []
    for metric in asyncio.run(_collect_metrics()):
        name = f"{metric.name}_total" if metric.type == "counter" else metric.name
        labels = ", ".join(f"`{label}`" for label in metric.samples[0].labels if label != "le")
        rows.append((f"`{name}`", metric.type, labels, metric.documentation))
    return table(("Metric", "Type", "Label", "What it measures"), rows)


async def _collect_metrics() -> list[Metric]:
    """Return the metrics of a bridge with a model and a budget, so that each one has a sample."""
    with tempfile.TemporaryDirectory() as folder:
        paths = Paths(Path(folder))
        paths.properties.touch()
        provider = {"apiUrl": dead_url(), "models": [{"name": "m"}], "monthlyBudgetUsd": 5}
        write_keys(paths.root, main=provider)
        async with build_host(paths).open() as host:
            return list(Metrics(host).collect())
