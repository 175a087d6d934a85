"""Paper's cut lists are completed, and a reply that makes no sense is never ignored."""

import json
import re
import time

import pytest

from tests.harness import (
    NO_COOLDOWN,
    eventually,
    say,
    shell,
    shell_data,
    write,
    write_keys,
    write_plugin,
    write_settings,
)
from tests.jars import write_files
from tests.mock_provider import completion

pytestmark = pytest.mark.slow

META = {"pack": {"pack_format": 48, "description": ""}}
LISTS_PLAYERS = """
def setup(bridge):
    @bridge.command("who", "List the players")
    async def who(sender):
        return " ".join(f"{p.name}={p.uuid}" for p in await bridge.online_players())

    @bridge.command("nbt <path>", "Read the first player's data")
    async def nbt(sender, path):
        return str(await bridge.player_data((await bridge.online_players())[0], path))

    bridge.on_join(lambda player: bridge.log.info("Joined: %s", player.name))
"""


@pytest.fixture
def start(provider, start_daemon):
    def start(server):
        write_keys(server.folder, main=provider.url)
        write_settings(server.folder, NO_COOLDOWN)
        write_plugin(server.folder, "who", LISTS_PLAYERS)
        (daemon := start_daemon(server)).wait_for("Connected")
        return daemon

    return start


def who(server):
    return {*shell(server.folder, "who").stdout.removeprefix("[AiDb] ").split()}


def entries(players):
    return {f"{player.name}={player.uuid}" for player in players}


def problems(server):
    return json.loads(shell(server.folder, "status", "--json").stdout)["data"]["problems"]


@pytest.mark.parametrize(("flavor", "version"), [("paper", "1.21.1"), ("folia", "26.3")])
def test_200_players_who_joined_before_the_log_was_rotated_are_all_known(
    make_server, start, flavor, version
):
    server = make_server(flavor, version)
    write(server.folder / "versions" / version / f"{flavor}-{version}.jar", "")
    everyone = server.fill(260)
    for player in everyone[10:250:4]:
        player.leave()
    server.rotate_log()
    start(server)

    assert who(server) == entries(player for player in everyone if player.online)
    assert say(everyone[-1], "!ai hi") == "[AiDb] You said: hi"

    everyone[100].leave()
    everyone += [server.join(name) for name in ("Newcomer", "*Bedrock", 'odd"name\\')]
    assert say(everyone[-1], "!ai hello") == "[AiDb] You said: hello"
    assert who(server) == entries(player for player in everyone if player.online)
    assert problems(server) == {}


def test_a_join_does_not_make_the_server_serialise_every_player(make_server, start):
    server = make_server("paper")
    server.fill(50)
    start(server)
    server.rcon_commands.clear()

    assert say(server.join("Steve"), "!ai hi") == "[AiDb] You said: hi"

    data_reads = [command for command in server.rcon_commands if "data get" in command]
    assert data_reads == ['execute as @a[name="Steve"] run data get entity @s UUID']


def test_paper_needs_no_user_cache_and_tells_apart_players_with_a_team_prefix(make_server, start):
    server = make_server("paper")
    everyone = server.fill(20)
    everyone += [
        server.join("Steve", display="BigSteve"),
        server.join("BigSteve", display="[A] BigSteve"),
    ]
    write(server.folder / "usercache.json", "[]")
    start(server)

    assert who(server) == entries(everyone)


def test_a_prefix_so_colourful_that_it_cuts_a_players_own_message_hides_nobody(make_server, start):
    server = make_server("paper")
    everyone = [*server.fill(10), server.join("Steve", display="[Grand Architect] Steve")]
    everyone[-1].has_gradient = True
    everyone += server.fill(10)
    start(server)

    assert who(server) == entries(everyone)
    assert say(everyone[10], "!ai hi") == "[AiDb] You said: hi"


