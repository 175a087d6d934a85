"""Nothing stored is lost because the clock was wrong for a while."""

import asyncio
import contextlib
from datetime import datetime

import pytest

from bridge.ai.gate import Gate
from bridge.common.player import Player
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Account, Asker, Limit
from bridge.state import clock_log, error_log
from bridge.state.database import State
from tests.clocks import run_for_a_day
from tests.harness import until

DAY = 86_400
NOON = datetime(2030, 6, 15, 12).timestamp()
STEVE = Player("Steve", "uuid-1")
DAILY = Limit(Account("daily"), 100)
WEEKLY = Limit(Account("weekly"), 100, seconds=7 * DAY)
BUDGET = Limit(Account("key:a"), 100, unit="usd")
JUMPS = [[40], [-40], [1], [-3], [3650], [-3650], [40, 400], [-90, 90, 0, -90, 90], [40, 0] * 10]


class Books:
    def __init__(self, path):
        self.path, self.now = path, NOON
        self.state = State(path)
        run_for_a_day(self.state, NOON - DAY)
        self.restart()

    def restart(self):
        self.state.close()
        self.state = State(self.path)
        self.ledger = Ledger(self.state, lambda: self.now)
        self.gate = Gate(self.state, lambda: self.now)

    def ask(self, usd=1):
        with self.ledger.reserve(Asker("!ai"), [DAILY, WEEKLY]) as reservation:
            self.ledger.charge(reservation, "a.m", 10, usd, BUDGET)
            self.ledger.settle(reservation, "a.m")

    def look(self):
        used = [self.ledger.used(limit) for limit in (DAILY, WEEKLY, BUDGET)]
        return used, [self.ledger.usage(ago) for ago in range(30)], self.gate.muted()


@pytest.fixture
def books(tmp_path):
    books = Books(tmp_path / "state")
    yield books
    books.state.close()


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("jumps", JUMPS, ids=str)
def test_looking_under_a_wrong_clock_changes_nothing(books, jumps, restarts):
    for days in (-10, -1, 0):
        books.now = NOON + days * DAY
        books.ask()
    books.gate.mute(STEVE, 3600)
    before = books.look()

    for days in jumps:
        books.now = NOON + days * DAY
        if restarts:
            books.restart()
        books.state.clock_log.add(books.now)
        books.look()
    books.now = NOON
    books.restart()

    assert before[0] == [1, 2, 3]
    assert books.look() == before


@pytest.mark.parametrize("jumps", JUMPS, ids=str)
def test_asking_under_a_wrong_clock_erases_no_count_and_counts_each_dollar_once(books, jumps):
    books.ask(3)

    for days in jumps:
        books.now = NOON + days * DAY
        books.ask()
    books.now = NOON
    books.restart()

    in_may = jumps.count(-40)  # May might truly have ended, so its dollars stay in it.
    assert books.ledger.used(DAILY) == 1 + jumps.count(0)
    assert books.ledger.used(WEEKLY) >= 1 + jumps.count(0)
    assert books.ledger.used(BUDGET) == 3 + len(jumps) - in_may

    for month in range(7, 13):
        books.now = datetime(2030, month, 1, 12).timestamp()
        assert books.ledger.used(BUDGET) == 0
        books.ask()
        books.now += 26 * DAY
        assert books.ledger.used(BUDGET) == 1


def test_a_clock_that_ran_fast_into_the_next_month_leaves_that_month_empty(books):
    for day in (26, 27, 28, 29):
        books.now = datetime(2030, 6, day, 0, 10).timestamp() + 4 * DAY
        books.ask()
    books.now -= 4 * DAY
    books.ask()
    assert books.ledger.used(BUDGET) == 5

    books.now = datetime(2030, 7, 1, 12).timestamp()

    assert books.ledger.used(BUDGET) == 0


@pytest.mark.parametrize("days_slow", [[1], [30], [30, 0.1]], ids=str)
@pytest.mark.parametrize("day", [1, 20])
def test_a_clock_that_is_slow_for_a_while_loses_nothing_of_a_new_month(books, day, days_slow):
    books.ask(3)
    books.now = datetime(2030, 7, 1, 1).timestamp()
    books.ask(4)
    books.now = true_time = datetime(2030, 7, day, 1).timestamp()
    books.ask(1)

    for days in days_slow:
        books.now = true_time - days * DAY
        books.ask(0)
    books.now = true_time + 60
    books.restart()

    assert books.ledger.used(BUDGET) == 5


def test_a_mute_from_a_fast_clock_lasts_only_its_length_after_the_correction(books):
    books.now += 40 * DAY
    books.gate.mute(STEVE, 600)

    books.now = NOON
    assert books.gate.refusal(STEVE.uuid).retry_after == 600
    books.now += 600
    books.restart()
    assert books.gate.refusal(STEVE.uuid) is None

    run_for_a_day(books.state, books.now)
    assert books.gate.refusal(STEVE.uuid) is None
    books.now = NOON + 40 * DAY
    assert books.gate.refusal(STEVE.uuid) is None


def test_a_clock_that_was_fast_over_the_end_of_a_month_frees_nothing(books):
    books.now = last_evening = datetime(2030, 6, 30, 23).timestamp()
    books.ask(3)
    books.now += DAY
    books.ask()

    books.now = last_evening

    assert (books.ledger.used(DAILY), books.ledger.used(BUDGET)) == (1, 4)
    assert books.ledger.until_reset(DAILY) == books.ledger.until_reset(BUDGET) == 3600


def test_what_has_expired_is_deleted_after_the_daemon_has_run_for_a_day(books):
    books.ask(0)
    books.gate.mute(STEVE, 3600)
    books.ledger.daily.count_instant_answer()
    books.now += 100 * DAY
    books.restart()
    assert books.look() == ([0, 0, 0], [[]] * 30, {})

    run_for_a_day(books.state, books.now)
    books.restart()
    books.look()
    books.restart()

    assert books.state.sections() == ["clock"]


def test_a_mute_and_a_cool_down_from_a_fast_clock_do_not_wait_for_its_date(books):
    books.now += 400 * DAY
    books.ask()
    books.gate.mute(STEVE, 3600)

    books.now = NOON
    run_for_a_day(books.state, NOON)
    books.restart()

    assert books.gate.refusal(STEVE.uuid).retry_after == 3600
    assert books.ledger.wait(WEEKLY._replace(most=1)) == 7 * DAY


async def test_the_clock_is_trusted_only_after_a_day_of_readings(tmp_path, monkeypatch):
    monkeypatch.setattr(clock_log, "READING_SECONDS", 0)
    with contextlib.closing(State(tmp_path / "state")) as state:
        assert state.clock_log.earliest(NOON) == 0

        reading = asyncio.create_task(state.clock_log.keep_reading(lambda: NOON))
        await until(lambda: state.clock_log.earliest(NOON + DAY))
        reading.cancel()

        assert state.clock_log.earliest(NOON + DAY) == NOON


def test_the_error_files_that_are_kept_are_the_last_written(tmp_path, monkeypatch):
    errors = error_log.ErrorLog()
    years = [2040, 2041, 2030, 2001]

    for year in years:

        class Wrong(datetime):
            @classmethod
            def now(cls, zone, year=year):
                return datetime(year, 1, 1, tzinfo=zone)

        monkeypatch.setattr(error_log, "datetime", Wrong)
        errors.add("ai", "SERVER_ERROR", "a.m", "fault")
        errors.flush(tmp_path, keep_files=2)

    assert sorted(path.name[7:11] for path in tmp_path.iterdir()) == ["2001", "2030"]
