import asyncio
import json
import shutil

import pytest

from bridge.ai.billing.prices import budget_of
from bridge.ai.messages import Tokens
from bridge.common.errors import BridgeError, LimitError
from bridge.common.paths import Paths
from bridge.ledger.records import Account, Limit
from tests.harness import NO_WAIT, until
from tests.mock_provider import completion, event, failure
from tests.rigs.ai_service import Rig, one_model

PRICE = {"input": 100, "output": 400}


def paid(url, budget, **entry):
    return one_model(url, **entry) | {"monthlyBudgetUsd": budget}


def spent(rig, name="paid"):
    return rig.ledger.used(budget_of(rig.config.providers[name]))


class Greedy:
    """Counts a token for each byte of the prompt, and writes up to the cap."""

    def __init__(self, **more):
        self.bills, self._more = [], more

    def __call__(self, request):
        used = len(json.dumps(request.body["messages"])), request.body["max_tokens"]
        self.bills.append(used)
        usage = dict(zip(("prompt_tokens", "completion_tokens"), used, strict=True))
        return 200, {}, completion("paid")[2] | {"usage": usage | self._more}

    @property
    def usd(self):
        return sum(prompt * 100 + written * 400 for prompt, written in self.bills) / 1e6


@pytest.fixture
def dear(make_provider):
    dear = make_provider()
    dear.behaviour = Greedy()
    return dear


async def test_a_crowd_never_passes_a_budget_and_the_other_keys_take_over(rig, dear, provider):
    await rig.start(paid=paid(dear.url, 3, price=PRICE), free=provider.url)

    answers = await asyncio.gather(*(rig.ask(f"q{n}", by=f"p{n}") for n in range(40)))

    assert 2.9 < dear.behaviour.usd <= 3
    assert spent(rig) == pytest.approx(dear.behaviour.usd)
    assert {answer.model for answer in answers} == {"paid.m", "free.m"}
    assert rig.status("paid")[:2] == ("limited", "monthly budget spent")

    await rig.restart()
    rig.clock.advance(29 * 86_400)
    assert (await rig.ask()).model == "free.m"
    rig.clock.advance(86_400)
    assert (await rig.ask()).model == "paid.m"


async def test_a_crowd_never_passes_a_token_cap(rig, dear):
    await rig.start(only=dear.url)
    limits = [Limit(Account("all"), 7000, unit="tokens")]

    asks = (rig.ask(f"q{n}", by=f"p{n}", limits=limits) for n in range(40))
    results = await asyncio.gather(*asks, return_exceptions=True)

    assert 6800 < sum(map(sum, dear.behaviour.bills)) == rig.ledger.used(limits[0]) <= 7000
    assert sum(isinstance(result, LimitError) for result in results) == 36


async def test_short_answers_are_not_refused_for_room_that_is_only_held(rig, provider):
    await rig.start(paid=paid(provider.url, 1, price=PRICE))

    await asyncio.gather(*(rig.ask(f"q{n}", by=f"p{n}") for n in range(20)))

    assert {request.body["max_tokens"] for request in provider.requests} == {2048}
    assert spent(rig) == pytest.approx(20 * (9 * 100 + 400) / 1e6)


async def test_the_worst_case_is_on_disk_before_the_request_is_sent(rig, dear, tmp_path):
    await rig.start(paid=paid(dear.url, 3, price=PRICE))
    dear.hold()
    asking = asyncio.create_task(rig.ask())
    await until(lambda: dear.requests)

    shutil.copytree(Paths(rig.folder).private, Paths(tmp_path / "killed").private)
    dear.release()
    await asking
    after_kill = Rig(tmp_path / "killed")
    after_kill.clock.advance(2 * 86_400)
    await after_kill.start(paid=paid(dear.url, 3, price=PRICE))

    assert dear.behaviour.usd <= spent(after_kill) < 1
    assert after_kill.ledger.usage(days_ago=0) == []
    days = [after_kill.ledger.usage(days_ago) for days_ago in (1, 2)]  # It depends on the zone.
    assert [row.usd for day in days for row in day] == [spent(after_kill)]
    assert after_kill.errors.held["ai"][0].type == "INTERRUPTED"
    await after_kill.close()


