import asyncio
import enum
import json
import os
import shutil
import stat
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.common.errors import StoreError
from bridge.state.error_log import ErrorLog
from bridge.store.files import MAX_CACHED_PLAYERS
from bridge.store.store import Store
from tests.harness import write

STEVE = "8667ba71-b85a-4004-af54-457a9734eed7"


@pytest.fixture
def errors():
    return ErrorLog()


@pytest.fixture
def store(tmp_path, errors):
    return Store(tmp_path / "store", errors)


@pytest.fixture
def guild(store):
    return store.register("guild")


@pytest.fixture
def path(guild):
    return guild.folder / "global.json"


def test_a_value_is_in_a_plain_json_file_when_set_returns(guild, path):
    guild.global_db.set("motto", "Вперёд")
    guild.player_db.set(uuid.UUID(STEVE), "songs", 2)

    assert json.loads(path.read_bytes()) == {"motto": "Вперёд"}
    assert json.loads((guild.folder / "players" / f"{STEVE}.json").read_bytes()) == {"songs": 2}
    assert guild.player_db.get(STEVE.upper().replace("-", ""), "songs") == 2


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)


@given(key=st.text(), value=VALUES)
def test_a_value_comes_back_from_disk_as_it_went_in(store, guild, key, value):
    guild.global_db.set(key, value)

    store.drop_cache(store.folder)

    assert repr(guild.global_db.get(key)) == repr(value)


