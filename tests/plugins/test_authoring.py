"""Folders, packages, settings, `plugin new` and `bridge.testing`."""

import shlex
import subprocess
import sys

import pytest

from bridge import ConfigError
from bridge.features.plugin_manager import scaffold
from bridge.testing import MockServer
from tests.harness import confirm, say, shell, shell_data, write, write_plugin, write_settings

SETTINGS = """
from dataclasses import dataclass

@dataclass
class Settings:
    top_price: int = 5
    goods: tuple[str, ...] = ()

def setup(bridge):
    settings = bridge.own_settings(Settings)
    bridge.command("prices")(lambda sender: f"{settings.top_price} {settings.goods}")
"""
FAULTY = """
def setup(bridge):
    @bridge.trigger("!gift")
    async def gift(chat):
        await bridge.confirm(chat.player, "A gift", lambda: bridge.run_command("give x"))

    @bridge.every(seconds=3600)
    async def news():
        await bridge.broadcast(await bridge.request_ai("News?"))

    bridge.on_server_start(lambda: bridge.broadcast("Up"))
    bridge.on_log("boom")(lambda found: 1 / 0)
"""


def test_a_folder_is_a_plugin_and_reload_reads_all_of_it_again(server, start_bridge):
    folder = server.folder / "config" / "aidbwapi_plugins" / "inn"
    main = "from . import menu\ndef setup(b):\n    b.command('menu')(lambda s: menu.dish())"
    write(folder / "__init__.py", main)
    write(folder / "menu.py", "def dish():\n    return 'soup'")
    start_bridge()
    assert shell(server.folder, "menu").stdout == "[AiDb] soup\n"

    write(folder / "menu.py", "def dish():\n    return 10 / 0")
    shell(server.folder, "reload")

    assert "inn/menu.py, line 2" in shell(server.folder, "menu").stdout


@pytest.mark.slow
def test_an_installed_package_is_a_plugin_until_it_is_turned_off(server, tmp_path):
    site = tmp_path / "site"
    write(site / "bakery" / "__init__.py", SETTINGS)
    write(site / "bakery-1.dist-info" / "METADATA", "Name: bakery\nVersion: 1\n")
    entries = "[aidbwapi.plugins]\nbakery = bakery\ngone = no_such_module:setup\n"
    write(site / "bakery-1.dist-info" / "entry_points.txt", entries)

    def run(*words):
        return shell(server.folder, *words, env={"PYTHONPATH": str(site)})

    assert run("prices").stdout == "[AiDb] 5 ()\n"
    assert "ModuleNotFoundError" in run("plugin", "list").stdout
    write_settings(server.folder, "[plugins.Bakery]\nenabled = false\n[plugins.bakry]\n")
    assert run("prices").returncode == 2
    assert (
        "[plugins.bakry], but no plugin has that name. Did you mean bakery?" in run("status").stdout
    )


@pytest.mark.parametrize(
    "section",
    [
        '[plugins.my_shop]\ntopPrice = 9\ngoods = ["a"]',
        '[Plugins.My-Shop]\ntop_price = "9"\nGOODS = [" a "]',
    ],
)
def test_settings_are_typed_however_they_are_spelt(tmp_path, section):
    with MockServer(write_plugin(tmp_path, "my_shop", SETTINGS), section) as server:
        assert server.command("prices") == "9 ('a',)"


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("topPrise = 9", "unknown key topPrise in plugins.shop. Did you mean top_price?"),
        ('topPrice = "dear"', "plugins.shop.top_price must be a whole number"),
        ('enabled = "maybe"', "plugins.shop.enabled must be true or false"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, line, problem):
    path = write_plugin(tmp_path, "shop", SETTINGS)

    with pytest.raises(ConfigError, match=problem), MockServer(path, f"[plugins.shop]\n{line}"):
        pass


def test_a_new_plugin_works_passes_its_test_and_overwrites_nothing(server, start_bridge):
    start_bridge()

    command = shell(server.folder, "plugin", "new", "inn").stdout.partition("run the test: ")[2]
    refused = [shell(server.folder, "plugin", "new", n) for n in ("inn", "../x", "log", "ai")]
    shell(server.folder, "reload")

    done = subprocess.run(shlex.split(command), capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("Passed.\n", "")
    assert [result.returncode for result in refused] == [1] * 4
    assert say(server.join("Steve"), "!inn hi") == "[AiDb] You said: hi"
    assert [p["name"] for p in shell_data(server.folder, "plugin", "list")] == ["assistant", "inn"]


def test_the_command_for_a_new_plugins_test_can_be_pasted_into_sh(tmp_path):
    _plugin, test, command = scaffold.write_plugin(tmp_path / "Steve's&Alex's", "inn")

    assert shlex.split(command) == [sys.executable, str(test)]


def test_the_command_for_a_new_plugins_test_can_be_pasted_into_powershell(tmp_path, monkeypatch):
    monkeypatch.setattr("bridge.common.quoting._IS_WINDOWS", True)
    monkeypatch.setattr(sys, "executable", r"C:\My Tools\python.exe")

    _plugin, test, command = scaffold.write_plugin(tmp_path / "My Server", "inn")

    assert command == rf'C:\"My Tools"\python.exe "{test}"'


async def test_the_mock_server_plays_each_event_and_raises_what_the_plugin_did(tmp_path):
    with MockServer(write_plugin(tmp_path, "faulty", FAULTY)) as server:
        steve = server.join("Steve")
        server.chat(steve, "!gift")
        assert server.commands == []
        server.click(steve)
        assert server.commands == ["give x"]

        server.ai_answers(None, "Rain")
        with pytest.raises(Exception, match="No model answered"):
            server.run_schedules()
        assert server.run_schedules() + server.restart() == ["Rain", "Up"]
        with pytest.raises(ZeroDivisionError):
            server.log("boom")


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("bridge.command(print)", "its words"),
        ("bridge.every(print)", "its interval"),
        ("bridge.own_settings(type('Settings', (), {'size': 3}))", "@dataclass"),
        ("bridge.own_settings(make_dataclass('Settings', ['enabled']))", "another name"),
    ],
)
def test_a_slip_in_using_the_api_is_named_when_the_plugin_loads(tmp_path, line, hint):
    source = f"from dataclasses import make_dataclass\ndef setup(bridge):\n    {line}"

    with pytest.raises(TypeError, match=hint), MockServer(write_plugin(tmp_path, "slip", source)):
        pass


def test_a_code_is_void_once_its_plugin_is_turned_off(server, start_bridge):
    source = "def setup(b):\n    b.trigger('!buy')(lambda c: b.confirm(c.player, 'Buy', print))"
    write_plugin(server.folder, "stall", source)
    start_bridge()
    say(steve := server.join("Steve"), "!buy")

    write_settings(server.folder, "[plugins.stall]\nenabled = false")
    shell(server.folder, "reload")

    assert "no longer running" in confirm(steve)


def test_the_mock_knows_a_killer_who_is_a_player_and_remembers_one_who_left(tmp_path):
    source = """
def setup(bridge):
    @bridge.on_death
    async def tell(death):
        away = await bridge.find_player("Alex")
        await bridge.broadcast(f"{death.killer_player.uuid} {away.uuid}")
"""
    with MockServer(write_plugin(tmp_path, "feud", source)) as server:
        steve, alex, kai = map(server.join, ["Steve", "Alex", "Kai"])
        server.leave(alex)

        assert server.die(steve, "player", kai) == [f"{kai.uuid} {alex.uuid}"]
