"""A plugin's plain store calls hold up nobody else, and its own code sees no difference."""

import json
import textwrap

import pytest

from bridge import StoreError
from bridge.testing import MockServer
from tests.harness import HOMES, eventually, shell, write, write_plugin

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
            db.set(f"k{number}", number)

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
            db.update(f"k{number}", lambda _old: number)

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
FILLED = {"k0": 0, "k1": 1, "k2": 2}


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
    assert stored(server, "bulk") == FILLED


def test_a_stop_waits_for_a_plugin_that_is_between_two_writes(server, start_bridge):
    write_plugin(server.folder, "bulk", HELD_DISK)
    daemon, home = start_bridge(), HOMES.get(server.folder, server.folder)
    hold = write(home / "hold", "")
    server.join("Steve").chat("!spawn")
    eventually((home / "waiting").exists)

    daemon.process.terminate()
    hold.unlink()

    assert (daemon.wait(), stored(server, "bulk")) == (0, FILLED)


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
