"""Merges the bridge's version of a file with one that was edited on the server.

Both started from the same `base`, so a key that only one side has changed takes that side's value.
Where both changed a key differently, that is a clash, and the bridge's value is used.

Keys are merged at any depth, and a list counts as one value. This is done for the store's files,
for `server.properties` and for YAML files.
"""

import contextlib
import difflib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import javaproperties
import yaml

from bridge.common.errors import InvalidError, StoreError
from bridge.store import document
from bridge.store.merging import Values, is_same, merge_values
from bridge.store.store import STORE_FOLDER


class Merged(NamedTuple):
    """The result of merging one file."""

    data: bytes | None
    """None if there is to be no file."""
    clashes: list[str]
    """The keys that both sides changed, as in `prices.sword`, or else the file's name."""
    drops_something: bool = False
    """Whether the server's version has something that `data` lacks, and so must be kept."""


def merge(path: Path, base: bytes | None, ours: bytes, theirs: bytes | None) -> Merged:
    """Merge two versions of a file. None stands for a missing file.

    Raises InvalidError if the server's version is damaged.
    """
    if theirs in (base, ours):
        return Merged(ours, [])
    if ours == base:
        return Merged(theirs, [])
    if path.suffix == ".log" and ours.startswith(base or b""):
        return Merged((theirs or b"") + ours.removeprefix(base or b""), [])
    parse = _parser_for(path)
    if not parse:
        return Merged(ours, []) if theirs is None else Merged(ours, [path.name], True)

    base_values: Values = {}
    with contextlib.suppress(InvalidError):  # `clear` writes over a damaged file.
        base_values = _parsed(parse, base)
    their_values = _parsed(parse, theirs)
    values, clashes = merge_values(base_values, _parsed(parse, ours), their_values)
    drops_something = bool(clashes) and theirs is not None
    if is_same(values, their_values):
        return Merged(theirs, [])
    if path.suffix == ".json":
        data = document.encode(values)
    elif path.suffix == ".properties":
        data = _with_properties(theirs or b"", values)
    else:
        data = _merge_lines(base or b"", ours, theirs or b"")
        if not _is_yaml_for(data, values):
            data = yaml.safe_dump(values, sort_keys=False, allow_unicode=True, encoding="utf-8")
            drops_something |= b"#" in (theirs or b"")  # The comments are lost.
    return Merged(data, clashes, drops_something)


def _parser_for(path: Path) -> Callable[[bytes], object] | None:
    """Return the function that reads a file's keys, or None if it is not merged by key."""
    if path.suffix == ".json" and STORE_FOLDER in path.parts:
        return document.decode
    if path.suffix == ".properties":
        return javaproperties.loads
    return yaml.safe_load if path.suffix == ".yml" else None


def _parsed(parse: Callable[[bytes], object], data: bytes | None) -> Values:
    """Return a file's keys and values, or raise InvalidError. A missing file has none."""
    try:
        values = None if data is None else parse(data)
    except (ValueError, StoreError, yaml.YAMLError, RecursionError) as error:
        problem = " ".join(str(error).split()).rstrip(".")
        raise InvalidError(problem) from None
    return values if isinstance(values, dict) else {}


def _with_properties(data: bytes, values: Values) -> bytes:
    """Return a properties file with these values, and with its other lines as they are."""
    file = javaproperties.PropertiesFile.loads(data)
    for key in file.keys() - values.keys():
        del file[key]
    file.update({key: value for key, value in values.items() if file.get(key) != value})
    return file.dumps().encode("latin-1")


def _merge_lines(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Apply both sides' changed lines to the base. The result is wrong where they overlap."""
    lines = base.splitlines(keepends=True)
    edits = []
    for side in (ours, theirs):
        new = side.splitlines(keepends=True)
        changes = difflib.SequenceMatcher(None, lines, new).get_opcodes()
        edits += [(start, end, new[a:b]) for kind, start, end, a, b in changes if kind != "equal"]
    for start, end, replacement in sorted(edits, reverse=True):
        lines[start:end] = replacement
    return b"".join(lines)


def _is_yaml_for(data: bytes, values: Values) -> bool:
    """Return True if the data is valid YAML with exactly these values."""
    try:
        return is_same(_parsed(yaml.safe_load, data), values)
    except InvalidError:
        return False
