"""Fills a server's ledger with many players and days, through the calls that a question makes."""

import time
from contextlib import closing
from datetime import datetime, timedelta
from random import Random
from uuid import UUID

from bridge.ai.billing.call_counts import count_call
from bridge.ai.outcomes import Outcome
from bridge.common.paths import Paths
from bridge.common.player import Player
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Account, Asker, Limit
from bridge.state.database import State
from tests.clocks import run_for_a_day

_CALLS_A_DAY = 20


def player(number):
    return Player(f"Player{number}", str(UUID(int=number + 1, version=4)))


def record_question(ledger, asker, model="main.m", tokens=10, usd=0):
    budget = Limit(Account(f"key:{model.partition('.')[0]}"), -1, unit="usd")
    with ledger.reserve(asker) as reservation:
        ledger.charge(reservation, model, tokens, usd, budget)
        ledger.settle(reservation, model)


def fill_history(folder, *, players, days, active=None, models=("main.m",), now=None):
    """Let `active` players ask on each day up to today, in turns. No bridge may be running."""
    last = datetime.fromtimestamp(now or time.time())
    active, random = min(active or players, players), Random(1)
    moment = last.timestamp()
    with closing(State(Paths(folder).state)) as state:
        ledger = Ledger(state, lambda: moment)
        for day in range(days):
            moment = (last - timedelta(days - 1 - day)).timestamp()
            run_for_a_day(state, moment - 86_400)  # Old meters are then deleted, as in real life.
            for turn in range(day * active, (day + 1) * active):
                who, tokens = player(turn % players), random.randint(200, 3000)
                asker = Asker("!ai", who.uuid, who.name)
                record_question(ledger, asker, random.choice(models), tokens, tokens * 1e-6)
            for model in models:
                for _ in range(_CALLS_A_DAY):
                    outcome = Outcome.SERVER_ERROR if random.random() < 0.05 else Outcome.OK
                    count_call(ledger, model, outcome, random.lognormvariate(0.5, 0.5))
            for _ in range(random.randint(0, active // 2)):
                ledger.daily.count_instant_answer()
