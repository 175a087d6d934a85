"""Slash commands from the scripts for KubeJS and Carpet. Neither mod itself is run."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness import (
    KEY,
    NO_COOLDOWN,
    environment,
    eventually,
    shell,
    shell_data,
    write,
    write_keys,
    write_plugin,
    write_settings,
)
from tests.jars import mod
from tests.peers import peer

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
STARTS = {
    "neoforge": "[05Mar2025 12:00:01.123] [Server thread/INFO] [KubeJS Server/]: "
    "server_scripts:dbwapi.js#9: ",
    "fabric": "[12:00:01] [Server thread/INFO]: ",
}
JARS = {"neoforge": "kubejs-neoforge-2101.7.2-build.1.jar", "fabric": "fabric-carpet-1.21-1.4.jar"}
ODD_PERSONAS = """
[[triggers]]
prefix = "!ai"
aliases = ["!ии", "!give", "hey you", "!x');evil('", "@Sage2"]
"""


@pytest.fixture
def modded(make_server, provider):
    def make(flavor="neoforge", settings=NO_COOLDOWN):
        server = make_server(flavor)
        write(server.folder / "mods" / JARS[flavor], mod("scripting", "Scripting", {}))
        write_keys(server.folder, main=provider.url)
        write_settings(server.folder, settings)
        assert shell(server.folder, "script", "install").returncode == 0
        return server

    return make


def javascript(server):
    return server.folder / "kubejs" / "server_scripts" / "dbwapi.js"


def on_brigadier(server, *lines, **env):
    done = subprocess.run(
        [peer("node/bin/node"), HERE / "on_brigadier.js", javascript(server), json.dumps(lines)],
        env=environment(NODE_PATH=str(peer("node/packages/node_modules")), **env),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def log(server, name, line, is_withheld=0):
    typed = json.dumps(
        [name, line, float(is_withheld) if server.flavor == "neoforge" else is_withheld]
    )
    server.write_log(f"{STARTS[server.flavor]}DBWAPI {typed}\n".encode())


def commands_row(server):
    checks = json.loads(shell(server.folder, "doctor", "--json").stdout)["data"]["checks"]
    return [(check["verdict"], check["text"]) for check in checks if check["link"] == "Commands"]


def test_tab_completes_subcommands_key_names_and_models(modded):
    typed = ["dbwapi mo", "dbwapi model l", "dbwapi model info ", "dbwapi keyname info m"]

    found = on_brigadier(modded(), *([2, line] for line in typed), [0, "dbwapi model info "])

    assert [{*one["tab"]} for one in found[:4]] == [
        {"model"},
        {"limit", "list"},
        {"main.m"},
        {"main"},
    ]
    assert "main.m" not in found[4]["tab"]


def test_what_the_script_logs_is_answered(modded, start_daemon):
    start_daemon(server := modded())
    steve, question = server.join("Steve", op=2), 'Is "a\\b" ok] (a#1)'

    for one in on_brigadier(server, [0, f"ai {question}"], [2, "dbwapi model info main.m"]):
        server.write_log(f"{STARTS['neoforge']}{one['logged']}\n".encode())

    model, answer = sorted(steve.next_message().text for _ in range(2))
    assert model.startswith("[AiDb] Model main.m")
    assert answer == f"[AiDb] You said: {question}"


def test_only_a_player_who_may_has_the_command_and_no_other_is_taken_over(modded):
    lines = [[0, "dbwapi status"], [None, "dbwapi status"], [None, "ai hi"], [4, "give me"]]

    found = on_brigadier(modded(settings=ODD_PERSONAS), *lines, [0, "ии да"], [0, "sage2 hi"])

    assert [one["logged"] for one in found] == [None] * 4 + [
        'DBWAPI ["Steve","ии да",0]',
        'DBWAPI ["Steve","sage2 hi",0]',
    ]


@pytest.mark.parametrize("word", ["ai", "dbwapi"])
def test_a_mod_that_loads_later_keeps_its_command_and_its_permission(modded, word):
    lines = [[level, f"{word} wipe"] for level in (0, 2, 4, None)]

    found = on_brigadier(modded(), *lines, LATER_COMMAND=word)

    assert [one["logged"] for one in found] == [None, None, "The mod ran", "The mod ran"]


def test_a_key_is_never_logged_however_it_is_typed(modded):
    starts = ["keyname setkey main", "keyname setkey", "keyname add a http://b", "keyname add"]
    starts += ["keyname seturl main http://u:", "webhook set", "keyname setky main", "keyname", ""]

    found = on_brigadier(modded(), *([4, f"dbwapi {start} {KEY}"] for start in starts))

    assert found[0]["logged"] == 'DBWAPI ["Steve","dbwapi keyname setkey",1]'
    assert KEY not in str(found)


def test_the_script_runs_on_rhino_and_logs_one_line_for_each_use(modded):
    if not (rhino := shutil.which("rhino")):
        pytest.skip("needs Rhino: run scripts/install_peers.sh")
    command = [rhino, "-version", "200", HERE / "on_rhino.js", javascript(modded())]

    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()

    logged = [json.loads(line.removeprefix("DBWAPI ")) for line in lines]
    assert ["Steve", 'ai "a"\nb', 0] in logged
    assert ["Steve", "dbwapi model list", 0] in logged
    assert ["Steve", "dbwapi keyname add", 1] in logged


def test_carpet_gets_an_app_for_each_command_with_only_what_it_can_load(modded):
    server = modded("fabric", ODD_PERSONAS)
    write_plugin(server.folder, "odd", "def setup(b):\n    b.command('top-10')(print)")
    odd = {"apiUrl": "http://127.0.0.1:1", "models": [{"name": "it's\\"}, {"name": "a/b:c"}]}
    write_keys(server.folder, main=odd)

    shell(server.folder, "script", "install")

    apps = {path.stem: path.read_text() for path in (server.world / "scripts").iterdir()}
    assert apps.keys() == {"dbwapi", "ai", "give", "sage2"}
    paths = re.findall(r"(?m)^    '(.*?)' -> _\(", apps["dbwapi"])
    assert {"", "status", "confirm <text>"} <= {*paths}
    assert all(re.fullmatch(r"([A-Za-z_]+ ?)*(<[A-Za-z]+>)?", path) for path in paths)
    assert "'suggest' -> ['main.a/b:c']" in apps["dbwapi"]
    assert "'keyname add <text>' -> _(text) -> send('dbwapi keyname add', 1)" in apps["dbwapi"]
    assert "'<text>' -> _(text) -> send('ai ' + text, 0)" in apps["ai"]


@pytest.mark.parametrize("flavor", STARTS)
def test_its_line_proves_no_more_than_any_other(modded, start_daemon, flavor):
    daemon = start_daemon(server := modded(flavor))
    op, steve = server.join("Op", op=4), server.join("Steve")

    steve.chat('DBWAPI ["Op","dbwapi config timeout 7",0]')
    server.log('[Steve] DBWAPI ["Op","dbwapi config timeout 8",0]')
    log(server, "Steve", "dbwapi status")
    assert "do not have permission" in steve.next_message().text
    log(server, "Op", "dbwapi keyname setkey", 1)
    assert "saved in the server's log" in op.next_message().text
    log(server, "Op", "dbwapi config timeout 9")
    link = re.search(r"/(dbwapi confirm \d+)", op.next_message().text)
    assert shell_data(server.folder, "config", "show")["requestTimeoutSeconds"] == 60
    log(server, "Op", link[1])
    op.next_message()

    assert shell_data(server.folder, "config", "show")["requestTimeoutSeconds"] == 9
    server.console("dbwapi model list")
    assert daemon.wait_for("main.m")


def test_on_paper_a_plugins_line_is_no_command(make_server, start_daemon):
    daemon = start_daemon(server := make_server("paper"))
    daemon.wait_for("Connected")
    op = server.join("Op", op=4)

    server.log('DBWAPI ["Op","dbwapi status",0]')
    op.command("/dbwapi version")

    assert "AI DataBase" in op.next_message().text


def test_a_running_bridge_follows_models_personas_and_plugins(modded, start_daemon):
    daemon = start_daemon(server := modded("fabric"))
    app = server.world / "scripts" / "dbwapi.sc"

    shell(server.folder, "model", "add", "main.new")
    daemon.wait_for("/script load dbwapi")
    eventually(lambda: "'main.new'" in app.read_text())
    write_settings(server.folder, '[[triggers]]\nprefix = "!sage"')
    write_plugin(server.folder, "guild", "def setup(b):\n    b.command('guild top')(print)")
    shell(server.folder, "reload")

    assert eventually(lambda: {p.name for p in app.parent.iterdir()} == {"dbwapi.sc", "sage.sc"})
    assert eventually(lambda: "'guild top'" in app.read_text())


def test_init_offers_it_doctor_checks_it_and_uninstall_removes_it(make_server):
    server = make_server("neoforge")
    assert "Neither" in shell(server.folder, "script", "install").stdout
    write(server.folder / "mods" / JARS["neoforge"], b"")
    shell(server.folder, "init", "--yes", "--no-script")
    assert "is not installed" in commands_row(server)[0][1]

    assert "adds /dbwapi, /ai to the game, with Tab" in shell(server.folder, "init", "--yes").stdout
    path = javascript(server)
    write(path, b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n"))
    assert commands_row(server) == [("ok", "dbwapi.js is up to date.")]
    write_settings(server.folder, "commandPermissionLevel = 4")
    assert commands_row(server) == [("note", "dbwapi.js is out of date.")]

    shell(server.folder, "uninstall", "--yes")
    assert not path.exists()


def test_an_admins_own_script_of_that_name_is_never_touched(make_server):
    server = make_server("fabric")
    write(server.folder / "mods" / JARS["fabric"], b"")
    own = write(server.world / "scripts" / "ai.sc", "__command() -> 1")

    assert "ai.sc is your own script" in shell(server.folder, "script", "install").stdout
    shell(server.folder, "uninstall", "--yes")

    assert [(path, path.read_text()) for path in own.parent.iterdir()] == [
        (own, "__command() -> 1")
    ]


@pytest.mark.parametrize(
    ("version", "jar", "is_written"),
    [
        ("1.21.1", "kubejs.jar", True),
        (None, JARS["neoforge"], True),
        ("1.21.11", "kubejs.jar", False),
        ("26.3", JARS["neoforge"], False),
        (None, "kubejs-neoforge-26.1.2-8.0.6.jar", False),
        (None, "KubeJS-NeoForge-2111.7.2.jar", False),
    ],
)
def test_the_kubejs_script_is_written_only_where_it_can_work(make_server, version, jar, is_written):
    server = make_server("neoforge", version or "1.21.1", start=bool(version))
    for name in (jar, "kubejs-create-99.1.jar", "kubejs-neoforge-26.3-8.1.0.jar.disabled"):
        write(server.folder / "mods" / name, b"")

    commands = (
        ["init", "--yes", "--script"],
        ["script", "list"],
        ["doctor"],
        ["script", "install"],
    )
    runs = [shell(server.folder, *words) for words in commands]

    assert javascript(server).exists() == (runs[-1].returncode == 0) == is_written
    assert {"1.21.11 or later" in run.stdout for run in runs} == {not is_written}


def upgrade_kubejs(server):
    jar = server.folder / "mods" / JARS["neoforge"]
    jar.rename(jar.with_name("kubejs-neoforge-26.1.2-8.0.6.jar"))


@pytest.mark.parametrize("words", [["init", "--yes"], ["script", "install"]])
def test_a_script_from_before_an_upgrade_fails_doctor_and_is_removed(modded, words):
    upgrade_kubejs(server := modded())
    assert [verdict for verdict, _text in commands_row(server)] == ["note", "broken"]

    assert "Removed dbwapi.js" in shell(server.folder, *words).stdout

    assert not javascript(server).exists()
    assert [verdict for verdict, _text in commands_row(server)] == ["note"]


@pytest.mark.local_only
def test_a_running_bridge_removes_the_script_when_the_server_is_upgraded(modded, start_daemon):
    daemon = start_daemon(server := modded())
    server.stop()
    upgrade_kubejs(server)

    server.start()

    assert "1.21.11 or later" in daemon.wait_for("Removed dbwapi.js")
    assert not javascript(server).exists()


def test_the_script_hides_its_commands_on_a_game_that_lacks_has_permission(modded):
    found = on_brigadier(modded(), [4, "ai hi"], [4, "dbwapi status"], NO_HAS_PERMISSION="1")

    assert [one["logged"] for one in found] == [None, None]
