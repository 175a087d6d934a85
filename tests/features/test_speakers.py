"""Who is speaking: nobody is taken for another, and nobody is left in silence."""

import pytest

from tests.harness import (
    NO_COOLDOWN,
    all_text_under,
    cases,
    confirm,
    eventually,
    say,
    shell,
    shell_data,
    write,
    write_keys,
)
from tests.outbox import wait_until_kept
from tests.standin import Fault

CHAT_THREAD = "Async Chat Thread - #0"


def nicknamed(server, name, nickname, **options):
    player = server.join(name, **options)
    player.nickname = nickname
    return player


def link_in(message):
    return next(span.click[1] for span in message.spans if span.click)


def askers(server):
    by_player = shell_data(server.folder, "ai", "usage")["today"]["byPlayer"]
    return {name: usage["requests"] for name, usage in by_player.items()}


@pytest.fixture
def start_on(make_server, provider, start_daemon):
    def start(flavor, *files, **options):
        server = make_server(flavor, **options)
        write_keys(server.folder, main=provider.url)
        write(server.folder / "config" / "aidbwapi_core-common.toml", NO_COOLDOWN)
        for name in files:
            write(server.folder / name, "chat:\n  radius: 50\n")
        return server, start_daemon(server)

    return start


@pytest.mark.parametrize(
    "nickname", ["Steve fan", "Not Steve", "Steve★", "Steve | fan", "Steve (fan)", "~Nick"]
)
def test_a_lookalike_does_nothing_as_steve_and_is_answered_once_it_is_claimed(
    server, provider, start_bridge, nickname
):
    start_bridge()
    steve, alex = server.join("Steve"), nicknamed(server, "Alex", nickname)
    say(steve, "!ai my base is at swamp")

    assert "If that was you" in say(alex, "!ai forget")
    own_link = link_in(alex.messages[-1])
    assert link_in(steve.next_message()) != own_link
    assert "If that was you" in say(alex, "!ai where is it?")
    assert len(provider.requests) == 1

    assert "knows that you are" in say(alex, own_link)
    assert alex.next_message().text == "[AiDb] You said: where is it?"
    assert "swamp" not in str(provider.requests[1].body)
    assert say(alex, "!ai again") == "[AiDb] You said: again"
    steve.chat("!ai where?")
    steve.wait_for("You said: where?")
    assert "swamp" in str(provider.requests[-1].body)
    assert askers(server) == {"Steve": 2, "Alex": 2}


@pytest.mark.parametrize("start", ["VIP » Steve: ", "[G] Member: Steve > ", "<-> Al <-> "])
def test_a_name_that_holds_the_sign_that_ends_one_can_be_claimed(start_on, start):
    server, _daemon = start_on("paper")
    steve = server.join("Steve")

    server.log(f"{start}!ai hi", CHAT_THREAD)
    link = link_in(steve.next_message())
    assert "no slash" in say(steve, f"/{link}")
    server.log(start + link, CHAT_THREAD)

    assert steve.wait_for("You said").text == "[AiDb] You said: hi"


def test_a_code_works_once_so_seeing_it_in_chat_gains_nothing(server, provider, start_bridge):
    start_bridge()
    steve, alex = server.join("Steve"), nicknamed(server, "Alex", "Steve fan")
    say(alex, "!ai hi")
    steves_link = link_in(steve.next_message())
    assert "do not need to send a code" in say(steve, steves_link)

    assert "If that was you" in say(alex, steves_link)
    assert "If that was you" in say(alex, "!ai hi")
    assert provider.requests == []


def test_a_nickname_is_claimed_for_a_visit_and_a_rank_for_good(server, start_bridge):
    daemon = start_bridge()
    steve, alex = nicknamed(server, "Steve", "\ua410Steve"), nicknamed(server, "Alex", "Nick")
    say(steve, "!ai one")
    for player in (alex, steve):
        player.chat(link_in(eventually(lambda p=player: p.messages)[0]))
        player.wait_for("knows that you are")
    steve.wait_for("You said: one")
    alex.leave()
    server.join("Alex")

    assert "If that was you" in say(nicknamed(server, "Bob", "Nick"), "!ai two")

    daemon.stop()
    steve.leave()
    start_bridge()
    assert say(nicknamed(server, "Steve", "[AFK] \ua410Steve"), "!ai hi").endswith("said: hi")


