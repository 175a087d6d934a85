"""Starts the frontends of a running daemon, and stops them."""

import contextlib
import gc
import logging
from collections.abc import AsyncIterator

from bridge.app import App
from bridge.commands.access import is_admin
from bridge.common.tasks import Tasks
from bridge.common.text import Reply
from bridge.common.version import VERSION
from bridge.config.keynames import Model
from bridge.frontends.chat import ChatFrontend
from bridge.frontends.datapack import service as datapack
from bridge.frontends.gateway import service as gateway
from bridge.frontends.shell import serve_shells
from bridge.minecraft.follower import Follower
from bridge.minecraft.properties import Overrides
from bridge.parser.reader import quote

log = logging.getLogger(__name__)

_LAST_ANSWERS_SECONDS = 1


@contextlib.asynccontextmanager
async def serving(app: App, overrides: Overrides) -> AsyncIterator[None]:
    core, frontends = app.core, Tasks()
    core.config.on_change.append(lambda: _set_log_level(app))
    _set_log_level(app)
    core.ai.connect()  # Now, so that the first player to ask does not wait for it.
    core.ai.failover.on_disabled.append(lambda *why: core.tasks.start(_tell_admins(app, *why)))
    for warning in core.config.warnings():
        log.warning("%s", warning)

    chat = ChatFrontend(core, app.runner, app.plugins)
    log_path = overrides.log or core.paths.log
    with contextlib.closing(Follower(log_path, chat.words)) as follower:
        async with serve_shells(core.paths, app.runner), gateway.serve(core):
            frontends.keep_running(lambda: chat.follow(follower))
            frontends.keep_running(core.game.keep_connected)
            frontends.keep_running(lambda: datapack.serve(core))
            gc.freeze()  # Else each full collection pauses chat to look over all that was imported.
            log.info("AI DataBase wAPI bridge %s is ready, following %s", VERSION, log_path)
            try:
                yield
            finally:
                await frontends.cancel()
                core.ai.stop()  # So that whoever is waiting for an answer is told.
                await chat.launcher.in_progress.finish(_LAST_ANSWERS_SECONDS)
                await chat.launcher.in_progress.cancel()


def _set_log_level(app: App) -> None:
    is_debugging = app.core.config.settings.debug_logging
    # Only our own: httpx would log each URL, query and all.
    logging.getLogger("bridge").setLevel(logging.DEBUG if is_debugging else logging.INFO)


async def _tell_admins(app: App, model: Model, reason: str) -> None:
    notice = Reply.error(
        f"Disabled {model.id}: {reason}. Once that is mended: dbwapi model enable {quote(model.id)}"
    )
    log.warning("%s", notice.text)
    for player in list((await app.core.game.roster.refresh()).values()):
        if await is_admin(app.core, player):
            await app.core.game.tell(player, notice.spans)
