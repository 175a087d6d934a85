"""Installs, upgrades and removes the library datapack in a world."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from bridge.common.errors import BridgeError
from bridge.common.files import cannot_write, remove_empty_folders
from bridge.common.i18n import N_
from bridge.common.server_folder import LOCAL, ServerFolder

LIBRARY_NAME = "aidbwapi"
NO_DATAPACKS = N_("Folia cannot run datapack functions. Use a Python plugin or the gateway.")

_SOURCE = Path(__file__).with_name("pack")
# These are the hashes of the packs of earlier releases, as `upgrade` computes them.
_EARLIER_PACKS = {
    "cdb85af1bae119bd71624cf406e082170b9877fc0f22cf78253e724f9a37da35",
    "fc9851495168973965cd5259888960c4207ff185cfb9cc748e8680dd95a70111",
    "24ad9bc1b5725971f99a1c7ea488ae789b7db13980faa2139ebe38cca2119262",
}


async def refresh(world: Path, server: ServerFolder) -> None:
    """Download the world's copy of the pack, if the server is remote."""
    await server.refresh(pack_folder(world), "**/*")


def install(world: Path, server: ServerFolder = LOCAL) -> Path:
    """Make the world's copy match this bridge's, and return its folder. It is safe to repeat."""
    folder = pack_folder(world)
    try:
        wanted = read_pack_files(_SOURCE)
        found = read_pack_files(folder)
        changed = {name: data for name, data in wanted.items() if found.get(name) != data}
        write_pack_files(folder, changed, server)
        for name in found.keys() - wanted.keys():
            server.delete(folder / name)
    except OSError as error:
        raise BridgeError(cannot_write(folder, error)) from None
    return folder


def remove(world: Path, server: ServerFolder) -> None:
    """Delete the pack's files from a world. An admin's own notes in its folder stay."""
    folder = pack_folder(world)
    with server.emptying(folder):
        for name in read_pack_files(folder):
            server.delete(folder / name)
        remove_empty_folders(folder)


def upgrade(world: Path, server: ServerFolder = LOCAL) -> bool:
    """Replace an unedited pack from an earlier release, and return whether there was one."""
    try:
        files = read_pack_files(pack_folder(world))
    except OSError:
        return False
    contents = sorted(path.name.encode() + data.replace(b"\r", b"") for path, data in files.items())
    is_earlier_release = hashlib.sha256(b"".join(contents)).hexdigest() in _EARLIER_PACKS
    if is_earlier_release:
        install(world, server)
    return is_earlier_release


def state(world: Path) -> Literal["missing", "outdated", "current"]:
    """Return whether the world's copy of the pack is missing, outdated or current.

    A copy that was edited, or cannot be read, counts as outdated.
    """
    if not is_installed(world):
        return "missing"
    try:
        is_current = read_pack_files(pack_folder(world)) == read_pack_files(_SOURCE)
    except OSError:
        return "outdated"
    return "current" if is_current else "outdated"


def is_installed(world: Path) -> bool:
    """Return True if the world has any version of the pack."""
    try:
        return (pack_folder(world) / "pack.mcmeta").is_file()
    except OSError:
        return False


def has_any_file(world: Path) -> bool:
    """Return True if the pack's folder holds a file, which `install` might replace."""
    return any(path.is_file() for path in pack_folder(world).rglob("*"))


def pack_folder(world: Path) -> Path:
    """Return the folder where the library pack belongs in a world."""
    return world / "datapacks" / LIBRARY_NAME


def write_pack_files(folder: Path, files: Mapping[Path, bytes], server: ServerFolder) -> None:
    """Write a pack's files, given their contents by relative path. Raises OSError."""
    # The server ignores the folder until it has a pack.mcmeta, so that file is written last.
    for name in sorted(files, key=lambda name: name.suffix == ".mcmeta"):
        server.write(folder / name, files[name])


def read_pack_files(folder: Path) -> dict[Path, bytes]:
    """Return the contents of the files that a server would load, by relative path.

    Other files, such as an admin's notes or a file manager's, are not ours.
    """
    loaded = (p for p in folder.rglob("*") if p.suffix in (".mcmeta", ".mcfunction", ".json"))
    return {path.relative_to(folder): path.read_bytes() for path in loaded}