@pytest.mark.parametrize("flavor", ["vanilla", "neoforge", "paper"])
def test_a_name_that_the_servers_list_shows_needs_no_code(start_on, flavor):
    server, _daemon = start_on(flavor)
    server.join("Steve")
    shown = {"Alex": "red--Alex--red", "Bob": "§6Steve, fan", "Eve": "ULTRAEve"}
    players = [server.join(name, display=display) for name, display in shown.items()]

    assert [say(players[n], "!ai hi") for n in (0, 2)] == ["[AiDb] You said: hi"] * 2
    assert askers(server) == {"Alex": 1, "Eve": 1}


@pytest.mark.parametrize("name", ["[Not] Steve", "Alex | Steve"])
@pytest.mark.not_on("paper", "folia")
def test_the_list_outranks_what_looks_like_a_plain_rank(server, start_bridge, name):
    start_bridge()
    steve = server.join("Steve")

    alex = server.join("Alex", display=name)
    assert say(alex, "!ai hi") == "[AiDb] You said: hi"
    alex.nickname = f"[G] {name}" if "|" in name else ""
    assert say(alex, "!ai hi") == "[AiDb] You said: hi"
    assert steve.messages == []


@pytest.mark.parametrize("ending", ["its owner joins", "it is let go"])
def test_a_claim_ends_when_the_name_may_be_anothers(server, start_bridge, ending):
    start_bridge()
    name = "Steve★" if ending == "its owner joins" else "Nick"
    alex = nicknamed(server, "Alex", name)
    say(alex, "!ai one")
    confirm(alex)
    alex.wait_for("said: one")
    alex.nickname = ""
    if ending == "it is let go":
        say(alex, "!ai two")

    assert "If that was you" in say(nicknamed(server, "Steve", name), "!ai mine")


def test_a_ranked_player_who_leaves_at_once_is_still_the_speaker(server, start_bridge):
    start_bridge()
    alex, steve = server.join("Alex"), nicknamed(server, "Steve", "[VIP] Steve")
    say(steve, "!ai one")

    with server.frozen():
        steve.chat("!ai two")
        steve.leave()

    wait_until_kept(server, "You said: two")
    assert server.join("Steve").next_message().text == "[AiDb] You said: two"
    assert alex.messages == []


def test_a_player_who_joins_while_a_list_is_on_its_way_is_known(server, start_bridge):
    delays = [Fault(delay=0.5)]
    server.rcon_fault = lambda _command: delays.pop() if delays else None
    start_bridge()
    eventually(lambda: not delays)

    assert say(server.join("Steve"), "!ai hi") == "[AiDb] You said: hi"


def test_a_name_that_the_list_shows_twice_is_neithers(server, start_bridge):
    start_bridge()
    server.join("Steve", display="Twin")

    assert "If that was you" in say(server.join("Alex", display="Twin"), "!ai hi")


def test_an_account_named_like_a_rank_breaks_nobodys_chat(server, start_bridge):
    start_bridge()
    member, alex = server.join("Member"), nicknamed(server, "Alex", "Member | Alex")

    assert say(alex, "!ai hi") == "[AiDb] You said: hi"
    assert member.messages == []


@pytest.mark.not_on("paper", "folia", "spigot")
def test_a_nicknamed_op_can_run_commands_once_it_is_claimed(server, start_bridge):
    start_bridge()
    op = nicknamed(server, "Op", "Boss", op=4)
    say(op, "!dbwapi status")

    assert "knows that you are" in confirm(op)
    assert "models: 1" in op.next_message().text


@pytest.mark.parametrize("settings", ["", "confirmRiskyCommands = false"])
@pytest.mark.parametrize("name", ["[Not] Op", "Op [fan]", "(Not) Op", "Not | Op", "[Not] red-Op"])
@pytest.mark.not_on("paper", "folia", "spigot")
def test_a_name_guessed_from_its_tags_needs_the_code_for_any_change(
    server, start_bridge, name, settings
):
    start_bridge(settings)
    op = server.join("Op", op=4, display="red-Op")

    def reply_to(line):
        server.log(f"<{name}> {line}")
        return op.next_message().text

    assert reply_to("!ai hi") == "[AiDb] You said: hi"
    assert "Active requests: 0" in reply_to("!dbwapi ai status")
    for words in ("reload", "db save", "ai errors clear", "config timeout 9", "model resetall"):
        assert "Not done yet" in reply_to(f"!dbwapi {words}")
    assert "From Op" not in all_text_under(server.folder / ".aidbwapi")
    assert "Cleared" in reply_to(link_in(op.messages[-1]))
    assert "Cleared" in say(op, "!dbwapi model resetall")


