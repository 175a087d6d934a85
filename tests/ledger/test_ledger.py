"""Limits, on a clock that the test moves."""

import contextlib
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge import Account, Limit, LimitError
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Asker
from bridge.state.database import State
from tests.clocks import run_for_a_day

STEVE = Asker("!ai", "uuid-1", "Steve")
OWN, EVERYONE = Account("!ai", "uuid-1"), Account("!ai")


class Books:
    def __init__(self, path):
        self.path, self.now = path, datetime(2030, 6, 1, 12).timestamp()
        self.state = State(path)
        self.restart()

    def restart(self):
        self.state.close()
        self.state = State(self.path)
        self.ledger = Ledger(self.state, lambda: self.now)

    def refusal(self, *limits):
        with pytest.raises(LimitError) as caught:
            self.ledger.spend(limits)
        return caught.value


@pytest.fixture
def books(tmp_path):
    books = Books(tmp_path / "state")
    yield books
    books.state.close()


def test_a_reservation_holds_a_place_and_costs_nothing_unless_it_is_settled(books):
    limit = Limit(OWN, 1, "{None} left for {wait}.")

    with books.ledger.reserve(STEVE, [limit]):
        assert str(books.refusal(limit)) == "{None} left for 12 h."

    assert (books.ledger.wait(limit), books.ledger.today(OWN)) == (0, (0, 0))


def test_a_question_of_several_rounds_takes_one_place_throughout(books):
    limit = Limit(OWN, 2)

    with books.ledger.reserve(STEVE, [limit]) as reservation:
        for tokens in (10, 5):
            books.ledger.charge(reservation, "a.m", tokens, 0, Limit(Account("key:a"), -1))
            books.ledger.settle(reservation, "a.m")
            assert books.ledger.used(limit) == 1
    books.restart()

    assert books.ledger.today(OWN) == books.ledger.today(EVERYONE) == (1, 15)
    assert books.ledger.usage(days_ago=0) == [(STEVE, "a.m", (1, 15), 0)]
    assert books.refusal(Limit(EVERYONE, 15, unit="tokens")).retry_after == 12 * 3600


def test_a_refusal_under_one_limit_counts_under_none(books):
    cool_down = Limit(OWN, 1, seconds=100)

    books.refusal(cool_down, Limit(EVERYONE, 0))

    assert (books.ledger.used(cool_down), books.ledger.today(OWN)) == (0, (0, 0))


def test_a_cool_down_counts_a_question_that_failed_and_outlasts_midnight_and_a_restart(books):
    cool_down = Limit(OWN, 1, seconds=86_400)
    with books.ledger.reserve(STEVE, [cool_down]):
        pass

    books.now += 80_000
    books.restart()

    assert books.refusal(cool_down).retry_after == 6400


def test_a_clock_that_is_set_back_makes_no_wait_longer_than_its_span(books):
    cool_down = Limit(OWN, 1, seconds=100)
    books.ledger.spend([cool_down])

    books.now -= 50
    assert books.refusal(cool_down).retry_after <= 100
    books.now -= 3600
    assert books.ledger.wait(cool_down) == 0


def test_a_clock_that_is_set_back_a_little_ends_a_wait_within_its_span(books):
    cool_down = Limit(OWN, 1, seconds=100)
    books.ledger.spend([cool_down])

    books.now -= 50
    books.now += books.refusal(cool_down).retry_after

    assert books.ledger.wait(cool_down) == 0


@pytest.mark.parametrize("days", [91, -91, 31, 2])
def test_a_jump_of_the_clock_makes_no_day_or_month_longer_and_frees_no_money(books, days):
    daily, budget = Limit(OWN, 1), Limit(Account("key:a"), 5, unit="usd")

    def pay(usd):
        with books.ledger.reserve(STEVE) as reservation:
            books.ledger.charge(reservation, "a.m", 0, usd, budget)

    pay(3)
    books.now += days * 86_400
    books.ledger.spend([daily])
    pay(2)
    books.now -= days * 86_400
    books.restart()

    assert books.ledger.wait(daily) <= 12 * 3600
    assert (books.ledger.used(budget), books.ledger.wait(budget)) == (5, 29.5 * 86_400)
    pay(0.5)
    books.now += 30 * 86_400
    assert books.ledger.used(budget) == 0


def test_a_clock_that_is_set_back_into_last_month_frees_nothing_of_this_one(books):
    budget = Limit(Account("key:a"), 5, unit="usd")
    for days, usd in ((0, 1), (31, 4), (-20, 0.1)):
        books.now += days * 86_400
        with books.ledger.reserve(STEVE) as reservation:
            books.ledger.charge(reservation, "a.m", 0, usd, budget)

    books.now += 20 * 86_400

    assert books.ledger.used(budget) == 4


def test_a_short_span_on_an_account_erases_nothing_that_a_long_one_needs(books):
    hourly, short = Limit(OWN, 3, seconds=3600), Limit(OWN, 1, seconds=10)
    for limit in (hourly, short, short):
        books.ledger.spend([limit])
        books.now += 20

    assert books.refusal(hourly).retry_after == 3540


def test_a_rate_of_tokens_is_refused_and_not_taken_for_one_of_requests(books):
    with pytest.raises(ValueError, match="by the day"):
        books.ledger.spend([Limit(OWN, 100, seconds=60, unit="tokens")])


def test_an_account_that_has_run_its_course_is_deleted(books):
    books.ledger.spend([Limit(OWN, 5), Limit(EVERYONE, 1, seconds=3 * 86_400)])

    books.now += 86_400
    run_for_a_day(books.state, books.now)
    books.ledger.today(OWN)
    books.restart()

    assert list(books.ledger.meters) == [EVERYONE]


@given(st.lists(st.floats(0, 40), max_size=40), st.integers(1, 5))
def test_no_span_holds_more_than_its_limit_and_the_wait_named_is_enough(
    tmp_path_factory, gaps, most
):
    books, times = Books(tmp_path_factory.mktemp("books") / "state"), []
    limit = Limit(OWN, most, seconds=60)
    with contextlib.closing(books.state):
        for gap in gaps:
            books.now += gap
            if wait := books.ledger.wait(limit):
                books.now += wait + 0.001
            books.ledger.spend([limit])
            times.append(books.now)

    assert all(late - early >= 60 for early, late in zip(times, times[most:], strict=False))
