"""AI and the store with no server and no daemon."""

from dataclasses import dataclass
from typing import Literal

import pytest

import bridge
from bridge import AiError, BridgeError, Tool, open_bridge
from tests.harness import NO_WAIT, all_text_under, write_keys, write_settings
from tests.mock_provider import completion, dead_url, failure


@dataclass
class Item:
    name: str
    count: int


@pytest.fixture
async def services(tmp_path, provider):
    write_keys(tmp_path, down=dead_url(), up=provider.url)
    write_settings(tmp_path, NO_WAIT)
    async with open_bridge(tmp_path) as services:
        yield services


def test_every_public_name_can_be_imported():
    assert [name for name in bridge.__all__ if getattr(bridge, name) is None] == []


async def test_values_outlive_the_program(tmp_path):
    async with open_bridge(tmp_path / "new") as first:
        first.register_category("notes").global_db.set("a", 1)
        with pytest.raises(BridgeError, match="already running"):
            async with open_bridge(tmp_path / "new"):
                pass

    async with open_bridge(tmp_path / "new") as second:
        assert second.register_category("notes").global_db.get("a") == 1


async def test_messages_a_system_prompt_and_a_model_are_passed_on(services, provider):
    history = [{"role": "user", "content": "half \ud83d"}]

    assert (
        await services.request_ai(history, system="Be brief", model=["gone", "up.m"])
        == "You said: half ?"
    )
    assert provider.requests[0].body["messages"][0] == {"role": "system", "content": "Be brief"}
    assert services.usage_today("library") == (1, 10)


@pytest.mark.parametrize(
    ("prompt", "options", "kind"),
    [
        (" ", {}, "BAD_REQUEST"),
        (["hi"], {}, "BAD_REQUEST"),
        ([{"role": "user", "content": object()}], {}, "BAD_REQUEST"),
        ("hi", {"shape": {"$ref": "other.json"}}, "BAD_REQUEST"),
    ],
)
async def test_a_mistake_is_a_typed_error_and_sends_nothing(
    services, provider, prompt, options, kind
):
    with pytest.raises(AiError) as caught:
        await services.request_ai(prompt, **options)

    assert (caught.value.kind, provider.requests) == (kind, [])


SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


@pytest.mark.parametrize(
    ("shape", "misfit", "fit", "result"),
    [
        (Item, '{"name": "a", "count": "2"}', 'Sure [1]: {"name": "a", "count": 2}.', Item("a", 2)),
        (list[int], '{"list": [1]}', "```\n[1, 2]\n```", [1, 2]),
        (Literal["yes", "no"], "maybe", "yes", "yes"),
        (float, "NaN", "1.5", 1.5),
        (SCHEMA, '{"n": 1.5}', '{"n": 1}', {"n": 1}),
    ],
)
async def test_an_answer_that_does_not_fit_is_asked_for_again(
    services, provider, shape, misfit, fit, result
):
    provider.replies(misfit, fit)

    assert await services.request_ai("hi", shape=shape) == result
    assert services.usage_today("library") == (1, 20)


async def test_an_answer_that_never_fits_is_a_logged_error_after_three_tries(tmp_path, provider):
    write_keys(tmp_path, up=provider.url)
    provider.replies("no JSON here")

    async with open_bridge(tmp_path) as services:
        with pytest.raises(AiError, match="No answer had the requested shape"):
            await services.request_ai("hi", shape=Item)

    assert len(provider.requests) == 3
    assert "WRONG_SHAPE" in all_text_under(tmp_path / "world")


async def price(item):
    return {"emeralds": item.count * 2}


PRICE = Tool("price", "Price an item", price, Item)


async def test_a_tool_gets_checked_arguments_and_the_model_its_result(services, provider):
    calls = [("price", {"name": "a", "count": 3}), ("price", {"name": 1}), ("rob", {})]
    provider.replies(completion(calls=calls), "Six")

    assert await services.request_ai("hi", tools=[PRICE]) == "Six"
    results = [message["content"][:14] for message in provider.requests[1].body["messages"][-3:]]
    assert results == ['{"emeralds":6}', "Not done. The ", "There is no su"]


@pytest.mark.parametrize("after_a_call", [None, failure(400, "Unknown role")])
async def test_a_model_that_loops_or_cannot_read_results_is_made_to_answer(
    services, provider, after_a_call
):
    def behave(request):
        if "tools" not in request.body:
            return completion(request.last_text)
        has_result = request.body["messages"][-1]["role"] == "tool"
        return (has_result and after_a_call) or completion(
            calls=[("price", {"name": "a", "count": 1})]
        )

    provider.behaviour = behave

    assert 'price: {"emeralds":2}' in await services.request_ai("hi", tools=[PRICE])
