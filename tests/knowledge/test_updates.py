"""How the indexes follow changes, and what a question does and does not wait for."""

import asyncio
import contextlib
import logging
import os
import sqlite3

import pytest

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.knowledge import background_update, inputs, notes, watch
from bridge.knowledge.index import Index
from bridge.knowledge.service import Knowledge
from bridge.knowledge.words import WordSearch
from bridge.minecraft import datapacks
from tests.harness import until, write
from tests.jars import shapeless, tea_house, write_files

NOTES = "config/aidbwapi_knowledge"
KETTLE = "copper kettle recipe"


def long_notes(animal, sections=3000):
    return "".join(f"# Field {n}\n{animal} graze on field {n}.\n" for n in range(sections))


@pytest.fixture
def open_knowledge(folder, monkeypatch):
    """Open a daemon's knowledge, in which a question that waits at all waits to the end."""
    monkeypatch.setattr(background_update, "BRIEF_WAIT_SECONDS", 600)

    @contextlib.asynccontextmanager
    async def opened(root=folder):
        async with build_host(Paths(root), is_daemon=True).open() as host:
            yield host.shared(Knowledge)

    return opened


@pytest.fixture
def open_index(tmp_path, cleanup):
    def opened():
        index = Index(tmp_path / "notes", lambda: tmp_path / "index", logging.getLogger())
        return cleanup.enter_context(contextlib.closing(index))

    return opened


async def told(knowledge, question):
    return (await knowledge.look_up(question)).prompt


def count_calls(monkeypatch, owner, name):
    calls = []
    function = getattr(owner, name)

    def counted(*arguments, **options):
        calls.append(arguments)
        return function(*arguments, **options)

    monkeypatch.setattr(owner, name, counted)
    return calls


def overwrite_unnoticed(path, data):
    """Change a file's content but not its size or time, as a passing fault of a disk does."""
    status = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


async def test_questions_are_answered_while_long_notes_are_indexed(
    tmp_path, open_knowledge, monkeypatch
):
    monkeypatch.setattr(notes, "MAX_AWAITED_BYTES", 50_000)
    may_index = asyncio.Event()
    finish_indexing = notes.Notes._finish_indexing

    async def held_back(self):
        await may_index.wait()
        await finish_indexing(self)

    monkeypatch.setattr(notes.Notes, "_finish_indexing", held_back)
    root = write(tmp_path / "bare" / "server.properties", "").parent
    rules = write(root / NOTES / "rules.md", "Lava means a ban of 7 days.")
    book = write(root / NOTES / "book.md", long_notes("Zebras") + "# End\nThe wombat is old.")

    async with open_knowledge(root) as knowledge:
        first = await told(knowledge, "lava")
        assert "7 days" in first
        assert "notes are still being read" in first
        may_index.set()
        await until(lambda: not knowledge.notes.is_indexing)

        may_index.clear()
        write(book, long_notes("Horses") + "# End\nThe wombat is young.")
        assert "wombat is old" in await told(knowledge, "wombat")
        write(rules, "Lava means a ban of 10 days.")
        assert "10 days" in await told(knowledge, "lava")

        may_index.set()
        await until(lambda: not knowledge.notes.is_indexing)
        last = await told(knowledge, "wombat")
        assert "wombat is young" in last
        assert "wombat is old" not in last
        assert "still being read" not in last


def test_one_added_word_is_found_at_once_and_only_its_passage_is_indexed(
    tmp_path, open_index, monkeypatch
):
    book = write(tmp_path / "notes" / "book.md", long_notes("Zebras"))
    index = open_index()
    index.update()
    added = count_calls(monkeypatch, WordSearch, "add")

    write(book, long_notes("Zebras").replace("field 2000.", "field 2000, with wombats."))

    assert [passage.headings for passage in index.search("wombat")] == [("Field 2000",)]
    assert (len(added), len(index.first(9999)), index.is_busy) == (1, 3000, False)


@pytest.mark.parametrize("line_break", ["\n", "\n\n"])
def test_a_line_added_to_a_long_list_leaves_most_of_it_indexed(
    tmp_path, open_index, monkeypatch, line_break
):
    lines = [f"plot {n:06} owner zebras" for n in range(20_000)]
    plots = write(tmp_path / "notes" / "plots.txt", line_break.join(lines))
    index = open_index()
    index.update()
    added = count_calls(monkeypatch, WordSearch, "add")

    write(plots, line_break.join(["plot 999999 owner wombat", *lines]))

    assert len(index.search("wombat")) == 1
    assert not index.is_busy
    assert len(added) < 100


