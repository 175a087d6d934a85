"""A jar, a zip or a folder that is laid out as a pack, read within limits."""

import contextlib
import io
import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from bridge.common.errors import InvalidError

MAX_PACK_ENTRIES = 200_000
"""Limit: The files in one jar or datapack, including the jars inside it. The jar or datapack is
left out, and `knowledge list` names it.
"""
MAX_ENTRY_BYTES = 8 * 2**20
"""Limit: The unpacked size of one file that is read from a jar or datapack. The jar or datapack is
left out, and `knowledge list` names it.
"""
MAX_NESTED_JAR_BYTES = 64 * 2**20
"""Limit: The size of a jar inside another jar. The outer jar is left out, and `knowledge list`
names it.
"""
MAX_PACK_BYTES = 256 * 2**20
"""Limit: The unpacked size of all that is read from one jar or datapack. The jar or datapack is
left out, and `knowledge list` names it.
"""
MAX_JAR_DEPTH = 4
"""Limit: The levels of jars inside other jars. The outer jar is left out, and `knowledge list`
names it.
"""

# The game's parser allows comments, a trailing comma and a raw line break.
# Strings are matched to be kept.
_STRING = r'("(?:[^"\\]++|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[}}\]])", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x1f]")
_JAVA_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # The others unpack without a bound.


class Pack:
    """The files of a jar, a zip or a folder. Nested jars count towards the outermost's limits."""

    def __init__(self, files: Path | zipfile.ZipFile, outer: "Pack | None" = None) -> None:
        self._files = files
        self._outermost: Pack = outer._outermost if outer else self
        self._depth: int = outer._depth + 1 if outer else 0
        self._bytes_read = self._entries = 0
        self.names = set(_walk(files) if isinstance(files, Path) else files.namelist())
        self._outermost._entries += len(self.names)
        if self._outermost._entries > MAX_PACK_ENTRIES:
            raise InvalidError(
                "it holds over {limit:,} files, which is more than the bridge reads",
                limit=MAX_PACK_ENTRIES,
            )

    def read(self, name: str, max_bytes: int = MAX_ENTRY_BYTES) -> bytes:
        """Return a file's content, or raise InvalidError if that would exceed a limit."""
        files = self._files
        if isinstance(files, zipfile.ZipFile) and (
            files.getinfo(name).compress_type not in _JAVA_METHODS
        ):
            raise InvalidError(
                "the file {name} inside it is compressed in a way that Java cannot read. Zip the "
                "files again with the Deflate method",
                name=name,
            )
        opened = (files / name).open("rb") if isinstance(files, Path) else files.open(name)
        with opened as file:
            data = file.read(max_bytes + 1)
        self._outermost._bytes_read += len(data)
        if len(data) > max_bytes:
            raise InvalidError(
                "the file {name} inside it is over {limit} MiB, which is more than the bridge "
                "reads",
                name=name,
                limit=max_bytes >> 20,
            )
        if self._outermost._bytes_read > MAX_PACK_BYTES:
            raise InvalidError(
                "it unpacks to over {limit} MiB, which is more than the bridge reads",
                limit=MAX_PACK_BYTES >> 20,
            )
        return data

    def text(self, name: str) -> str:
        """Return a file's text, or an empty string if it is missing."""
        return self.read(name).decode("utf-8-sig", "replace") if name in self.names else ""

    def nested(self, name: str) -> "Pack":
        """Open a jar that is inside this pack."""
        if self._depth == MAX_JAR_DEPTH:
            raise InvalidError(
                "it has jars inside jars over {limit} levels deep, which is more than the bridge "
                "reads",
                limit=MAX_JAR_DEPTH,
            )
        return Pack(zipfile.ZipFile(io.BytesIO(self.read(name, MAX_NESTED_JAR_BYTES))), self)


@contextlib.contextmanager
def open_pack(path: Path) -> Iterator[Pack]:
    """Open a folder, a jar or a zip as a Pack."""
    if path.is_dir():
        yield Pack(path)
    else:
        with zipfile.ZipFile(path) as archive:
            yield Pack(archive)


def parse_object(text: str) -> dict[str, Any]:
    """Read JSON as leniently as the game does. Raises ValueError."""
    try:
        return msgspec.json.decode(text or "{}", type=dict[str, Any])
    except msgspec.DecodeError:
        for extra in (_COMMENT, _LAST_COMMA):
            text = extra.sub(lambda found: _CONTROL.sub(" ", found[1] or ""), text)
        return msgspec.json.decode(text.strip() or "{}", type=dict[str, Any])


def listed(value: Any) -> list[Any]:
    """Return a field's value as a list, since many fields take one value or a list of them."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _walk(folder: Path) -> Iterator[str]:
    """Yield the relative path of each file in a folder, except links and hidden folders."""

    def fail(error: OSError) -> None:
        raise error  # Otherwise the files of a folder that cannot be listed go missing unnoticed.

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        inner = Path(parent).relative_to(folder)
        # A link could lead to a file that players may not read.
        yield from ((inner / n).as_posix() for n in names if not Path(parent, n).is_symlink())
