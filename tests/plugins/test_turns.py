"""A plugin's plain store calls hold up nobody else, and its own code sees no difference."""

import json
import textwrap

import pytest

from bridge import StoreError
from bridge.testing import MockServer
from tests.harness import HOMES, eventually, shell, write, write_plugin
from tests.mock_provider import completion

# A disk on which each write of a plugin's waits while the file `hold` exists.
HELD_DISK = """
import asyncio, time
from bridge.store import document

def hold_writes(bridge):
    save = document.save
    def held(path, *rest):
        if "bulk" in path.parts:
            (bridge.folder / "waiting").touch()
            while (bridge.folder / "hold").exists():
                time.sleep(0.01)
        return save(path, *rest)
    document.save = held

def setup(bridge):
    hold_writes(bridge)
    db = bridge.register_category("bulk").global_db

    def fill(_chat=None):
        for number in range(3):
            db.set(f"k{number}", db.get(f"k{number}", 0) + 1)

    async def fill_later(_chat=None):
        await asyncio.sleep(0)
        fill()

    bridge.trigger("!plain")(fill)
    bridge.trigger("!async")(fill_later)
    bridge.trigger("!gather")(lambda _: asyncio.gather(fill_later(), fill_later()))
    bridge.trigger("!spawn")(lambda _: bridge.spawn(fill_later()))
    bridge.trigger("!callback")(lambda _: bridge.request_ai("Hi", on_turn=fill))

    @bridge.trigger("!update")
    def update(_chat):
        for number in range(3):
            db.update(f"k{number}", lambda old: old + 1)

    @bridge.trigger("!busy")
    async def busy(_chat):
        async def talk():
            await bridge.run_command("list")
            await bridge.broadcast("Busy")

        talking = asyncio.gather(talk(), talk())
        await asyncio.sleep(0)
        fill()
        await talking
"""

# A plugin that lets the disk go on only after a stop has begun.
RELEASES_DISK = """
import asyncio

def setup(bridge):
    release = (bridge.folder / "hold").unlink
    bridge.on_unload(lambda: asyncio.get_running_loop().call_later(0.1, release))
"""

ENDLESS = """
def setup(bridge):
    db = bridge.register_category("c").global_db

    @bridge.trigger("!loop")
    def loop(_chat):
        while True:
            db.set("k", 1)

    @bridge.trigger("!stubborn")
    def stubborn(_chat):
        while True:
            try:
                db.set("k", 1)
            except BaseException:
                pass

    bridge.command("ping")(lambda _: "pong")
"""


def filled(times):
    return dict.fromkeys(("k0", "k1", "k2"), times)


def stored(server, category):
    path = server.world / "aidbwapi_core" / category / "global.json"
    return path.exists() and json.loads(path.read_bytes())


def test_others_are_answered_while_a_plugin_waits_for_the_disk(server, start_bridge):
    write_plugin(server.folder, "bulk", HELD_DISK)
    start_bridge()
    home = HOMES.get(server.folder, server.folder)
    steve, alex = server.join("Steve"), server.join("Alex")

    for word in ("plain", "async", "gather", "spawn", "callback", "update", "busy"):
        hold = write(home / "hold", "")
        (home / "waiting").unlink(missing_ok=True)
        steve.chat(f"!{word}")
        eventually((home / "waiting").exists)

        alex.chat(f"!ai {word}")
        assert alex.wait_for(f"You said: {word}")

        hold.unlink()
        assert shell(server.folder, "reload").returncode == 0  # It waits for the plugin.
    shell(server.folder, "db", "save")
    assert stored(server, "bulk") == filled(8)


def test_a_stop_waits_for_the_handlers_that_the_disk_holds_up(server, start_bridge):
    second_waits_for_its_turn = "    bridge.on_chat(fill)\n" * 2
    write_plugin(server.folder, "bulk", HELD_DISK + second_waits_for_its_turn)
    write_plugin(server.folder, "other", RELEASES_DISK)
    daemon, home = start_bridge(), HOMES.get(server.folder, server.folder)
    write(home / "hold", "")
    server.join("Steve").chat("hello")
    eventually((home / "waiting").exists)

    daemon.process.terminate()

    assert (daemon.wait(), stored(server, "bulk")) == (0, filled(2))


