"""The datapack tutorial works when a reader follows it, step by step."""

import json
import shlex

import pytest

from tests.features.datapack.test_syntax import VERSIONS, refused
from tests.harness import eventually, shell, write, write_keys
from tests.rigs.manual import DOCS, code_blocks

PAGE = DOCS / "authors" / "datapacks.md"


@pytest.mark.parametrize("version", VERSIONS)
def test_the_oracle_does_what_each_step_promises(make_server, provider, start_daemon, version):
    server = make_server("vanilla", version)
    write_keys(server.folder, mock=provider.url)
    create, show_count = (shlex.split(block)[1:] for block in code_blocks(PAGE, "sh"))
    files = code_blocks(PAGE, "mcfunction")
    greeting, fortune = (block.strip() for block in code_blocks(PAGE, "text"))
    start_daemon(server)
    steve = server.join("Steve", op=4)

    def save_next_files(count):
        for text in (files.pop(0) for _ in range(count)):
            name = text.splitlines()[0].removeprefix("# ")
            write(server.world / "datapacks/oracle/data/oracle/function" / name, text)

    def ask(reply):
        provider.replies(reply)
        server.run("reload")
        server.run("execute as Steve run function oracle:ask")
        shown = steve.next_message().text
        eventually(lambda: not server.storage("aidbwapi:bridge")["tickets"])
        return shown

    def emeralds_after_fortune(*, lucky):
        assert ask(json.dumps({"fortune": "Dig down.", "lucky": lucky})) == "Dig down."
        return sum(item.count for item in steve.inventory.values())

    assert shell(server.folder, *create).returncode == 0
    assert ask("Hello, Steve!") == greeting

    save_next_files(1)
    assert ask("You will find diamonds.") == fortune
    assert provider.requests[-1].last_text == "Tell the fortune of Steve."

    save_next_files(3)
    assert [emeralds_after_fortune(lucky=lucky) for lucky in (False, True)] == [0, 1]

    save_next_files(2)
    server.run("clear Steve")
    assert [emeralds_after_fortune(lucky=True) for _ in range(4)] == [1, 2, 3, 3]
    assert shell(server.folder, *show_count).stdout.split()[-1] == "3"
    assert (files, server.rejected) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_mecha_takes_the_functions_of_the_tutorial_and_the_reference(version):
    pages = (PAGE, DOCS / "reference" / "datapack-api.md")
    functions = [text for page in pages for text in code_blocks(page, "mcfunction")]

    assert functions
    assert refused(version, functions) == {}
