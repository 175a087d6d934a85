"""From a line in the log to a message in chat, through the installed program."""

import json
import os
import subprocess

import pytest

from tests.harness import (
    DBWAPI,
    KEY,
    NO_COOLDOWN,
    all_text_under,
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
from tests.mock_provider import dead_url, failure
from tests.standin import Fault

pytestmark = pytest.mark.slow

HEADER = b"[12:00:00] [Server thread/INFO]: "
ECHO_PLUGIN = """
def setup(bridge):
    @bridge.trigger("!sing")
    async def sing(chat):
        await chat.reply(await bridge.request_ai(chat.text))
"""


@pytest.mark.parametrize("version", ["1.21.1", "26.3"])
@pytest.mark.parametrize("flavor", ["vanilla", "fabric", "neoforge", "paper", "spigot"])
def test_a_question_is_answered_though_the_first_provider_is_down(
    make_server, provider, start_daemon, flavor, version
):
    server = make_server(flavor, version)
    write_keys(server.folder, down=dead_url(), up=provider.url)
    start_daemon(server)
    steve, alex = server.join(".Steve", display="§6[VIP] .Steve§r"), server.join("Alex")

    steve.chat('!AI  where  is "語" @a?')

    answer = steve.next_message()
    assert [(span.text, span.color) for span in answer.spans] == [
        ("[AiDb] ", "green"),
        ('You said: where  is "語" @a?', None),
    ]
    assert provider.requests[0].body["messages"][0]["content"].startswith("You help players")
    assert (alex.messages, server.rejected) == ([], [])


def test_on_paper_the_slash_form_works_for_a_player_with_a_nickname(
    make_server, provider, start_daemon
):
    server = make_server("paper")
    write_keys(server.folder, main=provider.url)
    start_daemon(server)
    steve = server.join("Steve")
    steve.nickname = "~Nick"

    assert say(steve, "/ai found") == "[AiDb] You said: found"


def test_ordinary_chat_is_never_sent_and_debug_logging_says_why(server, provider, start_bridge):
    daemon = start_bridge()
    steve = server.join("Steve")
    shell(server.folder, "config", "debug", "true")

    for line in ("hello", "!aim high", "say !ai hi"):
        steve.chat(line)
    server.log("Steve says !ai hi")

    daemon.wait_for("it starts with no trigger")
    assert "chatPatterns" in daemon.wait_for("Steve says")
    assert (provider.requests, steve.messages) == ([], [])


def test_a_chat_pattern_covers_another_format(server, start_bridge):
    start_bridge("chatPatterns = ['(?P<player>.+?) says (?P<text>.*)']")
    steve = server.join("Steve")

    server.log("[VIP] Steve says !aiこんにちは")

    assert steve.next_message().text == "[AiDb] You said: こんにちは"


def test_old_lines_are_never_run_and_a_half_written_one_waits_for_its_end(
    server, provider, start_bridge
):
    steve = server.join("Steve")
    steve.chat("!ai old")
    daemon = start_bridge()
    daemon.wait_for("Connected")  # The server logs that, and must not do so in mid-line.

    whole = HEADER + "<Steve> !ai 語\n".encode()
    server.write_log(whole[:-2])
    shell(server.folder, "status")
    server.write_log(whole[-2:])

    assert steve.next_message().text == "[AiDb] You said: 語"
    assert len(provider.requests) == 1


def test_it_starts_before_the_server_and_outlives_rotations_and_restarts(
    make_server, provider, start_daemon
):
    server = make_server(start=False)
    write_keys(server.folder, main=provider.url)
    write_settings(server.folder, NO_COOLDOWN)
    start_daemon(server).wait_for("Cannot reach RCON")

    for run in range(2):
        server.start()
        steve = server.join("Steve")
        for how in ("rename", "truncate"):
            steve.chat(f"!ai before {how} {run}")
            server.rotate_log(how)
            steve.wait_for(f"[AiDb] You said: before {how} {run}")
        server.drop_rcon()
        steve.chat("!ai after")
        steve.wait_for("You said: after")  # The drop may have made the last answer show twice.
        server.stop()

    assert len(provider.requests) == 6


def test_a_long_reply_arrives_whole_in_any_script(server, provider, start_bridge):
    song = " ".join(f'{n}語"ё\\🐷  x' for n in range(900))
    provider.replies(song)
    write_plugin(server.folder, "echo", ECHO_PLUGIN)
    start_bridge()
    steve = server.join("Steve")

    steve.chat("!sing it")

    steve.wait_for("899語")
    eventually(lambda: "".join(m.text.removeprefix("[AiDb] ") for m in steve.messages) == song)
    assert server.rejected == []


def test_an_over_long_question_is_refused_and_an_over_long_line_reported(
    server, provider, start_bridge
):
    daemon = start_bridge()
    steve = server.join("Steve")

    server.log("<Steve> !ai " + "x" * 3000)
    server.log("<Steve> !ai " + "x" * 300_000)

    assert "too long. Use at most 2,000 characters" in steve.next_message().text
    daemon.wait_for("log is too long")
    assert provider.requests == []


def test_a_player_hears_plain_words_and_only_an_op_the_details(server, provider, start_bridge):
    provider.replies(failure(429, "Organisation 42 is over its limit", retry_after=600))
    start_bridge()
    steve, op = server.join("Steve"), server.join("Op", op=2)

    assert say(steve, "!ai hi") == (
        "[AiDb] The AI has reached its limit. Try again in 10 min. "
        "If this keeps happening, tell an admin."
    )
    assert {span.color for span in steve.messages[-1].spans} == {"red"}
    op.chat("!ai hi")
    assert op.wait_for("RATE_LIMITED: Every model has reached a limit. main.m")


def test_a_bad_key_disables_the_model_tells_ops_and_leaks_nowhere(server, provider, start_bridge):
    provider.replies(failure(401, f"Incorrect API key provided: {KEY}"), "back")
    daemon = start_bridge("debugLogging = true\n" + NO_COOLDOWN)
    steve, op = server.join("Steve"), server.join("Op", op=4)

    assert "until an admin fixes its setup" in say(steve, "!ai hi")
    assert "disabled main.m: bad key" in op.next_message().text
    assert "until an admin fixes its setup" in say(steve, "!ai hi")
    shell(server.folder, "model", "enable", "main.m")
    assert say(steve, "!ai hi") == "[AiDb] back"

    daemon.stop()
    written = all_text_under(server.folder, "aidbwapi_core-keynames.json", "server.properties")
    everything = written + daemon.output + str(server.rcon_commands)
    assert KEY[4:16] not in everything
    assert server.rcon_password not in everything


def test_counts_and_cool_downs_survive_a_kill(server, provider, start_daemon):
    write_keys(server.folder, down=dead_url(), up=provider.url)
    daemon = start_daemon(server)
    say(server.join("Steve"), "!ai hi")

    daemon.kill()

    models = shell_data(server.folder, "model", "list")
    assert [(m["state"], m["penaltyPoints"], m["sentToday"]) for m in models] == [
        ("cooling down", 7, 1),
        ("ready", 0, 1),
    ]


@pytest.mark.parametrize("occasion", ["interval", "server stop", "daemon stop"])
def test_errors_reach_the_disk_even_if_cleared(server, provider, start_bridge, occasion):
    if occasion == "daemon stop" and os.name == "nt":
        pytest.skip("Windows has no SIGTERM")
    provider.replies(failure(500, "On fire"))
    daemon = start_bridge("flushIntervalMinutes = 0.01" if occasion == "interval" else "")
    shell(server.folder, "ai", "test")
    shell(server.folder, "ai", "errors", "clear")

    if occasion == "server stop":
        server.stop()
    elif occasion == "daemon stop":
        assert daemon.stop() == 0

    (path,) = eventually(lambda: list((server.world / "aidbwapi_core" / "log").glob("*.json")))
    (error,) = json.loads(path.read_bytes())
    assert (error["type"], error["subject"], error["message"]) == (
        "SERVER_ERROR",
        "main.m",
        "HTTP 500: On fire",
    )


def test_a_world_renamed_while_the_server_was_down_is_the_one_used(server, start_bridge):
    start_bridge()
    shell(server.folder, "db", "set", "assistant", "global", "era", "1")
    server.stop()
    properties = server.folder / "server.properties"
    write(properties, properties.read_text().replace("level-name=world", "level-name=next"))
    write(server.folder / "next" / "aidbwapi_core" / "assistant" / "global.json", '{"era": 2}')

    server.start()

    assert say(server.join("Op", op=4), "!dbwapi db get assistant global era") == "[AiDb] era = 2"


@pytest.mark.not_on("spigot")
def test_a_log_put_back_from_a_backup_is_not_run(server, start_bridge):
    server.console("dbwapi model disable main.m")
    backup = server.log_path.read_bytes()
    server.rotate_log("rename")
    daemon = start_bridge("debugLogging = true")
    server.stop()
    daemon.wait_for("All dimensions are saved")

    server.log_path.write_bytes(backup)

    daemon.wait_for("replaced while no server was running")
    assert shell_data(server.folder, "model", "info", "main.m")["state"] == "ready"
    server.start()
    assert say(server.join("Steve"), "!ai hi") == "[AiDb] You said: hi"


@pytest.mark.not_on("spigot")
def test_a_question_waits_for_rcon_and_holds_up_no_console_command(server, start_bridge):
    daemon = start_bridge()
    daemon.wait_for("Connected")
    server.rcon_fault = lambda _: Fault(drop_before_running=True)
    steve = server.join("Steve")

    steve.chat("!ai one")
    server.console("dbwapi version")
    daemon.wait_for("[AiDb] AI DataBase")
    server.rcon_fault = None

    assert steve.next_message().text == "[AiDb] You said: one"


def test_a_player_whose_name_differs_only_in_case_gets_nothing(make_server, provider, start_daemon):
    server = make_server(properties={"online-mode": "false"})
    write_keys(server.folder, main=provider.url)
    start_daemon(server)
    twin, steve = server.join("steve"), server.join("Steve")

    assert say(steve, "!ai hi") == "[AiDb] You said: hi"
    assert twin.messages == []


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
def test_a_player_who_is_waiting_when_the_bridge_stops_hears_back(server, provider, start_bridge):
    provider.hold()
    daemon = start_bridge()
    steve = server.join("Steve")
    steve.chat("!ai hi")
    eventually(lambda: provider.requests)

    daemon.stop()

    assert "not answering right now" in steve.next_message().text


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
def test_output_that_nobody_reads_stops_neither_chat_nor_the_exit(server, cleanup):
    write_settings(server.folder, "debugLogging = true")
    command = [DBWAPI, "--server", server.folder, "run"]
    daemon = cleanup.enter_context(
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    )
    cleanup.callback(daemon.kill)
    next(line for line in daemon.stdout if b"is ready" in line)

    server.write_log((HEADER + b"noise " * 40 + b"\n") * 2000)

    assert "models: 0" in say(server.join("Op", op=4), "!dbwapi status")
    daemon.terminate()
    assert daemon.wait(30) == 0


@pytest.mark.parametrize("variable", ["ALL_PROXY", "SSL_CERT_FILE"])
def test_a_variable_that_http_cannot_use_is_named(server, start_daemon, variable):
    write_keys(server.folder, main="https://provider.invalid/v1")
    unset = dict.fromkeys(["HTTPS_PROXY", "https_proxy", "all_proxy", "NO_PROXY", "no_proxy"], "")
    env = {name: text for name, text in unset.items() if name in os.environ}
    daemon = start_daemon(server, env=env | {variable: "gopher://no-such-thing"})

    assert variable in daemon.output
    tried = shell(server.folder, "ai", "test")
    assert variable in tried.stdout + tried.stderr
    assert daemon.stop() == 0


def test_a_folder_that_is_no_server_is_left_untouched(tmp_path):
    for words in (["run"], ["status"]):
        done = shell(tmp_path, *words)

        assert done.returncode == 1
        assert "no server.properties" in done.stdout + done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_second_daemon_is_refused_and_the_first_goes_on(server, start_bridge, start_daemon):
    start_bridge()

    second = start_daemon(server, wait=False)

    assert second.wait() == 1
    assert "already running" in second.output
    assert say(server.join("Steve"), "!ai hi") == "[AiDb] You said: hi"


def test_broken_settings_stop_the_start_and_are_left_as_they_are(server, start_daemon):
    write_settings(server.folder, "maxLogFiles = 0")

    daemon = start_daemon(server, wait=False)

    assert daemon.wait() == 1
    assert "maxLogFiles must be a whole number from 1 to 10000" in daemon.output
    assert settings_path(server.folder).read_text() == "maxLogFiles = 0"


def test_with_rcon_off_and_no_models_it_says_so_and_waits(make_server, start_daemon):
    daemon = start_daemon(make_server(properties={"enable-rcon": "false"}))

    daemon.wait_for("RCON is off")

    assert "No model is set up" in daemon.output
    assert daemon.process.poll() is None
