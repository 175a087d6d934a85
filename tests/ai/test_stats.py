"""What `status` counts as a question."""

import asyncio

import pytest

from bridge.ai.messages import TEST_PROMPT, Request
from bridge.ledger.records import Asker
from tests.ai.samples import TOOLS
from tests.mock_provider import completion

TOOL_CALL = completion(calls=[("get_time", {})])


@pytest.fixture(autouse=True)
async def _start(rig, provider):
    await rig.start(only=provider.url)


async def test_a_health_check_is_not_counted_as_a_question(rig):
    await rig.ask(is_test=True)
    await rig.ask()

    assert (rig.ai.stats.outcomes, len(rig.ai.stats.last_hour()[0])) == ({"ANSWERED": 1}, 1)


async def test_a_question_with_a_tool_call_counts_once_with_the_wait_for_both_rounds(rig, provider):
    replies = iter([TOOL_CALL, completion("Noon.")])
    provider.behaviour = lambda _request: asyncio.sleep(2, next(replies))
    request = Request(TEST_PROMPT, tools=TOOLS, tools_are_optional=True)

    with rig.ledger.reserve(Asker("test")) as reservation:
        assert (await rig.ai.ask(request, reservation)).tool_calls
        assert (await rig.ai.ask(request, reservation)).text == "Noon."

    assert rig.ai.stats.outcomes == {"ANSWERED": 1}
    assert rig.ai.stats.last_hour() == ([pytest.approx(4, abs=0.1)], 0)


async def test_a_tool_call_for_a_client_that_runs_its_own_tools_is_an_answer(rig, provider):
    provider.replies(TOOL_CALL)

    await rig.ask(tools=TOOLS)

    assert rig.ai.stats.outcomes == {"ANSWERED": 1}
