"""Writes a new datapack, as a copy of the one in `starter/` under another name."""

import re
from pathlib import Path

from bridge.common.errors import BridgeError, StoreError
from bridge.common.files import cannot_write
from bridge.common.server_folder import ServerFolder
from bridge.features.datapack.install import LIBRARY_NAME, read_pack_files, write_pack_files
from bridge.store.store import check_name

MAX_PACK_NAME_LENGTH = 32
"""Limit: The name that you give to `datapack new`. A longer name is refused."""

_STARTER = Path(__file__).with_name("starter")
_STARTER_NAME = "mypack"
# The name is also a namespace, a folder and a category. Windows drops a dot at a folder name's end.
_NAME = re.compile(r"[a-z0-9_][a-z0-9_-]*")
_RESERVED_NAMES = ("minecraft", "bukkit", LIBRARY_NAME)  # Paper and Spigot write a pack `bukkit`.


def check_pack_name(name: str) -> None:
    """Raise BridgeError, with advice, if a new datapack cannot have this name."""
    if not (_NAME.fullmatch(name) and len(name) <= MAX_PACK_NAME_LENGTH):
        raise BridgeError(
            "A datapack's name may have up to {limit} lower-case English letters, digits, _ and -. "
            "Try {example}.",
            limit=MAX_PACK_NAME_LENGTH,
            example=_similar_valid_name(name),
        )
    if _is_reserved(name):
        raise BridgeError(
            "The name {name} is reserved by the server, the bridge or Windows. Try {example}.",
            name=name,
            example=f"my_{name}",
        )


def write_pack(world: Path, name: str, server: ServerFolder) -> Path:
    """Write a starter pack into a world, and return its folder. This blocks.

    Raises BridgeError if the name is in use.
    """
    folder = world / "datapacks" / name
    files = {
        Path(_renamed(str(path), name)): _renamed(data.decode(), name).encode()
        for path, data in read_pack_files(_STARTER).items()
    }
    try:
        if taken := _find_use_of_name(folder.parent, name, server):
            raise BridgeError(
                "The name {name} is already used by {path}. Choose another name.",
                name=name,
                path=server.where(taken),
            )
        write_pack_files(folder, files, server)
    except OSError as error:
        raise BridgeError(cannot_write(folder, error)) from None
    return folder


def _renamed(text: str, name: str) -> str:
    """Return the text with the new name in place of the starter pack's."""
    return text.replace(_STARTER_NAME, name)


def _find_use_of_name(datapacks: Path, name: str, server: ServerFolder) -> Path | None:
    """Return a pack that has this name in any letter case, or a pack's namespace of this name.

    Two packs with one namespace would override each other's functions. Zip files are not opened.
    """
    for pack in server.names(datapacks):
        if pack.casefold() in (name, f"{name}.zip"):
            return datapacks / pack
        if name in server.names(datapacks / pack / "data"):
            return datapacks / pack / "data" / name
    return None


def _is_reserved(name: str) -> bool:
    """Return True for a name that the server, the library pack, the store or Windows reserves."""
    try:
        check_name(name)
    except StoreError:
        return True
    return name in _RESERVED_NAMES


def _similar_valid_name(name: str) -> str:
    """Return a valid name to suggest in place of an invalid one."""
    similar = "_".join(re.findall(r"[a-z0-9]+", name.lower()))[:MAX_PACK_NAME_LENGTH]
    return similar if similar and not _is_reserved(similar) else "my_pack"
