import httpx

from tests.features.gateway.conftest import turn_on
from tests.harness import shell, write_keys


def test_a_request_to_the_gateway_gets_a_line_in_the_bridge_console(server, provider, start_daemon):
    write_keys(server.folder, main=provider.url)
    url = turn_on(server.folder)
    daemon = start_daemon(server)
    token = shell(server.folder, "gateway", "add", "my_mod").stdout.split()[-1]

    httpx.post(
        f"{url}/chat/completions",
        headers={"Authorization": f"Bearer {token}"},
        json={"model": "auto", "messages": [{"role": "user", "content": "hello"}]},
        trust_env=False,
        timeout=30,
    )

    daemon.wait_for("Question from gateway:my_mod: main.m answered in")
