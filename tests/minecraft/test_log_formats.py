"""A log with a custom header is read, or else `status` and `doctor` fail and say why."""

import json

import pytest

from bridge.minecraft import loglines
from bridge.minecraft.log_sample import LogSample
from tests.harness import NO_COOLDOWN, cases, eventually, shell, write_keys, write_settings

STANDARD = "[12:00:00] [Server thread/INFO]: {}"
LOGGER = "net.minecraft.server.MinecraftServer"
DOCKER = f"2026-03-01T12:00:00,123 INFO  [Server thread] {LOGGER} - {{}}"
READ = [
    STANDARD,
    DOCKER,
    "12:00:00.123 [Server thread] INFO  n.m.s.MinecraftServer - {}",
    "[2026-03-01 12:00:00.123] [Server thread/INFO]: {}",
    "[2026-03-01T12:00:00,123+01:00] [Server thread/INFO]: {}",
    "2026/03/01 12:00:00 [Server thread/INFO]: {}",
    "[12:00:00] [Server thread/INFO] [MinecraftServer]: {}",
    "[12:00:00 INFO]: {}",
    "\x1b[32m[12:00:00 INFO]: {}\x1b[m\r",
    "[Sun, 1. Mar 2026 12:00:00 AEST INFO] {}",
    "2026-03-01 12:00:00 [INFO] {}",
    "[12:00:00] [INFO ]: {}",
]
NOT_READ = [
    "{}",
    "INFO|{}",
    "1772366400123 {}",
    "2026-03-01 12:00:00 {}",
    "[12:00:00 INFO] [Server thread] {}",
    f"[12:00:00] [Server thread/INFO]: [{LOGGER}] {{}}",
    '{{"instant":{{"epochSecond":1772366400}},"thread":"main","level":"INFO","message":"{}"}}',
]
START = ["Starting minecraft server version 1.21.1", "Loading properties", "Done (1.0s)!"]
TRACE = ["java.lang.IllegalStateException: at 12:00:00", *["\tat a.B.c(B.java:1)"] * 2000]


def written(layout, *messages):
    return [layout.format(message) for message in messages]


def as_bytes(lines):
    return "".join(f"{line}\n" for line in lines).encode()


def sample_of(lines):
    sample = LogSample()
    for line in lines:
        sample.add(as_bytes([line]))
    return sample


def speakers(lines):
    layout = sample_of(lines).layout
    entries = [loglines.parse(line, layout=layout) for line in lines]
    return [e.readings[0].display_name for e in entries if isinstance(e, loglines.ChatLine)]


def log_problem(folder):
    return json.loads(shell(folder, "status", "--json").stdout)["data"]["problems"].get("log")


@pytest.mark.parametrize("layout", READ)
def test_a_common_layout_is_read_and_no_text_passes_for_its_header(layout):
    forged = [other.format("<Steve> !ai hi") for other in READ]
    starts = ["<Alex> ", "[Alex] ", "* Alex ", "[Discord] ", "[Alex: "]
    lines = written(layout, *START, *(start + line for start in starts for line in forged))

    assert speakers(lines) == ["Alex"] * len(forged)
    assert not sample_of(lines).has_unknown_format()


@pytest.mark.parametrize("layout", NOT_READ)
def test_any_other_layout_is_reported_and_no_say_completes_its_header(layout):
    said = [f"[Alex] {LOGGER} - <Steve> !ai hi", "<Alex> [Server thread/INFO]: <Steve> !ai hi"]

    assert sample_of(written(layout, *START)).has_unknown_format()
    assert speakers(written(layout, *said)) == []


def test_a_say_is_not_the_thread_of_a_longer_layout():
    assert speakers([f"12:00:00 INFO [Alex] {LOGGER} - <Steve> !ai hi"]) == []


def test_a_further_line_of_a_message_cannot_bring_in_another_layout():
    forged = [layout.format("<Steve> !ai hi") for layout in (DOCKER, *READ[-5:])]

    assert speakers([STANDARD.format("[Relay] Kim wrote:"), *forged]) == []


