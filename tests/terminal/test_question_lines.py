"""The bridge console shows a line for each question, and never its text."""

import asyncio
import logging
import re

import pytest

from bridge.common.errors import AiError, AiErrorKind
from bridge.common.tasks import Tasks
from bridge.conversations.announcing import AskingEnded, announcing
from bridge.conversations.question import Origin
from bridge.events import EventBus
from bridge.ledger.records import Asker
from bridge.terminal.question_lines import MAX_QUESTION_LINES, showing_questions
from tests.harness import NO_COOLDOWN, say, shell, write_keys, write_plugin, write_settings
from tests.mock_provider import failure

PLUGIN = """
def setup(bridge):
    @bridge.trigger("!oracle")
    async def oracle(chat):
        await chat.reply(await bridge.request_ai(chat.text))
"""
BY_MODEL = Origin("model", "a.m")


@pytest.fixture
def events(caplog):
    caplog.set_level(logging.INFO, "bridge")
    return EventBus(Tasks())


def test_each_question_gets_a_line_without_its_text(server, provider, start_daemon):
    write_keys(server.folder, main=provider.url)
    write_settings(server.folder, NO_COOLDOWN)
    write_plugin(server.folder, "oracle", PLUGIN)
    shell(server.folder, "ai", "teach", "where is spawn", "At the old oak.")
    daemon = start_daemon(server)
    steve = server.join("Steve")

    say(steve, "!ai my base is under the volcano")
    daemon.wait_for("Question from Steve (!ai): main.m answered in")
    say(steve, "!ai where is spawn")
    daemon.wait_for("Question from Steve (!ai): approved answer in")
    say(steve, "!oracle is the volcano safe")
    daemon.wait_for("Question from Steve (!oracle): main.m answered in")
    provider.behaviour = lambda request: failure(400, f"Cannot read: {request.last_text}")
    steve.chat("!ai the diamonds are in a barrel")
    daemon.wait_for("because the provider rejected the request")

    lines = re.findall(r"Question from .*", daemon.output)
    assert len(lines) == 4
    assert all(re.search(r" \d+\.\d\d s\b", line) for line in lines)
    assert not re.search("volcano|old oak|barrel", daemon.output)


@pytest.mark.parametrize("kind", AiErrorKind)
async def test_a_failure_is_named_without_the_errors_own_text(events, caplog, kind):
    with showing_questions(events):
        events.emit(AskingEnded(Asker("datapack"), 2, error=AiError(kind, "my secret base")))

    assert caplog.messages[0].startswith(
        "Question from datapack: not answered after 2.00 s, because"
    )
    assert "secret" not in caplog.text


async def test_a_question_that_its_asker_gave_up_is_shown_as_cancelled(events, caplog):
    with (
        showing_questions(events),
        pytest.raises(asyncio.CancelledError),
        announcing(events, Asker("gateway:mod"), Origin),
    ):
        raise asyncio.CancelledError

    assert caplog.messages[0].endswith("because it was cancelled.")


async def test_a_busy_program_is_counted_and_does_not_hide_a_player(events, caplog):
    with showing_questions(events):
        for _question in range(500):
            events.emit(AskingEnded(Asker("gateway:mod"), 1, BY_MODEL))
        events.emit(AskingEnded(Asker("!ai", "1", "Steve"), 0.01, Origin("instant")))

    assert caplog.messages == [
        *["Question from gateway:mod: a.m answered in 1.00 s."] * 10,
        "Question from Steve (!ai): instant answer in 0.01 s.",
        "Questions not shown in the last minute: 490 (490 from gateway:mod). Of these, 0 got no "
        "answer.",
    ]


async def test_many_askers_together_cannot_flood_the_console(events, caplog):
    with showing_questions(events):
        for number in range(1000):
            events.emit(AskingEnded(Asker("gateway:hub", str(number), "Alex"), 1, BY_MODEL))

    assert len(caplog.messages) == MAX_QUESTION_LINES + 1
