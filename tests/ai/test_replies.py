import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.ai.outcomes import DISABLING, Outcome
from bridge.ai.replies.classify import classify
from tests.harness import cases

NOW = 1_800_000_000


def verdict(status, body, sent=b"", **headers):
    return classify(status, headers, json.dumps(body).encode(), NOW, sent)


@pytest.mark.parametrize("case", cases("provider-replies"), ids=lambda case: case["id"])
def test_each_providers_replies_mean_what_they_should(case):
    result = classify(case["status"], case["headers"], case["body"].encode(), NOW)

    assert result.outcome.name.lower() == case["expect"]["outcome"]
    assert (result.text or None) == case["expect"]["text"]
    assert result.wait_seconds == pytest.approx(case["expect"]["wait_s"])


@pytest.mark.parametrize(
    "words", ["Incorrect API key", "valid api \u212aey", "model_not_found", "credit balance"]
)
def test_an_error_that_quotes_the_prompt_harms_no_model(words):
    error = {"error": {"message": f"Cannot parse the input: {words}"}}

    assert verdict(400, error).outcome is not Outcome.BAD_REQUEST
    assert verdict(400, error, sent=words.encode()).outcome is Outcome.BAD_REQUEST


@pytest.mark.parametrize(
    "error",
    [
        {"code": "model_terms_required"},
        {"code": "organization_restricted"},
    ],
)
def test_a_400_about_the_account_fails_over(error):
    assert verdict(400, {"error": error}).outcome is Outcome.BAD_KEY


def test_a_prompt_cannot_turn_its_own_refusal_into_a_bad_key():
    result = verdict(403, {"error": "Violates usage guidelines"}, sent=b"usage guidelines")

    assert result.outcome is Outcome.REFUSED


@pytest.mark.parametrize("feature", ["tool use", "image input"])
def test_a_404_about_a_feature_does_not_disable_the_model(feature):
    error = {"error": {"message": f"No endpoints found that support {feature}", "code": 404}}

    assert verdict(404, error).outcome not in DISABLING


@pytest.mark.parametrize(
    ("retry_after", "message", "wait"),
    [
        ("1.5", "", 1.5),
        ("-3", "Please try again in 1h2m3s.", 3723),
        ("nan", "try again in 4.7s", 4.7),
        ("inf", "try again in a while", None),
        ("Mon, 99 Foo 2026", "", None),
    ],
)
def test_a_wait_that_makes_no_sense_gives_way_to_the_next(retry_after, message, wait):
    result = verdict(429, {"error": {"message": message}}, **{"retry-after": retry_after})

    assert result.wait_seconds == wait


KEYS = (
    "error choices message content code details metadata tool_calls function name usage type text"
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
)


@given(st.sampled_from([200, 302, 400, 403, 429, 500]), JSON)
def test_any_json_gets_a_verdict_and_only_an_answer_has_text(status, body):
    result = verdict(status, body)

    assert bool(result.text or result.tool_calls) == (result.outcome is Outcome.OK)


def test_endless_nesting_is_a_server_error():
    assert classify(200, {}, b"[" * 100_000, NOW).outcome is Outcome.SERVER_ERROR