def test_a_short_logger_may_be_vanillas_for_a_join_but_never_for_chat():
    layout = sample_of(written(DOCKER, *START)).layout
    joined, chat = written(
        DOCKER.replace(LOGGER, "aur"), "Kim[/192.0.2.7:1] logged in with entity id 1", "<Kim> hi"
    )

    assert loglines.parse(joined, layout=layout) == loglines.Presence("Kim", has_joined=True)
    assert isinstance(loglines.parse(chat, layout=layout), loglines.SkippedLine)


@pytest.mark.parametrize(
    "more",
    [
        ["[12:00:00] [Server thread/ERROR]: Oops", *TRACE],
        ["[12:00:00] [Server thread/ERROR]: Oops", *["Some words of a long report"] * 2000],
        ["[12:00:00] [Server thread/WARN]: Backup said:", *written(DOCKER, "a", "b", "c")],
        [STANDARD.format("Oops"), *TRACE[:3] * 5, "Caused by: x", "", "dbwapi<--[HERE]"],
        written(STANDARD, *["<Alex> Server thread 12:00:00 INFO"] * 5),
        [*written(DOCKER, "a", "b", "c"), STANDARD.format("<Alex> hi")],
    ],
)
def test_traces_and_quoted_logs_raise_no_alarm(more):
    assert not sample_of([*written(STANDARD, *START), *more]).has_unknown_format()


@pytest.mark.parametrize(
    "line",
    [
        "2026-03-01 12:00:00 backup-{}.zip",
        "[12:00:00] Steve broke stone at {}, 64, 0",
        "12:00:00.123 [HikariPool-1] INFO com.zaxxer.hikari.Pool - Added connection {}",
        '{{"level":"INFO","message":"Uploaded part {}"}}',
        "1. Restart at 0{}:00:00",
    ],
)
def test_a_plugins_message_with_times_on_its_further_lines_raises_no_alarm(line):
    message = [STANDARD.format("[Plugin] Report:"), *written(line, *range(5))]

    assert not sample_of([*written(STANDARD, *START), *message]).has_unknown_format()


@pytest.mark.parametrize("layout", [DOCKER, "[12:00:00 INFO]: {}", "INFO|{}"])
@pytest.mark.parametrize("message", ["<Alex> hi", "Alex issued server command: /ai hi"])
def test_a_new_layout_within_a_file_is_reported_once_a_player_is_missed(layout, message):
    later = written(layout, "Saving", message, "Saved")

    assert sample_of([*written(STANDARD, *START), *later]).has_unknown_format()


def test_an_empty_log_is_fine_and_a_long_trace_does_not_hide_an_unknown_format():
    assert not sample_of([]).has_unknown_format()
    assert sample_of([*written("INFO|{}", *START), *TRACE]).has_unknown_format()


@pytest.mark.parametrize("case", cases("log-headers"), ids=lambda case: case["id"])
def test_a_log_that_starts_in_a_common_layout_is_answered(
    make_server, provider, start_daemon, case
):
    server = make_server(case["server"])
    write_keys(server.folder, main=provider.url)
    write_settings(server.folder, NO_COOLDOWN)
    player, daemon = server.join(case["player"]), start_daemon(server)
    daemon.wait_for("Connected")

    server.rotate_log("rename")
    server.write_log(as_bytes(case["lines"][:1]))
    player.wait_for("You said: how do I tame a wolf?")
    assert log_problem(server.folder) is None
    daemon.stop()

    start_daemon(server)
    server.write_log(as_bytes([case["lines"][0].replace("wolf", "cat")]))
    player.wait_for("You said: how do I tame a cat?")


@pytest.mark.parametrize("case", cases("log-headers"), ids=lambda case: case["id"])
def test_a_layout_that_changes_within_a_file_fails_status(make_server, start_daemon, case):
    start_daemon(server := make_server(case["server"]))

    server.write_log(as_bytes(case["lines"]))

    assert "header format" in eventually(lambda: log_problem(server.folder))
    server.rotate_log("rename")
    server.log("Loading properties")
    assert eventually(lambda: not log_problem(server.folder))


def test_an_unknown_format_is_named_with_no_bridge_running_and_when_one_starts(
    server, start_daemon
):
    server.stop()
    server.log_path.write_bytes(as_bytes(written("INFO|{}", *START)))

    assert "log4j2.xml" in log_problem(server.folder)
    assert "header format" in shell(server.folder, "doctor").stdout
    assert start_daemon(server, wait=False).wait_for("header format")
