import asyncio
import json
import tomllib

import pytest

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.knowledge import background_update
from bridge.knowledge.notes import Notes
from bridge.knowledge.service import Knowledge
from tests.harness import (
    NO_COOLDOWN,
    eventually,
    say,
    settings_path,
    shell,
    shell_data,
    write,
    write_keys,
    write_plugin,
    write_settings,
)
from tests.mock_provider import completion, failure

SETTING = '[knowledge]\nembeddingModel = "main.embedder"\n'
MEANINGS = [("border", "карта"), ("shop", "купить"), ("",)]
NOTES = "# Edge\nThe border is at 9000.\n# Trade\nThe shop is at spawn.\n" + "".join(
    f"# Zebra {n}\nZebras graze on the plain, {n} of them.\n" for n in range(150)
)


def behave(request):
    if request.path.endswith("/models"):
        return 200, {}, {"data": [{"id": "m"}, {"id": "embedder"}]}
    if not request.path.endswith("/embeddings"):
        return completion("Answer.")
    vectors = [
        [float(any(word in text for word in words)) for words in MEANINGS]
        for text in request.body["input"]
    ]
    data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
    return 200, {}, {"data": data[::-1], "usage": {"prompt_tokens": 100}}


@pytest.fixture(autouse=True)
def notes(server, provider):
    provider.behaviour = behave
    write_settings(server.folder, NO_COOLDOWN + SETTING)
    write_keys(server.folder, main=provider.url)
    return write(server.folder / "config" / "aidbwapi_knowledge" / "a.md", NOTES)


def embedded(provider):
    return [text for request in provider.requests for text in request.body.get("input", [])]


def told(provider):
    return [r.prompt for r in provider.requests if "messages" in r.body][-1]


def wait_until_embedded(server, provider):
    """Wait for the notes' vectors, which a question on a busy machine would go without."""
    eventually(lambda: embedded(provider))
    eventually(
        lambda: "to send to that model: 0" in shell(server.folder, "knowledge", "list").stdout
    )


def test_a_note_is_found_by_meaning_and_each_text_is_paid_for_once(
    server, provider, start_daemon, notes
):
    daemon = start_daemon(server)
    wait_until_embedded(server, provider)
    say(server.join("Steve"), "!ai насколько велика карта")
    assert "The border is at 9000" in told(provider)
    assert "shop" not in told(provider)
    daemon.stop()

    provider.requests.clear()
    write(notes, NOTES.replace("9000", "8000"))
    shell(server.folder, "ai", "ask", "карта")
    assert sorted(embedded(provider)) == ["Edge: The border is at 8000.", "карта"]
    assert "8000" in told(provider)
    assert "main.embedder" in json.dumps(shell_data(server.folder, "ai", "usage"))


@pytest.mark.parametrize(
    "reply",
    [
        failure(500),
        failure(401),
        (200, {}, {"data": []}),
        (200, {}, {"data": [{"embedding": ["x"]}]}),
        completion("Hi"),
    ],
)
def test_word_search_carries_on_when_embeddings_fail(server, provider, start_daemon, reply):
    provider.behaviour = lambda request: reply if "input" in request.body else behave(request)
    start_daemon(server)
    steve = server.join("Steve")

    for _ in range(3):
        assert say(steve, "!ai where is the border") == "[AiDb] Answer."

    assert "The border is at 9000" in told(provider)
    assert sum("input" in request.body for request in provider.requests) <= 3


@pytest.mark.slow
def test_the_embedding_model_never_chats(server, provider):
    models = [{"name": "embedder", "priority": 0}, {"name": "m", "priority": 1}]
    write_keys(server.folder, main={"apiUrl": provider.url, "models": models})

    shell(server.folder, "ai", "ask", "hello")
    shell(server.folder, "ai", "test", "main.embedder")

    assert {r.body["model"] for r in provider.requests if "messages" in r.body} == {"m"}


@pytest.mark.slow
def test_embeddings_stop_at_the_budget(server, provider):
    price = {"input": 1000, "output": 0}  # So the mock bills $0.10 a call.
    models = [
        {"name": "embedder", "price": price},
        {"name": "m", "price": {"input": 0, "output": 0}},
    ]
    write_keys(
        server.folder, main={"apiUrl": provider.url, "models": models, "monthlyBudgetUsd": 0.55}
    )

    shell(server.folder, "ai", "ask", "where is the border")

    assert 0 < sum("input" in request.body for request in provider.requests) <= 5
    assert "The border is at 9000" in told(provider)


