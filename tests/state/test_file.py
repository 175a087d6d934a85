"""The state's file: its reserved space, its damage, and what an idle bridge does to it."""

import asyncio
import contextlib
import shutil
import sqlite3
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from bridge import daemon
from bridge.common.files import has_room
from bridge.state.database import State
from bridge.state.file import StateFile
from bridge.state.reserve import Reserve
from tests.harness import until


@pytest.fixture
def open_file(tmp_path, cleanup):
    def opened():
        file = StateFile(tmp_path / "state", pytest.fail, is_new=True)
        return cleanup.enter_context(contextlib.closing(file))

    return opened


def test_a_journal_that_is_busy_is_not_taken_for_damage(open_file, monkeypatch):
    file = open_file()
    file.write({("a", "a"): b"1"})
    monkeypatch.setattr(Reserve, "_pragma", lambda _self, _text: 1)

    with pytest.raises(OSError, match=r"(?i)busy|resource"):
        file.erase_journal()


def test_space_is_reserved_once_where_sqlite_shortens_journals(open_file, monkeypatch):
    class Shortening(sqlite3.Connection):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            self.execute("PRAGMA journal_size_limit = 32768")

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Shortening))
    file = open_file()
    file.write({("a", "a"): b"1"})
    monkeypatch.setattr(Reserve, "_grow", lambda _self: pytest.fail("It reserved space again."))

    file.write({("a", "a"): b"2"})


def test_no_write_is_tried_that_would_take_the_last_of_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _path: Mock(total=10**9, free=500_000))

    assert has_room(tmp_path)
    assert not has_room(tmp_path, 2**21)
    assert not [*tmp_path.iterdir()]


def test_a_folder_that_denies_writing_is_tried_once_and_is_not_full(tmp_path, monkeypatch):
    denied = Mock(side_effect=PermissionError)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", denied)
        assert has_room(tmp_path)

    assert denied.call_count == 1


async def test_an_idle_daemon_does_not_wake_the_writer(tmp_path, monkeypatch):
    monkeypatch.setattr(daemon, "_RESTORE_POLL_SECONDS", 0)
    with contextlib.closing(State(tmp_path / "state")) as state:
        monkeypatch.setattr(state, "_write", write := Mock(return_value=None))
        host = SimpleNamespace(state=state, paths=SimpleNamespace(control=tmp_path / "missing"))
        publish = Mock()

        polling = asyncio.create_task(daemon._keep_files_written(host, publish))
        await until(lambda: publish.call_count > 3)
        polling.cancel()

        write.assert_not_called()


@pytest.mark.parametrize("damaged", ["first", "last"])
def test_the_records_on_each_side_of_the_damage_are_rescued(tmp_path, damaged):
    path = tmp_path / "state"
    with contextlib.closing(State(path)) as state:
        for section in ("first", "last"):
            for number in range(500):
                state.put(section, f"{number:03}", f"{section} {number:03} " * 20)
        state.put("meters", "usd", 25)
        state.put("before all", "a", 1)
    data = bytearray(path.read_bytes())
    pages = range(0, len(data), 4096)
    leaf_pages = [at for at in pages if data[at] == 0x0A]
    page = next(at for at in leaf_pages if f"{damaged} 2".encode() in data[at : at + 4096])
    data[page : page + 4096] = bytes(4096)
    path.write_bytes(data)

    with contextlib.closing(State(path)) as state:
        assert (state.get("meters", "usd", int), state.get("before all", "a", int)) == (25, 1)
        assert 950 < len(state.keys("first") + state.keys("last")) < 1000
        assert "rescued the records" in state.losses[0]
