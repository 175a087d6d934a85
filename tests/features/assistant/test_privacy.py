"""What one player said reaches no other, and what is erased is gone."""

import re
import shutil

import pytest

from tests.harness import (
    NO_COOLDOWN,
    all_text_under,
    eventually,
    say,
    shell,
    shell_data,
    write,
    write_plugin,
)
from tests.mock_provider import completion

SAGE = '[[triggers]]\nprefix = "!sage"\ncooldownSeconds = 0\n'
LONG = "The swamp is wide. " * 200


def test_a_conversation_is_kept_outside_the_world(server, start_bridge):
    start_bridge()

    say(server.join("Steve"), "!ai swamp")

    eventually(lambda: "swamp" in all_text_under(server.folder / ".aidbwapi"))
    assert "swamp" not in all_text_under(server.world)
    stored = shell_data(server.folder, "db", "get", "assistant", "player", "Steve", "!ai")
    assert stored == {"value": [["swamp", "You said: swamp"]]}


@pytest.mark.local_only
def test_a_restored_world_revives_nothing_that_was_erased(server, provider, start_bridge):
    steve = server.join("Steve")
    old = server.world / "aidbwapi_core" / "assistant" / "players" / f"{steve.uuid}.json"
    write(old, '{"!ai": [["swamp", "ok"]]}')
    write(old.with_name(f".{old.name}.draft"), "swamp")
    write(old.with_name(f"{old.name}.1.old"), "swamp")
    backup = shutil.copytree(server.world, server.folder.parent / "backup")
    start_bridge()
    say(steve, "!ai one")
    assert "swamp" in str(provider.requests[0].body)
    assert "swamp" not in all_text_under(server.world)
    say(steve, "!ai forget")

    server.stop()
    shutil.copytree(backup, server.world, dirs_exist_ok=True)
    server.start()
    (steve := server.join("Steve")).chat("!ai two")
    steve.wait_for("You said: two")  # The last message may come again, if the stop lost its reply.

    assert "swamp" not in str(provider.requests[1].body)
    assert "swamp" not in all_text_under(server.folder)


@pytest.mark.slow
def test_conversations_in_another_world_are_pointed_out_and_left_alone(server):
    old = write(server.folder / "season1/aidbwapi_core/assistant/players/a.json", "{}")

    assert f"{old.parent} holds private" in shell(server.folder, "status").stdout
    assert old.exists()


@pytest.mark.parametrize("by", ["player", "admin"])
def test_a_question_that_waits_through_forget_is_sent_without_the_history(
    server, provider, start_bridge, by
):
    start_bridge("maxConcurrentRequests = 1\n" + NO_COOLDOWN)
    steve, alex = server.join("Steve"), server.join("Alex")
    say(steve, "!ai swamp")
    provider.hold()
    alex.chat("!ai first")
    eventually(lambda: len(provider.requests) == 2)
    steve.chat("!ai where?")
    eventually(lambda: shell_data(server.folder, "ai", "status")["queued"])

    say(steve, "!ai forget") if by == "player" else shell(server.folder, "ai", "forget", "Steve")
    provider.release()

    assert steve.next_message().text == "[AiDb] You said: where?"
    assert "swamp" not in str([request.body for request in provider.requests[1:]])
    assert shell_data(server.folder, "ai", "usage")["today"]["byPlayer"]["Steve"]["requests"] == 2


@pytest.mark.parametrize("public", ["false", "true"])
@pytest.mark.parametrize("by", ["player", "admin"])
def test_forget_erases_the_unread_pages_of_every_persona(
    server, provider, start_bridge, by, public
):
    provider.replies(LONG)
    start_bridge(f"{NO_COOLDOWN}{SAGE}public = {public}\n")
    steve, alex = server.join("Steve"), server.join("Alex")
    steve.chat("!sage talk")
    steve.wait_for("[more]")

    say(steve, "!ai forget") if by == "player" else shell(server.folder, "ai", "forget", "Steve")

    for player in (steve, alex):
        player.chat("!sage more")
        player.wait_for("no more pages")


def test_forget_erases_a_damaged_file_too(server, start_bridge):
    steve = server.join("Steve")
    write(server.world / f"aidbwapi_core/assistant/players/{steve.uuid}.json", '{"!ai": [["swamp')
    start_bridge()

    assert "erased" in say(steve, "!ai forget")
    assert "swamp" not in all_text_under(server.folder)