@pytest.mark.not_on("paper", "folia", "spigot")
def test_a_claim_vouches_for_no_tags_and_for_no_command_that_was_waiting(server, start_bridge):
    start_bridge()
    op = nicknamed(server, "Op", "Boss", op=4)
    server.log("<[Not] Boss> !dbwapi model resetall")

    assert "knows that you are" in say(op, link_in(op.next_message()))

    assert "Not done yet" in op.next_message().text
    server.log("<[Not] Boss> !dbwapi model resetall")
    assert "Not done yet" in op.next_message().text
    assert "Cleared" in say(op, "!dbwapi model resetall")


@pytest.mark.parametrize("is_online", [False, True])
def test_a_nickname_cannot_test_whether_an_op_is_online(server, start_bridge, is_online):
    admin = server.join("Admin", op=4)
    if not is_online:
        admin.leave()
    start_bridge()
    alex = nicknamed(server, "Alex", "[Not] Admin")

    alex.chat("!ai hi")
    alex.nickname = "Nick"
    notice = say(alex, "!ai hi")
    alex.nickname = "[Not] Admin"

    assert notice.startswith("[AiDb] Nick asked")
    assert "cannot use that nickname" in confirm(alex)


INSTALLED = {"chatty": "plugins/Chatty-3.0.jar", "styled": "mods/styled-chat-2.6.1+1.21.jar"}


@pytest.mark.parametrize("case", cases("chat-plugins"), ids=lambda case: case["id"])
def test_each_chat_plugins_line_is_its_players(start_on, provider, case):
    plugin, _, kind = case["id"].partition("-")
    jar = INSTALLED.get("chatty" if case["server"] != "fabric" and plugin != "glued" else plugin)
    server, _daemon = start_on(case["server"], *filter(None, [jar]))
    shell(server.folder, "knowledge", "list")  # It waits for the first index.
    players = {name: server.join(name) for name in ("Steve", "Alex", ".BedrockBob", "Last")}
    _kind, name, text = case["expect"].values()

    server.write_log(f"{case['lines'][0]}\n".encode())
    if plugin == "glued":
        players[name].wait_for("If that was you")
        server.write_log(
            f"{case['lines'][0]}\n".replace(text, link_in(players[name].messages[0])).encode()
        )
        players[name].wait_for("knows that you are")
    if kind == "stripped":
        assert "/ai" in players[name].next_message().text
    asked = [text[4:]] if text and text.startswith("!ai") else []
    for question in asked:
        assert players[name].next_message().text == f"[AiDb] You said: {question}"
    players["Last"].chat("!ai done")
    players["Last"].wait_for("said: done")

    assert [request.last_text for request in provider.requests] == [*asked, "done"]
    others = [player for player in players.values() if player.name not in (name, "Last")]
    assert plugin == "glued" or not any(player.messages for player in others)


def test_where_the_mark_is_stripped_a_link_is_a_slash_command(start_on, provider):
    provider.replies("word " * 500)
    server, _daemon = start_on("paper", "plugins/LunaChat.jar")
    steve = server.join("Steve")

    steve.chat("!!ai talk")

    assert link_in(steve.wait_for("[more]")) == "/ai more"


@pytest.mark.parametrize(
    "lines",
    [
        [("Steve » !ai hi", "Server thread")],
        [(f"Steve ~ hello {number}", CHAT_THREAD) for number in range(3)],
    ],
)
def test_admins_hear_when_players_chat_and_none_of_it_is_understood(server, start_bridge, lines):
    daemon = start_bridge()
    op, steve = server.join("Op", op=4), server.join("Steve")

    for line in lines:
        server.log(*line)

    assert "chatPatterns" in op.next_message().text
    assert "chatPatterns" in daemon.wait_for("does not know this server's chat format")
    assert say(steve, "!ai hi") == "[AiDb] You said: hi"
    assert "chatPatterns" not in say(op, "!dbwapi status")


def test_a_question_logged_in_gbk_is_not_sent_and_the_admin_hears_why(
    server, provider, start_bridge
):
    daemon = start_bridge()
    daemon.wait_for("Connected")
    steve = server.join("Steve")

    server.write_log("[12:00:00] [Server thread/INFO]: <Steve> !ai 怎么做蛋糕\n".encode("gbk"))

    assert "garbled" in steve.next_message().text
    daemon.wait_for("-Dfile.encoding=UTF-8")
    server.write_log("[12:00:00] [Server thread/INFO]: <Steve> !ai 为什么\n".encode("gbk"))
    assert "garbled" in steve.next_message().text
    assert provider.requests == []


def test_no_player_can_raise_a_false_alarm_about_the_log(server, start_bridge):
    start_bridge()
    op = server.join("Op", op=4)

    server.log("Op was slain by Alex using [!ai sword]")

    assert say(op, "!ai what is \ufffd") == "[AiDb] You said: what is ?"
    assert say(op, "!dbwapi status").endswith("store errors: 0")
