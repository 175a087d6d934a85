"""The examples of the page on setting up and running work as they are written."""

import re
import shlex

import pytest

from tests.harness import KEY, ROOT, say, shell, shell_data
from tests.rigs.manual import DOCS, code_blocks

PAGE = DOCS / "reference" / "setup.md"
HOSTED_URL = "https://api.groq.com/openai/v1"


def example(language, start):
    block = next(block for block in code_blocks(PAGE, language) if block.startswith(start))
    assert set(re.findall(r"https?://\S+", block)) <= {HOSTED_URL}, "A test would call this host."
    return block


@pytest.mark.slow
def test_the_script_adds_a_model(server, provider):
    _program, *words = shlex.split(example("sh", "dbwapi init").replace(HOSTED_URL, provider.url))

    done = shell(server.folder, *words, env={"GROQ_API_KEY": KEY})

    assert done.returncode == 0
    assert [row["model"] for row in shell_data(server.folder, "model", "list")] == ["local.MODEL"]
    assert provider.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_the_lines_for_a_panel_lead_to_an_answer_and_its_line(server, provider, start_daemon):
    daemon = start_daemon(server)
    init, *commands = example("text", "dbwapi init").replace(HOSTED_URL, provider.url).splitlines()
    daemon.type(init)
    daemon.wait_for("What to do next")
    daemon.type("\n".join(commands).replace("MODEL", "llama"))
    daemon.wait_for("groq.llama")

    assert "You said: hello" in say(server.join("Steve"), "!ai hello")
    daemon.wait_for(re.search(r"Question.* in ", example("text", "18:"))[0])


def test_the_steps_for_systemd_match_the_unit():
    unit = (ROOT / "deploy" / "dbwapi.service").read_text()
    settings = dict(re.findall(r"(?m)^(\w+)=(\S+)", unit))

    init = "sudo -u {User} {ExecStart} --server {WorkingDirectory} init".format(**settings)
    assert init in example("sh", "sudo").splitlines()
