"""A player who gets no answer is told something true about what to do."""

import pytest

from tests.harness import NO_COOLDOWN, NO_WAIT, say
from tests.mock_provider import failure


@pytest.mark.parametrize(
    "reply", [failure(401, "Incorrect API key provided"), failure(404, "The model does not exist")]
)
def test_a_bad_key_or_model_name_needs_an_admin(server, provider, start_bridge, reply):
    provider.replies(reply)
    start_bridge()
    steve = server.join("Steve")

    advice = say(steve, "!ai first")

    assert "an admin" in advice
    assert "Try again" not in advice
    assert say(steve, "!ai second") == advice


@pytest.mark.parametrize("status", [400, 402, 502])
def test_a_failure_that_may_not_pass_by_itself_points_to_an_admin(
    server, provider, start_bridge, status
):
    provider.replies(failure(status))
    start_bridge(NO_WAIT + NO_COOLDOWN)

    assert say(server.join("Steve"), "!ai hi").endswith("If this keeps happening, tell an admin.")


def test_a_brief_rate_limit_only_says_how_long_to_wait(server, provider, start_bridge):
    provider.replies(failure(429, retry_after=100))
    start_bridge(NO_WAIT + NO_COOLDOWN)

    advice = say(server.join("Steve"), "!ai hi")

    assert advice.startswith("[AiDb] The AI has reached its limit. Try again in")
    assert "admin" not in advice


def test_a_daily_limit_of_zero_does_not_say_to_wait(server, start_bridge):
    start_bridge(f"{NO_COOLDOWN}playerDailyLimit = 0")

    assert say(server.join("Steve"), "!ai hi") == (
        "[AiDb] The daily limit for this is set to 0. Ask an admin to raise it."
    )
