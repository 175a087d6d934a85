"""llama.cpp's `llama-server` as a real provider, and the demo that is built on it."""

import subprocess
import sys

import pytest

from tests.harness import ROOT, environment, shell, shell_data, write_keys
from tests.mock_provider import dead_url
from tests.peers import peer
from tests.rigs import local_model

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    if not local_model.find_server():
        pytest.skip("needs llama-server: run scripts/install_peers.sh")
    return peer(f"models/{local_model.SMALLEST}.gguf")


@pytest.fixture(scope="module")
def llama(model):
    with local_model.serving(local_model.find_server(), model) as (url, key):
        entry = {"name": "smol", "priority": 1, "params": {"max_tokens": 30, "temperature": 0}}
        yield {"apiUrl": url, "apiKey": key, "models": [entry]}


def run_demo(*arguments, typed, **variables):
    command = [sys.executable, "-m", "tests.rigs.demo", *arguments]
    done = subprocess.run(
        command,
        input=typed,
        capture_output=True,
        encoding="utf-8",
        cwd=ROOT,
        env=environment(**variables),
        check=True,
    )
    return done.stdout


def test_a_real_models_answer_arrives_as_tellraw_after_a_dead_provider(server, llama, start_daemon):
    write_keys(server.folder, dead=dead_url(), llama=llama)
    start_daemon(server)
    steve = server.join("Steve")

    steve.chat("!ai What is the capital of France?")

    assert "Paris" in steve.next_message(timeout=120).text
    assert [error["type"] for error in shell_data(server.folder, "ai", "errors")] == ["UNREACHABLE"]
    assert shell_data(server.folder, "ai", "usage")["today"]["byModel"]["llama.smol"]["tokens"] > 20


def test_a_real_servers_answer_to_a_wrong_key_disables_the_model(server, llama):
    write_keys(server.folder, llama=llama | {"apiKey": "not-the-key"})

    assert shell(server.folder, "ai", "test").returncode == 1
    assert shell_data(server.folder, "model", "info", "llama.smol")["reason"].startswith("bad key")


def test_the_demo_answers_from_the_model_and_the_sample_rules(model):
    output = run_demo(
        "--model", model, typed="!ai What is the punishment for griefing?\n!dbwapi ai usage\n"
    )

    assert "7 days" in output
    assert f"local.{model.stem} 1 request" in output


def test_with_no_model_to_be_had_the_demo_says_so_and_commands_work(tmp_path):
    output = run_demo(
        typed="!ai hi\n!dbwapi version\n", PATH=str(tmp_path), DBWAPI_PEERS=str(tmp_path)
    )

    assert "[B][_][B]  B = 5 Copper Ingot" in output
    assert "7 Copper Ingot" in output  # Three kettles take 15, and Steve carries 8.
    assert "There is no model" in output
    assert "[AiDb] The AI is not set up" in output
    assert "[AiDb] AI DataBase wAPI bridge" in output
