"""Two servers, each with a real `dbwapi run`, of which one is the other's hub."""

from types import SimpleNamespace

import pytest

from tests.features.gateway.conftest import turn_on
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
from tests.mock_provider import completion

PLUGIN = """
from bridge import AiError

def setup(bridge):
    @bridge.trigger("!count")
    async def count(chat):
        try:
            await chat.reply(f"Counted {await bridge.request_ai(chat.text, shape=int)}")
        except AiError as error:
            await chat.reply(f"{error.kind}: {error.plain_words}")
"""


@pytest.fixture
def network(make_server, make_provider, provider, start_daemon):
    """The hub allows two questions a day. The lobby has a second provider of its own."""
    hub, lobby, own = make_server(folder="hub"), make_server(folder="lobby"), make_provider()
    write_keys(hub.folder, main=provider.url)
    url = turn_on(hub.folder)
    with settings_path(hub.folder).open("a") as settings:
        settings.write(f"{NO_COOLDOWN}playerDailyLimit = 2\n")
    hub_daemon = start_daemon(hub)
    token = shell_data(hub.folder, "gateway", "add", "lobby")["token"]
    entry = {"apiUrl": url, "apiKey": "env:HUB_TOKEN", "models": [{"name": "auto"}]}
    write_keys(lobby.folder, hub=entry, own=own.url)
    write_settings(lobby.folder, f"{NO_COOLDOWN}welcome = false\n")
    write_plugin(lobby.folder, "count", PLUGIN)
    start_daemon(lobby, env={"HUB_TOKEN": token})
    yield SimpleNamespace(hub=hub, lobby=lobby, hub_daemon=hub_daemon)
    assert not own.requests


def test_the_hubs_chat_and_another_server_share_one_allowance(network, provider):
    on_hub, in_lobby = network.hub.join("Steve"), network.lobby.join("Steve")
    provider.replies("First", completion(calls=[("no_such_tool", {})]), "Second")

    on_hub.chat("!ai One")
    on_hub.wait_for("First")
    in_lobby.chat("!ai Two, with a tool")
    in_lobby.wait_for("Second")

    for steve in (on_hub, in_lobby):
        steve.chat("!ai Three")
        steve.wait_for("You have reached today's limit of questions. Try again in ")
    assert len(provider.requests) == 3
    assert "hub.auto" not in shell(network.lobby.folder, "ai", "errors").stdout


def test_a_player_at_the_hubs_limit_gets_the_closest_passage(network):
    rules = "# Griefing\nThe punishment for griefing is a ban of 7 days.\n"
    write(network.lobby.folder / "config" / "aidbwapi_knowledge" / "rules.md", rules)
    shell(network.lobby.folder, "knowledge", "list")
    steve = network.lobby.join("Steve")
    for text in ("One", "Two"):
        say(steve, f"!ai {text}")

    assert "today's limit" in say(steve, "!ai what is the punishment for griefing?")
    steve.wait_for("but this text from rules.md")


def test_the_hub_mutes_a_player_that_it_knows_only_from_another_server(
    network, provider, start_daemon
):
    steve, alex = network.lobby.join("Steve"), network.lobby.join("Alex")
    provider.hold()
    steve.chat("!ai One")
    eventually(lambda: provider.requests)

    assert shell(network.hub.folder, "ai", "mute", "steve").returncode == 0
    steve.wait_for("An admin has muted you from the AI. Ask an admin to unmute you.")
    provider.release()
    alex.chat("!ai Two")
    alex.wait_for("You said: Two")
    say(steve, "!ai language ru")
    steve.chat("!ai Three")
    steve.wait_for("Администратор")

    network.hub_daemon.stop()
    for command in ("unmute", "forget"):
        assert shell(network.hub.folder, "ai", command, "Steve").returncode == 0
    start_daemon(network.hub)
    steve.chat("!ai Four")
    steve.wait_for("You said: Four")


def test_a_plugins_question_counts_once_and_its_refusal_is_an_ai_error(network, provider):
    steve = network.lobby.join("Steve")
    provider.replies("Many", "Lots", "7", "8")

    assert "Counted 7" in say(steve, "!count sheep")
    assert "Counted 8" in say(steve, "!count cows")
    assert "RATE_LIMITED: You have reached today's limit of questions" in say(steve, "!count pigs")
