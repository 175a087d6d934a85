"""Who can reach the page, and for how long."""

import json
import socket
import subprocess
import sys

import httpx
import pytest

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.features.web import access, service
from bridge.features.web.guards import MAX_FORM_BYTES
from tests.features.web.conftest import new_link, run, text_of
from tests.harness import all_text_under, say, shell, shell_data, until
from tests.ports import free_port


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.local_only
def test_only_a_shell_or_the_console_of_a_running_bridge_opens_the_page(server, start_bridge):
    refused = shell(server.folder, "web")
    assert refused.returncode == 1
    assert "dbwapi run" in refused.stdout
    daemon, port = start_bridge(), free_port()

    assert "in a terminal" in say(server.join("Op", op=4), f"!dbwapi web {port}")
    assert not is_open(port)

    link = shell_data(server.folder, "web", str(port))["url"]
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        page = browser.get(link)
        (cookie,) = browser.cookies.values()
    assert (page.status_code, str(page.url)) == (200, f"http://127.0.0.1:{port}/")
    assert "Questions are being answered." in page.text
    for secret in (link.partition("=")[2], cookie):
        assert secret not in daemon.output + all_text_under(server.folder) + page.text

    daemon.type("dbwapi web")
    daemon.wait_for(f"http://127.0.0.1:{port}/login?token=")
    assert daemon.stop() == 0


@pytest.mark.slow
def test_the_page_loads_no_library_until_it_is_opened():
    code = (
        "import json, sys, pathlib, bridge.daemon, bridge.features, bridge.common.paths as p\n"
        "bridge.features.build_host(p.Paths(pathlib.Path()))\n"
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))

    assert "bridge.features.web" in loaded
    assert {"jinja2", "aiohttp"}.isdisjoint(loaded)


async def test_a_link_logs_in_once(host, admin, stranger):
    link = await new_link(host)

    first = await admin.get(link)
    second = await stranger.log_in(link)

    assert (first.status_code, first.url.raw_path) == (200, b"/")
    assert "httponly" in first.history[0].headers["set-cookie"].lower()
    assert second.status_code == 403
    assert "dbwapi web" in text_of(second)
    assert (await admin.get(link)).url.raw_path == b"/"


async def test_a_preview_of_a_link_does_not_use_it_up(host, stranger):
    link = await new_link(host)

    await stranger.head(link)
    await stranger.get(link, headers={"Sec-Purpose": "prefetch;prerender"})

    assert not stranger.cookies
    assert (await stranger.log_in(link)).status_code == 200


async def test_a_link_expires(host, admin, stranger, clock):
    link = await new_link(host)

    clock.now += access.LINK_SECONDS

    assert "it has expired" in text_of(await stranger.log_in(link))


async def test_a_session_ends_when_it_is_left_alone(host, admin, clock):
    clock.now += access.SESSION_IDLE_SECONDS
    await new_link(host)  # It keeps the port open.

    page = await admin.get("/models")

    assert page.status_code == 403
    assert "your session has ended" in text_of(page)


