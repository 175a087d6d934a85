"""A daemon whose server is behind a mock of Pterodactyl's SFTP, on a line that fails."""

import contextlib
import itertools
import json
import random
import time
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor

import asyncssh
import pytest

from bridge.features.datapack.install import install
from tests.harness import eventually, say, shell, shell_data, write, write_plugin
from tests.jars import tea_house
from tests.rigs.pack_author import Author, add_test_pack
from tests.sftp import Wire

pytestmark = pytest.mark.slow

SHOP = """
def setup(bridge):
    db = bridge.register_category("shop").global_db
    bridge.command("stock <count>")(lambda sender, count: db.set("stock", int(count)))
"""


@pytest.fixture
def stored(server, home, wire):
    write_plugin(home.folder, "shop", SHOP)
    return write(server.world / "aidbwapi_core" / "shop" / "global.json", '{"stock": 0}')


def read(path):
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return None


def test_a_file_that_the_host_refuses_is_explained_as_a_matter_of_permission(wings, home, stored):
    def refuse(operation, name):
        if (operation, name) == ("read", "global.json"):
            raise asyncssh.SFTPPermissionDenied("denied")

    wings.before = refuse

    done = shell(home.folder, "db", "get", "shop", "global", "stock")

    assert done.returncode == 1
    assert "Permission denied. Check that the account" in done.stdout


def test_a_write_that_is_cut_at_any_step_is_finished_at_the_next_connection(
    wings, wire, home, stored, start_daemon
):
    for step in itertools.count(1):
        daemon, steps = start_daemon(home), itertools.count(1)

        def cut_there(operation, name, step=step, steps=steps):
            if operation != "read" and next(steps) == step:
                wire.is_down = True
                wire.cut()

        wings.before = cut_there
        assert shell(home.folder, "db", "set", "shop", "global", "stock", str(step)).returncode == 0
        daemon.kill()
        was_cut, wire.is_down, wings.before = wire.is_down, False, lambda *_: None
        spare = stored.with_name(".global.json.before")
        assert (read(stored) or read(spare))["stock"] in (step - 1, step)

        assert shell_data(home.folder, "db", "get", "shop", "global", "stock") == {"value": step}
        assert (read(stored), [*stored.parent.iterdir()]) == ({"stock": step}, [stored])
        if not was_cut:
            break
    assert step > 6


def test_with_the_link_down_values_are_kept_and_commands_wait(
    server, wire, home, stored, start_daemon
):
    daemon, op = start_daemon(home), server.join("Op", op=4)

    with wire.down():
        daemon.wait_for("Cannot reach SFTP")
        assert shell(home.folder, "stock", "7").returncode == 0
        status = shell(home.folder, "status")
        op.chat("!ai one")
        server.rotate_log()
        op.chat("!ai two")
        server.rotate_log("truncate")
        op.chat("!ai three")

    assert (status.returncode, "1 changed file is saved on this computer" in status.stdout) == (
        1,
        True,
    )
    assert sorted(op.next_message().text[17:] for _ in range(3)) == ["one", "three", "two"]
    assert eventually(lambda: read(stored) == {"stock": 7})


def test_a_cut_within_the_archive_loses_and_repeats_no_line(
    server, wings, wire, home, start_daemon
):
    daemon, steve = start_daemon(home), server.join("Steve")
    say(steve, "!ai first")
    cuts, noise = itertools.count(), random.Random(1).randbytes(300_000).hex("\n", 50)
    wings.before = lambda _, name: name.endswith(".gz") and next(cuts) % 7 == 6 and wire.cut()

    with wire.down():
        daemon.wait_for("Cannot reach SFTP")
        server.write_log(f"{noise}\n".encode())
        steve.chat("!ai second")
        server.rotate_log()

    assert steve.wait_for("second", timeout=60)
    assert say(steve, "!ai third") == "[AiDb] You said: third"


def test_a_daemon_that_starts_with_the_link_down_waits_and_runs_no_old_line(
    server, wire, home, start_daemon
):
    steve = server.join("Steve")
    with wire.down():
        (daemon := start_daemon(home, wait=False)).wait_for("keeps trying")
        steve.chat("!ai old")

    daemon.wait_for("is ready")

    assert say(steve, "!ai new") == "[AiDb] You said: new"


