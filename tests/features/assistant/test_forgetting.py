"""A faked `forget` loses nothing, and a real one hides nothing that was said in public."""

import pytest

from tests.harness import (
    NO_COOLDOWN,
    all_text_under,
    eventually,
    say,
    shell,
    shell_data,
    write_keys,
    write_plugin,
    write_settings,
)

PERSONAS = NO_COOLDOWN + '[[triggers]]\nprefix = "!all"\ncooldownSeconds = 0\npublic = true\n'
INN = """
def setup(bridge):
    @bridge.trigger("!inn")
    async def inn(chat):
        if chat.text == "wipe":
            await bridge.forget(chat.player)
        elif chat.text == "wipe all":
            await bridge.forget(chat.player, everything=True)
            await chat.reply("Gone")
        elif chat.text == "bye":
            await bridge.end_conversation("inn")
            await chat.reply("Bye")
        else:
            await chat.reply(await bridge.request_ai(chat.text, conversation="inn"))

    @bridge.on_chat
    async def hear(chat):
        if chat.text == "wipe me":
            await bridge.forget(chat.player)

    @bridge.command("wipe <player>")
    async def wipe(sender, name):
        await bridge.forget(await bridge.find_player(name))
"""


def last_asked(provider):
    messages = provider.requests[-1].body["messages"]
    return [message["content"] for message in messages if message["role"] == "user"]


def logged(server):
    return [entry["question"] for entry in shell_data(server.folder, "ai", "log")]


def kept(server):
    return all_text_under(server.folder / ".aidbwapi")


@pytest.fixture
def steve(server, start_bridge):
    write_plugin(server.folder, "inn", INN)
    start_bridge(PERSONAS)
    return server.join("Steve")


@pytest.mark.parametrize("name", ["Steve", "[Not] Steve"])
def test_a_faked_forget_erases_the_disk_at_once_and_the_real_player_can_undo_it(
    server, provider, steve, name
):
    say(steve, "!ai swamp")
    say(steve, "!inn desert")

    server.log(f"<{name}> !ai forget")

    assert "type !ai undo within 60 s" in steve.next_message().text
    assert "swamp" not in kept(server)
    assert "desert" not in kept(server)
    assert "are back" in say(steve, "!ai undo")
    assert "swamp" in kept(server)
    say(steve, "!ai where?")
    assert last_asked(provider) == ["swamp", "where?"]
    say(steve, "!inn where?")
    assert last_asked(provider) == ["desert", "where?"]
    assert "nothing to undo" in say(steve, "!ai undo")


def test_undo_reaches_past_more_forgets_and_keeps_what_was_asked_since(server, provider, steve):
    for line in ("one", "forget", "forget", "two", "forget", "three"):
        say(steve, f"!ai {line}")
    assert last_asked(provider) == ["three"]

    say(steve, "!all undo")

    say(steve, "!ai four")
    assert last_asked(provider) == ["one", "two", "three", "four"]


def test_lines_that_come_together_keep_their_order(server, provider, steve):
    say(steve, "!ai swamp")

    for word in ("forget", "forget", "undo"):
        steve.chat(f"!ai {word}")

    steve.wait_for("are back")
    assert "swamp" in kept(server)


def test_undo_does_not_overtake_a_forget_that_is_read_with_it(server, steve):
    say(steve, "!ai swamp")
    say(steve, "!ai forget")

    line = "[12:00:00] [Server thread/INFO]: <Steve> !ai {}\n"
    server.write_log((line.format("forget") + line.format("undo")).encode())

    assert "are erased" in steve.next_message().text
    assert "are back" in steve.next_message().text
    assert "swamp" in kept(server)


def test_undo_brings_back_the_unread_pages_and_the_question_log(server, provider, steve):
    provider.replies("No idea.", "line\n" * 20 + "end")
    say(server.join("Alex"), "!ai zebrafrog")
    steve.chat("!ai zebrafrog")
    steve.wait_for("[more]")
    views = [["ai", "log"], ["ai", "unanswered"]]
    before = [shell_data(server.folder, *view) for view in views]
    assert [len(rows) for rows in before] == [2, 1]

    say(steve, "!ai forget")
    assert [len(shell_data(server.folder, *view)) for view in views] == [1, 0]
    say(steve, "!ai undo")

    assert [shell_data(server.folder, *view) for view in views] == before
    assert say(steve, "!ai more").endswith("end 2/2")


