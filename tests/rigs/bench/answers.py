"""Measures whether an answer comes, how soon and at what cost, beside LiteLLM's router.

The bridge has its default settings. Times run from a player's chat line to the answer in chat.
LiteLLM has its defaults, an ordered fallback and the same 60 s timeout, and is called directly. It
sees each mock as a plain OpenAI-compatible URL, so its tables of known models cannot help it.

The rejected requests go through the gateway. One counts as handled if the right model answers (or
none, for a moderated prompt), and if a request that needed a fix takes only one try the next time.
The cases are rebuilt from public reports, and the bridge was written with them in view.

When a crowd asks, the first word of each answer comes after a tenth of its time, and the wait is
until the last word. The time to the first line is the median of five questions to SmolLM2-135M.
The two 503 errors go to the first two of 20 questions.

In the budget test, LiteLLM sends all 100 questions at once, and the bridge sends as many as the
budget allows. The mocks bill each request as it arrives. After a kill the bridge counts the worst
case of each request in flight, which is why it stops well short of the budget.
"""

import contextlib
import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random
from statistics import median
from typing import Any

import httpx

from bridge.ai.replies.classify import classify
from tests.harness import KEY, Daemon, cases, shell, shell_data, write_keys, write_settings
from tests.mock_provider import MockProvider, Received, completion, failure, free_port
from tests.rigs import dialect_cases, local_model
from tests.rigs.bench.measuring import Row, running
from tests.rigs.bench.router import Router, litellm_router
from tests.rigs.paid_provider import PaidModel, paid_key
from tests.standin import Server

_CROWD, _ANSWER_SECONDS, _ANSWER_WORDS = 40, 8, 40
_ASKERS, _KILLS = 100, 5
_BUDGET, _TOKEN_CAP, _PRICE = 0.25, 150_000, {"input": 2, "output": 8}

Mocks = Callable[[], MockProvider]


def measure(peers: str | None) -> Iterator[Row]:
    for part in (_dialects, _crowd, _hang, _blips, _first_line, _budget):
        with contextlib.ExitStack() as stack:
            router = stack.enter_context(litellm_router(peers)) if peers else None
            yield from part(
                lambda s=stack: s.enter_context(contextlib.closing(MockProvider())), router
            )


def _dialects(mock: Mocks, router: Router | None) -> Iterator[Row]:
    port, ours, theirs, answered = free_port(), 0, 0, 0
    settings = f"[gateway]\nenabled = true\nport = {port}"
    with running(lambda server: write_settings(server.folder, settings)) as (server, _):
        token = shell_data(server.folder, "gateway", "add", "bench")["token"]
        options = {"headers": {"Authorization": f"Bearer {token}"}, "trust_env": False}

        def ask_bridge(body: Any) -> str | None:
            reply = httpx.post(f"http://127.0.0.1:{port}/v1/chat/completions", json=body, **options)
            return reply.json()["choices"][0]["message"]["content"] if reply.is_success else None

        for case in dialect_cases.CASES:
            first, second = mock(), mock()
            write_keys(server.folder, first=first.url, second=second.url)
            shell(server.folder, "reload")
            ours += not dialect_cases.fault(case, ask_bridge, first, second)
            if router:
                first, second = mock(), mock()
                ask = partial(_ask_router, router, [first.url, second.url])
                theirs += not dialect_cases.fault(case, ask, first, second)
                answered += case["expect"] == "same_model" and bool(second.requests)
    total = len(dialect_cases.CASES)
    beside = f"LiteLLM: {theirs}; it sends {answered} more to the second model" if router else ""
    yield Row(
        "Requests that a provider rejects, handled correctly",
        f"{ours} of {total}",
        beside,
        "All",
        ours == total,
    )

    replies = cases("provider-replies")
    right = sum(map(_is_read_right, replies))
    yield Row(
        "Providers' replies classified correctly",
        f"{right} of {len(replies)}",
        "",
        "All",
        right == len(replies),
    )


def _is_read_right(case: Any) -> bool:
    result = classify(case["status"], case["headers"], case["body"].encode(), 1_800_000_000)
    wait = result.wait_seconds and round(result.wait_seconds, 3)
    found = {"outcome": result.outcome.name.lower(), "text": result.text or None, "wait_s": wait}
    return found == case["expect"]


