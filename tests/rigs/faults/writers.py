"""Numbered writes to each kind of file, and what the file must hold after each of them."""

import contextlib
import json
import shutil
import sqlite3
import tempfile
import tomllib
from abc import ABC, abstractmethod
from pathlib import Path

from tests.rigs.faults.rig import Reply, Rig
from tests.rigs.faults.trial import check

_PLAYER = "8667ba71-b85a-4004-af54-457a9734eed7"
_KEYS = 8


class Writer(ABC):
    """The file is read here with Python's own parsers, never with the bridge's."""

    path: Path

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._last = 0
        self.acknowledged = 0

    @abstractmethod
    def _words(self, number: int) -> list[str]: ...

    @abstractmethod
    def _expected(self, number: int) -> object: ...

    @abstractmethod
    def _on_disk(self) -> object: ...

    @abstractmethod
    def _in_memory(self) -> object: ...

    def write(self) -> Reply:
        reply = self._rig.command(*self._words(self._last + 1))
        self._last += reply.ok
        self.acknowledged += reply.ok
        return reply

    def check_disk(self, *, was_interrupted: bool = False) -> None:
        """A write that got no answer may be there, but only whole."""
        try:
            found = self._on_disk()
        except (OSError, ValueError, LookupError, sqlite3.Error) as error:
            raise AssertionError(f"{self.path.name} does not open: {error!r}") from None
        if was_interrupted and found == self._expected(self._last + 1):
            self._last += 1
        check(found == self._expected(self._last), f"{self.path.name} is not as acknowledged")

    def check_memory(self) -> None:
        is_right = self._in_memory() == self._expected(self._last)
        check(is_right, f"the daemon's idea of {self.path.name} is not as acknowledged")


class _StoreFile(Writer):
    def __init__(self, rig: Rig, path: Path, *place: str) -> None:
        super().__init__(rig)
        self.path = path
        self._place = ["assistant", *place]

    def _words(self, number: int) -> list[str]:
        return ["db", "set", *self._place, f"k{number % _KEYS}", self._value(number)]

    def _expected(self, number: int) -> object:
        latest = range(max(0, number - _KEYS) + 1, number + 1)
        return {f"k{n % _KEYS}": self._value(n) for n in latest}

    def _on_disk(self) -> object:
        return json.loads(self.path.read_bytes())

    def _in_memory(self) -> object:
        keys = self._rig.must("db", "get", *self._place).data["keys"]
        return {key: self._rig.must("db", "get", *self._place, key).data["value"] for key in keys}

    @staticmethod
    def _value(number: int) -> str:
        return f"v{number}" * (1 + number * 97 % 1000)  # So the file grows and shrinks by pages.


class _Settings(Writer):
    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self.path = rig.paths.settings

    def _words(self, number: int) -> list[str]:
        return ["config", "timeout", str(self._expected(number))]

    def _expected(self, number: int) -> object:
        return 100 + number % 500

    def _on_disk(self) -> object:
        return tomllib.loads(self.path.read_text("utf-8"))["requestTimeoutSeconds"]

    def _in_memory(self) -> object:
        return self._rig.must("config", "show").data["requestTimeoutSeconds"]


class _KeyNames(Writer):
    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self.path = rig.paths.key_names

    def _words(self, number: int) -> list[str]:
        return ["model", "priority", "backup.m", str(number)]

    def _expected(self, number: int) -> object:
        return number

    def _on_disk(self) -> object:
        return json.loads(self.path.read_bytes())["keyNames"]["backup"]["models"][0]["priority"]

    def _in_memory(self) -> object:
        return self._rig.must("model", "info", "backup.m").data["priority"]


class _State(Writer):
    """A gateway token is the one record there whose writing is acknowledged."""

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self.path = rig.paths.state

    def _words(self, number: int) -> list[str]:
        return ["gateway", "add", f"t{number}"]

    def _expected(self, number: int) -> object:
        return {f"t{n}" for n in range(1, number + 1)}

    def _on_disk(self) -> object:
        # From a copy, so that the daemon is left to recover the real one by itself.
        with tempfile.TemporaryDirectory() as scratch:
            for file in self.path.parent.glob(f"{self.path.name}*"):
                shutil.copy(file, scratch)
            with contextlib.closing(sqlite3.connect(Path(scratch, self.path.name))) as database:
                verdict = database.execute("PRAGMA integrity_check").fetchall()
                check(verdict == [("ok",)], f"{self.path.name} is damaged: {verdict}")
                query = "SELECT key, value FROM records WHERE section = 'gateway'"
                # A record with no value is one whose deletion is half done.
                return {name for name, value in database.execute(query) if value}

    def _in_memory(self) -> object:
        return {token["name"] for token in self._rig.must("gateway", "list").data["tokens"]}


def every_kind(rig: Rig) -> list[Writer]:
    return [
        _StoreFile(rig, rig.server.world / "aidbwapi_core/assistant/global.json", "global"),
        _StoreFile(
            rig, rig.paths.private_store / f"assistant/players/{_PLAYER}.json", "player", _PLAYER
        ),
        _Settings(rig),
        _KeyNames(rig),
        _State(rig),
    ]
