"""The bridge reads each log format that the troubleshooting page lists."""

import pytest

from bridge.common.server_folder import LOCAL
from bridge.minecraft import loglines
from bridge.minecraft.log_sample import LogSample
from tests.harness import write
from tests.rigs.manual import DOCS, code_blocks

PAGE = DOCS / "reference" / "troubleshooting.md"
FIELDS = {
    "%d": "2026-03-01 12:00:00",
    "%-5level": "INFO ",
    "%level": "INFO",
    "%t": "Server thread",
    "%logger": "net.minecraft.server.MinecraftServer",
    "%n": "\n",
}


@pytest.mark.parametrize("pattern", code_blocks(PAGE, "log4j")[0].splitlines())
def test_chat_is_read_in_each_listed_format(pattern, tmp_path):
    for field, value in FIELDS.items():
        pattern = pattern.replace(field, value)
    chat = pattern.replace("%msg", "<Steve> !ai hello")
    start = pattern.replace("%msg", "Starting minecraft server version 1.21.1")

    layout = LogSample.read(write(tmp_path / "latest.log", start + chat), LOCAL).layout

    assert isinstance(loglines.parse(chat.rstrip(), "", (), layout=layout), loglines.ChatLine)
