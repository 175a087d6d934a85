"""A syntax error keeps the game's own message, and then says what to type."""

import pytest

from bridge.commands.command import Channel, Sender
from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.text.spans import Status
from tests.harness import write


@pytest.fixture
async def refusal(tmp_path):
    """Return a function that runs a line with bad syntax, and returns the reply's lines."""
    write(tmp_path / "server.properties", "")
    async with build_host(Paths(tmp_path)).open() as host:

        async def run(words, channel=Channel.SHELL):
            reply = await host.commands.run(Sender(channel), f"dbwapi {words}")
            assert reply.status is Status.BAD_SYNTAX
            return reply.text.split("\n")

        yield run


async def test_a_word_in_place_of_a_number_is_explained(refusal):
    message, cursor, expected, usage, quotes = await refusal("knowledge note show my rules")

    assert (message, cursor) == ("Expected integer", "...e show my rules<--[HERE]")
    assert expected == "The value of part must be a whole number."
    assert usage.startswith("Usage: dbwapi knowledge note show <name> [part] - ")
    assert "put it in quotes" in quotes


@pytest.mark.parametrize("channel", Channel)
@pytest.mark.parametrize(
    ("words", "usage"),
    [
        ("model add main nosuch", "model add <model> [dailyLimit] [minuteLimit]"),
        ("config timeout 601", "config timeout <seconds>"),
        ("config debug maybe", "config debug <enabled>"),
        ("ai reports soon", "ai reports [page]"),
        ("ai mute", "ai mute <player> [time]"),
        ('ai mute "Steve', "ai mute <player> [time]"),
        ("version now", "version"),
    ],
)
async def test_the_usage_follows_the_error_in_every_channel(refusal, channel, words, usage):
    lines = await refusal(words, channel)

    assert [line for line in lines[1:] if line.startswith("Usage: ") and f"dbwapi {usage}" in line]


async def test_a_group_of_commands_lists_its_next_words_instead(refusal):
    *_, last = await refusal("model lsit")

    assert last.startswith("Next: add ")


async def test_the_admin_page_gets_no_cursor_because_nobody_typed_the_line(refusal):
    message, expected, usage = await refusal("config timeout soon", Channel.PAGE)

    assert message == "Expected integer"
    assert expected == "The value of seconds must be a whole number."
    assert usage.startswith("Usage: dbwapi config timeout <seconds>")


async def test_a_field_of_the_key_names_file_is_not_masked_like_a_key(refusal):
    _, cursor, *_ = await refusal("keyname set main monthlyBudgetUsd mySecretPassword")

    assert cursor.endswith(" monthlyBudgetUsd mySe****<--[HERE]")
