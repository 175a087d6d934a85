"""Requests in the form that mods send, written from reading their source, with our own words."""

import base64
import functools
import json
import random

import pytest

from tests.features.gateway.conftest import HELLO
from tests.harness import cases, keys_path, settings_path, write
from tests.mock_provider import completion, failure

SCREENSHOT = base64.b64encode(random.Random(0).randbytes(4_000_000)).decode()


def like_openai(request):
    if request.path.endswith("/embeddings"):
        vectors = [{"embedding": [len(text), 0.5]} for text in request.body["input"]]
        return 200, {}, {"data": vectors, "usage": {"prompt_tokens": 7}}
    if any(" " in message.get("name", "") for message in request.body["messages"]):
        return failure(400, "String does not match pattern")
    if request.body.get("tools") and request.body["messages"][-1]["role"] != "tool":
        return completion("On it.", calls=[(request.body["tools"][0]["function"]["name"], {})])
    return completion("Baa.")


@pytest.fixture
async def embedding(gateway, provider):
    provider.behaviour = like_openai
    path = settings_path(gateway.host.paths.root)
    write(path, path.read_text() + '[knowledge]\nembeddingModel = "main.embedder"\n')
    await gateway.run("reload")


def at(data, path):
    return functools.reduce(
        lambda d, key: d[int(key) if key.isdigit() else key], path.split("."), data
    )


def picture(data):
    return [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}]


@pytest.mark.parametrize("case", cases("mod-requests"), ids=lambda case: case["client"])
async def test_a_mods_request_gets_all_that_the_mod_reads(gateway, embedding, provider, case):
    body = json.dumps(case["body"]).replace("PICTURE", SCREENSHOT) if case["body"] else None
    url = gateway.url.removesuffix("/v1") + case["path"]

    for _ in range(2):  # Java asks for HTTP/2, and goes on with the same connection.
        reply = await gateway.http.request(
            case["method"], url, content=body, headers=case["headers"]
        )

        assert reply.status_code == 200, reply.text
        assert all(at(reply.json(), path) for path in case["reads"])
        assert "error" not in reply.json()  # MCA fails on a null, and Games_AI loops on [].
        assert '"tool_calls":[]' not in reply.text
    if body and SCREENSHOT in body:
        assert provider.requests[-1].last_text[1]["image_url"]["url"].endswith(SCREENSHOT)


@pytest.mark.parametrize(
    "given", ["", "/", "/v1", "/v1/", "/v1/chat/completions", "/chat/completions"]
)
@pytest.mark.parametrize("added", ["", "/chat/completions", "/v1/chat/completions"])
async def test_any_form_of_the_url_works_whatever_the_mod_adds(gateway, given, added):
    url = gateway.url.removesuffix("/v1") + given + added

    reply = await gateway.http.post(url, json={"messages": HELLO})

    assert at(reply.json(), "choices.0.message.content") == "You said: Hello"


async def test_a_screenshot_is_budgeted_as_a_picture_and_not_by_its_bytes(gateway, provider):
    provider.behaviour = like_openai
    for words in (
        "model remove backup.m true",
        "model price main.m 1 1",
        "keyname budget main 0.1",
    ):
        assert not (await gateway.run(words)).status
    assert "monthlyBudgetUsd" in keys_path(gateway.host.paths.root).read_text()

    assert (await gateway.ask(picture(SCREENSHOT))).status_code == 200
    assert (await gateway.ask(picture("AAAA") * 3)).status_code == 429


async def test_only_pictures_may_be_large(gateway):
    too_much = [picture(SCREENSHOT) * 3, "x" * 2_000_000, f";base64,{'x' * 2_000_000}"]

    codes = [(await gateway.ask(content)).json()["error"]["code"] for content in too_much]

    assert codes == ["request_too_large", "request_too_large", "context_length_exceeded"]


@pytest.mark.parametrize(
    "reply",
    [
        failure(400, "This model's maximum context length is 4096 tokens."),
        failure(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        failure(413),
    ],
)
async def test_a_prompt_that_is_too_long_gets_the_code_that_clients_trim_on(
    gateway, provider, backup, reply
):
    provider.replies(reply)
    backup.replies(reply)

    answer = await gateway.ask()

    assert (answer.status_code, answer.json()["error"]["code"]) == (400, "context_length_exceeded")


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float"}])
async def test_embeddings_come_in_order_and_are_counted(gateway, embedding, sdk, options):
    lenient = sdk.with_options(_extra_kwargs={"_strict_response_validation": False})
    texts = ["x" * length for length in range(1, 21)]

    reply = await lenient.embeddings.create(model="any", input=texts, **options)

    assert [entry.embedding for entry in reply.data] == [[len(text), 0.5] for text in texts]
    assert (reply.model, reply.usage.total_tokens) == ("main.embedder", 14)
    assert "gateway:mod" in (await gateway.run("ai usage")).text


async def test_embeddings_that_cannot_be_given_say_why(gateway, embedding, provider):
    async def code(**body):
        return (await gateway.http.post("/embeddings", json=body)).json()["error"]["code"]

    assert await code(input=[[1, 2]]) == await code(input="x", dimensions=9) == "invalid_request"
    await gateway.run("ai pause")
    assert await code(input="x") == "paused"
    await gateway.run("ai resume")
    provider.replies(failure(400, "maximum context length is 8192"), failure(500))
    assert [await code(input="x") for _ in range(2)] == ["context_length_exceeded", "all_failed"]


async def test_embeddings_need_their_model(gateway):
    reply = await gateway.http.post("/embeddings", json={"input": "x"})

    assert (reply.status_code, "embeddingModel" in reply.text) == (503, True)
