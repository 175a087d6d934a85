"""A walk through all that can be seen in Russian and Japanese finds no English sentence."""

import contextlib
import re

import pytest

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.features.datapack.install import install
from tests.harness import (
    KEY,
    NO_COOLDOWN,
    NO_WAIT,
    confirm,
    eventually,
    say,
    settings_path,
    shell,
    shell_data,
    write,
    write_keys,
    write_plugin,
    write_settings,
)
from tests.jars import tea_house
from tests.mock_provider import completion, dead_url, failure, streamed
from tests.rigs.pack_author import Author, add_test_pack

SCRIPTS = {"ru": "[а-я]", "ja": "[\u3040-\u9fff]"}

ADMIN_LINES = """
status; reload; version; help; help model; help x; confirm 1; config show; config debug true
config debug false; config timeout 9000; config timeout 50; config timeout x; config debug maybe; x
config language xx; config language LANGUAGE; model; keyname info "a; keyname add k2 DEAD
keyname add k2 x; keyname add k3 x; keyname add k4 DEAD sk-123456; keyname list; keyname info k2
keyname info k9; keyname setkey k2 env:UNSET; keyname seturl k2 DEAD; keyname budget k2 x
keyname budget k2 5; model add k2.m 5 5; model add k2.m; model add m; model price k2.m 1 2
model list; model info k2.m; ai test k2.m; model move k2.m up; model move k2.m up
model priority k2.m 9; model limit k2.m daily -1; model limit k2.m minute 3; model disable k2.m
model enable k2.m; model reset k2.m; model resetall; status; model remove k2.m
model remove k2.m true; keyname remove k2; keyname remove k2 true; ai test; ai status; ai ask 1
ai usage 7; ai usage Op; ai usage 91; ai usage 7 99; ai overview; ai overview 8
ai usage; ai errors; ai errors clear; ai log; ai log Op; ai log Nobody; ai unanswered; ai forget Op
ai forget Nobody; ai mute Op x; ai mute Op 2h; ai mute Op; status; ai unmute Op; ai unmute Op
ai pause; status; ai ask 1; ai resume; ai resume; webhook test; webhook set env:X; webhook remove
gateway add t2; gateway grant t1 c1; gateway list; db set c1 global k 5; db set c1 global k {
db set c1 player Op k 5; db get c1 global; db get c1 global z; db get c1 player Op
db get assistant player Op; db list; db delete c1 global k; db delete c1 player Op k; db info c1
db info c9; db save; db errors; db errors clear; gateway revoke t1 c1; gateway revoke t1 c1
datapack new X; datapack new con; datapack new d1; datapack new d1
gateway remove t1; datapack install; plugin list; knowledge list; ai diagnose send; ai diagnose
ai diagnose send; plugin new X; plugin new ai; plugin new p1; plugin new p1; script list
ai answers; ai teach 1 2; ai teach 1 3; ai teach ? 2; ai answers; knowledge preview 1; ai unteach 1
ai unteach 1; knowledge preview 1; knowledge note save n1 1; knowledge note list
knowledge note show n1; knowledge note save n1 2 0; knowledge note remove n1; knowledge note show n1
web; web stop
script install; knowledge plan stick; config list; config get gateway.port; config get x
config set maxLogFiles 5; config set maxLogFiles x; config set trustOfflineOps true
config reset maxLogFiles; config add blockedWords z1; config remove blockedWords z1
config blocked add z1; config blocked list; config blocked remove z1; config blocked remove z1
config persona add !q1; config persona set !q1 system 1; config persona show !q1
config persona reset !q1 memory; config persona list; config persona remove !q1
config rank add r1 tag t1; config rank set r1 team t1; config rank reset r1 team
config rank show r1; config rank list; config rank remove r1; keyname presets
keyname models k4
ai log page 2; ai log Op 2; ai reports; ai reports count; ai reports dismiss 0
"""

PERSONAS = """
blockedWords = ["zzz"]
[[triggers]]
prefix = "!ai"
cooldownSeconds = 0
[[triggers]]
prefix = "!slow"
public = true
[[triggers]]
prefix = "!ops"
permissionLevel = 4
[[triggers]]
prefix = "!a"
playerDailyLimit = 0
[[triggers]]
prefix = "!b"
serverDailyLimit = 0
[[triggers]]
prefix = "!c"
playerDailyTokens = 100
[[triggers]]
prefix = "!d"
serverDailyTokens = 100
[[triggers]]
prefix = "!e"
models = ["gone.m"]
onlyModels = true
[[actions]]
name = "a"
description = "1"
command = "weather clear"
permissionLevel = 0
"""


