"""logs/latest.log, written and rotated as log4j does it."""

import gzip
import itertools
import os
import re
import shutil
import threading
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import BinaryIO, Literal

from .flavors import Flavor

MAIN_THREAD = "Server thread"

# Each of these servers strips one kind of colour code on the way to the file.
_ANSI = re.compile(r"\x1b\[[0-9;]*m")
_STRIPPED = {"paper": _ANSI, "folia": _ANSI, "neoforge": re.compile("§[0-9a-fk-or]")}


class LogFile:
    def __init__(self, path: Path, flavor: Flavor) -> None:
        self.path = path
        self.echo: Callable[[str], None] | None = None
        self._flavor = flavor
        self._file: BinaryIO | None = None
        self._lock = threading.RLock()

    def open(self) -> None:
        """Begin a run with an empty log, archiving the last run's."""
        with self._lock:
            self.path.parent.mkdir(exist_ok=True)
            if self.path.exists() and self.path.stat().st_size:
                self.rotate("rename")
            self._file = self.path.open("ab", buffering=0)

    def close(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()
                self._file = None

    def write(
        self,
        message: str,
        thread: str = MAIN_THREAD,
        level: str = "INFO",
        logger: str = "MinecraftServer",
    ) -> None:
        if codes := _STRIPPED.get(self._flavor.name):
            message = codes.sub("", message)
        entry = self._header(thread, level, logger) + message
        self.write_bytes(f"{entry}\n".replace("\n", os.linesep).encode("utf-8", "replace"))
        if self.echo:
            self.echo(entry)

    def write_bytes(self, raw: bytes) -> None:
        with self._lock:
            if self._file:
                self._file.write(raw)
            else:
                with self.path.open("ab") as file:
                    file.write(raw)

    def rotate(self, how: Literal["rename", "truncate"]) -> None:
        if how not in ("rename", "truncate"):
            raise ValueError(f"A log rotates by 'rename' or 'truncate', not {how!r}.")
        with self._lock:
            was_open = self._file is not None
            self.close()
            archive = self._free_archive_path()
            if how == "rename":
                self.path.rename(archive)
            else:
                shutil.copyfile(self.path, archive)
            self.path.write_bytes(b"")
            if was_open:
                self._file = self.path.open("ab", buffering=0)
            with archive.open("rb") as plain, gzip.open(f"{archive}.gz", "wb", 1) as packed:
                shutil.copyfileobj(plain, packed)
            archive.unlink()

    def _free_archive_path(self) -> Path:
        taken = {file.name for file in self.path.parent.iterdir()}
        today = date.today()
        names = (f"{today}-{number}.log" for number in itertools.count(1))
        return self.path.with_name(next(name for name in names if f"{name}.gz" not in taken))

    def _header(self, thread: str, level: str, logger: str) -> str:
        now = datetime.now()
        if self._flavor.name == "neoforge":
            stamp = f"{now:%d%b%Y %H:%M:%S}.{now.microsecond // 1000:03}"
            return f"[{stamp}] [{thread}/{level}] [net.minecraft.server.{logger}/]: "
        return f"[{now:%H:%M:%S}] [{thread}/{level}]: "
