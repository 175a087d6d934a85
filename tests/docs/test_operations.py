"""The examples on the page about running the bridge work as the page says."""

import re

import httpx
import pytest
import yaml

from bridge.features.gateway.settings import GatewaySettings
from tests.harness import NO_COOLDOWN, ROOT, eventually, say, shell, shell_data
from tests.ports import free_port
from tests.rigs.manual import DOCS, code_blocks

PAGE = DOCS / "reference" / "operations.md"


@pytest.mark.slow
def test_the_webhook_commands_send_an_alert_with_the_listed_fields(server, webhook):
    for line in code_blocks(PAGE, "sh")[0].splitlines():
        assert shell(server.folder, *line.split()[1:], stdin=webhook.url).returncode == 0

    (alert,) = webhook.taken
    assert alert["event"] == "test"
    assert {"event", "id", "time", "text", "content"} <= alert.keys()


def test_prometheus_can_scrape_with_the_example(server, start_bridge):
    (job,) = yaml.safe_load(code_blocks(PAGE, "yaml")[0])["scrape_configs"]
    assert job["static_configs"] == [{"targets": [f"127.0.0.1:{GatewaySettings().port}"]}]
    port = free_port()
    start_bridge(f"[gateway]\nenabled = true\nport = {port}\n")
    token = shell_data(server.folder, "gateway", "add", "prometheus")["token"]

    headers = {"Authorization": f"Bearer {token}"}
    reply = httpx.get(f"http://127.0.0.1:{port}/metrics", headers=headers, trust_env=False)

    served = set(re.findall(r"(?m)^# TYPE (\w+)", reply.text))
    assert served == set(re.findall(r"`(aidbwapi_\w+)`", PAGE.read_text("utf-8")))


def test_the_question_log_example_keeps_no_private_text(server, start_bridge):
    (settings,) = code_blocks(PAGE, "toml")
    start_bridge(settings + NO_COOLDOWN)

    say(server.join("Steve"), "!ai where is my zebra?")

    eventually(lambda: "Steve" in shell(server.folder, "ai", "log").stdout)
    assert "zebra" not in shell(server.folder, "ai", "log").stdout


def test_the_compose_lines_are_those_of_the_projects_own_compose_file():
    example = yaml.safe_load(code_blocks(PAGE, "yaml")[1])
    compose = yaml.safe_load((ROOT / "deploy" / "compose.yaml").read_text("utf-8"))
    bridge = compose["services"]["bridge"]

    assert example["ports"] == bridge["ports"]
    assert example["environment"].items() <= bridge["environment"].items()


def test_the_tunnel_is_the_one_that_the_web_command_shows(server, start_bridge):
    start_bridge()
    port = str(free_port())

    shown = shell(server.folder, "web", port).stdout

    assert code_blocks(PAGE, "sh")[1].strip().replace("8766", port) in shown