@pytest.fixture(params=SCRIPTS)
def code(request):
    return request.param


def english_in(text, names=""):
    """Return each run of Latin words that is not made of the names that one types."""
    text = re.sub(
        r"\S*[/\\_.=@-]\w\S*|[a-z]+[A-Z]\w+|<--\[HERE]|<\w+>|\[AiDb]|\b[A-Z_]{2,}\b", "0", text
    )
    known = set(re.findall("[A-Za-z]+", names))
    runs = re.findall(r"[A-Za-z']+(?:[ ,]+[A-Za-z']+)+", text)
    return {run for run in runs if not set(re.findall("[A-Za-z]+", run)) <= known}


def test_the_check_for_english_finds_it():
    assert english_in("Ошибка: Try again. dbwapi ai log", "dbwapi ai log") == {"Try again"}


async def test_no_command_answers_an_op_in_english(server, provider, start_daemon, code):
    write_settings(server.folder, f'language = "{code}"\n{NO_WAIT}')
    write_keys(server.folder, k1=provider.url)
    provider.replies("42")
    async with build_host(Paths(server.folder)).open() as host:
        tree = host.commands.tree
    shell_data(server.folder, "gateway", "add", "t1")
    start_daemon(server)
    op = server.join("Op", op=4)
    lines = ADMIN_LINES.replace("DEAD", dead_url()).replace("LANGUAGE", code)
    lines = [line.strip() for line in re.split("[;\n]", lines) if line.strip()]

    for line in lines:
        seen = len(op.messages)
        op.chat(f"!dbwapi {line}")
        eventually(lambda seen=seen: len(op.messages) > seen)
        if re.search(r"!dbwapi confirm \d{6}", op.messages[seen].text):
            op.wait_for(re.compile(rf"^{re.escape(op.messages[seen].text)}$"))
            confirm(op)

    commands = tree.root.commands()
    assert {tree.parse(f"dbwapi {line}").command for line in lines} >= set(commands)
    names = f"dbwapi {ADMIN_LINES} {code} init run doctor true false host port days ranks "
    names += "KubeJS Carpet mods enabled mod Vanilla assistant AI DataBase bridge " + " ".join(
        c.usage for c in commands
    )
    text = "\n".join(message.text for message in op.messages)
    # The server's own answer is quoted as it is.
    assert english_in(re.sub("tick query: .*", "", text), names) == set()
    assert len(op.messages) > len(lines)


def all_said(player, line):
    """A reply may come as several messages."""
    seen = len(player.messages)
    say(player, line)
    with contextlib.suppress(AssertionError):
        while player.next_message(timeout=0.15):
            pass
    return "\n".join(message.text for message in player.messages[seen:])


def test_no_error_or_notice_reaches_a_player_in_english(make_server, provider, start_daemon, code):
    server = make_server(start=False)
    install(server.world)
    add_test_pack(server.world, {}, ())
    write(server.folder / "mods" / "tea.jar", tea_house())
    write_settings(server.folder, f'language = "{code}"\n{NO_WAIT}{PERSONAS}')
    write_keys(server.folder, main=provider.url)
    write_plugin(server.folder, "p", "def setup(b):\n    b.trigger('!p')(lambda chat: 1 / 0)")
    server.start()
    daemon = start_daemon(server)
    daemon.wait_for("Connected")
    steve, pack = server.join("Steve"), Author(server, None)
    provider.replies("42")

    said = [
        all_said(steve, line)
        for line in (
            *("!ai", "!ai language", "!ai language xx", "!ai more", "!ai forget", "!ai zzz"),
            *("!slow 1", "!slow 1", "!ops 1", "!a 1", "!b 1", "!c 1", "!d 1", "!e 1", "!p"),
            *("!dbwapi status", "!dbwapi confirm 1", "dbwapi claim 1234567890"),
        )
    ]
    for reply in (
        *(failure(500), failure(429, retry_after=90), failure(413), failure(401)),
        failure(400, "Your request was rejected by our content_filter"),
        "1\n" * 40,
    ):
        provider.replies(reply)
        said.append(all_said(steve, "!ai 2"))
        shell(server.folder, "model", "resetall")
    for number, reply in enumerate(
        (streamed("42", finish="length"), completion(calls=[("a", {})]))
    ):
        provider.replies(reply, "43")
        said.append(all_said(steve, f"!ai {number}"))
    provider.replies("銅のヤカン Медный чайник 5 1")
    said.append(
        all_said(
            steve, {"ru": "!ai как сделать медный чайник", "ja": "!ai 銅のヤカンの作り方"}[code]
        )
    )
    for words in ("mute Steve 1h", "mute Steve", "unmute Steve", "pause"):
        shell(server.folder, "ai", *words.split())
        said.append(all_said(steve, "!ai 3") if words != "unmute Steve" else "")
    said.append(pack.call("ask", 'prompt:"1"', steve)["message"])
    server.log(f"<Steve> !ai {'1' * 2001}")
    server.log("<Stranger> !ai 1")
    said += [steve.next_message().text for _ in range(2)]
    daemon.stop()
    for _ in range(101):
        pack.send("ask", 'prompt:"1"', steve, callback=None)
    said += [steve.next_message().text, steve.inbox.aside[0].text]

    assert [text for text in said if text and not re.search(SCRIPTS[code], text)] == []
    everything = "\n".join(m.text for m in (*steve.messages, *steve.action_bars))
    # The game's own items have only English names on a server.
    assert (
        english_in(everything, "ai slow dbwapi claim Copper Ingot Kettle Stick B Crafting Table")
        == set()
    )


