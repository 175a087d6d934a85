import json

import pytest

from tests.harness import (
    NO_COOLDOWN,
    NO_WAIT,
    eventually,
    say,
    shell,
    shell_data,
    write_keys,
    write_settings,
)
from tests.mock_provider import completion, failure


def problems(server):
    done = shell(server.folder, "status", "--json")
    answer = json.loads(done.stdout)
    found = answer["data"]["problems"]
    assert done.returncode == bool(found)
    lead = "Questions are not being answered." if found else "Questions are being answered."
    lead = "Some questions are not being answered." if "some" in found else lead
    if [*found] == ["models"]:
        lead = (
            "Only instant answers, such as recipes, are working. "
            "Other questions are not being answered."
        )
    assert answer["message"].startswith("\n".join([lead, *found.values()]))
    return found


def test_a_healthy_bridge_shows_rcon_the_log_the_queue_waits_and_spending(
    server, provider, start_daemon
):
    models = [{"name": "m", "price": {"input": 100, "output": 100}}]
    write_keys(
        server.folder, main={"apiUrl": provider.url, "monthlyBudgetUsd": 5, "models": models}
    )
    start_daemon(server)
    say(op := server.join("Op", op=4), "!ai hi")

    shown = say(op, "!dbwapi status")

    assert problems(server) == {}
    online = len(server.entities("@a"))
    for part in (f"working, {online} player", "last written", "queued: 0", "1 answered, 0 failed"):
        assert part in shown
    assert "usually" in shown
    assert "$0.001/$5.00" in shown


def test_models_count_as_down_until_one_answers_even_after_their_cool_down(
    server, provider, start_bridge
):
    start_bridge(f"serverErrorSeconds = 0\n{NO_WAIT}{NO_COOLDOWN}")
    provider.replies(failure(503), "Back")
    say(steve := server.join("Steve"), "!ai 1")

    assert "main.m: server error" in problems(server)["models"]
    assert "dbwapi doctor" in problems(server)["models"]
    say(steve, "!ai 2")
    assert problems(server) == {}


def test_one_model_that_works_is_enough(server, provider, make_provider, start_daemon):
    write_keys(server.folder, main=provider.url, backup=make_provider().url)
    start_daemon(server)
    provider.replies(failure(503))

    say(server.join("Steve"), "!ai 1")

    assert problems(server) == {}


def test_the_bridge_the_server_and_the_log_are_each_named(server, start_bridge, start_daemon):
    start_bridge().stop()
    assert [*problems(server)] == ["bridge"]

    start_daemon(server)
    with server.frozen():
        assert "frozen" in problems(server)["rcon"]
    server.stop()
    server.log_path.unlink()
    assert eventually(lambda: {*problems(server)} == {"rcon", "log"})


@pytest.mark.parametrize(
    ("limit", "budget", "area"),
    [
        ("serverDailyLimit = 2", None, "assistant"),
        ("serverDailyTokens = 4500", None, "assistant"),
        ("", 0.0045, "models"),
    ],
)
def test_a_limit_counts_as_spent_once_questions_no_longer_fit(
    server, provider, start_daemon, limit, budget, area
):
    models = [{"name": "m", "price": {"input": 1, "output": 1}}]
    write_keys(
        server.folder, main={"apiUrl": provider.url, "monthlyBudgetUsd": budget, "models": models}
    )
    write_settings(server.folder, NO_COOLDOWN + limit)
    provider.replies(completion("42", tokens=2000))
    daemon, steve = start_daemon(server), server.join("Steve")

    replies = [say(steve, f"!ai {number}") for number in range(3)]
    assert [reply == "[AiDb] 42" for reply in replies] == [True, True, False]
    daemon.stop()
    start_daemon(server)

    assert [*problems(server)] == [area]


@pytest.mark.parametrize("reply", [failure(400, "User location is not supported"), completion("")])
def test_a_model_that_rejects_everyone_is_down_but_not_one_that_rejects_one_player(
    server, provider, start_bridge, reply
):
    start_bridge(NO_WAIT + NO_COOLDOWN)
    provider.replies(reply)
    steve = server.join("Steve")
    for number in range(5):
        say(steve, f"!ai {number}")
    assert problems(server) == {}

    say(server.join("Alex"), "!ai 1")

    assert [*problems(server)] == ["models"]
    provider.replies("Hello")
    say(steve, "!ai 1")
    assert problems(server) == {}


def test_one_large_question_that_does_not_fit_spends_no_limit_but_two_in_a_row_do(
    server, start_bridge
):
    start_bridge(f"{NO_COOLDOWN}memory = 0\nserverDailyTokens = 5000")
    steve = server.join("Steve")

    def ask_at_length():
        server.log(f"<Steve> !ai {'あ' * 1900}")
        assert "limit of tokens" in steve.next_message().text

    ask_at_length()
    assert problems(server) == {}
    ask_at_length()
    assert [*problems(server)] == ["assistant"]
    assert "You said" in say(steve, "!ai 1")
    assert problems(server) == {}


def test_one_persona_that_is_out_is_a_problem_for_some_and_doctor_sees_it(server, start_bridge):
    start_bridge(f'{NO_COOLDOWN}[[triggers]]\nprefix = "!sage"\nserverDailyLimit = 0')

    assert [*problems(server)] == ["some"]
    assert "!sage has used up serverDailyLimit" in shell(server.folder, "doctor").stdout


def test_errors_outlast_a_kill_until_they_are_cleared(server, provider, start_bridge):
    daemon = start_bridge(NO_WAIT)
    provider.replies(failure(503, "Out to lunch"))
    say(server.join("Steve"), "!ai 1")
    before = shell_data(server.folder, "ai", "errors")

    daemon.kill()

    assert "Out to lunch" in before[0]["message"]
    assert shell_data(server.folder, "ai", "errors") == before
    shell(server.folder, "ai", "errors", "clear")
    assert shell_data(server.folder, "ai", "errors") == []
