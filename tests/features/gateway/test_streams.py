import threading

import openai
import pytest

from bridge.ai.routing import traffic
from tests.features.gateway.conftest import HELLO
from tests.mock_provider import streamed


async def open_stream(sdk):
    return await sdk.chat.completions.create(model="auto", messages=HELLO, stream=True)


@pytest.mark.parametrize(("finish", "told"), [("stop", "stop"), (None, "length")])
async def test_words_reach_the_client_as_they_are_written(sdk, provider, backup, finish, told):
    seen = threading.Event()
    provider.replies(streamed("Good ", seen.wait, "morning", finish=finish))

    stream = await open_stream(sdk)
    first = await anext(stream)
    seen.set()
    rest = [chunk.choices[0] async for chunk in stream]

    assert (first.model, first.choices[0].delta.content) == ("main.m", "Good")
    assert "".join(choice.delta.content or "" for choice in rest) == " morning"
    assert (rest[-1].finish_reason, backup.requests) == (told, [])


async def test_a_stream_that_the_filter_stops_ends_in_an_error(sdk, provider):
    seen = threading.Event()
    provider.replies(streamed("Well", seen.wait, finish="content_filter"))

    stream = await open_stream(sdk)
    seen.set()

    with pytest.raises(openai.APIError, match="would not answer"):
        [chunk async for chunk in stream]


async def test_a_client_gets_the_second_models_stream_when_the_first_hangs(
    gateway, sdk, provider, backup, monkeypatch
):
    monkeypatch.setattr(traffic, "FIRST_PATIENCE_SECONDS", 0.2)
    settings = gateway.host.paths.settings
    settings.write_text(settings.read_text().replace("maxConcurrentRequests = 1", ""))
    await gateway.run("reload")
    provider.hold()
    backup.replies(streamed("Here"))

    assert {chunk.model async for chunk in await open_stream(sdk)} == {"backup.m"}
