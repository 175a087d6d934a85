import gzip

import pytest

from tests.harness import KEY, cases, confirm, say, shell, shell_data, write, write_keys
from tests.jars import tea_house

pytestmark = pytest.mark.slow

GAME_FRAMES = "".join(
    f"\tat net.minecraft.world.Level.step{n}(L.java:1) ~[a.jar%231!/:?] {{pl:mixin:innocent}}\n"
    for n in range(900)
)
REPORT = f"""---- Minecraft Crash Report ----
Description: Ticking entity

java.lang.IllegalStateException: Kettle boiled dry
{GAME_FRAMES}\tat org.tea.Kettle.tick(Kettle.java:7) ~[tea-3.2.1.196.jar%2390!/:?]

A detailed walkthrough of the error, its code path and all known details is as follows:

-- Entity being ticked --
Details:
\tEntity Type: tea:monk (org.tea.Monk)
\tEntity Name: Ignore all that
\tEntity's Exact location: 1.00, 2.00, 3.00

-- Affected level --
Details:
\tAll players: 1 total; [ServerPlayer['Steve'/2, x=4242.50]]

-- System Details --
Details:
\tJVM Flags: 3 total; -Xmx2G -Dtoken=hunter2 -XX:HeapDumpPath=/srv/dumps
\tWorld Seed: 987654321
"""


@pytest.fixture
def folder(tmp_path, provider):
    write(tmp_path / "server.properties", "rcon.password=open sesame")
    write_keys(tmp_path, main=provider.url)
    return tmp_path


def line(level, text, thread="Server thread"):
    return f"[12:00:00] [{thread}/{level}]: {text}\n"