def _crowd(mock: Mocks, router: Router | None) -> Iterator[Row]:
    provider = mock()
    provider.behaviour = PaidModel(_ANSWER_WORDS, _ANSWER_SECONDS).in_real_time
    beside = ""
    if router:
        beside = f"LiteLLM: {max(_ask_all(router, [provider.url], _CROWD)):.1f} s"
    for label, entry in (("no budget", provider.url), ("$5", paid_key(provider.url, 5))):
        with running(lambda server, key=entry: write_keys(server.folder, only=key)) as (server, _):
            waits = _ask_in_chat(server, _CROWD, is_whole=True)
        times = max(waits) / _ANSWER_SECONDS if len(waits) == _CROWD else float("inf")
        what = (
            f"{_CROWD} players ask at once, with {label}, and an answer takes {_ANSWER_SECONDS} s"
        )
        figure = f"{max(waits):.1f} s, {times:.2f} answers' time"
        yield Row(f"{what}: the longest wait", figure, beside, "1.5", times <= 1.5)


def _hang(mock: Mocks, router: Router | None) -> Iterator[Row]:
    hung, good = mock(), mock()
    hung.hold()
    good.replies("Fine")
    with running(lambda s: write_keys(s.folder, hung=hung.url, good=good.url)) as (server, _):
        (first,), (following,) = _ask_in_chat(server, 1), _ask_in_chat(server, 1, "Next")
    beside = ""
    if router:
        waits = _ask_all(router, [hung.url, good.url], 1)
        beside = f"LiteLLM: {waits[0]:.1f} s" if waits else "LiteLLM: none within 70 s"
    figure, is_met = (
        f"{first:.1f} s, and {following:.2f} s for the next",
        first <= 8 and following < 1,
    )
    yield Row(
        "The first model hangs: the wait for an answer", figure, beside, "8 s, then at once", is_met
    )


def _blips(mock: Mocks, router: Router | None) -> Iterator[Row]:
    def limited(provider: MockProvider, **headers: int) -> None:
        starts: list[float] = []

        def respond(_request: Received) -> object:
            starts.append(time.monotonic())
            return failure(429, **headers) if starts[-1] < starts[0] + 5 else completion("Fine")

        provider.behaviour = respond

    def down(provider: MockProvider) -> None:
        provider.replies(failure(503), failure(503), "Fine")

    for label, set_up in (
        ("429s for 5 s", partial(limited, retry_after=5)),
        ("429s that name no wait, for 5 s", limited),
        ("two 503s", down),
    ):
        set_up(provider := mock())
        with running(lambda s, url=provider.url: write_keys(s.folder, only=url)) as (server, _):
            waits = _ask_in_chat(server, 20)
        beside = ""
        if router:
            set_up(provider)
            beside = f"LiteLLM: {_answered(_ask_all(router, [provider.url], 20))}"
        yield Row(
            f"One model gives {label}: answered", _answered(waits), beside, "All", len(waits) == 20
        )


def _first_line(_mock: Mocks, _router: Router | None) -> Iterator[Row]:
    model = local_model.get_model(local_model.SMALLEST)
    with local_model.serving(local_model.get_server(), model) as (url, key):
        entry = {"name": "m", "params": {"max_tokens": 150, "ignore_eos": True, "seed": 1}}
        keys = {"local": {"apiUrl": url, "apiKey": key, "models": [entry]}}
        with running(lambda server: write_keys(server.folder, **keys)) as (server, _):
            times = []
            for number, topic in enumerate(["wolves", "redstone", "farms", "mines", "villages"]):
                player, start = server.join(f"Player{number}"), time.perf_counter()
                player.chat(f"!ai Tell me all about {topic}")
                first = player.wait_for("[AiDb]", timeout=60)
                first_at = time.perf_counter() - start
                while not ("cut off" in first.text or "[more]" in first.text):
                    first = player.wait_for("[AiDb]", timeout=60)
                times.append((first_at, time.perf_counter() - start))
    first_at, whole = (median(column) for column in zip(*times, strict=True))
    shares = [first / whole for first, whole in times]
    figure = f"{first_at:.2f} s of {whole:.2f} s; {median(shares):.0%}, at worst {max(shares):.0%}"
    what = "Real llama.cpp, 150 tokens: the first line in chat"
    yield Row(what, figure, "", "A third", median(shares) <= 1 / 3)


