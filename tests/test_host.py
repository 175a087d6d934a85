"""Features join one host, and need none of the others."""

import asyncio
import contextlib
import sys
import threading

import httpx
import pytest

from bridge import features
from bridge.commands.command import Channel, Sender
from bridge.common.paths import Paths
from bridge.daemon import running
from bridge.features import FEATURES, build_host
from bridge.features.datapack.install import install
from tests.harness import ROOT, say, settings_path, write, write_keys, write_plugin
from tests.mock_provider import free_port
from tests.rigs.pack_author import Author, add_test_pack

PING = 'def setup(bridge):\n    bridge.command("ping")(lambda sender: "pong")\n'


async def run(host, words):
    return await host.commands.run(Sender(Channel.SHELL), f"dbwapi {words}")


async def admin_answers(host, server):
    return "models: 1" in (await run(host, "status")).text


async def alerts_answer(host, server):
    return "no webhook yet" in (await run(host, "webhook test")).text


async def oversight_answers(host, server):
    return "not paused" in (await run(host, "ai resume")).text


async def chat_answers(host, server):
    steve = server.join("Steve")
    return "Nothing is waiting" in await asyncio.to_thread(say, steve, "!dbwapi confirm 1")


async def assistant_answers(host, server):
    if "chat" not in features.FEATURES:
        return "You said: hi" in (await run(host, "ai ask hi")).text
    return "You said: hi" in await asyncio.to_thread(say, server.join("Alex"), "!ai hi")


async def knowledge_answers(host, server):
    return "Files in" in (await run(host, "knowledge list")).text


async def diagnose_answers(host, server):
    return "tick query" in (await run(host, "ai diagnose")).text


async def plugins_answer(host, server):
    return (await run(host, "ping")).text == "pong"


async def script_answers(host, server):
    return "Neither KubeJS" in (await run(host, "script list")).text


async def datapack_answers(host, server):
    response = await asyncio.to_thread(Author(server, None).call, "ask", 'prompt:"hi"')
    return response["text"] == "You said: hi"


async def gateway_answers(host, server):
    added = (await run(host, "gateway add mod")).data
    headers = {"Authorization": f"Bearer {added['token']}"}
    body = {"messages": [{"role": "user", "content": "hi"}]}
    async with httpx.AsyncClient(headers=headers, trust_env=False) as http:
        return (
            "You said: hi" in (await http.post(f"{added['url']}/chat/completions", json=body)).text
        )


async def web_answers(host, server):
    return "Open this link" in (await run(host, f"web {free_port()}")).text


ANSWERS = {
    "admin": admin_answers,
    "alerts": alerts_answer,
    "oversight": oversight_answers,
    "chat": chat_answers,
    "assistant": assistant_answers,
    "indexing": knowledge_answers,
    "diagnose": diagnose_answers,
    "plugin_manager": plugins_answer,
    "script": script_answers,
    "datapack": datapack_answers,
    "gateway": gateway_answers,
    "web": web_answers,
}


@pytest.mark.slow
@pytest.mark.parametrize("left_out", FEATURES)
async def test_without_any_one_feature_the_rest_start_and_answer(
    make_server, provider, monkeypatch, left_out
):
    monkeypatch.setattr(features, "FEATURES", [name for name in FEATURES if name != left_out])
    server = make_server(start=False)
    install(server.world)
    add_test_pack(server.world, {}, ())
    write_keys(server.folder, main=provider.url)
    write_plugin(server.folder, "ping", PING)
    host = build_host(Paths(server.folder), is_daemon=True)
    host.config.load()  # Writes the default file, with a section for each feature that is there.
    settings = settings_path(server.folder).read_text("utf-8").replace("8765", str(free_port()))
    write(settings_path(server.folder), settings.replace("enabled = false", "enabled = true"))
    server.start()

    async with running(host):
        answered = {name: await ANSWERS[name](host, server) for name in features.FEATURES}
        own_command = {
            "admin": "status",
            "alerts": "webhook test",
            "oversight": "ai log",
            "assistant": "ai ask hi",
            "diagnose": "ai diagnose",
            "indexing": "knowledge list",
            "plugin_manager": "plugin list",
        }
        gone = await run(host, own_command.get(left_out, f"{left_out} list"))

    assert answered == dict.fromkeys(features.FEATURES, True)
    assert "<--[HERE]" in gone.text


def test_the_list_names_every_folder():
    folders = [path.parent.name for path in (ROOT / "bridge" / "features").glob("*/__init__.py")]

    assert sorted(folders) == sorted(FEATURES)


def test_setting_up_the_features_touches_no_file_and_starts_nothing(tmp_path):
    threads = set(threading.enumerate())

    host = build_host(Paths(tmp_path), is_daemon=True)  # With no event loop, so with no task.

    assert host.commands.tree.parse("dbwapi gateway list").command
    assert (list(tmp_path.iterdir()), set(threading.enumerate()) - threads) == ([], set())


@pytest.fixture
def greeter(tmp_path, monkeypatch):
    """The feature in CONTRIBUTING.md, as a folder and a line."""
    page = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    folder = tmp_path / "more" / "greeter"
    write(folder / "__init__.py", page.split("```python\n")[1].split("```")[0])
    write(folder / "default_settings.toml", page.split("```toml\n")[1].split("```")[0])
    monkeypatch.setattr(features, "__path__", [*features.__path__, str(folder.parent)])
    monkeypatch.setattr(features, "FEATURES", [*FEATURES, "greeter"])
    yield
    with contextlib.suppress(KeyError):
        del sys.modules["bridge.features.greeter"]


@pytest.mark.slow
async def test_a_new_feature_gets_its_settings_its_command_and_its_events(server, greeter):
    host = build_host(Paths(server.folder), is_daemon=True)

    async with running(host):
        await host.game.roster.refresh()
        steve = server.join("Steve")
        assert (await asyncio.to_thread(steve.next_message)).text == "[AiDb] Hello"
        path = settings_path(server.folder)
        write(path, path.read_text("utf-8").replace('"Hello"', '"Hi"'))
        await run(host, "reload")
        assert (await run(host, "greeting")).text == "Players are greeted with: Hi"
        write(path, "[greeter]\ntxet = 1")
        assert "Did you mean text?" in (await run(host, "reload")).text
