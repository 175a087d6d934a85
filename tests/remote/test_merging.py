"""A file that is changed both by the bridge and in the panel of a mock of Pterodactyl."""

import asyncio
import contextlib
import hashlib
import itertools
import json
import os
import time

import pytest

from bridge.common.errors import BridgeError, LinkError
from bridge.common.paths import Paths
from bridge.remote.folder import SftpFolder
from tests.harness import eventually, write
from tests.sftp import Wings, Wire

pytestmark = pytest.mark.slow

STORED = "world/aidbwapi_core/shop/global.json"


class Sides:
    """One file on the server and in the bridge's copy. Each call is a new run of the bridge."""

    def __init__(self, tmp_path, cleanup):
        self._root = tmp_path / "server"
        self._root.mkdir()
        self.wings = cleanup.enter_context(contextlib.closing(Wings(self._root, tmp_path / "own")))
        self.wire = cleanup.enter_context(contextlib.closing(Wire(self.wings.port)))
        self.paths = Paths(self.wings.rent_out(self._root, tmp_path / "home", self.wire.port))

    def start_with(self, content, name=STORED):
        self.theirs, self.ours = self._root / name, self.paths.server / name
        self.edit(content)
        os.utime(self.theirs, (0, 1_700_000_000))
        with contextlib.closing(SftpFolder(self.paths)) as folder:
            assert asyncio.run(folder.refresh(self.ours))

    def edit(self, content):
        self.theirs.unlink() if content is None else write(self.theirs, _as_bytes(content))

    def write_offline(self, content):
        with self.wire.down(), contextlib.closing(SftpFolder(self.paths)) as folder:
            folder.write(self.ours, _as_bytes(content))

    def sync(self):
        """Return the warnings."""
        with contextlib.closing(SftpFolder(self.paths)) as folder:
            asyncio.run(folder.refresh(self.ours))
            asyncio.run(folder.finish_sending())
            return folder.warnings()

    def merge(self, base, ours, theirs, name=STORED):
        self.start_with(base, name)
        self.write_offline(ours)
        self.edit(theirs)
        return self.sync()

    def values(self):
        """Return what both sides have."""
        both = [path.exists() and path.read_bytes() for path in (self.ours, self.theirs)]
        assert both[0] == both[1]
        return json.loads(both[0]) if both[0] else None

    def beside(self):
        return [path.read_bytes() for path in self.theirs.parent.iterdir() if path != self.theirs]


def _as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


@pytest.fixture
def sides(tmp_path, cleanup):
    return Sides(tmp_path, cleanup)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ({"a": 5}, {"a": 5, "b": 1}, {"a": 500}, {"a": 500, "b": 1}),
        ({"a": 1, "b": 1}, {"b": 1}, {"a": 1}, {}),
        ({"a": 1, "b": 1}, {"a": 2, "b": 1}, {"a": 2, "b": 3}, {"a": 2, "b": 3}),
        ({"a": 1}, {"a": 1, "b": 1}, {"a": True}, {"a": True, "b": 1}),
        ({"a": 1}, {"a": 1, "b": 1}, {"a": None}, {"a": None, "b": 1}),
        (
            {"p": {"q": {"x": 1, "y": 1, "z": 1}}},
            {"p": {"q": {"x": 2, "y": 1, "z": 1}}},
            {"p": {"q": {"x": 1, "y": 3}}},
            {"p": {"q": {"x": 2, "y": 3}}},
        ),
        ({}, {"p": {"x": 1}}, {"p": {"y": 2}}, {"p": {"y": 2, "x": 1}}),
        ({"a": 1}, {"a": 1, "b": 1}, None, {"b": 1}),
        ({"a": 1, "b": 1}, {"a": 1}, None, None),
    ],
)
def test_changes_to_different_keys_are_merged_quietly(sides, base, ours, theirs, merged):
    assert sides.merge(base, ours, theirs) == []
    assert (json.dumps(sides.values()), sides.beside()) == (json.dumps(merged), [])


@pytest.mark.parametrize(
    ("ours", "theirs", "key"),
    [
        ({"p": {"x": 2}}, {"p": {"x": 3}}, "p.x"),
        ({"p": {"x": 2}}, {}, "p"),
        ({}, {"p": {"x": 3}}, "p"),
        ({"p": [1]}, {"p": [2]}, "p"),
    ],
)
def test_a_clash_is_named_and_neither_value_is_lost(sides, ours, theirs, key):
    (warning,) = sides.merge({"p": {"x": 1}, "n": 1}, ours | {"n": 1}, theirs | {"n": 2})

    assert f"Someone changed {key} in {STORED}" in warning
    assert (sides.values(), sides.beside()) == (ours | {"n": 2}, [_as_bytes(theirs | {"n": 2})])


def test_a_deleted_file_gets_back_only_what_the_bridge_changed(sides):
    (warning,) = sides.merge({"a": 1, "b": 1}, {"a": 2, "b": 1}, None)

    assert ("Someone deleted" in warning, sides.values(), sides.beside()) == (True, {"a": 2}, [])


def test_an_edit_that_leaves_the_size_and_the_time_is_merged(sides):
    sides.start_with({"a": 5})
    sides.write_offline({"a": 5, "b": 1})
    sides.edit({"a": 9})
    os.utime(sides.theirs, (0, 1_700_000_000))

    assert (sides.sync(), sides.values()) == ([], {"a": 9, "b": 1})