class _Till:
    """Bills each request as it arrives, whether or not anyone stays for the answer."""

    def __init__(self) -> None:
        self._random = Random(1)
        self.bills: list[tuple[int, int]] = []

    def __call__(self, request: Received) -> object:
        prompt = len(json.dumps(request.body)) // 3
        written = min(request.body.get("max_tokens", 2048), self._random.randint(200, 2500))
        self.bills.append((prompt, written))
        time.sleep(self._random.uniform(0.05, 0.3))
        usage = {"prompt_tokens": prompt, "completion_tokens": written}
        return (
            200,
            {},
            completion("Fine")[2] | {"usage": usage | {"total_tokens": prompt + written}},
        )

    @property
    def usd(self) -> float:
        return sum(p * _PRICE["input"] + w * _PRICE["output"] for p, w in self.bills) / 1e6


def _budget(mock: Mocks, router: Router | None) -> Iterator[Row]:
    paid, free, random = mock(), mock(), Random(1)
    paid.behaviour, free.behaviour = _Till(), _Till()

    def prepare(server: Server) -> None:
        entry = {"apiUrl": paid.url, "apiKey": KEY, "models": [{"name": "m", "price": _PRICE}]}
        write_keys(server.folder, paid=entry | {"monthlyBudgetUsd": _BUDGET}, free=free.url)
        limits = f"cooldownSeconds = 0\nserverDailyTokens = {_TOKEN_CAP}"
        write_settings(server.folder, f'[[triggers]]\nprefix = "!ai"\n{limits}')

    with running(prepare) as (server, daemon), contextlib.ExitStack() as daemons:
        players = [server.join(f"Player{number}") for number in range(_ASKERS)]
        for turn in range(_KILLS + 1):
            before = [len(player.messages) for player in players]
            for player in players:
                player.chat(f"!ai question {turn} of {player.name}")
            if turn < _KILLS:
                time.sleep(random.uniform(0.2, 0.5))
                daemon.kill()
                daemons.callback((daemon := Daemon(server.folder)).kill)
                daemon.wait_for("Connected")
        while any(len(player.messages) == n for player, n in zip(players, before, strict=True)):
            time.sleep(0.1)
    usd = paid.behaviour.usd
    tokens = sum(map(sum, paid.behaviour.bills + free.behaviour.bills))
    beside = ""
    if router:
        paid.behaviour = _Till()
        rates = {f"{side}_cost_per_token": price / 1e6 for side, price in _PRICE.items()}
        model = {"api_base": paid.url, "max_budget": _BUDGET, "budget_duration": "30d", **rates}
        _ask_all(router, [model, free.url], _ASKERS)
        beside = f"LiteLLM, with no kills: ${paid.behaviour.usd:.3f}"
    what = f"{_ASKERS} askers, ${_BUDGET} and {_TOKEN_CAP:,} tokens allowed, {_KILLS} kills: billed"
    is_met = _BUDGET / 2 < usd <= _BUDGET and _TOKEN_CAP / 2 < tokens <= _TOKEN_CAP
    yield Row(what, f"${usd:.3f} and {tokens:,} tokens", beside, "Never over", is_met)


def _ask_in_chat(
    server: Server, size: int, name: str = "Player", *, is_whole: bool = False
) -> list[float]:
    """Return the waits of those who were answered. `is_whole` waits for the last word too."""
    players = [server.join(f"{name}{n}") for n in range(size)]

    def wait_of(player: Any) -> float | None:
        text = player.wait_for("[AiDb]", timeout=400).text
        while is_whole and 0 < text.count("Fine") < _ANSWER_WORDS:
            text += player.wait_for("Fine", timeout=400).text
        return time.perf_counter() - start if "Fine" in text else None

    start = time.perf_counter()
    for player in players:
        player.chat(f"!ai I am {player.name}")
    with ThreadPoolExecutor(size) as threads:
        return [*filter(None, threads.map(wait_of, players))]


def _ask_router(router: Router, urls: list[str], body: Any) -> str | None:
    return router(urls, [body])[0][0]


def _ask_all(router: Router, models: list[Any], size: int) -> list[float]:
    bodies = [{"messages": [{"role": "user", "content": f"I am {n}"}]} for n in range(size)]
    return [seconds for text, seconds in router(models, bodies) if text]


def _answered(waits: list[float]) -> str:
    return f"{len(waits)} of 20" + (f", the last after {max(waits):.1f} s" if waits else "")
