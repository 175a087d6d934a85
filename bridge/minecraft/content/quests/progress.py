"""Reads one player's progress in the quest book, from the files that FTB keeps in the world.

Those are in `<world>/ftbteams/` and `<world>/ftbquests/`.
"""

import asyncio
import functools
import uuid
from pathlib import Path
from typing import Any

from bridge.common.server_folder import ServerFolder
from bridge.minecraft.content.quests.files import JSON5, SNBT, flag, object_id, parse_file
from bridge.minecraft.content.quests.model import Progress

MAX_PROGRESS_BYTES = 4 * 2**20
"""Limit: The size of a team's quest progress file, or of any party's file. The question is answered
without the player's progress.
"""
MAX_PARTIES = 2000
"""Limit: The parties in FTB Teams. Questions are answered without the player's progress."""

_MEMBER_RANKS = ("member", "officer", "owner")  # Allies and invited players share no progress.
_CACHED_TEAMS = 2


async def read_progress(world: Path, folder: ServerFolder, player_uuid: str) -> Progress | None:
    """Return the progress of a player's team as of the last save, or None if that is unknown.

    With any doubt about which team is theirs, it is unknown.
    """
    teams = world / "ftbteams"
    try:
        player = str(uuid.UUID(player_uuid))
        if not await folder.refresh(teams, f"player/{player}.*", "party/*"):
            return None
        team = await asyncio.to_thread(_find_team, teams, folder, player)
        files = [world / "ftbquests" / f"{team}{suffix}" for suffix in (JSON5, SNBT)]
        if not all(await asyncio.gather(*map(folder.refresh, files))):
            return None
        return await asyncio.to_thread(_load_first, files, folder)
    except (OSError, ValueError, TypeError, AttributeError, RecursionError, OverflowError):
        return None  # The server may be writing a file just now.


def _find_team(teams: Path, folder: ServerFolder, player: str) -> str:
    """Return the id of the player's party, or else their own, which is that of their own team."""
    # A world that was upgraded may still hold parties in the old format, which no longer count.
    suffix = JSON5 if (teams / "player" / f"{player}{JSON5}").exists() else SNBT
    folder.check_fetched(teams / "party")
    files = list((teams / "party").iterdir()) if (teams / "party").is_dir() else []
    if len(files) > MAX_PARTIES:
        raise ValueError("there are too many parties")
    parties = []
    for file in files:
        if file.suffix != suffix:
            continue
        folder.check_fetched(file)
        data = _read(file)
        if player.encode() not in data:  # A party's file also holds its chat, so few are parsed.
            continue
        party = parse_file(data)
        if party.get("ranks", {}).get(player) in _MEMBER_RANKS:
            parties.append(str(uuid.UUID(party.get("id"))))
    if len(parties) > 1:
        raise ValueError("the player is in several parties")
    return parties[0] if parties else player


def _load_first(files: list[Path], folder: ServerFolder) -> Progress:
    """Return the progress in the first of the files that exists, or raise OSError."""
    file = next((file for file in files if file.exists()), files[-1])
    folder.check_fetched(file)
    status = file.stat()
    return _load(file, (status.st_size, status.st_mtime_ns))


@functools.lru_cache(_CACHED_TEAMS)
def _load(file: Path, _stamp: tuple[int, int]) -> Progress:
    """Parse a team's file. The result is kept for follow-up questions, until the file changes."""
    team = parse_file(_read(file))
    return Progress(
        started=_numbers_by_id(team.get("started", {})),
        completed=_numbers_by_id(team.get("completed")),
        amounts=_numbers_by_id(team.get("task_progress", {})),
        repeatable_at=_numbers_by_id(team.get("repeatable", {})),
        is_locked=flag(team, "lock"),
        hides_rewards=flag(team, "rewards_blocked"),
    )


def _numbers_by_id(written: Any) -> dict[str, int]:
    """Return a table of numbers by id. Its keys are hexadecimal in SNBT, and decimal in JSON5."""
    is_decimal = all(key.isdecimal() for key in written) and any(len(key) != 16 for key in written)
    return {
        object_id(int(key) if is_decimal else key): int(value) for key, value in written.items()
    }


def _read(file: Path) -> bytes:
    """Return a file's content, or raise ValueError if it is empty, too large or no plain file."""
    if not file.is_file() or not 0 < file.stat().st_size <= MAX_PROGRESS_BYTES:
        raise ValueError(f"{file.name} is empty or too large")
    return file.read_bytes()