async def test_texts_that_the_budget_has_no_room_for_stay_to_be_embedded(server, provider):
    models = [{"name": "embedder", "price": {"input": 1000, "output": 0}}]
    write_keys(
        server.folder, main={"apiUrl": provider.url, "models": models, "monthlyBudgetUsd": 0.105}
    )
    write(
        server.folder / "config" / "aidbwapi_knowledge" / "a.md",
        "".join(f"# Zebra {n}\n{'Zebras graze on the plain. ' * 9}\n" for n in range(40)),
    )

    async with build_host(Paths(server.folder)).open() as host:
        notes = host.shared(Knowledge).notes
        await notes.search("zebras")

    assert (embedded(provider), notes.texts_to_embed) == ([], 40)


def test_a_pause_holds_embeddings_back_and_drops_none(server, provider, start_daemon):
    shell(server.folder, "ai", "pause")
    start_daemon(server)
    shell(server.folder, "knowledge", "list")
    assert provider.requests == []

    shell(server.folder, "ai", "resume")
    steve = server.join("Steve")
    say(steve, "!ai where is spawn")
    wait_until_embedded(server, provider)

    say(steve, "!ai карта")
    assert "The border is at 9000" in told(provider)


@pytest.mark.slow
def test_a_key_name_that_is_not_set_up_is_a_warning(server):
    write_settings(server.folder, SETTING.replace("main.", "mian."))

    assert "key name mian, which is not set up" in shell(server.folder, "status").stdout


@pytest.mark.slow
def test_init_sets_one_up_where_the_provider_has_one(server, provider):
    write_settings(server.folder, NO_COOLDOWN)

    shell(server.folder, "init", "--yes", "--url", provider.url, "--model", "m")

    settings = tomllib.loads(settings_path(server.folder).read_text())
    assert settings["knowledge"] == {"embeddingModel": "main.embedder"}


@pytest.mark.slow
def test_a_provider_that_takes_few_at_once_is_sent_fewer(server, provider):
    provider.behaviour = lambda r: failure(400) if len(r.body.get("input", "")) > 10 else behave(r)

    shell(server.folder, "ai", "ask", "карта")

    assert "The border is at 9000" in told(provider)


@pytest.mark.slow
def test_one_text_that_is_refused_costs_no_other(server, provider):
    provider.behaviour = lambda r: failure(400) if "9000" in str(r.body.get("input")) else behave(r)

    shell(server.folder, "ai", "ask", "где купить")

    assert "The shop is at spawn" in told(provider)
    assert len(provider.requests) < 20


def test_a_plugins_look_up_for_a_muted_player_is_by_words_alone(server, provider, start_daemon):
    finder = """
def setup(bridge):
    @bridge.trigger("!find")
    async def find(chat):
        facts = await bridge.look_up(chat.text, chat.player)
        await chat.reply(facts.passages[0].text)
"""
    write_plugin(server.folder, "finder", finder)
    start_daemon(server)
    wait_until_embedded(server, provider)
    steve, alex = server.join("Steve"), server.join("Alex")
    shell(server.folder, "ai", "mute", "Steve")

    assert "9000" in say(alex, "!find border for Alex")
    assert "9000" in say(steve, "!find border for Steve")
    assert [text for text in embedded(provider) if " for " in text] == ["border for Alex"]


@pytest.mark.parametrize("change", [lambda file: file.unlink(), lambda file: write(file, "None.")])
async def test_removed_text_is_not_found_by_meaning_while_other_notes_are_indexed(
    server, notes, monkeypatch, change
):
    monkeypatch.setattr(background_update, "BRIEF_WAIT_SECONDS", 600)
    monkeypatch.setattr("bridge.knowledge.notes.BRIEF_WAIT_SECONDS", 600)
    monkeypatch.setattr("bridge.knowledge.notes.MAX_AWAITED_BYTES", 0)
    monkeypatch.setattr(Notes, "_finish_indexing", lambda _self: asyncio.sleep(0))
    secret = write(notes.with_name("secret.md"), "A secret shop sells wombats.")
    async with build_host(Paths(server.folder), is_daemon=True).open() as host:
        search = host.shared(Knowledge).notes.search
        assert {passage.file for passage in await search("купить")} == {"a.md", "secret.md"}

        write(notes.with_name("book.md"), "".join(f"# Field {n}\nGrass.\n" for n in range(3000)))
        change(secret)

        assert {passage.file for passage in await search("купить")} == {"a.md"}
