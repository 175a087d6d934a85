"""The commands and the HTTP requests on the gateway's page work as they are written."""

import re
import shlex

import httpx
import pytest

from bridge.ai.providers import hub
from bridge.features.gateway.chat_request import ChatRequest
from bridge.features.gateway.embeddings import EmbeddingsRequest
from bridge.features.gateway.responses import ResponsesRequest
from bridge.features.gateway.settings import GatewaySettings
from tests.features.gateway.test_mods import like_openai
from tests.harness import shell, write_keys, write_settings
from tests.ports import free_port
from tests.rigs.manual import DOCS, code_blocks

PAGE = DOCS / "reference" / "gateway.md"
DEFAULT_ADDRESS = f"{GatewaySettings().host}:{GatewaySettings().port}"


def run(server, commands, stdin=""):
    """Run each line as a `dbwapi` command that must succeed, and return the last output."""
    for line in commands.splitlines():
        done = shell(server.folder, *shlex.split(line)[1:], stdin=stdin)
        assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def opened(server, provider, start_daemon):
    """Turn the gateway on as the page says, but on a free port. Return its address and token."""
    port = free_port()
    provider.behaviour = like_openai
    write_keys(server.folder, main=provider.url)
    settings = f'[gateway]\nport = {port}\n[knowledge]\nembeddingModel = "main.embedder"\n'
    write_settings(server.folder, settings)
    start_daemon(server)
    return f"127.0.0.1:{port}", run(server, code_blocks(PAGE, "sh")[0]).split()[-1]


def test_each_request_gets_the_reply_that_its_entry_describes(server, opened):
    address, token = opened
    run(server, *re.findall(r"`(dbwapi gateway grant .*?)`", PAGE.read_text("utf-8")))
    headers = {"Authorization": f"Bearer {token}"}

    replies = []
    with httpx.Client(base_url=f"http://{address}", headers=headers, trust_env=False) as http:
        for example in code_blocks(PAGE, "http"):
            first_line, _, body = example.partition("\n")
            replies.append(http.request(*first_line.split(), content=body.strip(), timeout=30))

    chat, response, embeddings, models, put, get, keys, categories, delete = replies
    assert chat.json()["choices"][0]["message"]["content"] == "Baa."
    assert response.json()["output"][0]["content"][0]["text"] == "Baa."
    assert embeddings.json()["data"][0]["embedding"]
    assert [model["id"] for model in models.json()["data"]] == ["auto", "main.m"]
    assert (put.status_code, delete.status_code) == (204, 204)
    assert (get.json(), "ETag" in get.headers) == (5, True)
    assert (keys.json(), categories.json()) == ({"keys": ["gold"]}, {"categories": ["shop"]})


def test_a_second_server_asks_through_the_hub(make_server, opened):
    address, token = opened
    lobby = make_server(folder="lobby", start=False)
    commands = code_blocks(PAGE, "sh")[1]
    assert DEFAULT_ADDRESS in commands

    run(lobby, commands.replace(DEFAULT_ADDRESS, address))
    run(lobby, "dbwapi keyname setkey hub", stdin=token)  # `keyname add` asks only in a terminal.

    assert "Baa." in run(lobby, "dbwapi ai ask Hello")


def test_each_field_and_header_is_described():
    requests = (ChatRequest, ResponsesRequest, EmbeddingsRequest)
    names = [name for request in requests for name in request.__struct_fields__]
    names += [hub.PLAYER_UUID, hub.PLAYER_NAME, hub.PERSONA, hub.QUESTION]

    assert [name for name in names if f"`{name}`" not in PAGE.read_text("utf-8")] == []