def test_a_faked_join_or_leave_in_the_log_changes_nobody(make_server, start):
    server = make_server("paper")
    everyone = server.fill(20)
    start(server)

    server.log("Herobrine[/127.0.0.1:1] logged in with entity id 5 at ([world]0.5, 64.0, 0.5)")
    server.log(f"{everyone[-1].name} lost connection: Disconnected")

    assert say(everyone[-2], "!ai hi") == "[AiDb] You said: hi"
    assert who(server) == entries(everyone)


@pytest.mark.local_only
def test_players_whom_folia_cannot_name_fail_status_while_the_others_are_served(make_server, start):
    server = make_server("folia")
    everyone = server.fill(20)
    cache = json.loads((path := server.folder / "usercache.json").read_bytes())
    # By now that name may be another account's.
    write(path, json.dumps([cache[0] | {"expiresOn": "2020-01-01 00:00:00 +0000"}, *cache[2:]]))
    start(server)

    assert "only 18 of 20" in problems(server)["replies"]
    assert "only 18 of 20" in shell(server.folder, "who").stdout
    assert "only 18 of 20" in shell(server.folder, "doctor").stdout
    assert say(everyone[10], "!ai hi") == "[AiDb] You said: hi"

    write(path, json.dumps(cache))
    eventually(lambda: not problems(server))
    assert say(everyone[-1], "!ai hi") == "[AiDb] You said: hi"


def test_a_reply_that_is_not_understood_fails_status_until_it_is(make_server, provider, start):
    server = make_server("paper")
    daemon, steve = start(server), server.join("Steve")
    steve.held = "diamond"

    def inventory():
        provider.replies(completion(calls=[("get_my_inventory", {})]), "Done.")
        say(steve, "!ai what do I have?")
        return provider.requests[-1].last_text

    server.change_commands("data")
    assert inventory() not in ("{}", '{"diamond": 1}')
    status = shell(server.folder, "status")
    assert status.returncode == 1
    assert "Some questions are not being answered." in status.stdout
    complaint = rf"`data get entity {steve.uuid} Inventory\S*` was not understood"
    assert re.search(complaint, status.stdout)
    assert "Player not found" in daemon.wait_for("was not understood")

    server.stop()
    server.change_commands()
    server.start()
    eventually(lambda: not problems(server))


def test_the_action_bar_gets_past_a_plugins_execute_command(make_server, provider, start):
    server = make_server("paper")
    server.take_over("execute")
    start(server)
    steve = server.join("Steve")
    provider.hold()

    steve.chat("!ai hi")

    eventually(lambda: steve.action_bars)
    provider.release()
    steve.wait_for("You said")
    assert problems(server) == {}


def test_a_chat_message_that_the_server_does_not_take_fails_status(make_server, start):
    server = make_server("paper")
    server.change_commands("tellraw")
    start(server)

    steve = server.join("Steve")
    for word in ("apple", "melon", "wheat"):
        steve.chat(f"!ai {word}")
        eventually(lambda word=word: any(word in sent for sent in server.rcon_commands))

    assert "`tellraw` was not understood" in eventually(lambda: problems(server))["replies"]
    assert sum("melon" in sent for sent in server.rcon_commands) == 1


@pytest.mark.local_only
def test_a_list_of_datapacks_that_cannot_be_completed_fails_status(make_server, start):
    server = make_server("paper", start=False)
    for number in range(12):
        write_files(server.world / "datapacks" / f"pack{number:02}", {"pack.mcmeta": META})
    server.start()
    server.save()
    for number in range(6, 12):
        server.run(f'datapack disable "file/pack{number:02}"')
    start(server)
    steve = server.join("Steve")

    say(steve, "!ai hi")
    assert "Type save-all" in problems(server)["replies"]

    server.save()
    say(steve, "!ai hi")
    assert shell_data(server.folder, "status")["problems"] == {}