async def test_money_that_cannot_be_recorded_is_not_spent(rig, dear, provider, monkeypatch):
    await rig.start(paid=paid(dear.url, 3, price=PRICE), free=provider.url)
    limits = [Limit(Account("own"), 9000, unit="tokens")]

    async def flush_to_a_full_disk():
        raise BridgeError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(rig.ledger, "flush", flush_to_a_full_disk)
        assert ((await rig.ask(limits=limits)).model, dear.requests) == ("free.m", [])

    assert "The disk is full" in rig.errors.held["ai"][0].message
    assert (await rig.ask()).model == "paid.m"


async def test_a_budget_with_no_price_sends_nothing_and_says_what_to_add(rig, provider):
    await rig.start(paid=paid(provider.url, 5))
    provider.replies((200, {}, {"data": [{"id": "m"}]}))

    assert "dbwapi model price" in str(await rig.failure())
    assert [request.path for request in provider.requests] == ["/v1/models"]


async def test_a_price_comes_from_the_providers_list_and_the_cost_from_its_word(rig, provider):
    listed = {"id": "m", "pricing": {"prompt": "0.0001", "completion": "0.0004"}}
    answer = completion("ok")[2] | {"usage": {"total_tokens": 10, "cost": 0.002}}
    provider.replies((200, {}, {"data": [listed]}), (200, {}, answer))
    await rig.start(paid=paid(provider.url, 0.5))

    await rig.ask()

    assert 1000 < provider.requests[1].body["max_tokens"] < 0.5 / 0.0004
    assert spent(rig) == 0.002


@pytest.mark.parametrize(("is_byok", "usd"), [(True, 0.21), (False, 0.01)])
async def test_the_upstream_charge_counts_only_with_the_users_own_key(rig, dear, is_byok, usd):
    upstream = {"upstream_inference_cost": 0.2}
    dear.behaviour = Greedy(cost=0.01, is_byok=is_byok, cost_details=upstream)
    await rig.start(paid=dear.url)

    await rig.ask()

    assert spent(rig) == pytest.approx(usd)


@pytest.mark.parametrize(
    "cached", [{"prompt_tokens_details": {"cached_tokens": 900}}, {"prompt_cache_hit_tokens": 900}]
)
@pytest.mark.parametrize(("rate", "usd"), [({"cachedInput": 10}, 0.023), ({}, 0.104)])
async def test_cached_input_costs_its_own_rate_if_that_is_known(rig, dear, cached, rate, usd):
    dear.behaviour = Greedy(prompt_tokens=1000, completion_tokens=10, **cached)
    await rig.start(paid=one_model(dear.url, price=PRICE | rate))

    await rig.ask()

    assert spent(rig) == pytest.approx(usd)


async def test_the_rate_for_cached_input_comes_from_the_providers_list(rig, provider):
    pricing = {"prompt": "0.000002", "completion": "0.000008", "input_cache_read": "0.0000005"}
    provider.replies((200, {}, {"data": [{"id": "m", "pricing": pricing}]}))
    await rig.start(paid=paid(provider.url, 1))

    await rig.ai.look_up_prices()

    assert rig.ai.prices.of(rig.config.models["paid.m"]).cached_input == pytest.approx(0.5)


async def test_a_price_comes_from_the_table_for_a_known_address(rig):
    await rig.start(openai=one_model("https://api.openai.com/v1", name="gpt-4o-mini"))

    await rig.ai.look_up_prices()

    price = rig.ai.prices.of(rig.config.models["openai.gpt-4o-mini"])
    assert (price.of(10**6, 10**6), price.cached_input) == (0.75, 0.075)


