"""The game loop: load, tick and scheduled functions, and the pause when nobody is online."""

import threading
import time
from typing import TYPE_CHECKING

from .source import CONSOLE, Source

if TYPE_CHECKING:
    from .game import Game

TICKS_PER_SECOND = 20


class Ticker:
    def __init__(self, game: "Game", is_automatic: bool) -> None:
        self._game = game
        self._is_automatic = is_automatic
        self._is_load_due = False
        self._empty_ticks = 0
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()

    def on_packs_loaded(self) -> None:
        """Load functions wait for the next tick, so on a paused server they do not run."""
        self._is_load_due = True
        if self._is_automatic and self._game.packs.names and not self._thread:
            self._stopping.clear()
            self._thread = threading.Thread(target=self._loop, name="Server thread", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if thread := self._thread:
            thread.join()
        self._thread = None
        self._empty_ticks = 0

    def tick(self) -> None:
        game = self._game
        with game.lock:
            if self._is_paused():
                return
            source = Source(game, CONSOLE)
            if self._is_load_due:
                self._is_load_due = False
                game.functions.run_quietly("#minecraft:load", source)
            game.functions.run_quietly("#minecraft:tick", source)
            world = game.world
            world.game_time += 1
            world.day_time += "advance_time" not in world.rules_off
            while due := [event for event in world.scheduled if event[0] <= world.game_time]:
                world.scheduled.remove(due[0])
                game.functions.run_quietly(due[0][1], source)

    def _is_paused(self) -> bool:
        game = self._game
        seconds = int(game.properties.get("pause-when-empty-seconds", 0))
        if seconds <= 0 or not game.version.since(1, 21, 2):
            return False
        self._empty_ticks = 0 if game.players else self._empty_ticks + 1
        if self._empty_ticks == seconds * TICKS_PER_SECOND:
            game.log.write(f"Server empty for {seconds} seconds, pausing")
            game.save()
        return self._empty_ticks >= seconds * TICKS_PER_SECOND

    def _loop(self) -> None:
        due = time.monotonic() + 1 / TICKS_PER_SECOND
        while not self._stopping.wait(due - time.monotonic()):
            with self._game.lock:
                if not self._game.packs.names:
                    self._thread = None
                    return
                self.tick()
            due = max(due + 1 / TICKS_PER_SECOND, time.monotonic())