def test_doctor_prints_what_a_bug_report_needs_and_no_players_name(make_server, provider):
    server = make_server("paper")
    write_keys(server.folder, main=provider.url)
    write(server.folder / "plugins" / "DataTools-2.1.jar", "")
    steve = server.join("Steve", display="vipSteve")
    steve.chat("This server is running slow, says Steve")
    server.change_commands("data")

    done = shell(server.folder, "doctor")

    assert done.returncode == 1
    assert (
        '`data get entity <uuid> Health` gave "Error: Player not found.\\n", which' in done.stdout
    )
    assert "of a max of 20 players online: <player> (<uuid>)" in done.stdout
    assert "This server is running Paper version 1.21.1-132-main@b48403b" in done.stdout
    assert "DataTools-2.1.jar" in done.stdout
    assert "Steve" not in done.stdout
    assert steve.uuid not in done.stdout
    assert server.storage("aidbwapi:bridge") == {}


def test_doctor_takes_no_empty_reply_about_a_player_who_is_online(make_server):
    server = make_server("paper")
    server.join("Steve")
    server.rcon_fault = lambda command: (
        server.player("Steve").leave() if command == "minecraft:list" else None
    )

    shown = shell(server.folder, "doctor").stdout

    assert re.search(r'FAIL Replies +`execute as @a unless .*` gave ""', shown)
    assert re.search(r'FAIL Replies +`.* bukkit.lastKnownName` gave ""', shown)


@pytest.mark.parametrize("flavor", ["paper", "folia"])
def test_ordinary_datapacks_bans_and_plugins_raise_no_false_alarm(
    make_server, provider, start, flavor
):
    server = make_server(flavor, start=False)
    for letter in "abcdef":
        write_files(server.world / "datapacks" / f"{letter} [1.21]", {"pack.mcmeta": META})
    server.start()
    server.save()
    server.take_over("title")
    start(server)
    steve = server.join("Steve")
    provider.hold()
    steve.chat("!ai hi")
    eventually(lambda: steve.action_bars)
    provider.release()
    steve.wait_for("You said")

    ban = "You are banned.\nReason: grief\nYour ban will be removed on 2027-02-05 at 12:00:01 UTC"
    for _ in range(4):
        server.log(f"Bob (/127.0.0.1:5) lost connection: {ban}")
    steve.command("/ai again")
    steve.wait_for("[AiDb]")

    assert problems(server) == {}


@pytest.mark.parametrize("path", ["Pos[]", "Pos..x"])
def test_a_plugins_bad_path_is_its_own_error_and_not_the_servers(make_server, start, path):
    server = make_server("paper")
    server.join("Steve")
    start(server)

    assert "is not an NBT path to one value" in shell(server.folder, "nbt", path).stdout
    assert problems(server) == {}


@pytest.mark.local_only
def test_one_who_leaves_during_a_search_is_not_brought_back_by_it(make_server, start):
    server = make_server("paper")
    leaving = [server.fill(20)[12]]
    daemon = start(server)

    def leave_meanwhile(command):
        if leaving and 'name="Steve"' in command:
            leaving.pop().leave()
            time.sleep(0.3)  # For the bridge to read that in the log.

    server.rcon_fault = leave_meanwhile
    say(server.join("Steve"), "!ai hi")

    daemon.wait_for("Joined: Steve")
    assert re.findall(r"Joined: (\w+)", daemon.output) == ["Steve"]


def test_a_player_who_cannot_be_identified_does_not_have_everyone_read_again(make_server, start):
    server = make_server("paper")
    server.fill(20)
    server.join("Steve", display="[Grand Architect] Steve").has_gradient = True
    write(server.folder / "usercache.json", "[]")
    start(server)
    server.rcon_commands.clear()

    assert "only 20 of 21" in shell(server.folder, "who").stdout
    assert [command for command in server.rcon_commands if "data get" in command] == []


def test_no_players_words_change_what_kind_of_server_it_is(make_server):
    server = make_server("vanilla")

    server.join("Steve").chat("This server is running Folia (MC: 26.3)")

    assert "Found a Vanilla 1.21.1 server" in shell(server.folder, "doctor").stdout