async def test_a_very_long_prompt_is_reserved_and_charged_at_the_tables_higher_price(rig):
    entry = paid("https://api.anthropic.com/v1", 5, name="claude-sonnet-4-5")
    await rig.start(anthropic=entry)
    await rig.ai.look_up_prices()
    await rig.restart()
    prices, model = rig.ai.prices, rig.config.models["anthropic.claude-sonnet-4-5"]

    assert prices.cost(model, Tokens(100_000, 1000), None) == pytest.approx(0.3 + 0.015)
    assert prices.cost(model, Tokens(250_000, 1000), None) == pytest.approx(1.5 + 0.0225)
    assert prices.claim(model, 250_000).amount(1000) == pytest.approx(1.5 + 0.0225)


async def test_an_empty_answer_and_its_retry_are_both_counted(rig, dear, provider):
    dear.replies(completion("", tokens=70))
    await rig.start(paid=paid(dear.url, 3, price=PRICE), free=provider.url)

    await rig.ask()

    assert rig.ledger.today(Account("test")) == (1, 80)
    assert spent(rig) == pytest.approx((69 * 100 + 400) / 1e6)


@pytest.mark.parametrize("hangs", [False, True])
async def test_an_outage_costs_the_asker_no_allowance(rig, provider, hangs):
    await rig.start(NO_WAIT + "requestTimeoutSeconds = 1", only=provider.url)
    own = Account("own")
    limits = [Limit(own, 1), Limit(own, 1, seconds=600), Limit(own, 5000, unit="tokens")]
    provider.replies(failure(503))
    if hangs:
        provider.hold()

    await rig.failure(limits=limits)

    assert [rig.ledger.used(limit) for limit in limits] == [0, 0, 0]


async def test_one_who_joins_a_request_is_not_refused_for_the_first_askers_cap(rig, provider):
    await rig.start(only=provider.url)
    poor = rig.ask(by="poor", limits=[Limit(Account("poor"), 5, unit="tokens")])

    refused, answer = await asyncio.gather(poor, rig.ask(by="rich"), return_exceptions=True)

    assert (type(refused), answer.text) == (LimitError, "You said: hi")


@pytest.mark.parametrize("body", [b'{"choices": [{"message": {"content": "Lo', event(role="ai")])
async def test_an_answer_that_breaks_off_is_paid_for_but_not_by_the_asker(rig, dear, body):
    dear.replies((200, {}, body))
    await rig.start(paid=paid(dear.url, 3, price=PRICE))

    await rig.failure()

    assert (spent(rig) > 2048 * 400 / 1e6, rig.ledger.today(Account("test"))) == (True, (0, 0))


async def test_under_a_budget_the_asker_does_not_pick_the_caps_name(rig, dear):
    await rig.start(paid=paid(dear.url, 3, price=PRICE))

    await rig.ask(params={"max_completion_tokens": 99})

    assert dear.requests[0].body["max_tokens"] == 99


async def test_a_price_list_that_hangs_holds_up_no_other_key(rig, dear, provider):
    dear.hold()
    await rig.start(free=provider.url, paid=paid(dear.url, 3, priority=1))

    assert (await rig.ask()).model == "free.m"
    await until(lambda: dear.requests)
    assert rig.ai.warnings() == []  # The list has not been given up on yet.


async def test_a_fee_for_one_call_does_not_make_every_token_dear(rig, provider):
    listed = {"id": "m", "pricing": {"prompt": 1e-7, "completion": 1e-7}}
    answer = completion("ok")[2] | {"usage": {"total_tokens": 40, "cost": 0.02}}
    provider.replies((200, {}, {"data": [listed]}), (200, {}, answer))
    await rig.start(paid=paid(provider.url, 0.05))

    await rig.ask()
    await rig.ask()

    assert provider.requests[-1].body["max_tokens"] == 2048
    assert ((await rig.failure()).kind, spent(rig)) == ("RATE_LIMITED", 0.04)


async def test_what_a_failed_answer_reports_is_paid_for(rig, dear):
    _status, _headers, reply = completion("Half", tokens=101)
    reply["choices"][0]["finish_reason"] = "error"
    dear.replies((200, {}, reply))
    await rig.start(paid=paid(dear.url, 3, price=PRICE))

    await rig.failure()

    assert (spent(rig), rig.ledger.today(Account("test"))) == (pytest.approx(0.0104), (0, 0))
