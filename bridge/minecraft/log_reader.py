"""Turns the lines of the server's log into events."""

import contextlib
import logging
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from bridge.common.errors import LinkError, RconError
from bridge.common.i18n import N_, _
from bridge.common.secrets import mask_possible_keys
from bridge.common.tasks import report
from bridge.config.files import Config
from bridge.events import EventBus, PlayerChatted
from bridge.minecraft import loglines
from bridge.minecraft.follower import Follower
from bridge.minecraft.game import Game
from bridge.minecraft.log_sample import LogSample, unknown_format
from bridge.minecraft.logfile import LogFile
from bridge.minecraft.loglines import LogLine
from bridge.text.spans import shorten

log = logging.getLogger(__name__)

_NO_LOG = N_(
    "Cannot read the server's log, {path}. Start the server. If it writes its log to another file, "
    "give that file to dbwapi run with --log."
)


@dataclass
class LogReader:
    """Parses each new line of the log, and emits it as an event."""

    path: Path
    game: Game
    config: Config
    events: EventBus
    wanted_words: list[Callable[[], Iterable[str]]] = field(default_factory=list)
    """A chat line is parsed only if it contains a case-folded word that one of these returns."""
    follower: Follower | None = None
    """Only the daemon has a follower."""

    async def catch_up(self) -> None:
        """Wait until every line that is in the log now has been handled, if it is followed."""
        if self.follower:
            await self.follower.catch_up()

    def words(self) -> list[str] | None:
        """Return the words that make a line worth parsing, or None if every line is wanted."""
        if self.config.settings.debug_logging or self.events.has_listeners(LogLine, PlayerChatted):
            return None
        wanted = [word for get_words in self.wanted_words for word in get_words()]
        return [*loglines.MARKERS, *wanted]

    def seconds_since_written(self) -> float | None:
        """Return the seconds since the log was last written, or None if it cannot be read."""
        with contextlib.suppress(OSError):
            if os.access(self.path, os.R_OK):
                return max(0, time.time() - self.path.stat().st_mtime)
        return None

    def problem(self) -> str | None:
        """Return why the log's lines do not reach the bridge, or None if they do."""
        if problem := self.game.folder.problem:
            return str(problem)
        if self.seconds_since_written() is not None:
            return self._format_problem()
        message = _NO_LOG
        if self.game.folder.is_remote:
            message = N_("Cannot read the server's log, {path}. Start the server.")
        return _(message, path=self.game.folder.where(self.path))

    async def read(self, follower: Follower) -> None:
        """Emit an event for each line that the follower yields, until cancelled."""
        self.follower = follower
        if problem := self._format_problem():
            log.warning("%s", problem)
        async for line in follower.lines():
            try:
                patterns = self.config.settings.chat_patterns
                has_styled_chat = self.game.chat_plugins.has_styled_chat
                entry = loglines.parse(
                    line.text,
                    line.lines_before,
                    patterns,
                    has_styled_chat=has_styled_chat,
                    layout=follower.sample.layout,
                )
                is_typed = isinstance(entry, loglines.Typed)
                if is_typed and await self._is_restored(follower.file):
                    entry = loglines.SkippedLine("the log was replaced while no server was running")
                if isinstance(entry, loglines.SkippedLine):
                    log_skipped_line(line.text, entry.why)
                # Wait, so that while a listener has no room, later lines stay in the log.
                await self.events.emit_and_wait(entry)
                if not is_typed and self.events.has_listeners(LogLine):
                    await self._emit_log_line(line.text, follower)
            except Exception as error:  # One bad line must not stop the later ones.
                report(error)

    def _format_problem(self) -> str | None:
        """Return a message if the log's format is unknown, or else None.

        This uses the daemon's sample of the log, or else one that is read now.
        """
        folder = self.game.folder
        with contextlib.suppress(OSError, LinkError):  # Other checks report these.
            sample = self.follower.sample if self.follower else LogSample.read(self.path, folder)
            if sample.has_unknown_format():
                return unknown_format(folder.where(self.path))
        return None

    async def _emit_log_line(self, text: str, follower: Follower) -> None:
        """Emit a LogLine, unless a player may have typed it or the log is from a backup."""
        file = follower.file
        layout = follower.sample.layout
        if file.may_be_restored and (self.game.problem or await self._is_restored(file)):
            return
        roster = self.game.roster
        if line := loglines.as_logged(text, [*roster.online, *roster.arriving], layout):
            self.events.emit(line)

    async def _is_restored(self, file: LogFile) -> bool:
        """Return True if the log seems to have been restored from a backup.

        Such a log is full of old commands. It shows as a replaced file while no server answers.
        """
        if file.may_be_restored:
            with contextlib.suppress(RconError):
                await self.game.roster.refresh()
                file.may_be_restored = False
        return file.may_be_restored


def log_skipped_line(line: str, why: str) -> None:
    """Say in the debug log why a line was skipped, with anything like a key masked."""
    if log.isEnabledFor(logging.DEBUG):
        log.debug("Skipped a log line, because %s: %s", why, shorten(mask_possible_keys(line), 300))