def circular():
    loop = []
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    "value",
    [
        (1, 2),
        {1},
        b"x",
        {1: 2},
        float("nan"),
        [float("inf")],
        "\ud800",
        {"\ud800": 1},
        enum.IntEnum("Rank", "one").one,
        1 << 20_000,
        circular(),
        "x" * 2**24,
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_json_cannot_hold_is_refused_and_changes_nothing(guild, path, value):
    guild.global_db.set("key", "old")

    with pytest.raises(StoreError):
        guild.global_db.set("key", value)

    assert guild.global_db.get("key") == json.loads(path.read_bytes())["key"] == "old"


def test_changing_a_list_that_went_in_or_came_out_does_not_change_the_store(guild):
    members = ["Steve"]
    guild.global_db.set("members", members)

    members.append("Alex")
    guild.global_db.get("members").append("Alex")

    assert guild.global_db.get("members") == ["Steve"]


@pytest.mark.parametrize(
    "name", ["log", "LOG", "", ".", "..", "../x", "a/b", "a\\b", "C:", "nul", "a.", "a\n", "x" * 65]
)
def test_a_name_that_is_reserved_or_could_leave_the_folder_is_refused(store, name):
    with pytest.raises(StoreError, match="cannot be a category's name"):
        store.register(name)


@pytest.mark.parametrize("player", ["Steve", "../global", "", None])
def test_a_player_is_a_uuid(guild, player):
    with pytest.raises(StoreError, match="not a UUID"):
        guild.player_db.set(player, "key", 1)


def test_an_unregistered_category_is_an_error_with_a_hint(store, guild):
    with pytest.raises(StoreError, match="Did you mean guild"):
        store.category("gild")
    with pytest.raises(StoreError, match="Spell it guild"):
        store.register("Guild")


def test_a_hand_edit_survives_the_next_write(guild, path):
    guild.global_db.set("a", 1)
    write(path, '\ufeff{\r\n  "a": 1, "by_hand": true\r\n}\r\n')

    guild.global_db.set("b", 2)

    assert json.loads(path.read_bytes()) == {"a": 1, "by_hand": True, "b": 2}
    assert guild.global_db.get("by_hand") is True


def edit_in_place(path):
    """To the same size and with the same date, as a restore from an archive can."""
    before = path.stat()
    write(path, path.read_text().replace("1", "7"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def restore_folder(path):
    shutil.rmtree(path.parent)
    write(path, '{"gold": 7}')


@pytest.mark.parametrize(
    ("change", "expected"),
    [(edit_in_place, 7), (restore_folder, 7), (lambda path: path.unlink(), 0)],
)
def test_the_disk_wins_so_a_get_and_a_set_undo_no_edit(guild, path, change, expected):
    db = guild.global_db
    db.set("gold", 1)
    assert db.get("gold") == 1

    change(path)
    db.set("gold", db.get("gold", 0) + 1)

    assert json.loads(path.read_bytes()) == {"gold": expected + 1}


def test_a_file_that_turns_up_after_it_was_missed_is_read(guild, path):
    assert guild.global_db.keys() == []
    write(path, '{"gold": 7}')

    assert guild.global_db.get("gold") == 7


@pytest.fixture
def synced(monkeypatch):
    """What each `fsync` was of, in order."""
    statuses, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: (statuses.append(os.fstat(file)), fsync(file)))
    return statuses


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot sync a folder")
def test_a_value_is_synced_with_each_folder_that_leads_to_it(guild, path, tmp_path, synced):
    guild.global_db.set("a", 1)

    order = [tmp_path, path.parent.parent, path, path.parent]
    assert [status.st_ino for status in synced] == [place.stat().st_ino for place in order]


def writes(synced):
    return len({s.st_size for s in synced if stat.S_ISREG(s.st_mode)})


async def test_a_burst_of_writes_shares_one_and_keeps_its_order(guild, path, synced):
    db = guild.global_db
    calls = [db.in_thread(db.set, f"k{n}", n) for n in range(500)]
    calls += [db.in_thread(db.delete, key) for key in ("k0", "k0")]
    calls += [db.in_thread(db.get, "k1"), db.in_thread(db.set, "k1", "later")]

    assert (await asyncio.gather(*calls))[500:] == [True, False, 1, None]

    expected = {f"k{n}": n for n in range(2, 500)} | {"k1": "later"}
    assert json.loads(path.read_bytes()) == expected
    assert writes(synced) == 2


async def test_a_bad_value_in_a_burst_fails_alone(guild):
    db, values = guild.global_db, {"a": 1, "set": {1}, "huge": "x" * 2**24, "b": 2}
    calls = [db.in_thread(db.set, key, value) for key, value in values.items()]

    results = await asyncio.gather(*calls, return_exceptions=True)

    assert [isinstance(result, StoreError) for result in results] == [False, True, True, False]
    assert db.keys() == ["a", "b"]


def test_many_values_are_set_with_one_write_or_not_at_all(guild, path, synced):
    guild.global_db.set_many({"a": 1, "b": 2})
    with pytest.raises(StoreError):
        guild.global_db.set_many({"c": 3, "d": {4}})

    assert (json.loads(path.read_bytes()), writes(synced)) == ({"a": 1, "b": 2}, 1)


@pytest.mark.parametrize(
    "content",
    [b'{"a": 1', b"", b"[1]", b'{"a": NaN}', b'{"a": 1, "a": 2}', b'{"a": "\xff"}', b"[" * 10**5],
    ids=range(7),
)
def test_a_damaged_file_is_reported_and_never_overwritten(guild, path, errors, content):
    guild.global_db.set("a", 1)
    write(path, content)

    with pytest.raises(StoreError, match=r"global\.json is damaged.*Fix it"):
        guild.global_db.set("b", 2)

    assert path.read_bytes() == content
    assert errors.held["db"][0].type == "FILE_DAMAGED"
    write(path, '{"a": 3}')
    assert guild.global_db.get("a") == 3


def test_a_read_only_file_is_left_alone_and_memory_matches_it(guild, path, errors):
    guild.global_db.set("a", 1)
    path.chmod(0o444)

    with pytest.raises(StoreError, match="read-only"):
        guild.global_db.set("a", 2)

    assert guild.global_db.get("a") == json.loads(path.read_bytes())["a"] == 1
    assert errors.held["db"][0].type == "FILE_WRITE_ERROR"


def test_updates_from_many_threads_are_all_kept(guild):
    with ThreadPoolExecutor(8) as pool:
        for _ in range(100):
            pool.submit(guild.player_db.update, STEVE, "count", lambda count: count + 1, 0)

    assert guild.player_db.get(STEVE, "count") == 100


def test_a_write_inside_an_update_is_refused_rather_than_lost(guild):
    with pytest.raises(StoreError, match="same file"):
        guild.global_db.update("a", lambda _: guild.global_db.set("b", 1))

    guild.global_db.set("b", 1)
    assert guild.global_db.keys() == ["b"]


def test_delete_says_whether_the_key_was_there_and_makes_no_file(guild, path):
    assert guild.global_db.delete("a") is False
    assert not path.exists()

    guild.global_db.set("a", None)

    assert guild.global_db.delete("a") is True
    assert guild.global_db.keys() == []


def test_the_player_cache_is_bounded_and_loses_nothing(guild):
    guild.player_db.set(STEVE, "a", 1)

    for number in range(MAX_CACHED_PLAYERS + 50):
        guild.player_db.get(uuid.UUID(int=number), "a")

    assert guild.cached_players == MAX_CACHED_PLAYERS
    assert guild.player_db.get(STEVE, "a") == 1


async def test_calls_off_the_loop_keep_their_order_and_a_slow_file_holds_up_no_other(tmp_path):
    category = Store(tmp_path, ErrorLog()).register("c")
    slow, other, is_free = category.global_db, category.db(uuid.uuid4()), threading.Event()
    blocked = [asyncio.create_task(slow.in_thread(is_free.wait))]
    blocked += [asyncio.create_task(slow.in_thread(slow.set, "n", n)) for n in range(40)]

    await other.in_thread(other.set, "k", 1)
    assert not any(task.done() for task in blocked)
    is_free.set()

    assert await slow.in_thread(slow.get, "n") == 39


async def test_a_call_that_is_given_up_keeps_its_place_until_its_thread_is_free(tmp_path):
    db = Store(tmp_path, ErrorLog()).register("c").global_db
    has_begun, is_free = threading.Event(), threading.Event()
    call = asyncio.create_task(db.in_thread(lambda: (has_begun.set(), is_free.wait())))
    await asyncio.to_thread(has_begun.wait)

    call.cancel()
    _, pending = await asyncio.wait([call], timeout=0.05)
    is_free.set()

    assert pending == {call}
    await asyncio.wait([call])
    assert call.cancelled()


def test_players_are_listed_and_ranked_past_files_that_do_not_count(tmp_path):
    category = Store(tmp_path, ErrorLog()).register("bank")
    db, players = category.player_db, [str(uuid.UUID(int=number)) for number in range(7)]
    for player, gold in zip(players, [5, 9.5, -1, True, "99", 1, 1], strict=True):
        db.set(player, "gold", gold)
    db.delete(players[5], "gold")
    (category.folder / "players" / f"{players[6]}.json").write_text("{")
    (category.folder / "players" / "copy of one.json").write_text('{"gold": 50}')

    assert db.players() == players[:5]
    assert db.ranking("gold", 2) == [(players[1], 9.5), (players[0], 5)]
    assert db.ranking("gold", 1, lowest_first=True) == [(players[2], -1)]