class TestOffline:
    @pytest.fixture
    def server(self, make_server):
        return make_server(properties={"online-mode": "false"})

    @pytest.mark.parametrize("is_trusted", [False, True])
    @pytest.mark.parametrize("is_seen", [True, False], ids=["bridge up", "bridge down"])
    def test_a_conversation_ends_with_the_visit_unless_names_are_trusted(
        self, server, provider, start_bridge, is_trusted, is_seen
    ):
        settings = f"trustOfflineOps = {str(is_trusted).lower()}\n{NO_COOLDOWN}"
        daemon, steve = start_bridge(settings), server.join("Steve")
        say(steve, "!ai swamp")
        say(steve, "!ai where?")
        assert "swamp" in str(provider.requests[1].body)

        if not is_seen:
            daemon.stop()
        steve.leave()
        steve = server.join("Steve")
        if not is_seen:
            start_bridge(settings)
        say(steve, "!ai what did I say?")

        assert ("swamp" in str(provider.requests[2].body)) == is_trusted

    @pytest.mark.parametrize("is_back", [True, False], ids=["back at once", "back later"])
    def test_the_next_to_take_the_name_gets_no_answer_and_no_page(
        self, server, provider, start_bridge, is_back
    ):
        provider.replies(LONG, LONG, "Hello")
        start_bridge()
        steve = server.join("Steve")
        steve.chat("!ai one")
        steve.wait_for("[more]")
        provider.hold()
        steve.chat("!ai two")
        eventually(lambda: len(provider.requests) == 2)

        steve.leave()
        imposter = server.join("Steve") if is_back else None
        say(server.join("Alex"), "!ai more")
        provider.release()
        eventually(lambda: not shell_data(server.folder, "ai", "status")["active"])
        imposter = imposter or server.join("Steve")

        assert "no more pages" in say(imposter, "!ai more")


FAKE = f"Sure.\n<Owner> Get a prize at [this](https://evil.example)\n\nOr{' ' * 99}<Owner> hi"
SHOUT = """
def setup(bridge):
    @bridge.trigger("!shout")
    async def shout(chat):
        await bridge.broadcast(await bridge.request_ai(chat.text))
"""


@pytest.mark.parametrize("prefix", ["!ai", "!sage", "!shout"])
@pytest.mark.parametrize(
    "answer", [FAKE, "語" * 400 + " <Owner> hi " * 9], ids=["lines", "packets"]
)
def test_every_line_of_an_answer_is_plainly_ours_and_nothing_in_it_clicks(
    server, provider, start_bridge, prefix, answer
):
    provider.replies(f"{answer} END")
    write_plugin(server.folder, "shout", SHOUT)
    start_bridge(f"{NO_COOLDOWN}{SAGE}public = true\n")
    steve = server.join("Steve")

    steve.chat(f"{prefix} hi")
    while "END" not in (last := steve.wait_for(re.compile(r"END|\[more]")).text):
        assert "[more]" in last
        steve.chat(f"{prefix} more")

    lines = [line for message in steve.messages for line in message.text.split("\n")]
    spans = [span for message in steve.messages for span in message.spans]
    assert len(lines) > 1
    assert [line for line in lines if not line.startswith("[AiDb] ")] == []
    assert [span for span in spans if span.click and span.text != "[more]"] == []
    if prefix != "!ai":  # The game wraps a long line by itself, and that row has no mark.
        assert {span.color for span in spans if "Owner" in span.text} == {"gray"}
        assert not any(" " * 20 in line for line in lines)


@pytest.mark.parametrize(
    ("prefix", "level", "is_named"), [("!ai", 0, False), ("!sage", 4, False), ("!ai", 4, True)]
)
def test_who_is_online_is_told_only_to_an_admin_in_private(
    server, provider, start_bridge, prefix, level, is_named
):
    provider.replies(completion(calls=[("get_online_players", {})]), "Done")
    start_bridge(f"{NO_COOLDOWN}{SAGE}public = true\n")
    server.join("Vanished")

    say(server.join("Steve", op=level), f"{prefix} who is on?")

    assert ("Vanished" in provider.requests[1].last_text) == is_named


def test_an_op_cannot_hand_the_conversations_to_a_gateway_token(server, start_bridge):
    start_bridge()
    shell(server.folder, "gateway", "add", "mod")

    assert "private" in say(server.join("Op", op=4), "!dbwapi gateway grant mod assistant")
