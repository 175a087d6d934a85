"""Works out which of a world's datapacks are enabled, and in which order they apply."""

import asyncio
import contextlib
import gzip
import os
import struct
import zlib
from pathlib import Path

from bridge.common.errors import ReplyError
from bridge.minecraft import server_commands
from bridge.minecraft.command_runner import CommandRunner

_IN_WORLD = "file/"
_LEVEL_BYTES = 16 * 2**20
_PROBLEM = "the list of datapacks"


def datapacks_on_disk(world: Path) -> dict[str, Path]:
    """Return the world's datapacks by the ids that the server gives them."""
    try:
        paths = sorted((world / "datapacks").iterdir(), key=str)
    except OSError:
        return {}
    return {
        _IN_WORLD + path.name: path
        for path in paths
        if path.suffix.lower() == ".zip" or os.access(path / "pack.mcmeta", os.F_OK)
    }


def enabled_at_next_start(world: Path) -> list[str]:
    """Return the ids that a start would enable: those in level.dat, and then any new pack."""
    enabled, disabled = _saved_ids(world, b"Enabled"), _saved_ids(world, b"Disabled")
    return enabled + [pack for pack in datapacks_on_disk(world) if pack not in enabled + disabled]


async def enabled_now(runner: CommandRunner, world: Path) -> list[str]:
    """Return the ids that the running server has enabled. Raises RconError.

    Paper names only the first four. The rest come from level.dat, less those that the server lists
    as disabled, and the result must have as many packs as the server counts.

    So a change of order, or a swap among more than four disabled packs, shows only after the world
    is next saved.
    """
    enabled = await runner.run(server_commands.list_datapacks("enabled"))
    ids = enabled.ids
    if len(ids) < enabled.total:
        disabled = await runner.run(server_commands.list_datapacks("available"))
        ids = await asyncio.to_thread(_complete_cut_list, world, enabled, disabled)
    if len(ids) != enabled.total:
        error = ReplyError(
            "The server listed only some of its {count} datapacks, and the others have changed "
            "since the world was last saved. Answers about recipes may be out of date. Type "
            "save-all in the server console.",
            count=enabled.total,
        )
        runner.report(_PROBLEM, error)
        raise error
    runner.resolve(_PROBLEM)
    return ids


def _complete_cut_list(
    world: Path, enabled: server_commands.PackList, disabled: server_commands.PackList
) -> list[str]:
    """Return the ids of a list of enabled packs that the server cut, completed from disk."""
    on_disk = datapacks_on_disk(world)
    left_out = set(disabled.ids)
    if len(disabled.ids) < disabled.total:
        left_out.update(_saved_ids(world, b"Disabled"))
    saved = [
        pack
        for pack in _saved_ids(world, b"Enabled")
        if pack in on_disk or not pack.startswith(_IN_WORLD)
    ]
    ids = [*dict.fromkeys(enabled.ids + [pack for pack in saved if pack not in left_out])]
    if len(ids) < enabled.total:  # Some have been enabled since the world was last saved.
        ids += [pack for pack in on_disk if pack not in ids and pack not in left_out]
    return ids


def _saved_ids(world: Path, key: bytes) -> list[str]:
    """Read one list of strings out of level.dat, by its tag's header."""
    ids = []
    with (
        contextlib.suppress(OSError, EOFError, ValueError, struct.error, zlib.error),
        gzip.open(world / "level.dat") as file,
    ):
        header = struct.pack(">bH", 9, len(key)) + key + b"\x08"
        data = file.read(_LEVEL_BYTES).partition(b"DataPacks")[2].partition(header)[2]
        at = 4
        for _ in range(struct.unpack_from(">i", data)[0]):
            end = at + 2 + struct.unpack_from(">H", data, at)[0]
            ids.append(data[at + 2 : end].decode(errors="replace"))
            at = end
    return ids