def test_a_price_changed_in_the_panel_outlasts_a_plugins_write(home, stored, start_daemon):
    write(stored, '{"stock": 0, "price": 5}')
    daemon = start_daemon(home)

    write(stored, '{"stock": 0, "price": 500}')
    shell(home.folder, "stock", "7")
    shell(home.folder, "db", "save")

    assert (read(stored), [*stored.parent.iterdir()]) == ({"stock": 7, "price": 500}, [stored])
    assert "global.json" not in daemon.output


def test_a_plain_set_of_a_key_that_was_edited_loses_neither_value(wire, home, stored, start_daemon):
    daemon = start_daemon(home)

    with wire.down():
        daemon.wait_for("Cannot reach SFTP")
        write(stored, '{"stock": 6}')
        shell(home.folder, "stock", "7")

    daemon.wait_for("Someone changed stock")
    assert eventually(lambda: read(stored) == {"stock": 7})
    assert [read(path) for path in stored.parent.glob("*.old")] == [{"stock": 6}]


@pytest.mark.parametrize(
    ("call", "left"),
    [
        ("db.set('stock', 0)", {"stock": 0, "ban": 1}),
        ("db.delete('ban')", {"stock": 500}),
        ("db.clear()", {}),
    ],
)
def test_a_plain_write_acts_on_an_earlier_edit(home, stored, start_daemon, call, left):
    write_plugin(home.folder, "shop", SHOP + f"    bridge.command('go')(lambda _: {call})")
    start_daemon(home)

    def edit_and_write():
        write(stored, '{"stock": 0}')
        assert shell(home.folder, "reload").returncode == 0
        write(stored, '{"stock": 500, "ban": 1}')
        shell(home.folder, "go")
        shell(home.folder, "db", "save")
        return read(stored)

    # On a loaded machine, a look at the server's file may take too long to be waited for.
    assert eventually(lambda: edit_and_write() == left)


@pytest.mark.parametrize(("sold", "kept"), [(0, []), (9, [{"sword": {"price": 500, "sold": 9}}])])
def test_an_edit_that_arrives_between_a_get_and_a_set_is_kept(
    home, stored, start_daemon, sold, kept
):
    sell = """
    @bridge.command("sell")
    def sell(_sender):
        sword = db.get("sword")
        (bridge.folder / "got").touch()
        while "edited" not in db.keys():
            pass
        db.delete("edited")
        for _ in range(2):
            sword["sold"] += 1
            db.set("sword", sword)
"""
    write_plugin(home.folder, "shop", SHOP + sell)
    write(stored, '{"sword": {"price": 5, "sold": 0}}')
    daemon = start_daemon(home)

    with ThreadPoolExecutor() as threads:
        threads.submit(shell, home.folder, "sell")
        eventually((home.folder / "got").exists)
        write(stored, json.dumps({"sword": {"price": 500, "sold": sold}, "edited": True}))
    shell(home.folder, "db", "save")

    assert read(stored) == {"sword": {"price": 500, "sold": 2}}
    assert [read(path) for path in stored.parent.glob("*.old")] == kept
    assert ("Someone changed sword.sold" in daemon.output) == bool(kept)


def test_a_command_is_not_warned_of_anothers_change(wire, home, stored, start_daemon):
    idle = """
    import asyncio
    ticks = []
    bridge.every(seconds=0.05)(lambda: ticks.append(db.set("stock", len(ticks))))

    @bridge.command("idle")
    async def idle(_sender):
        enough = len(ticks) + 2
        while len(ticks) < enough:
            await asyncio.sleep(0.01)
"""
    write_plugin(home.folder, "shop", SHOP + idle)
    daemon = start_daemon(home)

    with wire.down():
        daemon.wait_for("Cannot reach SFTP")
        assert shell(home.folder, "idle").stdout.strip().endswith("Done.")


def test_a_plugins_plain_get_sees_an_edit_in_the_panel(home, stored, start_daemon):
    write_plugin(
        home.folder, "shop", SHOP + '    bridge.command("count")(lambda _: db.get("stock"))'
    )
    start_daemon(home)

    write(stored, '{"stock": 64}')

    assert eventually(lambda: "64" in shell(home.folder, "count").stdout)


