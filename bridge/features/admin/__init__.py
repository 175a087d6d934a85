"""The `/dbwapi` groups with which an admin runs the bridge, a file each."""

import logging
from functools import partial

from bridge.commands.parser.reader import quote
from bridge.common.i18n import N_
from bridge.common.text import Reply
from bridge.events import ModelDisabled, Trouble
from bridge.features.admin import ai, config, db, general, keyname, model
from bridge.host import Host

log = logging.getLogger(__name__)


def setup(host: Host) -> None:
    for group in (general, config, keyname, model, ai, db):
        host.add_commands(group.COMMANDS, host)
    if host.is_daemon:
        host.on(ModelDisabled, partial(_report_disabled, host))
        host.on(Trouble, lambda event: _tell_admins(host, Reply.error(event.text)))


async def _report_disabled(host: Host, event: ModelDisabled) -> None:
    message = N_("Disabled {model_id}: {reason}. Once that is mended: dbwapi model enable {quoted}")
    await _tell_admins(host, Reply.deny(message, **event._asdict(), quoted=quote(event.model_id)))


async def _tell_admins(host: Host, notice: Reply) -> None:
    log.warning("%s", notice.text)
    for player in list((await host.game.roster.refresh()).values()):
        if await host.permissions.is_admin(player):
            await host.game.tell(player, notice.spans)
