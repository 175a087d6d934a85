"""Puts the library pack into a world."""

import hashlib
from pathlib import Path
from typing import Literal

from bridge.common.errors import BridgeError
from bridge.common.files import cannot_write, remove_empty_folders
from bridge.common.i18n import N_
from bridge.common.server_folder import LOCAL, ServerFolder

NO_DATAPACKS = N_("Folia cannot run datapack functions. Use a Python plugin or the gateway.")

_SOURCE = Path(__file__).with_name("pack")
_EARLIER_PACKS = {
    "cdb85af1bae119bd71624cf406e082170b9877fc0f22cf78253e724f9a37da35",
    "fc9851495168973965cd5259888960c4207ff185cfb9cc748e8680dd95a70111",
    "24ad9bc1b5725971f99a1c7ea488ae789b7db13980faa2139ebe38cca2119262",
}


async def refresh(world: Path, server: ServerFolder) -> None:
    await server.refresh(pack_folder(world), "**/*")


def install(world: Path, server: ServerFolder = LOCAL) -> Path:
    """Make the world's copy match this bridge's, and return its folder. Safe to repeat."""
    folder = pack_folder(world)
    try:
        wanted, found = _files(_SOURCE), _files(folder)
        # The server ignores the folder until it has a pack.mcmeta, so that goes last.
        for name in sorted(wanted, key=lambda name: name.suffix == ".mcmeta"):
            if found.get(name) != wanted[name]:
                server.write(folder / name, wanted[name])
        for name in found.keys() - wanted.keys():
            server.delete(folder / name)
    except OSError as error:
        raise BridgeError(cannot_write(folder, error)) from None
    return folder


def remove(world: Path, server: ServerFolder) -> None:
    """An admin's own notes in its folder stay."""
    for name in _files(folder := pack_folder(world)):
        server.delete(folder / name)
    remove_empty_folders(folder)


def upgrade(world: Path, server: ServerFolder = LOCAL) -> bool:
    """Replace an earlier bridge's pack, unless it was edited. Return whether there was one."""
    try:
        files = _files(pack_folder(world))
    except OSError:
        return False
    contents = sorted(path.name.encode() + data.replace(b"\r", b"") for path, data in files.items())
    if is_released := hashlib.sha256(b"".join(contents)).hexdigest() in _EARLIER_PACKS:
        install(world, server)
    return is_released


def state(world: Path) -> Literal["missing", "outdated", "current"]:
    """A copy that was edited, or cannot be read, counts as outdated."""
    if not is_installed(world):
        return "missing"
    try:
        return "current" if _files(pack_folder(world)) == _files(_SOURCE) else "outdated"
    except OSError:
        return "outdated"


def is_installed(world: Path) -> bool:
    try:
        return (pack_folder(world) / "pack.mcmeta").is_file()
    except OSError:
        return False


def pack_folder(world: Path) -> Path:
    return world / "datapacks" / "aidbwapi"


def _files(folder: Path) -> dict[Path, bytes]:
    """Only what a server would load: an admin's notes, or a file manager's, are not ours."""
    loaded = (p for p in folder.rglob("*") if p.suffix in (".mcmeta", ".mcfunction", ".json"))
    return {path.relative_to(folder): path.read_bytes() for path in loaded}