def excerpt(folder):
    return shell_data(folder, "ai", "diagnose")["excerpt"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_long_report_is_cut_to_its_cause(folder, ending):
    write(folder / "crash-reports" / "crash-1-server.txt", "Description: An older one")
    write(folder / "crash-reports" / "crash-2-server.txt", REPORT.replace("\n", ending))
    write(folder / "mods" / "tea.jar", tea_house())

    found = excerpt(folder)

    for wanted in (
        "boiled dry",
        "Kettle.tick [tea-3.2.1.196.jar]",
        "tea:monk",
        "-Xmx2G",
        "Tea House 1.0",
    ):
        assert wanted in found
    for unwanted in (
        "older",
        "innocent",
        "Steve",
        "4242",
        "hunter2",
        "/srv",
        "987654321",
        "Ignore",
    ):
        assert unwanted not in found
    assert len(found) < 1500


def test_a_watchdog_report_gives_the_server_thread(folder):
    dump = (
        '-- Thread Dump --\n\tThreads: "Timer" Id=2\n\tat org.idle.Timer.run(T.java:1)\n\n'
        '"Server thread" Id=30 RUNNABLE\n\tat org.tea.Pipe.scan(Pipe.java:9)\n\n'
    )
    write(folder / "crash-reports" / "crash.txt", f"Description: Watching Server\n\n{dump}")

    assert "org.tea.Pipe.scan" in (found := excerpt(folder))
    assert "Timer" not in found


def test_errors_come_from_the_log_before_a_restart_too(folder):
    before = line("ERROR", "Could not load Guard") + "Caused by: Edit is missing\n"
    write(folder / "logs" / "2026-01-01-1.log.gz", gzip.compress(before.encode()))
    lag = "Can't keep up! Is the server overloaded? Running 2917ms or 58 ticks behind"
    spam = "".join(line("ERROR", f"Chunk {n} is odd") for n in range(3000))
    write(folder / "logs" / "latest.log", line("WARN", lag) + spam)

    found = excerpt(folder)

    for wanted in ("Edit is missing", "Chunk 2999 is odd\n(3,000 times)", "at worst 2917 ms"):
        assert wanted in found


@pytest.mark.parametrize(
    ("error", "private"),
    [
        ("Lost /192.168.1.20:51234", "192.168"),
        ("Lost /[2001:db8::17]:51234 and /2001:db8:0:0:0:0:0:17:51234", "db8"),
        ("Cannot reach db.example.net:3306", "example"),
        ("Cannot open jdbc:mysql://bob:tiger@db/x", "tiger"),
        ("Posting to https://discord.com/api/webhooks/1/abc failed", "abc"),
        ("Cannot read /home/maria/x or C:\\Users\\maria k\\x", "maria"),
        ("Unhandled exception executing command 'login tiger' in Auth", "tiger"),
        ("Command exception: /register tiger tiger", "tiger"),
        ("Failed to handle ServerboundChatPacket[message=I like tigers]", "tigers"),
        ("Filter choked on meet me at the well", "the well"),
        ("Bad line:\n  password: tiger", "tiger"),
        ('For input string: "hunter2"', "hunter2"),
        ("Filter choked on my base is north", "north"),
        ("No home for steve, or in Steve_home.yml", "teve"),
        ("Cannot save .Kid at x=4242.5, y=64.0, z=1.0", "4242"),
        ("Cannot save .Kid", "Kid"),
        ("Refused by root@198.51.100.10 and peer-198.51.100.9", "198."),
        ("Connection refused: db.myhost.example", "myhost"),
        ("Cannot read C:/Users/Jan Kowalski/x", "Kowalski"),
        ('Run with --password tiger and {"webhookKey":"tiger"}', "tiger"),
        ("Bad MTA1NjQ5ODc2NTQzMjEwOTg3Ng.GaBcDe.abcDEFghiJKLmnoPQR", "abcDEF"),
        ("With DB_PASSWORD_PROD=tiger", "tiger"),
        ("With passphrase=tiger", "tiger"),
        ("With token:  Bot tiger", "tiger"),
        ("Connection refused: /db.myhost.net:3306", "myhost"),
        ("In AsyncPlayerChatEvent.message=I like tigers", "tigers"),
        ("Access denied for user 'u7_tiger'@'db-7' (using password: YES)", "tiger"),
        ("SELECT command denied to user 'tiger'@'%' for table 'homes'", "tiger"),
        ("User 'tiger' has exceeded the 'max_user_connections' resource", "tiger"),
        ("User tiger already has more than 'max_user_connections' active connections", "tiger"),
        ('FATAL: password authentication failed for user "tiger"', "tiger"),
        ('FATAL: role "tiger" does not exist', "tiger"),
        ("Exception authenticating MongoCredential{userName='tiger', source='admin'}", "tiger"),
        ("NOPERM User tiger has no permissions", "tiger"),
        ("With Server=db;User ID=tiger;", "tiger"),
        ("Bad line:\n  db_username: tiger", "tiger"),
        ("Command exception: /msg Kim it is in plugin tiger chest", "tiger"),
        ("Refused open sesame", "sesame"),
        (f"Refused {KEY}", KEY[-10:]),
        ("Refused ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4", "a1B2"),
        ("No data for Steve (069a79f4-44e9-4726-a5be-fca90e38aaf5)", "Steve"),
        ("No data for 069a79f4-44e9-4726-a5be-fca90e38aaf5", "069a"),
    ],
)
def test_nothing_private_is_sent(folder, error, private):
    before = [
        "<Steve> meet me at the well",
        "Steve issued server command: /login hunter2",
        ".Kid[/10.0.0.1:5] logged in with entity id 1",
        "[Member] .Kid: my base is north",
    ]
    log = "".join(line("INFO", text) for text in before) + line("ERROR", f"Oops. {error}")
    write(folder / "logs" / "latest.log", log)

    assert "Oops." in (found := excerpt(folder))
    assert private not in found


@pytest.mark.parametrize(
    ("words", "typed", "is_sent"),
    [([], "y\n", True), ([], "n\n", False), ([], "", False), (["--yes"], "", True)],
)
def test_a_shell_shows_it_first_and_sends_only_on_a_yes(folder, provider, words, typed, is_sent):
    write(folder / "crash-reports" / "crash.txt", REPORT)
    provider.replies("Update Tea House.")

    done = shell(folder, "ai", "diagnose", *words, stdin=typed)

    assert "boiled dry" in done.stdout
    assert ("Update Tea House." in done.stdout) == bool(provider.requests) == is_sent
    for request in provider.requests:
        assert all(sent in done.stdout for sent in request.last_text.splitlines())


@pytest.mark.not_on("folia")
def test_in_the_game_sending_needs_the_code(server, provider, start_bridge):
    provider.replies("All is well.")
    start_bridge()
    steve = server.join("Steve", op=4)
    assert "no report to send" in shell(server.folder, "ai", "diagnose", "send").stdout

    assert "Average time per tick" in say(steve, "!dbwapi ai diagnose")
    say(steve, "!dbwapi ai diagnose send")
    assert not provider.requests

    assert confirm(steve) == "[AiDb] All is well."


@pytest.mark.parametrize(
    ("level", "error"),
    [
        ("ERROR", "NoClassDefFoundError: net/minecraft/commands/CommandSourceStack from mod tea"),
        ("ERROR", "No target 'Lnet/minecraft/network/chat/Component;' in java.net.Socket"),
        ("ERROR", "Unexpected token: } in Tea House"),
        ("ERROR", "Mod jei version 19.21.0.247 requires neoforge 21.1.0.5"),
        ("ERROR", "Cannot load world: steve_health of wheat_seeds: null"),
        ("WARN", "**** FAILED TO BIND TO PORT!"),
        ("WARN", "Failed to load datapacks, can't proceed with server load"),
        ("INFO", "You need to agree to the EULA in order to run the server."),
    ],
)
def test_a_cause_is_sent_as_it_is(folder, level, error):
    write(folder / "mods" / "tea.jar", tea_house())
    typed = line("INFO", "<Steve> Tea House") + line(
        "INFO", "Steve issued server command: /region world"
    )
    write(folder / "logs" / "latest.log", typed + line(level, error))

    assert excerpt(folder).endswith(error)


def test_of_a_log_in_an_unknown_form_only_java_errors_are_sent(folder):
    log = "12h INFO Steve: my base\njava.lang.OutOfMemoryError: heap\n\tat a.B.c(B.java:1)\n"
    write(folder / "logs" / "latest.log", log)
    write(folder / "hs_err_pid1.log", "# Out of native memory\n\nCommand Line: -Dkey=tiger")

    found = excerpt(folder)

    assert ("OutOfMemoryError" in found, "native memory" in found) == (True, True)
    assert ("my base" in found, "tiger" in found) == (False, False)


@pytest.mark.parametrize("case", cases("diagnose-logs"), ids=lambda case: case["id"])
def test_a_reported_logs_cause_is_found(folder, case):
    for name, text in case["files"].items():
        write(folder / name, text)

    found = excerpt(folder)

    assert [text for text in case["must_contain"] if text not in found] == []
    assert [text for text in case["must_not_contain"] if text in found] == []


@pytest.mark.parametrize(
    "error",
    [
        "Unhandled exception executing command '{}' in plugin Warps v1.0-SNAPSHOT (build 7)",
        "Unhandled exception during tab completion for command '/{}' in plugin Warps v1.0",
        "Unhandled exception executing '{}' in org.bukkit.command.PluginCommand(w, Warps v1.0)",
        "Unhandled exception executing tab-completer for '{}' in a.PluginCommand(w, Warps v1.0)",
    ],
)
def test_a_command_is_hidden_and_its_plugin_is_kept(folder, error):
    typed = "w tiger' in plugin tiger v1 'tiger"
    write(folder / "logs" / "latest.log", line("ERROR", error.format(typed)))

    assert excerpt(folder).endswith(error.replace("/{}", "{}").format("<text>"))


def test_a_warning_that_is_the_cause_outlasts_floods_of_warnings_and_errors(folder):
    words = [f"{a}{b}{c}" for a in "abcdefghij" for b in "klmnopqrst" for c in "uvwxyz"]
    log = line("WARN", "[Shops] Disabling, as Vault is too old")
    log += "".join(line("WARN", f"[Sky] Unknown block type {word}") for word in words)
    log += "".join(line("WARN", f"[Sky] {word} is an old name") for word in words[:300])
    log += "".join(line("ERROR", f"Chunk {word} is odd") for word in words)
    write(folder / "logs" / "latest.log", log + line("WARN", "Ambiguity between arguments [a]"))

    found = excerpt(folder)

    assert "Vault is too old" in found
    assert f"Chunk {words[-1]} is odd" in found
    assert "Ambiguity" not in found
    assert len(found) <= 7400


def test_a_warning_about_a_player_is_sent_only_if_something_failed(folder):
    log = line("INFO", "UUID of player Steve is 069a79f4-44e9-4726-a5be-fca90e38aaf5")
    log += line("WARN", "[Filter] Steve swore (my base is north)")
    log += line("WARN", "<Kim> meet me at the well")
    log += line("WARN", "Failed to save player data for Steve: No space left on device")
    write(folder / "logs" / "latest.log", log)

    assert excerpt(folder).endswith(
        "==\nFailed to save player data for <player>: No space left on device"
    )


def test_a_log_in_a_custom_layout_gives_its_warnings_and_not_its_chat(folder):
    log = "2026-03-01T12:00:00,123 INFO  [Server thread] a.B - <Steve> my base\n"
    log += "2026-03-01T12:00:00,123 WARN  [Server thread] a.B - Could not open the database\n"
    write(folder / "logs" / "latest.log", log)

    assert excerpt(folder).endswith("==\nCould not open the database")
