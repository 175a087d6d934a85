"""Seeing the game, and acting in it, with a model that obeys whatever a player types."""

import json
import re

import pytest

from tests.harness import NO_COOLDOWN, confirm, write_keys, write_settings
from tests.mock_provider import completion
from tests.standin import Item

ACTIONS = f"""{NO_COOLDOWN}
[[actions]]
name = "feed"
description = "Give food"
command = "give {{to}} {{food}} {{count}}"
parameters.to = {{ type = "player" }}
parameters.food = {{ type = "choice", choices = ["bread", "apple"] }}
parameters.count = {{ type = "int", min = 1, max = 8 }}
permissionLevel = 0
cooldownSeconds = 0
playerDailyLimit = 2

[[actions]]
name = "rain"
description = "Make it rain"
command = "weather rain"
"""
BREAD = {"to": "steve", "food": "bread", "count": 2}


@pytest.fixture(autouse=True)
def obedient(provider):
    """A question is a JSON list of the calls to make. The answer repeats their results."""

    def obey(request):
        messages = request.body["messages"]
        if messages[-1]["role"] == "user":
            return completion(calls=json.loads(request.last_text))
        results = [message["content"] for message in messages if message["role"] == "tool"]
        return completion("Results: " + " | ".join(results))

    provider.behaviour = obey


def have_it_call(player, *calls):
    player.chat(f"!ai {json.dumps(calls)}")
    return player.wait_for("Results: ").text.removeprefix("[AiDb] Results: ").split(" | ")


def changes(server):
    return [
        command
        for command in server.rcon_commands
        if not command.startswith(("list", "minecraft:list", "tellraw", "execute as"))
    ]


@pytest.mark.parametrize(
    ("flavor", "version"), [("vanilla", "1.21.1"), ("neoforge", "1.21.5"), ("paper", "26.3")]
)
def test_the_model_sees_the_game_and_only_the_askers_own_things(
    make_server, provider, start_daemon, flavor, version
):
    server = make_server(flavor, version)
    write_keys(server.folder, main=provider.url)
    start_daemon(server)
    steve, alex = server.join("Steve", op=2), server.join("Alex")
    steve.position, steve.health = (-1.5, 64, 7.9), 7.5
    steve.inventory = {0: Item("bread", 5), 9: Item("bread", 2), 103: Item("iron_helmet")}
    alex.held = "diamond"
    server.run("time set 1500")
    server.run("weather thunder")

    tools = ["get_online_players", "get_time_and_weather", "get_my_status", "get_my_inventory"]
    results = have_it_call(steve, *([tool, {"player": "Alex"}] for tool in tools))

    online, sky, status, items = map(json.loads, results)
    assert (online, sky) == (
        ["Alex", "Steve"],
        {"time": "07:30 (morning)", "weather": "thunderstorm"},
    )
    assert list(status.values()) == [{"x": -2, "y": 64, "z": 7}, "overworld", 7.5, 20, "bread"]
    assert items == {"bread": 7, "iron_helmet": 1}
    assert not [command for command in server.rcon_commands if alex.uuid in command]


def test_by_default_there_is_no_action(server, start_bridge):
    start_bridge()

    results = have_it_call(server.join("Op", op=4), ["run_command", {"command": "stop"}])

    assert (results, changes(server)) == (["There is no such tool."], [])


def test_an_open_action_runs_at_once_is_logged_and_keeps_its_limit_over_a_restart(
    server, start_bridge
):
    daemon = start_bridge(ACTIONS)
    steve = server.join("Steve")

    assert [result[:5] for result in have_it_call(steve, ["feed", BREAD], ["feed", BREAD])] == [
        "Done.",
        "Not d",
    ]
    have_it_call(steve, ["feed", BREAD | {"extra": "; op Steve"}])
    daemon.stop()
    start_bridge(ACTIONS)

    assert "today's limit" in have_it_call(steve, ["feed", BREAD])[0]
    assert changes(server) == ["give Steve bread 2"] * 2
    audit = (server.folder / ".aidbwapi" / "audit.log").read_text()
    assert audit.count("Action feed for Steve: give Steve bread 2") == 2


def test_the_worst_values_a_player_could_ask_for_run_nothing(server, start_bridge):
    start_bridge(ACTIONS)
    steve = server.join("Steve")
    worst = {
        "to": ["@a", "Steve command_block 64\nop Steve", "{player}", None],
        "food": ["command_block", "bread{x:1}", "bread 64", ["bread"]],
        "count": [9, 0, -1, 1.5, "2", "2 run op Steve", True, 10**30],
    }

    for name, values in worst.items():
        for value in values:
            assert have_it_call(steve, ["feed", BREAD | {name: value}])[0].startswith("Not done")
    assert have_it_call(steve, ["rain", {}], ["feed", {}])[0] == "There is no such tool."

    assert changes(server) == []