def test_edits_on_both_sides_are_merged_after_a_kill(wire, home, stored, start_daemon):
    write(stored, '{"stock": 0, "price": 5, "motto": "a"}')
    daemon = start_daemon(home)
    with wire.down():
        daemon.wait_for("Cannot reach SFTP")
        shell(home.folder, "stock", "7")
        shell(home.folder, "db", "set", "shop", "global", "motto", "ours")
        daemon.kill()
        write(stored, '{"stock": 0, "price": 500, "motto": "theirs"}')

    start_daemon(home)
    shell(home.folder, "db", "save")

    assert read(stored) == {"stock": 7, "price": 500, "motto": "ours"}
    assert [read(path)["motto"] for path in stored.parent.glob("*.old")] == ["theirs"]
    assert "Someone changed motto in" in shell(home.folder, "status").stdout


def test_a_command_says_when_the_server_lacks_its_change(wire, home, stored, start_daemon):
    changes = ["db set shop global open true", "stock 7", "db delete shop global open"]
    daemon = start_daemon(home)

    with wire.down():
        daemon.wait_for("Cannot reach SFTP")
        replies = [shell(home.folder, *line.split()).stdout for line in changes]
        assert "last copy" in shell(home.folder, "db", "get", "shop", "global").stdout
        daemon.kill()
        replies += [shell(home.folder, *line.split()).stdout for line in changes]

    assert all("The server does not have this change yet" in reply for reply in replies)


def test_a_purge_lists_each_folder_a_few_times_and_leaves_nothing(server, wings, home, stored):
    for number in range(200):
        write(stored.parent / "players" / f"{uuid.UUID(int=number)}.json", "{}")
    install(server.world)

    assert shell(home.folder, "uninstall", "--purge", "--yes").returncode == 0

    assert not (server.world / "aidbwapi_core").exists()
    assert not (server.world / "datapacks" / "aidbwapi").exists()
    assert not (home.folder / ".aidbwapi").exists()
    assert wings.listings["players"] < 10


def test_a_file_deleted_in_the_panel_right_after_a_write_is_gone(home, stored, start_daemon):
    start_daemon(home)
    shell(home.folder, "db", "set", "shop", "global", "stock", "1")
    shell(home.folder, "db", "save")

    stored.unlink()

    assert shell_data(home.folder, "db", "get", "shop", "global") == {"keys": []}


def test_a_change_that_the_server_refuses_is_reported_and_kept(wings, home, stored):
    def refuse(operation, _name):
        if operation == "open":
            raise OSError(28, "No space left on device")

    wings.before = refuse
    done = shell(home.folder, "stock", "3")
    assert "Cannot upload world/aidbwapi_core/shop/global.json" in done.stderr
    assert read(stored) == {"stock": 0}

    wings.before = lambda *_: None
    shell(home.folder, "db", "save")

    assert read(stored) == {"stock": 3}


def test_a_datapack_is_not_served_from_the_last_world_while_the_log_is_behind(
    server, wire, home, start_daemon
):
    install(server.world)
    add_test_pack(server.world, {}, ())
    server.run("reload")
    daemon, pack, gold = start_daemon(home), Author(server, None), 'category:"c",key:"gold"'
    pack.call("register", 'category:"c"')
    pack.call("set", f"{gold},value:100")
    shell(home.folder, "db", "save")

    with wire.down():
        daemon.wait_for("Cannot reach SFTP")
        server.stop()
        old = server.world
        old.rename(server.folder / "new")
        properties = server.folder / "server.properties"
        write(properties, properties.read_text().replace("level-name=world", "level-name=new"))
        server.start()
        pack.send("add", gold)
        pack.wait_for_polls()

    assert pack.settled()[-1]["value"] == 101
    shell(home.folder, "db", "save")
    assert read(server.world / "aidbwapi_core" / "pack.c" / "global.json") == {"gold": 101}
    assert not old.exists()


def fail_to_read(ending, times):
    tries = itertools.count()

    def before(operation, name):
        if operation == "read" and name.endswith(ending) and next(tries) < times:
            raise OSError(5, "Input/output error")

    return before


