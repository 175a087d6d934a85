"""The commands on the page about providers work as the page says."""

import pytest

from tests.harness import KEY, say, shell, shell_data, write_keys
from tests.rigs.manual import DOCS, code_blocks

PAGE = DOCS / "reference" / "providers.md"


@pytest.mark.slow
def test_the_examples_set_a_budget_and_show_the_usage(server, provider, start_daemon):
    openai = {"apiUrl": provider.url, "apiKey": KEY, "models": [{"name": "my-model"}]}
    write_keys(server.folder, openai=openai)
    start_daemon(server)
    say(server.join("Steve"), "!ai hi")

    for line in "".join(code_blocks(PAGE, "sh")).splitlines():
        _program, *words = line.partition("#")[0].split()
        done = shell(server.folder, *words)
        assert done.returncode == 0, done.stdout

    model = shell_data(server.folder, "model", "info", "openai.my-model")
    assert (model["price"], model["dailyLimit"]) == ({"input": 0.15, "output": 0.6}, 1000)
    assert shell_data(server.folder, "keyname", "info", "openai")["monthlyBudgetUsd"] == 5
