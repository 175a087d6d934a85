"""The examples and the numbers on the assistant's page are true."""

from bridge.conversations.expiry import MAX_IDLE_DAYS
from bridge.conversations.reporting import MAX_REPORT_DELAY_MINUTES
from tests.harness import say
from tests.mock_provider import completion
from tests.rigs.manual import DOCS, code_blocks

PAGE = DOCS / "reference" / "assistant.md"


def test_the_persona_the_rank_and_the_action_work_as_shown(server, provider, start_bridge):
    provider.replies(completion(calls=[("give_food", {"food": "bread", "count": 2})]), "Enjoy.")
    start_bridge("".join(code_blocks(PAGE, "toml")))
    steve = server.join("Steve")
    server.run("tag Steve add vip")

    assert "Done: Give the player some food" in say(steve, "!sage I am hungry")

    assert steve.next_message().text == "[AiDb] Sage: Enjoy."
    assert "You are an old sage. Steve is in overworld" in provider.requests[0].prompt
    assert any(command.endswith("give Steve bread 2") for command in server.rcon_commands)
    assert "Questions left today: 199" in say(steve, "!sage help")


def test_the_page_gives_the_real_time_limits():
    text = PAGE.read_text("utf-8")

    assert f"for {MAX_IDLE_DAYS} days" in text
    assert f"within {MAX_REPORT_DELAY_MINUTES} minutes" in text