def test_nobody_else_can_undo_it(server, steve):
    say(steve, "!ai swamp")
    say(steve, "!ai forget")

    assert "nothing to undo" in say(server.join("Alex"), "!ai undo")
    assert "swamp" not in kept(server)


@pytest.mark.parametrize("command", ["ai forget", "wipe"])
def test_what_an_admin_erases_cannot_be_brought_back(server, steve, command):
    say(steve, "!all swamp")
    say(steve, "!ai forget")

    shell(server.folder, *command.split(), "Steve")

    assert "nothing to undo" in say(steve, "!ai undo")
    assert "swamp" not in kept(server)


def test_the_offer_to_undo_runs_out(server, start_bridge):
    shorten = "from bridge.conversations import forgetting\nforgetting.UNDO_SECONDS = 0\n"
    write_plugin(server.folder, "hurry", f"{shorten}def setup(bridge): pass")
    start_bridge()
    say(steve := server.join("Steve"), "!ai swamp")

    say(steve, "!ai forget")

    assert "nothing to undo" in say(steve, "!ai undo")


@pytest.mark.parametrize(("line", "undo"), [("!inn wipe", "!inn undo"), ("wipe me", "!ai undo")])
def test_a_plugins_forget_is_told_and_can_be_undone_too(server, provider, steve, line, undo):
    say(steve, "!inn desert")
    say(steve, "!all abuse")

    server.log(f"<[Not] Steve> {line}")

    assert f"type {undo} within" in steve.next_message().text
    assert logged(server) == ["abuse"]
    assert "are back" in say(steve, undo)
    say(steve, "!inn undo")
    assert last_asked(provider) == ["desert", "undo"]


def test_a_plugin_can_erase_everything_in_the_players_own_handler(server, steve):
    say(steve, "!all abuse")

    assert say(steve, "!inn wipe all") == "[AiDb] Gone"

    assert logged(server) == []


def test_a_plugin_keeps_its_own_undo_and_what_it_has_ended_stays_ended(server, provider, steve):
    say(steve, "!inn desert")
    say(steve, "!ai forget")

    assert say(steve, "!inn undo") == "[AiDb] You said: undo"
    say(steve, "!inn bye")
    say(steve, "!ai undo")

    assert "desert" not in kept(server)


@pytest.mark.parametrize("has_left", [False, True])
def test_where_anyone_can_take_a_name_undo_ends_with_the_visit(
    make_server, provider, start_daemon, has_left
):
    server = make_server(properties={"online-mode": "false"})
    write_keys(server.folder, main=provider.url)
    write_settings(server.folder, NO_COOLDOWN)
    start_daemon(server)
    say(steve := server.join("Steve"), "!ai swamp")
    say(steve, "!ai forget")
    if has_left:
        steve.leave()
        steve = server.join("Steve")

    say(steve, "!ai undo")

    say(steve, "!ai where?")
    assert ("swamp" in last_asked(provider)) != has_left
    assert "swamp" not in kept(server)


@pytest.mark.parametrize("is_muted", [False, True])
def test_what_was_said_in_public_stays_in_the_log_until_an_admin_erases_it(server, steve, is_muted):
    say(steve, "!all abuse")
    say(steve, "!ai secret")
    if is_muted:
        shell(server.folder, "ai", "mute", "Steve")

    assert "erased" in say(steve, "!ai forget")
    assert logged(server) == ["abuse"]

    shell(server.folder, "ai", "forget", "Steve")
    assert logged(server) == []
    assert "abuse" not in kept(server)


@pytest.mark.parametrize(
    ("prefix", "by", "left"),
    [("!all", "player", ["abuse"]), ("!all", "admin", []), ("!ai", "player", [])],
)
def test_forget_during_a_question_keeps_it_out_of_the_log_on_the_same_terms(
    server, provider, steve, prefix, by, left
):
    provider.hold()
    steve.chat(f"{prefix} abuse")
    eventually(lambda: provider.requests)

    say(steve, "!ai forget") if by == "player" else shell(server.folder, "ai", "forget", "Steve")
    provider.release()

    steve.wait_for("You said")
    assert logged(server) == left


def test_a_faked_change_of_language_shows_the_way_back(server, steve):
    server.log("<[Not] Steve> !ai language ja")

    links = {span.text: span.click[1] for span in steve.next_message().spans if span.click}

    assert "Your language is now English." in say(steve, links["[English]"])