@pytest.mark.parametrize(("word", "line"), [("!loop", 8), ("!stubborn", 14)])
def test_an_endless_loop_is_named_and_ended_by_a_reload(server, start_bridge, word, line):
    write_plugin(server.folder, "busy", ENDLESS)
    daemon = start_bridge("pluginTimeoutSeconds = 1")

    server.join("Steve").chat(word)

    assert f"busy.py, line {line}" in daemon.wait_for("blocking the rest of this plugin")
    assert shell(server.folder, "reload").returncode == 0
    assert daemon.wait_for("kept the bridge from reloading or stopping")
    assert "pong" in shell(server.folder, "ping").stdout
    daemon.process.terminate()
    assert daemon.wait() == 0


def test_an_endless_loop_is_ended_by_a_stop(server, start_bridge):
    write_plugin(server.folder, "busy", ENDLESS)
    daemon = start_bridge()
    server.join("Steve").chat("!loop")
    daemon.wait_for("blocking the rest of this plugin")

    daemon.process.terminate()

    assert daemon.wait() == 0
    assert "busy.py, line 8: Stopped" in daemon.output


def test_a_tool_that_waits_for_its_plugins_turn_does_not_time_out(server, start_bridge, provider):
    tool = """
    @bridge.tool
    def balance() -> int:
        "Get the balance."
        return 40 + db.get("k2")
"""
    slow = """
import asyncio
def setup(bridge):
    bridge.command("slow")(lambda _: asyncio.Event().wait())
"""
    write_plugin(server.folder, "bulk", HELD_DISK + tool)
    write_plugin(server.folder, "slow", slow)
    provider.behaviour = lambda request: (
        completion(calls=[("balance", {})])
        if request.body["messages"][-1]["role"] == "user"
        else completion(f"You have {request.last_text}")
    )
    daemon = start_bridge("pluginTimeoutSeconds = 1")
    home = HOMES.get(server.folder, server.folder)
    hold, alex = write(home / "hold", ""), server.join("Alex")
    server.join("Steve").chat("!plain")
    eventually((home / "waiting").exists)

    alex.chat("!ai coins")
    eventually(lambda: provider.requests)
    for _ in range(2):  # These time-outs begin later than the tool's would.
        assert "timed out" in shell(server.folder, "slow").stdout
    hold.unlink()

    assert "41" in str(alex.wait_for("You have"))
    assert daemon.output.count("timed out") == 2


def test_plugins_that_share_a_category_lose_no_count(server, start_bridge):
    counter = """
def setup(bridge):
    db = bridge.register_category("bank").global_db

    @bridge.on_chat
    async def count(chat):
        for _ in range(20):
            db.set("n", db.get("n", 0) + 1)
        await chat.reply("counted")
"""
    for name in ("one", "two"):
        write_plugin(server.folder, name, counter)
    start_bridge()
    steve = server.join("Steve")

    steve.chat("hello")
    steve.next_message(), steve.next_message()

    shell(server.folder, "db", "save")
    assert stored(server, "bank") == {"n": 40}


@pytest.fixture
def run(tmp_path):
    """Run some lines as an `async` command of a plugin, and return its reply."""

    def run(lines, settings=""):
        source = (
            "import asyncio, sqlite3, time\n"
            "def setup(bridge):\n"
            "    db = bridge.register_category('c').global_db\n"
            "    @bridge.command('go')\n"
            "    async def go(sender):\n"
        ) + textwrap.indent(textwrap.dedent(lines), " " * 8)
        with MockServer(write(tmp_path / "plugin.py", source), settings) as server:
            return server.command("go").removeprefix("[AiDb] ")

    return run


def test_a_plugins_other_code_runs_only_at_an_await_and_in_order(run):
    lines = """
        order = []
        async def count(name):
            order.append(name)
            db.set("n", db.get("n", 0) + 1)
            order.append(name)
        await asyncio.gather(*map(count, "abc"))
        return f"{''.join(order)} {db.get('n')}"
    """
    assert run(lines) == "aabbcc 3"


def test_a_cancellation_waits_for_the_next_await(run):
    lines = """
        async def transfer():
            asyncio.get_running_loop().call_soon(asyncio.current_task().cancel)
            db.set("from", 0)
            db.set("to", 1)
            await asyncio.Event().wait()
        task = asyncio.create_task(transfer())
        await asyncio.wait([task])
        return f"{task.cancelled()} {db.keys()}"
    """
    assert run(lines) == "True ['from', 'to']"


