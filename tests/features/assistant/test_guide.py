import pytest

from tests.harness import NO_COOLDOWN, eventually, say, shell_data, write, write_keys, write_plugin

GIFT = """
def setup(bridge):
    @bridge.trigger("!gift")
    async def gift(chat):
        await chat.reply(str(await bridge.is_first_time(chat.player, "gift")))
"""


def test_help_says_what_is_left_and_costs_nothing(server, provider, start_bridge):
    others = '[[triggers]]\nprefix = "!sage"\n[[triggers]]\nprefix = "!ops"\npermissionLevel = 4'
    start_bridge(f'[[triggers]]\nprefix = "!ai"\nplayerDailyTokens = 9000\n{others}')
    say(steve := server.join("Steve"), "!ai help me find iron")

    for line in ("!ai", "!ai help", "!AI Help?", "!ai помощь", "！ａｉ　ヘルプ"):
        assert "Questions left today: 49\n[AiDb] Tokens left today: 8990" in say(steve, line)
        assert steve.wait_for("You can also ask").text.endswith(": !sage")

    assert len(provider.requests) == 1


@pytest.mark.parametrize("word", ["more", "ещё", "Еще", "続き", "ｍｏｒｅ。"])
def test_more_works_in_every_language(server, provider, start_bridge, word):
    start_bridge()
    provider.replies("line\n" * 20 + "end")
    say(steve := server.join("Steve"), "!ai 1")

    assert say(steve, f"!ai {word}").endswith("end 2/2")


@pytest.mark.parametrize("word", ["забудь", "Забудь всё!", "忘れて"])
def test_so_does_forget(server, start_bridge, word):
    start_bridge()

    assert "erased" in say(server.join("Steve"), f"!ai {word}")


def test_an_alias_or_full_width_is_the_same_persona(server, provider, start_bridge):
    start_bridge(f'{NO_COOLDOWN}aliases = ["!ии"]\nplayerDailyLimit = 4')
    steve = server.join("Steve")
    for ordinary in ("！ａｉｒ is thin", "!ииии"):
        steve.chat(ordinary)

    answers = [say(steve, line) for line in ("!ИИ 1", "！ａｉ　2", "!ＡＩ、3", "！aiこれ", "!ии 5")]

    assert answers[:4] == [f"[AiDb] You said: {text}" for text in ("1", "2", "3", "これ")]
    assert "today's limit" in answers[4]
    assert len(provider.requests[-1].body["messages"]) == 8
    assert [*shell_data(server.folder, "ai", "usage")["today"]["byTrigger"]] == ["!ai"]


def test_each_mark_of_a_prefix_may_be_full_width(server, start_bridge):
    start_bridge('[[triggers]]\nprefix = "!!ai"')

    assert say(server.join("Steve"), "！！ai 1") == "[AiDb] You said: 1"


def test_only_one_of_several_at_once_is_the_first_time(server, start_bridge):
    write_plugin(server.folder, "gift", GIFT)
    start_bridge()
    steve = server.join("Steve")

    for _ in range(3):
        steve.chat("!gift")

    assert sum("True" in steve.next_message().text for _ in range(3)) == 1


def test_a_player_is_welcomed_once_ever(server, start_bridge):
    start_bridge().wait_for("Connected")
    steve = server.join("Steve")
    (welcome,) = eventually(lambda: steve.inbox.aside)
    assert welcome.text == "[AiDb] This server has an AI. Type !ai and a question, or !ai help."
    say(steve, "!ai forget")
    steve.leave()

    steve, alex = server.join("Steve"), server.join("Alex")

    eventually(lambda: alex.inbox.aside)
    say(steve, "!ai 1")
    assert steve.inbox.aside == []


@pytest.mark.parametrize("setting", ["welcome = false", "permissionLevel = 4"])
def test_nobody_is_welcomed_to_what_is_not_for_them(server, start_bridge, setting):
    start_bridge(NO_COOLDOWN + setting).wait_for("Connected")
    steve = server.join("Steve")

    for _ in range(2):
        say(steve, "!ai")

    assert steve.inbox.aside == []


@pytest.mark.parametrize(
    ("alias", "logs_commands", "prefix"),
    [
        ("paper:callback", "true", "/ai"),
        ("paper:callback", "false", "!ai"),
        ("say mine", "true", "!ai"),
    ],
)
def test_the_welcome_gives_the_slash_command_once_that_is_set_up(
    make_server, provider, start_daemon, alias, logs_commands, prefix
):
    server = make_server("paper", "1.21.1")
    write(server.folder / "commands.yml", f'aliases:\n  ai: ["{alias}"]\n')
    write(server.folder / "spigot.yml", f"commands:\n  log: {logs_commands}\n")
    write_keys(server.folder, main=provider.url)
    start_daemon(server).wait_for("Connected")
    steve = server.join("Steve")

    (welcome,) = eventually(lambda: steve.inbox.aside)
    assert welcome.text.endswith(f"Type {prefix} and a question, or {prefix} help.")


def test_the_welcome_gives_a_prefix_that_gets_past_the_chat_plugin(
    make_server, provider, start_daemon
):
    server = make_server("paper")
    write(server.folder / "plugins" / "Chatty-3.0.jar", "")
    write_keys(server.folder, main=provider.url)
    start_daemon(server).wait_for("Connected")
    steve = server.join("Steve")

    assert "Type /ai and" in eventually(lambda: steve.inbox.aside)[0].text
