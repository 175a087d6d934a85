"""A provider's error that quotes a private question is not logged with it."""

import json

import pytest

from bridge.ai.replies.echoes import without_echoes
from bridge.common.errors import AiError
from tests.mock_provider import failure

QUESTION = "My base is at 120 64 -300,\nhow do I hide it from Alex?"


def chat(*contents):
    return json.dumps({"messages": [{"role": "user", "content": c} for c in contents]}).encode()


@pytest.mark.parametrize("status", [400, 401, 429, 500])
async def test_a_quoted_question_reaches_no_log(rig, provider, caplog, status):
    await rig.start("retryWaitSeconds = 0", main=provider.url)
    provider.behaviour = lambda request: failure(status, f"Cannot use <{request.last_text}> here")

    with pytest.raises(AiError) as raised:
        await rig.ask(QUESTION)

    for text in (caplog.text, rig.errors.held["ai"][-1].message, str(raised.value)):
        assert "Cannot use <[...]> here" in text
        assert "120 64" not in text


@pytest.mark.parametrize(
    ("sent", "quoted"),
    [
        (chat("Be brief.", QUESTION), "at 120 64 -300, how do I"),
        (chat(QUESTION), json.dumps(QUESTION)[1:-1]),
        (chat("Где моя база?"), json.dumps("Где моя база?")[1:-1]),
        (chat("私の拠点はどこに隠せばいいですか"), "拠点はどこに隠せば"),
        (chat("am I banned"), "am I banned"),
        (chat([{"type": "text", "text": "am I banned"}]), "am I banned"),
        (json.dumps({"input": ["am I banned"]}).encode(), "am I banned"),
    ],
)
def test_each_form_of_a_quotation_is_removed(sent, quoted):
    assert without_echoes(f"Bad: <{quoted}>", sent) == "Bad: <[...]>"


@pytest.mark.parametrize("sent", [b"", chat("model", None), chat("Which model is the best?")])
def test_an_error_that_shares_only_a_word_with_the_prompt_is_kept(sent):
    error = "HTTP 404: The model `модель` does not exist"

    assert without_echoes(error, sent) == error