def test_a_cancellation_is_not_lost_when_a_task_ends_on_a_store_call(run):
    lines = """
        async def save():
            asyncio.get_running_loop().call_soon(task.cancel)
            db.set("k", 1)
        async def work():
            await asyncio.create_task(save())
        task = asyncio.create_task(work())
        await asyncio.wait([task])
        return f"{task.cancelled()} {db.keys()}"
    """
    assert run(lines) == "True ['k']"


@pytest.mark.parametrize(
    "start",
    [
        "loop.call_soon(count)",
        "loop.call_soon(lambda: db.update('n', lambda n: n + 1, 0))",
        "asyncio.run_coroutine_threadsafe(count_in_task(), loop)",
    ],
)
def test_code_that_takes_no_turn_loses_no_count(run, start):
    lines = f"""
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        def count():
            db.set("n", db.get("n", 0) + 1)
        async def count_in_task():
            count()
        for _ in range(10):
            old = db.get("n", 0)
            {start}
            for _ in range(3):
                db.set("other", old)
            db.set("n", old + 1)
            assert asyncio.current_task() is task
            await asyncio.sleep(0.01)
        return db.get("n")
    """
    assert run(lines) == "20"


@pytest.mark.parametrize("work", ["spin()", "asyncio.gather(spin(), spin())"])
def test_a_loop_that_stores_and_awaits_times_out(run, work):
    lines = f"""
        async def spin():
            began = time.monotonic()
            while time.monotonic() - began < 20:
                db.set("k", 1)
                await asyncio.sleep(0)
        await {work}
    """
    with pytest.raises(AssertionError, match=r"line \d+: timed out"):
        run(lines, "pluginTimeoutSeconds = 1")


def test_a_loop_that_never_awaits_may_outlast_the_time_out(run):
    lines = """
        began = time.monotonic()
        while time.monotonic() - began < 1.3:
            db.set("k", 1)
        return "finished"
    """
    assert run(lines, "pluginTimeoutSeconds = 1") == "finished"


def test_a_set_of_the_value_that_was_read_undoes_the_plugins_own_write(run):
    lines = """
        seen = []
        for write in (
            lambda: db.set("k", 2),
            lambda: db.update("k", lambda _old: db.get("k") + 1),
            lambda: db.delete("k"),
            db.clear,
        ):
            db.set("k", 1)
            old = db.get("k")
            write()
            db.set("k", old)
            seen.append(db.get("k"))
        return seen
    """
    assert run(lines) == "[1, 1, 1, 1]"


def test_an_exit_in_a_callback_is_raised_in_the_plugin(run):
    lines = """
        import sys
        try:
            await bridge.request_ai("Hi", on_turn=lambda: sys.exit(3))
        except SystemExit as error:
            return error.code
    """
    assert run(lines) == "3"


def test_a_task_that_is_cancelled_while_it_waits_for_its_turn_does_not_run(run):
    lines = """
        async def late():
            db.set("late", True)
        task = asyncio.create_task(late())
        db.set("first", True)
        task.cancel()
        await asyncio.wait([task])
        return db.keys()
    """
    assert run(lines) == "['first']"


def test_a_time_out_around_store_calls_alone_never_fires(run):
    lines = """
        async with asyncio.timeout(0):
            db.set("k", 1)
        await asyncio.sleep(0)
        return "finished"
    """
    assert run(lines) == "finished"


def test_the_function_of_an_update_runs_on_the_plugins_own_thread(run):
    lines = """
        own = sqlite3.connect(":memory:")
        def compute(old):
            bridge.spawn(asyncio.sleep(0))
            return own.execute("select 7").fetchone()[0] + db.get("other", 0)
        return db.update("k", compute)
    """
    assert run(lines) == "7"


@pytest.mark.parametrize(
    "call", ["db.set('k', object())", "db.update('k', lambda _: db.set('k', 1))"]
)
def test_a_write_that_fails_raises_in_the_plugin(run, call):
    with pytest.raises(StoreError):
        run(call)


def test_a_long_loop_of_reads_lets_the_event_loop_run(run):
    lines = """
        db.set("k", 1)
        for _ in range(3):
            ticks = []
            asyncio.get_running_loop().call_soon(ticks.append, 1)
            while not ticks:
                db.get("missing")
            time.sleep(0.06)  # The file is then old enough to be read from the cache.
        return "finished"
    """
    assert run(lines) == "finished"