@pytest.mark.slow
def test_init_doctor_and_uninstall_speak_the_systems_language(make_server, provider, code):
    server = make_server("paper", properties={"enable-rcon": "false", "rcon.password": ""})
    server.stop()
    provider.replies("42")
    env = {"LANGUAGE": "", "LC_ALL": "", "LC_MESSAGES": "", "LANG": f"{code}_XX.UTF-8"}

    first = shell(
        server.folder, "init", "--model", "m", stdin=f"\n\n13\n{provider.url}\n{KEY}\n\n", env=env
    )
    again = shell(server.folder, "init", stdin=f"?\ny\n13\nx\n{dead_url()}\n\nm\n\nn\ny\n")
    later = [shell(server.folder, *words) for words in (["doctor"], ["uninstall", "--yes"])]

    assert (first.returncode, again.returncode) == (0, 0)
    assert f'language = "{code}"' in settings_path(server.folder).read_text("utf-8")
    names = (
        "dbwapi run init doctor uninstall java nogui keyname seturl local Paper LM Studio op Python"
    )
    names += " Linux Windows Darwin AI DataBase bridge execute as list ai"
    assert english_in("".join(done.stdout for done in (first, again, *later)), names) == set()


@pytest.mark.slow
def test_a_file_that_does_not_load_is_complained_of_in_its_own_language(server):
    write_settings(server.folder, '\ufeffLanguage = "ru"\r\nmaxLogFiles = 0')

    assert "Не удаётся загрузить" in shell(server.folder, "status").stdout


def test_a_players_own_language_is_theirs_alone_and_outlasts_a_restart(
    server, provider, start_bridge
):
    settings = f'{NO_WAIT}{NO_COOLDOWN}[[triggers]]\nprefix = "!all"\npublic = true\n'
    write_plugin(server.folder, "p", "def setup(b):\n    b.trigger('!p')(lambda chat: 1 / 0)")
    daemon = start_bridge(settings)
    ivan, steve = server.join("Ivan"), server.join("Steve")
    assert "Click your language: [English] " in say(ivan, "!ai language")
    (russian,) = (span for span in ivan.messages[-1].spans if span.text == "[Русский]")
    assert say(ivan, russian.click[1]) == "[AiDb] Ваш язык теперь: Русский. [English]"
    daemon.stop()
    daemon = start_bridge(settings)

    assert say(ivan, "!all 1") == steve.next_message().text == "[AiDb] To Ivan: You said: 1"
    provider.replies((200, {}, {"choices": []}))
    assert "ИИ сейчас не отвечает" in say(ivan, "!ai 2")
    assert "not answering" in say(steve, "!ai 2")
    assert "Не получилось" in say(ivan, "!p")
    for_admins = [
        shell(server.folder, *words).stdout for words in (["ai", "errors"], ["plugin", "list"])
    ]
    assert not re.search("[а-я]", "".join([*for_admins, daemon.output]))
    assert "ИИ сейчас не отвечает" in say(ivan, "!ai язык эльфов?")
    assert "now English" in say(ivan, "!ai язык английский")


@pytest.mark.slow
def test_init_outside_a_servers_folder_says_so_in_the_language_asked_for(tmp_path):
    assert "не папка сервера" in shell(tmp_path, "init", "--language", "ru").stdout
