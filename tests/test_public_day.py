"""A day on a busy server, with the default settings. The admin edits no file."""

import json
import time

from tests.harness import confirm, eventually, say, shell
from tests.mock_provider import completion, failure

ANSWER = completion("An answer.", tokens=1000)  # A cent, at the price set below.


def everyone_asks(players, question):
    """Return how many were answered. Each waits out their cool-down, as a player would."""
    answers, waiting = {}, players
    while waiting:
        for player in waiting:
            player.chat(f"!ai {question} {player.name}")
        answers |= {player: player.next_message(timeout=90).text for player in waiting}
        if waiting := [player for player in waiting if "Wait a little" in answers[player]]:
            time.sleep(1)
    return sum("An answer." in text for text in answers.values())


def test_an_outage_an_abuser_a_budget_a_dead_key_and_a_crash_are_each_told_once(
    make_server, provider, make_provider, webhook, start_daemon
):
    def admin(words, code=0):
        done = shell(server.folder, *words.split(), "--json")
        assert done.returncode == code, done.stdout
        return json.loads(done.stdout)["data"]

    server, spare = make_server(properties={"max-players": "50"}), make_provider()
    provider.replies(ANSWER)
    spare.replies(ANSWER)
    shell(server.folder, "init", "--yes", "--url", provider.url, "--model", "m")
    daemon = start_daemon(server)
    daemon.wait_for("Connected")
    admin(f"webhook set {webhook.url}")
    admin("model price local.m 10 10")
    admin("keyname budget local 1")
    op = server.join("Op", op=4)
    players = [server.join(f"Player{number}") for number in range(40)]

    # Everyone is welcomed, and answered.
    eventually(lambda: all(player.inbox.aside for player in players))
    assert everyone_asks(players, "casino") == 40
    [topic] = admin("ai unanswered")
    assert (topic["word"], topic["times"], topic["players"]) == ("casino", 40, 40)

    # The provider is down for longer than a question waits, and comes back.
    provider.replies(failure(503))
    assert everyone_asks(players, "outage") == 0
    op.wait_for("All models are down")
    assert "server error" in admin("status", code=1)["problems"]["models"]
    provider.replies(ANSWER)
    assert everyone_asks(players, "again") == 40
    op.wait_for("answering again")

    # One player is a nuisance, and the admin stops them from the game.
    abuser = players.pop()
    assert len(admin(f"ai log {abuser.name}")) == 3
    op.wait_for("of its monthly budget")
    say(op, f"!dbwapi ai mute {abuser.name} 1d")
    assert "Muted" in confirm(op)
    assert all("muted you" in say(abuser, f"!ai spam {number}") for number in range(20))

    # The budget runs out, and the key that was added in time takes over.
    admin(f"keyname add spare {spare.url}")
    admin("model add spare.m")
    admin("model resetall")
    assert everyone_asks(players, "evening") == 39
    op.wait_for("is spent")
    assert 0.9 < admin("status")["usdThisMonth"] <= 1

    # That key is revoked just after the budget was raised.
    admin("keyname budget local 5")
    admin("model move spare.m up")
    spare.replies(failure(401, "Incorrect API key"))
    assert everyone_asks(players, "night") == 39
    op.wait_for("has stopped working")

    server.crash()
    eventually(lambda: "server_crashed" in webhook.events)
    daemon.stop()
    assert webhook.events == [
        "models_down",
        "models_back",
        "budget_low",
        "budget_spent",
        "key_failed",
        "server_crashed",
    ]