def test_an_edit_in_the_second_of_an_upload_is_downloaded(sides):
    sides.merge({}, {"a": 5, "long": "x" * 100_000}, {})
    uploaded = sides.theirs.stat().st_mtime
    sides.edit({"a": 9, "long": "x" * 100_000})
    os.utime(sides.theirs, (0, uploaded))

    assert (sides.sync(), sides.values()["a"]) == ([], 9)


@pytest.mark.parametrize("damaged", [b'{"a": 500,}', b"", b"[]", b'{"a": 1, "a": 2}', b"\xff{"])
def test_a_damaged_edit_is_left_alone_and_merged_once_it_is_fixed(sides, damaged):
    with pytest.raises(BridgeError, match="is damaged"):
        sides.merge({"a": 5}, {"a": 5, "b": 1}, damaged)
    assert (sides.theirs.read_bytes(), sides.beside()) == (damaged, [])

    sides.edit({"a": 500})

    assert (sides.sync(), sides.values()) == ([], {"a": 500, "b": 1})


def test_an_edit_at_any_step_of_an_upload_is_kept(sides):
    for step in itertools.count(1):
        sides.start_with({"a": 5, "step": step})
        sides.write_offline({"a": 5, "step": step, "b": 1})
        steps, edits = itertools.count(1), []

        def edit_there(_operation, _name, step=step, steps=steps, edits=edits):
            if sides.theirs.exists() and next(steps) == step:
                edits.append(json.loads(sides.theirs.read_bytes()) | {"a": 500})
                sides.edit(edits[0])

        sides.wings.before = edit_there
        assert sides.sync() == []
        sides.wings.before = lambda *_: None
        if not edits:
            break
        assert json.loads(sides.theirs.read_bytes()) == {"a": 500, "step": step, "b": 1}
    assert step > 5


def test_an_upload_that_is_cut_at_any_step_is_no_clash_with_a_later_edit(sides):
    for step in itertools.count(1):
        sides.start_with({"a": 5, "n": 0, "step": step})
        sides.write_offline({"a": 5, "n": 1, "step": step})
        steps = itertools.count(1)

        def cut_there(_operation, _name, step=step, steps=steps):
            if next(steps) == step:
                sides.wire.is_down = True
                sides.wire.cut()

        sides.wings.before = cut_there
        with contextlib.suppress(LinkError):
            sides.sync()
        sides.wings.before = lambda *_: None
        if not sides.wire.is_down:
            break
        eventually(lambda: all(connection.is_closed() for connection in sides.wings.connections))
        sides.write_offline({"a": 5, "n": 2, "step": step})
        edited = sides.theirs if sides.theirs.exists() else next(sides.theirs.parent.glob(".*ore"))
        write(edited, json.dumps(json.loads(edited.read_bytes()) | {"a": 500}))

        assert sides.sync() == []
        assert (sides.values(), sides.beside()) == ({"a": 500, "n": 2, "step": step}, [])
    assert step > 5


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_change_that_was_recorded_with_no_base_loses_nothing(sides, is_edited):
    sides.start_with({"a": 5})
    known = [hashlib.sha256(sides.ours.read_bytes()).hexdigest()]
    record = {"name": STORED, "since": time.time(), "stamp": [8, 1_700_000_000], "known": known}
    name = hashlib.sha256(STORED.encode()).hexdigest()[:32]
    write(sides.paths.private / "unsent" / f"{name}.json", json.dumps(record))
    write(sides.ours, '{"a": 6}')
    if is_edited:
        sides.edit({"a": 5, "b": 1})

    assert len(sides.sync()) == is_edited
    assert sides.values() == ({"a": 6, "b": 1} if is_edited else {"a": 6})


@pytest.mark.parametrize(
    ("name", "base", "ours", "theirs", "merged"),
    [
        (
            "server.properties",
            b"motd=a\nenable-rcon=false\nold=1\n",
            b"motd=a\nenable-rcon=true\nrcon.password=x\n",
            b"#New\nenable-rcon=false\nmotd=\xc3\xa9\nold=1\n",
            b"#New\nenable-rcon=true\nmotd=\xc3\xa9\nrcon.password=x\n",
        ),
        (
            "commands.yml",
            b"# Why\naliases:\n  a: [x]\n",
            b"# Why\naliases:\n  dbwapi: [y]\n  a: [x]\n",
            b"# Why\naliases:\n  a: [z]  # Mine\n",
            b"# Why\naliases:\n  dbwapi: [y]\n  a: [z]  # Mine\n",
        ),
        (
            "commands.yml",
            b"aliases: {a: x}\n",
            b"aliases: {dbwapi: w, a: x}\n",
            b"aliases: {a: z}\n",
            b"aliases:\n  a: z\n  dbwapi: w\n",
        ),
        ("world/aidbwapi_core/datapack-writes.log", b"a\nb\n", b"a\nb\nc\n", b"a\n", b"a\nc\n"),
    ],
)
def test_the_servers_other_files_are_merged_too(sides, name, base, ours, theirs, merged):
    assert sides.merge(base, ours, theirs, name) == []
    assert (sides.theirs.read_bytes(), sides.beside()) == (merged, [])


def test_an_edited_script_is_kept_beside_the_new_one(sides):
    (warning,) = sides.merge(b"1", b"2", b"3", "kubejs/server_scripts/dbwapi.js")

    assert (".old" in warning, sides.theirs.read_bytes(), sides.beside()) == (True, b"2", [b"3"])
