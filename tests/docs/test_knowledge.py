"""The examples on the page about what the assistant knows work as shown."""

import re
import shlex

import pytest

from tests.harness import NO_COOLDOWN, shell, shell_data, write
from tests.jars import install_tea_house
from tests.rigs.manual import DOCS, code_blocks
from tests.standin import Item

PAGE = DOCS / "reference" / "knowledge.md"


@pytest.fixture
def steve(server, start_bridge):
    """A player on a server that has the page's copper kettle, once the bridge has indexed it."""
    install_tea_house(server.folder)
    start_bridge(NO_COOLDOWN)
    shell(server.folder, "knowledge", "list")
    return server.join("Steve")


def test_the_file_of_approved_answers_is_read_as_the_page_says(server, steve, provider):
    (text,) = code_blocks(PAGE, "text")
    write(server.folder / "config" / "aidbwapi_knowledge" / "approved-answers.txt", text)

    listed = shell_data(server.folder, "ai", "answers")
    steve.chat("!ai hey, how to cliam land")

    assert listed["problem"] is None
    assert [one["answer"].splitlines() for one in listed["answers"]] == [
        [
            "Use a **golden shovel**.",
            "An answer continues until the next question.",
            "Q: A backslash lets an answer's line start with Q:, A: or #.",
        ]
    ]
    steve.wait_for("Use a golden shovel.")
    assert not provider.requests


def test_the_instant_answer_looks_as_shown(steve):
    (chat,) = re.findall(r"(?s)```\n<Steve> (.*?)\n```", PAGE.read_text("utf-8"))
    question, *shown = chat.replace("[AiDb] ", "").splitlines()
    earlier = len(steve.messages)

    steve.chat(question)
    steve.wait_for("[Ask the AI]")

    received = "\n".join(message.text for message in steve.messages[earlier:])
    assert received.replace("[AiDb] ", "").splitlines() == shown


def test_the_plan_commands_give_plans(server, steve):
    (commands,) = code_blocks(PAGE, "sh")
    steve.inventory = {0: Item("stick", 3)}

    plans = [shell_data(server.folder, *shlex.split(line)[1:]) for line in commands.splitlines()]

    assert [(plan["item"], plan["count"], plan["carried"]) for plan in plans] == [
        ("tea:kettle", 1, {}),
        ("tea:kettle", 4, {"minecraft:stick": 3}),
    ]
