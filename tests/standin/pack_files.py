"""One datapack on disk: its pack.mcmeta checked, and its overlays applied."""

import json
import zipfile
from pathlib import Path
from typing import Any

from .predicates import InvalidDataError, required
from .versions import Version

LAST_OLD_FORMAT = 81  # After it, min_format and max_format replace the older keys.


def read_pack(path: Path, version: Version) -> dict[str, bytes]:
    """The files under `data/` that this version sees, by their path from there."""
    files = _read_files(path)
    if "pack.mcmeta" not in files:
        raise InvalidDataError("No pack.mcmeta")
    metadata = json.loads(files["pack.mcmeta"])
    pack = required(metadata, "pack", dict)
    required(pack, "description", str | list | dict)
    formats = _pack_formats(pack, version)
    if version.pack_format not in formats:
        raise InvalidDataError(
            f"Made for formats {formats[0]} to {formats[-1]}; {version} is {version.pack_format}"
        )
    roots = ["data/"] + [
        f"{required(overlay, 'directory', str)}/data/"
        for overlay in metadata.get("overlays", {}).get("entries", [])
        if version.pack_format in _formats(overlay, "formats", version)
    ]
    return {
        name.removeprefix(root): content
        for root in roots
        for name, content in files.items()
        if name.startswith(root)
    }


def _read_files(path: Path) -> dict[str, bytes]:
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if file.is_file())
        return {file.relative_to(path).as_posix(): file.read_bytes() for file in files}
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def _pack_formats(pack: dict[str, Any], version: Version) -> range:
    if version.pack_format > LAST_OLD_FORMAT:
        formats = _formats(pack, "supported_formats", version)
        if formats[0] > LAST_OLD_FORMAT:
            if "supported_formats" in pack:
                raise InvalidDataError(f"supported_formats is not allowed past {LAST_OLD_FORMAT}")
            return formats
    own = required(pack, "pack_format", int)
    formats = _formats({"supported_formats": own} | pack, "supported_formats", version)
    if own not in formats:
        raise InvalidDataError(f"pack_format {own} is outside the supported formats")
    return formats


def _formats(section: dict[str, Any], old_key: str, version: Version) -> range:
    if version.pack_format <= LAST_OLD_FORMAT:
        return _old_range(section, old_key)
    if not section.keys() & {"min_format", "max_format"}:
        formats = _old_range(section, old_key)
        if formats[-1] > LAST_OLD_FORMAT:
            raise InvalidDataError(f"Past {LAST_OLD_FORMAT}, min_format and max_format are needed")
        return formats
    low, high = (required(section, key, int | list) for key in ("min_format", "max_format"))
    formats = _inclusive(_major(low), _major(high))
    if formats[0] <= LAST_OLD_FORMAT:
        _old_range(section, old_key)  # Older servers must be able to read it too.
    return formats


def _old_range(section: dict[str, Any], key: str) -> range:
    match section.get(key):
        case int(only):
            return _inclusive(only, only)
        case [int(low), int(high)] | {"min_inclusive": int(low), "max_inclusive": int(high)}:
            return _inclusive(low, high)
    raise InvalidDataError(f"No valid {key} in {section!r}")


def _major(number: int | list[int]) -> int:
    return number if isinstance(number, int) else number[0]


def _inclusive(low: int, high: int) -> range:
    if low > high:
        raise InvalidDataError(f"The formats {low} to {high} are the wrong way round")
    return range(low, high + 1)