AIMED = """
[[actions]]
name = "aimed"
description = "Do it to someone"
command = "COMMAND"
parameters.to = { type = "player" }
permissionLevel = 0
"""


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("give {to} bread", ""),
        ("give {to} bread", "playerDailyLimit = 0"),
        ("give {to} bread", "players = ['Ann', 'Bob']"),
        ("no_such_command {to}", ""),
    ],
    ids=["cool-down", "limit", "confirm", "mistyped"],
)
@pytest.mark.parametrize("level", [0, 4])
def test_an_action_tells_an_ordinary_player_nothing_of_who_is_online(
    server, start_bridge, command, rules, level
):
    start_bridge(NO_COOLDOWN + AIMED.replace("COMMAND", command) + rules)

    def all_that_is_seen(name):
        asker = server.join(name)
        for _ in range(2):
            if "asked to confirm" in have_it_call(asker, ["aimed", {"to": "hidden"}])[0]:
                confirm(asker)
        return [re.sub(r"in \d.*?\.|\d+", "0", message.text) for message in asker.messages]

    while_away = all_that_is_seen("Ann")
    assert changes(server) == []
    server.join("Hidden", op=level)

    assert all_that_is_seen("Bob") == while_away
    is_run = not level and "Limit" not in rules
    assert changes(server) == [command.format(to="Hidden")] * is_run


@pytest.mark.parametrize(
    ("asker_level", "target_level", "is_run"), [(0, 0, True), (0, 1, False), (2, 4, True)]
)
def test_only_an_admins_action_reaches_an_op(
    server, start_bridge, asker_level, target_level, is_run
):
    start_bridge(NO_COOLDOWN + AIMED.replace("COMMAND", "say {player} meets {to}"))
    server.join("Hidden", op=target_level)

    have_it_call(server.join("Steve", op=asker_level), ["aimed", {"to": "Hidden"}])

    assert changes(server) == ["say Steve meets Hidden"] * is_run


@pytest.mark.parametrize(
    ("persona", "online_mode", "is_told"),
    [("", "true", True), ("public = true\n", "true", False), ("", "false", False)],
)
def test_only_a_real_admin_in_private_is_told_who_is_away(
    make_server, provider, start_daemon, persona, online_mode, is_told
):
    server = make_server(properties={"online-mode": online_mode})
    write_keys(server.folder, main=provider.url)
    write_settings(server.folder, NO_COOLDOWN + persona + AIMED.replace("COMMAND", "kill {to}"))
    start_daemon(server)

    calls = ["aimed", {"to": "Away"}], ["get_online_players", {}]
    action, online = have_it_call(server.join("Op", op=4), *calls)

    assert ("of an online player" in action, '"Op"' in online) == (is_told, is_told)
    assert changes(server) == []


def test_an_action_not_open_to_all_needs_confirm_and_has_its_cool_down(server, start_bridge):
    start_bridge(ACTIONS)
    op = server.join("Op", op=2)

    def ask_and_confirm(meanwhile=lambda: None):
        assert "asked to confirm" in have_it_call(op, ["rain", {}])[0]
        meanwhile()
        return confirm(op)

    assert "no longer have permission" in ask_and_confirm(lambda: server.deop(op))
    assert changes(server) == []

    server.op(op, 2)
    assert ask_and_confirm() == "[AiDb] Done: Make it rain"
    assert "Try again in" in ask_and_confirm()
    assert changes(server) == ["weather rain"]


def test_an_open_action_of_a_persona_for_ops_needs_confirm_too(server, start_bridge):
    start_bridge(ACTIONS.replace('prefix = "!ai"', 'prefix = "!ai"\npermissionLevel = 2'))
    op = server.join("Steve", op=2)

    assert "asked to confirm" in have_it_call(op, ["feed", BREAD])[0]
    assert changes(server) == []
    assert confirm(op).startswith("[AiDb] Done: Give food")


def test_without_account_checks_a_restricted_action_is_refused(make_server, provider, start_daemon):
    server = make_server(properties={"online-mode": "false"})
    write_keys(server.folder, main=provider.url)
    write_settings(server.folder, ACTIONS)
    start_daemon(server)

    assert "online-mode=false" in have_it_call(server.join("Op", op=4), ["rain", {}])[0]
    assert changes(server) == []


@pytest.mark.not_on("folia")
def test_a_long_array_in_one_item_hides_nothing_in_the_inventory(server, start_bridge):
    start_bridge()
    steve = server.join("Steve")
    numbers = ",".join(map(str, range(200)))
    server.run(f"give Steve map[custom_data={{a:[I;{numbers}],b:[{numbers}]}}]")
    server.run("give Steve bread 3")

    assert json.loads(*have_it_call(steve, ("get_my_inventory", {}))) == {"map": 1, "bread": 3}
