"""Times the admin page on a small server and on a very large one, and chat while pages load.

Two daemons take turns to serve each page 30 times, over HTTP with no browser. The small server has
5 players, 2 days of history, 10 logged questions and 1 report. The large one has 10,000 players,
90 days, 10,000 questions and 500 reports. Chat is timed with 200 pings while every page is loaded
in a loop.
"""

import contextlib
import json
import threading
import time
from collections.abc import Iterator
from functools import partial
from statistics import median

import httpx

from bridge.common.paths import Paths
from bridge.features.oversight.questions import MAX_LOGGED_QUESTIONS, Entry, Questions
from bridge.features.oversight.reports import MAX_REPORTS, Report, Reports
from bridge.features.oversight.search_words import SearchWords
from bridge.state.database import State
from tests.harness import shell, shell_data, write, write_keys
from tests.mock_provider import dead_url
from tests.ports import free_port
from tests.rigs.bench.measuring import Row, percentile, reply_ms, running, seconds_for
from tests.rigs.browser import VIEWS
from tests.rigs.usage_history import fill_history, player
from tests.standin import Server

_PATHS = VIEWS | {
    "overview of 90 days": "/?days=90",
    "log of one player": "/questions?player=Player7",
}
_CACHED_PLAYERS = 1000  # The server keeps no more in usercache.json.
_ASKS_OF_A_WORD = 5
_LOADS = 30
_PINGS = 200
_SECONDS_BETWEEN_PINGS = 0.02
_MOST_ADDED_MS = 50  # One tick of the game.


def measure(_peers: str | None) -> Iterator[Row]:
    small = partial(_fill, players=5, days=2, questions=10, reports=1)
    large = partial(
        _fill, players=10_000, days=90, questions=MAX_LOGGED_QUESTIONS, reports=MAX_REPORTS
    )
    with (
        running(small, once_started=partial(_remember, players=5)) as (small_server, _),
        running(large, once_started=partial(_remember, players=10_000)) as (large_server, _),
        _logged_in(small_server) as small_page,
        _logged_in(large_server) as large_page,
    ):
        for name, path in _PATHS.items():
            # They take turns, so that whatever else the machine does slows both alike.
            pairs = [
                (_load_ms(small_page, path), _load_ms(large_page, path)) for _ in range(_LOADS)
            ]
            small_ms, large_ms = map(median, zip(*pairs, strict=True))
            yield Row(
                f"Admin page, {name}: 10,000 players and 90 days, median",
                f"{large_ms:.1f} ms",
                f"5 players and 2 days: {small_ms:.1f} ms",
                "under twice",
                large_ms < 2 * small_ms,
            )
        yield _chat_beside(large_server, large_page)


def _fill(server: Server, *, players: int, days: int, questions: int, reports: int) -> None:
    """Give a server its history, a note, and a day of questions, topics and reports."""
    write_keys(server.folder, main=dead_url())
    write(Paths(server.folder).notes / "rules.md", "# Land\n\nClaim land with a golden shovel.")
    shell(server.folder, "db", "save")  # This creates the state.
    fill_history(server.folder, players=players, days=days, active=min(players, 1000))
    with contextlib.closing(State(Paths(server.folder).state)) as state:
        log, reported, searches = Questions(state), Reports(state), SearchWords(state)
        for number in range(questions):
            who, when = player(number % players), time.time() - 86_400 * number / questions
            texts = f"How do I claim plot {number}?", "Use a stick.", "main.m", "model"
            log.add(who.uuid, Entry(when, who.name, "!ai", True, "answered", 900, 0.001, *texts))
            word = f"topic{number // _ASKS_OF_A_WORD}"
            searches.add(who.uuid, {word: word}, when)
            if number < reports:
                names = (who.name, who.uuid) * 2
                reported.add(Report(f"{number:08x}", when, *names, "!ai", True, *texts, []))


def _remember(server: Server, *, players: int) -> None:
    """List the players in the server's cache of names."""
    expiry = "2099-01-01 00:00:00 +0000"
    known = [player(number) for number in range(min(players, _CACHED_PLAYERS))]
    entries = [{"name": one.name, "uuid": one.uuid, "expiresOn": expiry} for one in known]
    write(server.folder / "usercache.json", json.dumps(entries))


@contextlib.contextmanager
def _logged_in(server: Server) -> Iterator[httpx.Client]:
    link = httpx.URL(shell_data(server.folder, "web", str(free_port()))["url"])
    with httpx.Client(base_url=link.join("/"), follow_redirects=True, trust_env=False) as browser:
        browser.get(link).raise_for_status()
        yield browser


def _load_ms(browser: httpx.Client, path: str) -> float:
    return 1000 * seconds_for(lambda: browser.get(path).raise_for_status())


def _chat_beside(server: Server, browser: httpx.Client) -> Row:
    """Time replies in chat, first alone and then while the pages are loaded without a pause."""
    steve, is_done = server.join("Steve"), threading.Event()

    def slow_reply_ms(label: str) -> float:
        waits = []
        for number in range(_PINGS):
            word = f"{label}{number}"
            waits.append(reply_ms(server, steve, f"!ping {word}", f"pong-{word}-end"))
            time.sleep(_SECONDS_BETWEEN_PINGS)
        return percentile(waits, 0.99)

    def keep_loading() -> None:
        while not is_done.is_set():
            for path in _PATHS.values():
                _load_ms(browser, path)

    alone = slow_reply_ms("alone")
    loader = threading.Thread(target=keep_loading)
    loader.start()
    try:
        beside = slow_reply_ms("beside")
    finally:
        is_done.set()
        loader.join()
    return Row(
        "A reply in chat while those pages load without a pause, p99",
        f"{beside:.1f} ms",
        f"with no page: {alone:.1f} ms",
        f"under {_MOST_ADDED_MS} ms more",
        beside - alone < _MOST_ADDED_MS,
    )