def test_a_store_file_that_cannot_be_fetched_is_not_written_over(wings, home, stored):
    wings.before = fail_to_read("global.json", 99)
    done = shell(home.folder, "stock", "3")
    assert (done.returncode, "Cannot read sftp://" in done.stdout) == (1, True)

    wings.before = lambda *_: None
    assert shell_data(home.folder, "db", "get", "shop", "global", "stock") == {"value": 0}


def test_init_changes_no_properties_that_it_could_not_fetch(server, wings, wire, home):
    before = (server.folder / "server.properties").read_bytes()
    wings.before = fail_to_read("server.properties", 99)

    assert "Cannot read sftp://" in shell(home.folder, "init", "--yes").stdout

    wings.before = lambda *_: None
    shell(home.folder, "db", "save")
    assert (server.folder / "server.properties").read_bytes() == before


def test_an_archive_that_fails_at_first_is_read_later(server, wings, wire, home, start_daemon):
    daemon, steve = start_daemon(home), server.join("Steve")
    wings.before = fail_to_read(".gz", 3)

    with wire.down():
        daemon.wait_for("Cannot reach SFTP")
        assert "could not reload" in shell(home.folder, "reload").stdout
        steve.chat("!ai before")
        server.rotate_log()

    assert steve.wait_for("before", timeout=60)


def test_db_save_ends_though_a_file_keeps_changing(wire, home, stored, start_daemon):
    ticks = "    bridge.every(seconds=0.05)(lambda: db.update('stock', lambda count: count + 1))"
    write_plugin(home.folder, "shop", SHOP + ticks)
    start_daemon(home)
    wire.seconds_each_way = 0.02
    before = shell_data(home.folder, "db", "get", "shop", "global", "stock")["value"]

    assert shell(home.folder, "db", "save").returncode == 0
    assert eventually(lambda: read(stored))["stock"] >= before


def test_a_jar_is_downloaded_once_through_cuts_and_restarts(
    server, wings, wire, home, provider, start_daemon
):
    jar = write(server.folder / "mods" / "tea.jar", tea_house())
    with zipfile.ZipFile(jar, "a") as archive:
        archive.writestr("filler.png", random.Random(1).randbytes(4 * 2**20))
    cuts = [3 * 2**20, 2**20]
    wings.before = lambda _, name: (
        cuts and wings.bytes_read.get("tea.jar", 0) > cuts[-1] and cuts.pop() and wire.cut()
    )

    daemon = start_daemon(home)
    assert "mods/tea.jar" in shell(home.folder, "knowledge", "list").stdout
    first = wings.bytes_read["tea.jar"]
    shell(home.folder, "reload")
    daemon.stop()
    start_daemon(home)

    assert "1 Copper Kettle" in say(server.join("Steve"), "!ai How do I make a copper kettle?")
    assert (cuts, wings.bytes_read["tea.jar"]) == ([], first)
    assert first < jar.stat().st_size + 2**20


def test_of_a_long_log_only_the_start_and_the_news_are_read(
    server, wings, wire, home, start_daemon
):
    server.write_log(b"".join(b"[12:00:00] [Server thread/INFO]: %d\n" % n for n in range(500_000)))
    start_daemon(home)

    assert say(server.join("Steve"), "!ai hi") == "[AiDb] You said: hi"
    assert wings.bytes_read["latest.log"] < 300_000


def test_a_dropped_link_is_no_crash_but_a_crash_is(
    server, make_openssh, home, start_daemon, cleanup
):
    host = make_openssh()
    line = cleanup.enter_context(contextlib.closing(Wire(host.port)))
    host.rent_out(server.folder, home.folder, line.port)
    (daemon := start_daemon(home)).wait_for("Connected")

    with line.down():
        eventually(lambda: daemon.output.count("Cannot reach SFTP") > 1)
        time.sleep(3)  # Longer than a loss of RCON is left to settle.
    daemon.wait_for("Connected")
    assert "crashed" not in daemon.output
    server.crash()

    assert daemon.wait_for("has crashed or was killed")


def test_status_checks_the_format_of_a_rented_servers_log(server, wire, home, start_daemon):
    assert "header format" not in shell(home.folder, "status").stdout
    server.write_log(b"INFO|<Steve> hello\n" * 3)

    assert "header format" in shell(home.folder, "status").stdout
    start_daemon(home)
    assert "header format" in shell(home.folder, "status").stdout
