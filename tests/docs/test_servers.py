"""The examples on the page about kinds of server work as the page says."""

import re

import pytest

from bridge.minecraft import loglines
from bridge.minecraft.log_headers import CUSTOM_LAYOUTS, find_layout
from bridge.minecraft.log_sample import unknown_format
from bridge.remote.login import Address, read_address
from tests.harness import NO_COOLDOWN
from tests.rigs.manual import DOCS, code_blocks
from tests.rigs.manual.servers import sample_log_line

PAGE = DOCS / "reference" / "servers.md"


def inline_code(start):
    (found,) = re.findall(rf"`({re.escape(start)}[^`]*)`", PAGE.read_text("utf-8"))
    return found


def test_the_chat_pattern_gets_a_player_answered(server, start_bridge):
    (pattern,) = code_blocks(PAGE, "toml")
    start_bridge(pattern + NO_COOLDOWN)
    steve = server.join("Steve")

    server.log("Steve says !ai hello")

    assert steve.next_message().text == "[AiDb] You said: hello"


@pytest.mark.parametrize("pattern", CUSTOM_LAYOUTS)
def test_chat_is_read_in_each_listed_log_format(pattern):
    line = sample_log_line(pattern)

    chat = loglines.parse(line, layout=find_layout([line]))

    assert chat.readings == [loglines.Reading("Steve", "hi")]


def test_the_page_advises_the_same_log_pattern_as_status():
    assert inline_code("[%d{") in unknown_format("latest.log")


def test_the_sftp_address_names_the_servers_folder():
    address = read_address(inline_code("sftp://"))

    assert address == Address("steve", "example.com", 22, "/srv/minecraft")
