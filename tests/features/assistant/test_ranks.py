import pytest

from bridge.common.errors import ConfigError
from bridge.common.paths import Paths
from bridge.features import build_host
from tests.harness import NO_WAIT, confirm, say, shell, write_keys, write_settings
from tests.mock_provider import completion, failure

RANKS = f"""{NO_WAIT}
[[triggers]]
prefix = "!ai"
cooldownSeconds = 0
playerDailyLimit = 1
models = ["free.m"]
onlyModels = true
[[triggers]]
prefix = "!club"
ranks = ["VIP"]
[[ranks]]
name = "builder"
tag = "builder"
[[ranks]]
name = "vip"
players = ["steve", "UUID"]
permissionLevel = 3
team = "gold"
tag = "rank.vip"
triggers = ["!ai"]
playerDailyLimit = 3
models = ["dear.m"]
[[actions]]
name = "sun"
description = "Clear the sky"
command = "weather clear"
permissionLevel = 0
ranks = ["builder"]
"""


@pytest.fixture
def dear(server, provider, make_provider, start_daemon):
    dear = make_provider()
    dear.replies("Dear")
    uuid = server.join("Listed").uuid.replace("-", "").upper()
    write_keys(server.folder, dear=dear.url, free=provider.url)
    write_settings(server.folder, RANKS.replace("UUID", uuid))
    start_daemon(server)
    return dear


@pytest.mark.not_on("folia")
def test_each_way_to_have_a_rank_gives_its_limit_models_and_access(server, dear):
    members = [server.join("Steve"), server.player("Listed"), server.join("Op", op=3)]
    members += [server.join("Teamed"), server.join("Tagged")]
    for command in (
        "team add gold",
        "team join gold Teamed",
        "tag Tagged add rank.vip",
        "tag Tagged add builder",
    ):
        server.run(command)
    plain = server.join("Plain", op=2)

    for player in members:
        assert ["Dear" in say(player, f"!ai {n}") for n in range(4)] == [True] * 3 + [False]
        assert "Dear" in say(player, "!club 1")
    assert "You said" in say(plain, "!ai 1")
    assert "today's limit" in say(plain, "!ai 2")
    assert "permission" in say(plain, "!club 1")
    assert server.rejected == []


@pytest.mark.not_on("folia")
def test_a_tag_counts_from_the_next_question(server, dear):
    alex = server.join("Alex")
    assert "left today: 1" in say(alex, "!ai")

    server.run("tag Alex add rank.vip")

    alex.chat("!ai")
    alex.wait_for("left today: 3")


def test_a_free_rank_never_falls_through_to_a_dear_model(server, provider, dear):
    provider.replies(failure(503))
    alex = server.join("Alex")

    assert "not answering" in say(alex, "!ai 1")
    assert "!ai may only use its own models" in shell(server.folder, "status").stdout
    shell(server.folder, "model", "remove", "free.m", "true")
    assert "model for that was not found" in say(alex, "!ai 1")
    assert dear.requests == []


@pytest.mark.not_on("folia")
def test_an_action_for_a_rank_is_offered_to_it_alone_and_needs_confirm(server, provider, dear):
    provider.behaviour = lambda request: (
        completion(calls=[("sun", {})])
        if request.last_text == "sun" and "Clear the sky" in str(request.body)
        else completion("No")
    )
    server.run("weather rain")
    builder = server.join("Builder")
    server.run("tag Builder add builder")

    assert say(server.join("Alex"), "!ai sun") == "[AiDb] No"
    assert "Not done yet" in say(builder, "!ai sun")
    builder.wait_for("No")
    assert "Done: Clear the sky" in confirm(builder)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        *(
            (f'{block}\nplayers = ["{entry}"]', "is not a player's name or UUID")
            for block in (
                "",
                '[[ranks]]\nname = "a"',
                '[[actions]]\nname="a"\ndescription=""\ncommand="c"',
            )
            for entry in (
                "",
                "@a",
                "Steve, Alex",
                "group:vip",
                "*",
                "a" * 17,
                "069a79f4-44e9-4726-a5be",
            )
        ),
        ('[[ranks]]\nname = "a"', "must say who has it"),
        ('[[ranks]]\nname = "a"\ntag = "x] run op Steve"', "one word"),
        ('ranks = ["vpi"]\n[[ranks]]\nname = "vip"\ntag = "a"', "Did you mean vip?"),
        ('[[ranks]]\nname = "a"\ntag = "a"\ntriggers = ["!ia"]', "no persona has that prefix"),
        ("onlyModels = true", "models is empty"),
        ('[[ranks]]\nname = "a"\ntag = "a"\nonlyModels = true', "models is empty"),
        ('aliases = ["!AI"]', "two personas"),
    ],
)
def test_a_rule_that_can_fit_nobody_is_an_error(tmp_path, settings, complaint):
    write_settings(tmp_path, f'[[triggers]]\nprefix = "!ai"\n{settings}')

    with pytest.raises(ConfigError, match=complaint):
        build_host(Paths(tmp_path)).config.read_settings()