async def test_a_session_ends_however_much_it_is_used(host, admin, clock):
    statuses = []
    for _ in range(access.LONGEST_SESSION_SECONDS // 1800):
        clock.now += 1800
        await new_link(host)
        statuses.append((await admin.get("/knowledge")).status_code)

    assert statuses == [200] * (len(statuses) - 1) + [403]


async def test_the_port_closes_when_nobody_can_use_it_and_opens_again(host, admin, clock):
    port = admin.base_url.port
    cookies = dict(admin.cookies)

    assert "You are logged out." in text_of(await admin.submit("/", "log_out"))
    admin.cookies = cookies
    assert (await admin.get("/")).status_code == 403
    clock.now += access.LINK_SECONDS
    await until(lambda: not is_open(port))

    reopened = await run(host, f"web {port}")
    assert (await admin.log_in(reopened.data["url"])).status_code == 200


async def test_logging_everyone_out_closes_the_port_at_once(admin):
    page = await admin.submit("/", "close_page")

    assert "You are logged out." in text_of(page)
    assert not is_open(admin.base_url.port)


async def test_two_bridges_share_a_machine_and_a_browser(admin, make_server, monkeypatch):
    first = admin.base_url
    monkeypatch.setattr(service, "USUAL_PORT", first.port)
    async with build_host(
        Paths(make_server(folder="other").folder), is_daemon=True
    ).open() as other:
        assert "Try another port" in (await run(other, f"web {first.port}")).text
        link = await new_link(other)
        assert (await admin.get(httpx.URL(link).join("/"))).status_code == 403

        assert "First steps" in text_of(await admin.log_in(link))
        assert "main.m" in text_of(await admin.get(first.join("/models")))
        await run(other, "web stop")


async def test_a_variable_names_the_address_for_a_container(host, monkeypatch):
    await run(host, "web stop")
    monkeypatch.setenv(service.ADDRESS_VARIABLE, "::1")  # It has to be an IPv4 address.
    assert "cannot listen on ::1" in (await run(host, f"web {free_port()}")).text

    monkeypatch.setenv(service.ADDRESS_VARIABLE, "localhost")
    assert is_open((await run(host, f"web {free_port()}")).data["port"])


@pytest.mark.parametrize("path", ["/", "/models", "/settings", "/nothing", "/login?token=é"])
async def test_a_stranger_is_shown_nothing(admin, stranger, path):
    for method in ("GET", "POST"):
        page = await stranger.request(method, admin.base_url.join(path))

        assert page.status_code == 403
        assert "main" not in text_of(page)


async def test_only_this_computers_names_are_answered_on_any_port(admin):
    names = ["localhost:9000", "127.0.0.1", "[::1]:1", "a.test", "127.0.0.1.a.test", "localhost@a"]

    statuses = [(await admin.get("/knowledge", headers={"Host": n})).status_code for n in names]

    assert statuses == [200, 200, 200, 403, 403, 403]


async def test_a_form_works_through_a_tunnel_from_another_port(host, admin):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    fields = await admin.fields("/", "pause")

    sent = await admin.post("/", data=fields, headers=headers, follow_redirects=False)

    assert (sent.status_code, sent.headers["location"]) == (303, "/")
    assert host.ai.gate.is_paused


async def test_a_form_from_anywhere_else_changes_nothing(host, admin, stranger):
    fields = await admin.fields("/", "pause")
    await stranger.log_in(await new_link(host))

    refused = [
        await admin.post("/", data=fields | {"token": ""}),
        await admin.post("/", data=fields | {"token": "é"}),
        await admin.post("/", data=await stranger.fields("/", "pause")),
        await admin.post("/", data=fields, headers={"Origin": "http://127.0.0.1:1"}),
        await admin.post("/", data=fields, headers={"Origin": "null"}),
        await admin.post("/", data=fields, headers={"Sec-Fetch-Site": "same-site"}),
    ]
    await admin.get("/", params=fields)

    assert {page.status_code for page in refused} == {403}
    assert not host.ai.gate.is_paused


async def test_a_body_that_is_too_large_or_malformed_is_refused(admin):
    bodies = [b"a" * (MAX_FORM_BYTES + 1), b"\xff", b"a=1&" * 5000]

    assert [(await admin.post("/", content=body)).status_code for body in bodies] == [413, 400, 400]


@pytest.mark.parametrize("path", ["/", "/nothing", "/style.css", "/login"])
async def test_every_response_forbids_scripts_frames_and_caches(admin, path):
    headers = (await admin.get(path, follow_redirects=False)).headers

    assert headers["content-security-policy"].startswith("default-src 'none'; style-src 'self';")
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert (headers["cache-control"], headers["referrer-policy"]) == ("no-store", "same-origin")
