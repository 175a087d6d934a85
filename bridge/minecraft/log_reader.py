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

_NO_LOG = N_("Cannot read the server's log, {path}. Start the server, or name its log with --log.")


@dataclass
class LogReader:
    path: Path
    game: Game
    config: Config
    events: EventBus
    wanted_words: list[Callable[[], Iterable[str]]] = field(default_factory=list)
    """A chat line is looked at only if it holds a word, case-folded, that one of these gives."""
    follower: Follower | None = None
    """Only the daemon has one."""

    async def catch_up(self) -> None:
        if self.follower:
            await self.follower.catch_up()

    def words(self) -> list[str] | None:
        if self.config.settings.debug_logging or self.events.is_heard(LogLine, PlayerChatted):
            return None
        return [*loglines.MARKERS, *(word for words in self.wanted_words for word in words())]

    def seconds_since_written(self) -> float | None:
        """Return None if it cannot be read."""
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
        self.follower = follower
        if problem := self._format_problem():
            log.warning("%s", problem)
        async for line in follower.lines():
            try:
                patterns = self.config.settings.chat_patterns
                has_styled_chat = self.game.chat_plugins.has_styled_chat
                entry = loglines.parse(
                    line.text,
                    line.text_before,
                    patterns,
                    has_styled_chat=has_styled_chat,
                    layout=follower.sample.layout,
                )
                is_typed = isinstance(entry, loglines.Typed)
                if is_typed and await self._is_restored(follower.file):
                    entry = loglines.PassedOver("the log was replaced while no server was running")
                if isinstance(entry, loglines.PassedOver):
                    pass_over(line.text, entry.why)
                # Waited for: while a listener has no room, later lines stay in the log.
                await self.events.emit_and_wait(entry)
                if not is_typed and self.events.is_heard(LogLine):
                    await self._emit_as_logged(line.text, follower)
            except Exception as error:  # One line must not cost the rest.
                report(error)

    def _format_problem(self) -> str | None:
        """Check the log's format, from the daemon's sample or else from one that is read now."""
        folder = self.game.folder
        with contextlib.suppress(OSError, LinkError):  # Other checks report these.
            sample = self.follower.sample if self.follower else LogSample.read(self.path, folder)
            if sample.has_unknown_format():
                return unknown_format(folder.where(self.path))
        return None

    async def _emit_as_logged(self, text: str, follower: Follower) -> None:
        file, layout = follower.file, follower.sample.layout
        if file.may_be_restored and (self.game.problem or await self._is_restored(file)):
            return
        roster = self.game.roster
        if line := loglines.as_logged(text, [*roster.online, *roster.arriving], layout):
            self.events.emit(line)

    async def _is_restored(self, file: LogFile) -> bool:
        """A log put back from a backup is full of old commands, and no server answers for it."""
        if file.may_be_restored:
            with contextlib.suppress(RconError):
                await self.game.roster.refresh()
                file.may_be_restored = False
        return file.may_be_restored


def pass_over(line: str, why: str) -> None:
    if log.isEnabledFor(logging.DEBUG):
        log.debug("Passed over, as %s: %s", why, shorten(mask_possible_keys(line), 300))
