"""Answers `/healthz` and `/metrics`. Neither names a player."""

from collections.abc import Iterator, Mapping, Sequence
from http import HTTPStatus
from itertools import accumulate

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from bridge.ai.billing.metering import model_limits
from bridge.ai.billing.prices import budget_of
from bridge.ai.routing.health import ModelState
from bridge.ai.stats import ANSWERED, WAIT_BOUNDS
from bridge.common.errors import AiErrorKind
from bridge.features.gateway.requests import ClientRequest
from bridge.host import Host
from bridge.ledger.calls import LATENCY_BOUNDS


async def health(host: Host) -> web.Response:
    """Return 200 if all is well, or else 503 with the problems.

    It needs no token, so it names each problem by one word only.
    """
    problems = [*await host.problems()]
    status = HTTPStatus.SERVICE_UNAVAILABLE if problems else HTTPStatus.OK
    return web.json_response({"ok": not problems, "problems": problems}, status=status)


async def metrics(host: Host, _request: ClientRequest) -> web.Response:
    """Return the metrics in Prometheus's text format."""
    headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
    return web.Response(body=generate_latest(Metrics(host)), headers=headers)


class Metrics(Collector):
    """A Prometheus collector that reads the host's state at each scrape."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def collect(self) -> Iterator[Metric]:
        """Yield every metric, with its current value."""
        host = self._host
        ai = host.ai
        for name, description, number in (
            ("answering", "1 if questions are answered, even on a full disk", not host.obstacles()),
            ("rcon_up", "1 if the server can be reached over RCON", not host.game.problem),
            ("players_online", "The number of players online", len(host.game.roster.online)),
            ("requests_active", "The number of AI requests in flight", ai.queue.active),
            ("requests_queued", "The number of AI requests in the queue", ai.queue.waiting),
        ):
            yield GaugeMetricFamily(f"aidbwapi_{name}", description, float(number))
        yield from self._request_metrics()
        yield from self._model_and_budget_metrics()
        yield from self._call_metrics()

    def _call_metrics(self) -> Iterator[Metric]:
        """Yield each model's calls and failures since the start, and its histogram of latency."""
        ended = CounterMetricFamily(
            "aidbwapi_model_calls", "Requests sent to the model", labels=["model"]
        )
        failed = CounterMetricFamily(
            "aidbwapi_model_failures", "Requests to the model that failed", labels=["model"]
        )
        latency = HistogramMetricFamily(
            "aidbwapi_model_latency_seconds",
            "The time that the model takes to answer",
            labels=["model"],
        )
        for model_id in self._host.config.models:
            calls = self._host.ledger.daily.calls_since_start[model_id]
            ended.add_metric([model_id], calls.count)
            failed.add_metric([model_id], calls.failures)
            buckets = _buckets(LATENCY_BOUNDS, calls.latencies)
            latency.add_metric([model_id], buckets, calls.total_seconds)
        yield from (ended, failed, latency)

    def _model_and_budget_metrics(self) -> Iterator[Metric]:
        """Yield each model's state and requests today, and each key name's spending and budget."""
        ai = self._host.ai
        used = self._host.ledger.used
        models = self._host.config.chat_models
        keys = self._host.config.providers
        is_up = {m.id: ai.health.outlook(m).state is ModelState.READY for m in models}
        sent = {model.id: used(model_limits(model)[0]) for model in models}
        spent = {name: used(budget_of(key)) for name, key in keys.items()}
        budgets = {name: key.budget for name, key in keys.items() if key.budget is not None}
        yield _labelled_gauge("model_up", "1 if the model is ready", "model", is_up)
        yield _labelled_gauge(
            "model_requests_today", "Requests sent to the model today", "model", sent
        )
        yield _labelled_gauge("month_spent_dollars", "Dollars spent this month", "key_name", spent)
        yield _labelled_gauge(
            "month_budget_dollars", "The monthly budget in dollars", "key_name", budgets
        )

    def _request_metrics(self) -> Iterator[Metric]:
        """Yield the count of AI requests by outcome, and the histogram of their waits."""
        stats = self._host.ai.stats
        ended = CounterMetricFamily(
            "aidbwapi_requests", "AI requests that have ended", labels=["outcome"]
        )
        # The two usual outcomes are reported even at zero, or a rate would miss the first of each.
        for outcome in dict.fromkeys([ANSWERED, AiErrorKind.ALL_FAILED, *stats.outcomes]):
            ended.add_metric([outcome.lower()], stats.outcomes[outcome])
        yield ended
        yield HistogramMetricFamily(
            "aidbwapi_wait_seconds",
            "The time from a request to its complete answer, including the queue and any failover",
            buckets=_buckets(WAIT_BOUNDS, stats.waits),
            sum_value=stats.seconds_waited,
        )


def _buckets(bounds: Sequence[float], counts: Sequence[int]) -> list[tuple[str, float]]:
    """Return a histogram's buckets as Prometheus wants them: each includes those before it."""
    return [*zip(map(floatToGoString, bounds), accumulate(counts), strict=True)]


def _labelled_gauge(
    name: str, description: str, label: str, numbers: Mapping[str, float]
) -> Metric:
    """Return a gauge with one sample for each value of its label."""
    family = GaugeMetricFamily(f"aidbwapi_{name}", description, labels=[label])
    for label_value, number in numbers.items():
        family.add_metric([label_value], float(number))
    return family