async def test_notes_that_cannot_be_indexed_again_give_what_is_still_in_them(
    folder, open_knowledge
):
    rules = write(folder / NOTES / "rules.md", "# Lava\nNo lava.\n# Fire\nFire is allowed.")
    write(folder / NOTES / "shops.md", "Shops are at spawn.")
    secret = write(folder / NOTES / "secret.md", "The vault is at spawn.")
    async with open_knowledge() as knowledge:
        await knowledge.notes.update_index(until_done=True)
        knowledge.notes._index._database.execute("PRAGMA query_only = ON")  # The disk is full.
        write(rules, "# Lava\nNo lava.")
        secret.unlink()

        found = []
        for word in ("lava", "fire", "vault", "shops"):
            found += await knowledge.notes.search(word)

        for passages in (found, knowledge.notes.whole):
            assert {passage.text for passage in passages} == {"No lava.", "Shops are at spawn."}


def test_indexing_that_a_stop_cut_short_goes_on_from_there(tmp_path, open_index, monkeypatch):
    write(tmp_path / "notes" / "book.md", long_notes("Zebras"))
    added = count_calls(monkeypatch, WordSearch, "add")
    stopped = open_index()
    stopped.search("zebras")
    assert stopped.is_busy
    stopped.close()

    index = open_index()
    index.update()

    assert len(added) == len(index.first(9999)) == 3000


def test_a_step_that_failed_loses_nothing(tmp_path, open_index):
    write(tmp_path / "notes" / "book.md", long_notes("Zebras"))
    index = open_index()
    index.search("zebras")
    index._database.execute("PRAGMA max_page_count = 1")  # The disk is full.
    with pytest.raises(sqlite3.OperationalError, match="full"):
        index.update()

    index._database.execute("PRAGMA max_page_count = 100000")
    index.update()

    assert len(set(index.first(9999))) == len(index.first(9999)) == 3000


def test_a_long_file_that_is_deleted_is_never_quoted_again(tmp_path, open_index):
    book = write(tmp_path / "notes" / "book.md", long_notes("Zebras"))
    index = open_index()
    index.update()

    book.unlink()

    assert index.search("zebras") == []


def test_short_notes_keep_their_order_after_an_edit(tmp_path, open_index):
    first = write(tmp_path / "notes" / "a.md", "# A\nOne.\n# B\nTwo.")
    write(tmp_path / "notes" / "b.md", "Three.")
    index = open_index()
    index.update()

    write(first, "# A\nOne more.\n# B\nTwo.")
    index.update()

    assert [passage.text for passage in index.first(9)] == ["One more.", "Two.", "Three."]


def test_an_index_in_an_older_format_is_made_again(tmp_path, open_index):
    write(tmp_path / "notes" / "a.md", "No lava.")
    with contextlib.closing(sqlite3.connect(tmp_path / "index")) as old:
        old.execute("CREATE TABLE files (name, stamp, first, last)")

    assert len(open_index().search("lava")) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "place", ["kubejs/assets/a/textures", "kubejs/data/a/loot_table", "scripts", NOTES]
)
async def test_a_question_does_not_check_each_of_many_files(
    folder, open_knowledge, monkeypatch, place
):
    monkeypatch.setattr(watch, "FULL_CHECK_SECONDS", 600)
    write_files(folder / place, {f"{n % 9}/{n}.txt": "Zebras graze." for n in range(1500)})
    async with open_knowledge() as knowledge:
        await told(knowledge, "zebras")
        checked = count_calls(monkeypatch, os, "stat")

        assert "Copper Ingot" in await told(knowledge, KETTLE)

        assert len(checked) < watch.MOST_FILES_CHECKED + 100


@pytest.mark.slow
async def test_an_edit_among_many_notes_counts(folder, open_knowledge, monkeypatch):
    monkeypatch.setattr(watch, "FULL_CHECK_SECONDS", 600)
    rules = write(folder / NOTES / "rules.md", "Lava means a ban of 7 days.")
    shops = write(folder / NOTES / "shops.md", "Shops are at spawn.")
    for old in (rules, shops):
        os.utime(old, (0, 0))
    write_files(folder / NOTES, {f"more/{n}.md": "Zebras graze." for n in range(1000)})
    os.utime(folder / NOTES / "more", (0, 0))
    async with open_knowledge() as knowledge:
        await told(knowledge, "lava")

        write(rules, "Lava means a ban of 10 days.")
        assert "10 days" in await told(knowledge, "lava")
        write(folder / NOTES / "more" / "new.md", "The border is at 9000.")
        assert "9000" in await told(knowledge, "border")

        write(shops, "Wombats live at the zoo.")
        monkeypatch.setattr(watch, "FULL_CHECK_SECONDS", 0)
        await ask_until_told(knowledge, "wombats", "zoo")


async def ask_until_told(knowledge, question, fact):
    async with asyncio.timeout(60):
        while fact not in await told(knowledge, question):
            await asyncio.sleep(0.05)


