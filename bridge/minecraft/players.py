"""Reads the players in `ops.json` and `usercache.json`."""

import asyncio
import contextlib
import functools
from datetime import datetime
from pathlib import Path

import msgspec

from bridge.common.errors import ConfigError
from bridge.common.paths import Paths
from bridge.common.player import Player
from bridge.common.server_folder import ServerFolder
from bridge.config.decoding import decode, read_bytes

_TRIES = 4
_PAUSE_SECONDS = 0.03
_REFRESH_SECONDS = 3


class Entry(msgspec.Struct, frozen=True):
    """One player's entry in either file."""

    uuid: str = ""
    name: str = ""
    level: int = 0
    expires_on: str = msgspec.field(default="", name="expiresOn")


async def read_entries(path: Path, folder: ServerFolder) -> tuple[Entry, ...]:
    """Return a file's current entries. Raises ConfigError.

    The server rewrites the file in place, so a half-written one is read again.
    """
    for _ in range(_TRIES - 1):
        await folder.refresh(path, seconds=_REFRESH_SECONDS)
        with contextlib.suppress(ConfigError):
            return _decode_entries(path, read_bytes(path))
        await asyncio.sleep(_PAUSE_SECONDS)
    return _decode_entries(path, read_bytes(path))


async def op_levels(path: Path, folder: ServerFolder) -> dict[str, int]:
    """Return each operator's permission level, by UUID."""
    return {entry.uuid.lower(): entry.level for entry in await read_entries(path, folder)}


async def cached_players(paths: Paths, world: Path, folder: ServerFolder) -> list[Player]:
    """Return every player in the server's user cache."""
    return [_to_player(entry) for entry in await _user_cache(paths, world, folder)]


async def recent_players(
    paths: Paths, world: Path, folder: ServerFolder, now: float
) -> list[Player]:
    """Return those whose entry in the user cache has not expired, the latest to join first.

    An entry lasts a month from a join, and a name that is given up is not free for 37 days. So
    each of these names still belongs to its UUID.
    """
    entries = sorted(await _user_cache(paths, world, folder), key=_expiry, reverse=True)
    return [*dict.fromkeys(_to_player(entry) for entry in entries if _expiry(entry) > now)]


async def _user_cache(paths: Paths, world: Path, folder: ServerFolder) -> list[Entry]:
    """Read `usercache.json`. Paper keeps it beside the world, if a flag has moved that."""
    files = dict.fromkeys([world.parent / paths.user_cache.name, paths.user_cache])
    return [entry for file in files for entry in await read_entries(file, folder)]


def _to_player(entry: Entry) -> Player:
    return Player(entry.name, entry.uuid.lower())


def _expiry(entry: Entry) -> float:
    """Return the timestamp at which a user cache entry expires, or 0 if it is not readable."""
    try:
        return datetime.fromisoformat(entry.expires_on).timestamp()
    except ValueError:
        return 0


@functools.lru_cache(maxsize=2)
def _decode_entries(path: Path, data: bytes | None) -> tuple[Entry, ...]:
    """Decode a file's content. The result is cached, since the content rarely changes."""
    return () if data is None else decode(path, data, tuple[Entry, ...])
