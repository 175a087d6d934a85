"""The page of settings describes every field, and its examples work."""

import shlex

import pytest

from bridge.commands.command import Channel, Sender
from bridge.common.paths import Paths
from bridge.config.catalog import describe, describe_fields
from bridge.config.keynames import KeyEntry, KeyNames, ModelEntry, Price
from bridge.features import build_host
from bridge.features.assistant.settings import Action, Parameter, Rank, Trigger
from tests.harness import ROOT, write
from tests.rigs.manual import DOCS, code_blocks

PAGE = DOCS / "reference" / "settings.md"
KEY_FILE = (KeyNames, KeyEntry, ModelEntry, Price)


@pytest.fixture
async def host(tmp_path):
    write(tmp_path / "server.properties", "")
    async with build_host(Paths(tmp_path)).open() as host:
        yield host


def test_every_field_of_both_files_has_a_meaning_on_the_page():
    fields = list(describe(build_host(Paths(ROOT)).config.settings).walk())
    for kind in (Trigger, Rank, Action, Parameter, *KEY_FILE):
        fields += describe_fields(kind)
    text = PAGE.read_text("utf-8").replace("&lt;", "<").replace(r"\*", "*")

    assert [field.key for field in fields if not field.about.meaning] == []
    assert [field.key for field in fields if field.about.meaning not in text] == []


async def test_each_command_that_is_named_for_the_key_file_exists(host):
    named = {field.about.command for kind in KEY_FILE for field in describe_fields(kind)} - {""}
    existing = {" ".join(one.usage.split()[:2]) for one in host.commands.tree.root.commands()}

    assert named
    assert named <= existing


async def test_the_examples_change_the_settings(host):
    (examples,) = code_blocks(PAGE, "sh")

    for example in examples.splitlines():
        line = host.commands.tree.join(shlex.split(example))
        reply = await host.commands.run(Sender(Channel.SHELL), line)
        assert not reply.status, reply.text

    settings = host.config.settings
    assert settings.question_log.days == 7
    assert settings.blocked_words == ("spam", "scam", "grief*")
    assert (settings.gateway.port, settings.gateway.daily_limit) == (9000, 500)
    assert settings.triggers[0].memory == 10