@pytest.mark.slow
async def test_an_edit_among_many_of_the_servers_files_counts(folder, open_knowledge, monkeypatch):
    data = folder / "kubejs" / "data" / "tea"
    write_files(data, {"recipe/a.json": shapeless("tea:kettle", "bone")})
    os.utime(data / "recipe" / "a.json", (0, 0))
    write_files(data, {f"loot_table/{n}.json": "{}" for n in range(1000)})
    async with open_knowledge() as knowledge:
        assert "Bone" in await told(knowledge, KETTLE)

        write(folder / "plugins" / "Essentials" / "warps" / "a.yml", "name: Bazaar")
        assert "Bazaar" in await told(knowledge, "warps?")

        write_files(data, {"recipe/a.json": shapeless("tea:kettle", "feather")})
        monkeypatch.setattr(watch, "FULL_CHECK_SECONDS", 0)
        await ask_until_told(knowledge, KETTLE, "Feather")


async def test_a_rented_servers_files_are_fetched_again_while_players_ask(
    folder, rclone, open_knowledge, monkeypatch
):
    home = folder.with_name("home")
    home.mkdir()
    rclone.rent_out(folder, home)
    async with open_knowledge(home) as knowledge:
        assert "Copper Ingot" in await told(knowledge, KETTLE)

        export = {"index.json": {}, "recipes/tea/a.json": shapeless("tea:kettle", "feather")}
        write_files(folder / "local" / "kubejs" / "export", export)
        monkeypatch.setattr(inputs, "REMOTE_CHECK_SECONDS", 0.5)

        await ask_until_told(knowledge, KETTLE, "Feather")


async def test_the_recipes_that_our_script_writes_are_fetched_and_dropped_with_their_index(
    folder, rclone, open_knowledge, monkeypatch
):
    home = folder.with_name("home")
    home.mkdir()
    export = folder / "local" / "kubejs" / "export"
    part = {"run": "1", "recipes": {"tea:a": shapeless("tea:kettle", "feather")}}
    write_files(folder / "kubejs" / "server_scripts", {"dbwapi.js": ""})
    write_files(export, {"dbwapi_0.json": part, "dbwapi.json": {"run": "1", "parts": 1}})
    rclone.rent_out(folder, home)
    monkeypatch.setattr(inputs, "REMOTE_CHECK_SECONDS", 0.5)
    async with open_knowledge(home) as knowledge:
        assert "Feather" in await told(knowledge, KETTLE)

        (export / "dbwapi.json").unlink()

        await ask_until_told(knowledge, KETTLE, "Copper Ingot")


@pytest.mark.slow
async def test_a_question_does_not_rely_on_a_list_of_packs_from_before_it_was_asked(
    server, open_knowledge, monkeypatch
):
    files = {"pack.mcmeta": {"pack": {"pack_format": 48, "description": ""}}}
    write_files(server.world / "datapacks" / "Gardens", files)
    has_listed, may_go_on = asyncio.Event(), asyncio.Event()
    enabled_now = datapacks.enabled_now

    async def held_back(*arguments):
        enabled = await enabled_now(*arguments)
        has_listed.set()
        await may_go_on.wait()
        return enabled

    monkeypatch.setattr(datapacks, "enabled_now", held_back)
    monkeypatch.setattr(inputs, "_PACK_LIST_TIMEOUT_SECONDS", 600)
    async with open_knowledge(server.folder) as knowledge:
        knowledge.files.updater.start()
        await has_listed.wait()
        server.console("reload")

        catching_up = asyncio.create_task(knowledge.files.catch_up())
        await asyncio.sleep(0)
        may_go_on.set()
        await catching_up

        assert [pack.name for pack in knowledge.files.summary.datapacks] == ["Gardens"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mods/tea.jar", "world/datapacks/tea.zip"])
@pytest.mark.parametrize("restarts", [False, True])
async def test_what_was_unreadable_once_is_read_after_a_reload_or_a_restart(
    folder, open_knowledge, name, restarts
):
    (folder / "mods" / "tea.jar").unlink()
    good = tea_house({"pack.mcmeta": {}})
    file = write(folder / name, bytes(len(good)))
    async with open_knowledge() as knowledge:
        assert "Copper Ingot" not in await told(knowledge, KETTLE)
        overwrite_unnoticed(file, good)
        if not restarts:
            knowledge.files.reload()
            assert "Copper Ingot" in await told(knowledge, KETTLE)

    async with open_knowledge() as knowledge:
        assert "Copper Ingot" in await told(knowledge, KETTLE)


@pytest.mark.slow
async def test_a_jar_whose_permissions_were_fixed_is_read_at_the_next_question(
    folder, open_knowledge
):
    file = write(folder / "mods" / "tea.jar", bytes(len(tea_house())))
    async with open_knowledge() as knowledge:
        assert "Copper Ingot" not in await told(knowledge, KETTLE)

        overwrite_unnoticed(file, tea_house())
        file.chmod(0o444)

        assert "Copper Ingot" in await told(knowledge, KETTLE)
