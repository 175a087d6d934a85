"""An admin who follows the guide sees what the guide shows.

In the guide, an `sh` block is typed in a terminal and a `minecraft` block in chat. A `text` block
shows what follows, with `...` for whatever it leaves out.
"""

import re
import shlex

import pytest

from bridge.common.paths import Paths
from tests.harness import KEY, ROOT, eventually, shell, write
from tests.mock_provider import completion
from tests.rigs.manual import DOCS, code_blocks
from tests.rigs.terminal import dbwapi_on_terminal

GUIDE = DOCS / "guide.md"
MODELS = {"groq": "llama-3.1-8b-instant", "gemini": "gemini-2.5-flash"}


@pytest.fixture
def provider(provider):
    def behave(request):
        if request.path.endswith("/models"):
            return 200, {}, {"data": [{"id": MODELS["groq"]}, {"id": "qwen3-32b"}]}
        return completion("Give it bones until hearts appear.")

    provider.behaviour = behave
    return provider


@pytest.fixture
def daemon(server, provider, start_daemon):
    """Start a bridge that has the guide's two providers."""
    for key_name, model in MODELS.items():
        shell(server.folder, "keyname", "add", key_name, provider.url, KEY)
        shell(server.folder, "model", "add", f"{key_name}.{model}")
    return start_daemon(server)


def blocks_of(first_step, last_step):
    """Return the language and the text of each example in these numbered steps."""
    steps = re.split(r"(?m)^## \d+\. ", GUIDE.read_text("utf-8"))
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", "".join(steps[first_step : last_step + 1]))


def shows(output, example):
    pieces = (re.escape(piece.strip()) for piece in example.split("..."))
    return re.search(".*".join(pieces), output, re.DOTALL)


@pytest.mark.slow
def test_init_asks_what_the_guide_shows(cleanup, make_server, provider):
    server = make_server(start=False, properties={"enable-rcon": "false"})
    init = dbwapi_on_terminal(cleanup, server.folder, "init")
    init.answer("Make this change?", "")
    init.wait_for("2 Groq")
    init.answer("Which provider", "13")  # Groq itself cannot be reached from a test.
    init.answer("URL", provider.url)
    init.answer("API key", KEY)
    init.answer("Which model", "1")
    assert init.exit_code() == 0

    screen = init.screen.replace("local.", "groq.").replace("number: 13", "number: 2...")
    for _language, example in blocks_of(2, 2):
        assert shows(screen, example.replace("\n", "...")), screen


def test_each_later_step_does_what_the_guide_shows(server, daemon):
    steve = server.join("Steve")

    output = ""
    for language, example in blocks_of(3, 8):
        if language == "sh":
            for line in example.splitlines():
                done = shell(server.folder, *shlex.split(line)[1:])
                assert done.returncode == 0, f"{line}\n{done.stdout}"
                output = done.stdout
        elif language == "minecraft":
            steve.chat(example.strip())
            output = steve.next_message().whole_text
        elif language == "markdown":
            write(Paths(server.folder).notes / "rules.txt", example)
            shell(server.folder, "knowledge", "list")  # It waits for the first index.
        elif "is ready" in example or "Question from" in example:
            eventually(lambda example=example: shows(daemon.output, example.replace("\n", "...")))
        elif language == "text":
            assert shows(output, example), output


def test_the_bridge_console_takes_the_commands_as_they_are_written(server, daemon):
    server.join("Steve")
    lines = [text for language, text in blocks_of(4, 7) if language == "sh"]

    for line in "".join(lines).splitlines():
        daemon.type(line)
    daemon.wait_for("Resumed the AI")

    assert "<--[HERE]" not in daemon.output
    assert "!sage" in shell(server.folder, "config", "persona", "show", "!sage").stdout
    assert "free op" in shell(server.folder, "config", "blocked", "list").stdout


def test_the_scripts_that_the_guide_and_the_readme_start_exist():
    examples = [
        *code_blocks(GUIDE, "(?:powershell|bash|bat)"),
        *code_blocks(ROOT / "README.md", "sh"),
    ]
    scripts = re.findall(r"scripts[\\/](\w+\.py)", "".join(examples))

    assert {name: (ROOT / "scripts" / name).is_file() for name in scripts} == dict.fromkeys(
        ["start.py", "demo.py", "test.py"], True
    )
