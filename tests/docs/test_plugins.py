"""The plugin tutorial works when it is followed step by step."""

import shlex
import subprocess

import pytest

from tests.harness import say, shell
from tests.rigs.manual import DOCS, code_blocks

PAGE = DOCS / "authors" / "plugins.md"


def run_each_line(server, block):
    """Run a block of `dbwapi` commands, and return what the last one printed."""
    results = [shell(server.folder, *line.split()[1:]) for line in block.splitlines()]
    assert [result.returncode for result in results] == [0] * len(results)
    return results[-1].stdout


@pytest.mark.slow
def test_the_tutorial_leads_to_a_plugin_that_works_and_passes_its_test(server, start_bridge):
    create, load = code_blocks(PAGE, "sh")
    setup, second_trigger, longer_test = code_blocks(PAGE, "python")
    listed, visits, passed = (text.strip() for text in code_blocks(PAGE, "text"))
    folder = server.folder / "config" / "aidbwapi_plugins"
    plugin, test = folder / "inn.py", folder / "tests" / "test_inn.py"
    start_bridge()
    steve = server.join("Steve")

    test_command = run_each_line(server, create).partition("run the test: ")[2]
    assert plugin.read_text().endswith(setup)

    assert listed in run_each_line(server, load)
    assert say(steve, "!inn Do you have a room?") == "[AiDb] You said: Do you have a room?"

    plugin.write_text(f"{plugin.read_text()}\n{second_trigger}")
    shell(server.folder, "reload")
    assert say(steve, "!visits") == visits

    first_test = "".join(longer_test.splitlines(keepends=True)[:-1])
    assert first_test in test.read_text()
    test.write_text(test.read_text().replace(first_test, longer_test))
    done = subprocess.run(shlex.split(test_command), capture_output=True, text=True, check=False)
    assert (done.stdout.strip(), done.stderr) == (passed, "")
