"""The history and its sums, on a clock that the test moves."""

import asyncio
from collections import Counter
from datetime import date
from random import Random

import pytest

from bridge.ledger.calls import Calls
from bridge.ledger.history import RUNNING_SPANS
from bridge.ledger.records import INTERRUPTED, Account, Asker, Limit
from bridge.ledger.summary import TOP_PLAYERS
from tests.clocks import run_for_a_day
from tests.ledger.test_ledger import Books
from tests.rigs.usage_history import player, record_question

DAY = 86_400


@pytest.fixture
def books(tmp_path):
    books = Books(tmp_path / "state")
    yield books
    books.state.close()


def ask(books, number, usd=0, name=None):
    who = player(number)
    record_question(books.ledger, Asker("!ai", who.uuid, name or who.name), usd=usd)


def assert_is_the_plain_sum(summary, today, spent):
    """`spent` has the day, the player's UUID and the dollars of each charge."""
    for span in RUNNING_SPANS:
        by_uuid = Counter()
        for day, uuid, usd in spent:
            if 0 <= (today - day).days < span:
                by_uuid[uuid] += usd
        assert summary.breakdown(span).total.usd == by_uuid.total()
        del by_uuid[INTERRUPTED.player_uuid]
        ranking = summary.rankings[span]
        assert {uuid: totals.usd for uuid, totals in ranking.by_uuid.items()} == by_uuid
        assert ranking.top() == [uuid for uuid, _usd in by_uuid.most_common(TOP_PLAYERS)]


@pytest.mark.parametrize("seed", range(5))
async def test_the_running_totals_equal_a_plain_sum_whatever_happens(books, seed):
    random, spent = Random(seed), []

    def today():
        return date.fromtimestamp(books.now)

    def ask_or_set_the_clock():
        if random.random() < 0.1:
            books.now += random.choice([-8, -1, -0.3, 0.3, 1, 1, 4, 25]) * DAY
            return
        number, usd = random.randrange(30), random.randrange(1, 10**9)
        asker = Asker("!ai", player(number).uuid, random.choice(["Ann", "Bob", "Cy", ""]))
        record_question(books.ledger, asker, random.choice(["main.m", "main.n"]), usd=usd)
        spent.append((today(), asker.player_uuid, usd))

    for _round in range(25):
        if random.random() < 0.2:  # The bridge is killed with a call in flight.
            books.ledger.set_held(Limit(Account("key:main"), -1, unit="usd"), 7)
            spent.append((today(), INTERRUPTED.player_uuid, 7))
            books.restart()
        summing = asyncio.create_task(books.ledger.history.running_totals())
        for _ in range(15):
            ask_or_set_the_clock()
            await asyncio.sleep(random.choice([0, 0.001]))
        await summing

        assert_is_the_plain_sum(await books.ledger.history.running_totals(), today(), spent)


@pytest.mark.parametrize("days_later", [0, 1])
async def test_what_is_asked_while_the_rows_are_being_summed_counts_once(books, days_later):
    for _day in range(3):
        books.now += DAY
        for number in range(450):
            ask(books, number)
    summing = asyncio.create_task(books.ledger.history.running_totals())
    await asyncio.sleep(0)
    books.now += days_later * DAY

    meanwhile = 0
    while not summing.done():
        ask(books, meanwhile % 500)
        meanwhile += 1
        await asyncio.sleep(0.001)

    assert summing.result().breakdown(7).total.requests == 3 * 450 + meanwhile


async def test_a_sum_that_was_cancelled_is_never_shown(books):
    ask(books, 1)
    books.now += 5 * DAY
    summing = asyncio.create_task(books.ledger.history.running_totals())
    await asyncio.sleep(0)
    summing.cancel()

    summary = await books.ledger.history.running_totals()

    assert summary.breakdown(7).total.requests == 1


async def test_once_the_totals_are_made_they_are_read_without_the_disk(books, monkeypatch):
    await books.ledger.history.running_totals()
    monkeypatch.delattr(type(books.state), "load")
    ask(books, 1, usd=2)

    summary = await books.ledger.history.running_totals()

    assert summary.rankings[90].top() == [player(1).uuid]


async def test_a_name_means_whoever_last_asked_under_it(books):
    for number, name in [(1, "First"), (1, "Taken"), (1, "Newest"), (2, "Taken")]:
        books.now += DAY
        ask(books, number, name=name)
    books.restart()

    summary = await books.ledger.history.running_totals()

    assert summary.find_player("FIRST").name == "Newest"
    assert summary.find_player("taken").uuid == player(2).uuid
    assert summary.find_player("Nobody") is None


async def test_a_question_with_no_name_does_not_erase_the_name(books):
    ask(books, 1)
    record_question(books.ledger, Asker("!ai", player(1).uuid))
    books.restart()

    summary = await books.ledger.history.running_totals()

    assert summary.name_of(player(1).uuid) == player(1).name


@pytest.mark.parametrize(("has_run_for_a_day", "kept"), [(False, 1), (True, 0)])
async def test_after_ninety_days_figures_are_hidden_and_only_a_trusted_clock_deletes_them(
    books, has_run_for_a_day, kept
):
    async def counts(days_later):
        books.now = start + days_later * DAY
        books.restart()
        summary = await books.ledger.history.running_totals()
        return summary.breakdown(90).total.requests, books.ledger.daily.calls("main.m", 90).count

    start = books.now
    ask(books, 1)
    books.ledger.daily.add_calls("main.m", Calls.one_answer(1))
    run_for_a_day(books.state, start + 89 * DAY)
    assert await counts(89) == (1, 1)

    if has_run_for_a_day:
        run_for_a_day(books.state, start + 90 * DAY)

    assert await counts(90) == (0, 0)
    assert await counts(0) == (kept, kept)


def test_the_usual_and_the_slow_time_are_close_to_the_true_ones():
    random = Random(1)
    times = sorted(random.lognormvariate(0.7, 0.8) for _ in range(2000))
    calls = Calls(5, failures=5)
    for seconds in times:
        calls = calls.plus(Calls.one_answer(seconds))

    assert calls.usual_seconds == pytest.approx(times[1000], rel=0.1)
    assert calls.slow_seconds == pytest.approx(times[1900], rel=0.1)


@pytest.mark.parametrize("seconds", [0, 0.02, 1, 2.5, 500])
def test_a_single_answer_shows_its_own_time(seconds):
    calls = Calls(1, failures=1).plus(Calls.one_answer(seconds))

    assert calls.usual_seconds == calls.slow_seconds == seconds
