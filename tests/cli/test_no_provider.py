"""An admin can set the bridge up with no provider, and is told what works without one."""

import json

import pytest

from tests.harness import keys_path, shell, write_keys
from tests.mock_provider import dead_url

ADVICE = "To answer other questions, add a provider at any time with: dbwapi"


@pytest.mark.parametrize(
    "answers",
    [
        ["none"],
        ["groq", "", "skip"],
        ["another", "{provider}", "sk-mistyped-0123456789", "skip"],
        ["another", "{provider}", "sk-mistyped-0123456789", "continue", "m", "skip"],
        ["ollama", "{nowhere}", ""],
    ],
    ids=["none", "no key", "no list", "no answer", "not running"],
)
@pytest.mark.slow
def test_init_can_finish_at_any_point_with_no_provider(server, strict_provider, answers):
    typed = "\n".join(answers).format(provider=strict_provider.url, nowhere=dead_url())

    done = shell(server.folder, "init", stdin=typed + "\n")

    assert done.returncode == 0, done.stdout
    assert "!ai recipe piston" in done.stdout
    assert ADVICE in done.stdout
    assert not keys_path(server.folder).exists()


def test_a_server_set_up_by_a_script_with_no_provider_is_told_what_works(server, start_daemon):
    init = shell(server.folder, "init", "--yes")
    daemon = start_daemon(server)
    status = shell(server.folder, "status", "--json")
    doctor = shell(server.folder, "doctor")

    assert (init.returncode, doctor.returncode, status.returncode) == (0, 0, 1)
    assert ADVICE in init.stdout
    assert "only instant answers, such as recipes" in daemon.output
    assert "players get only instant answers, such as recipes" in doctor.stdout
    answer = json.loads(status.stdout)
    assert answer["message"].startswith("Only instant answers, such as recipes, are working.")
    assert [*answer["data"]["problems"]] == ["models"]


@pytest.mark.slow
def test_doctor_fails_if_a_provider_has_no_model_in_use(server, provider):
    write_keys(
        server.folder, main={"apiUrl": provider.url, "models": [{"name": "m", "enabled": False}]}
    )

    doctor = shell(server.folder, "doctor")

    assert doctor.returncode == 1
    assert "No model is enabled" in doctor.stdout
