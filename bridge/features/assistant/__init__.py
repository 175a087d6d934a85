"""The assistant behind `[[triggers]]`. Beyond this file and its settings, it is a plugin that
keeps to the public API."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bridge.common.i18n import _
from bridge.features.assistant import plugin
from bridge.features.assistant.settings import ACTIONS, TRIGGERS, small_token_limits
from bridge.host import Host
from bridge.minecraft.world import folders_in
from bridge.plugins.loader import PluginLoader, Source
from bridge.store.store import STORE_FOLDER


def setup(host: Host) -> None:
    folder = Path(__file__).parent
    host.add_settings(TRIGGERS, ACTIONS, defaults=folder / "default_settings.toml")
    host.add_check(partial(_unknown_models, host))
    host.add_check(lambda: small_token_limits(host.config.settings))
    host.add_check(partial(_conversations_in_other_worlds, host))
    source = Source(folder, plugin.setup, is_limited=False)
    host.shared(PluginLoader).finders.append(lambda: [source])


def _unknown_models(host: Host) -> Iterator[str]:
    for trigger in TRIGGERS.of(host.config.settings):
        for model in trigger.models:
            if not host.config.find_models(model):
                yield _(
                    "The trigger {prefix} prefers {model}, which is not in dbwapi model list.",
                    prefix=trigger.prefix,
                    model=model,
                )


def _conversations_in_other_worlds(host: Host) -> Iterator[str]:
    """They are moved when that world is next used. Until then it may be anyone's backup."""
    for world in folders_in(host.game.properties.world.parent):
        if os.access(folder := world / STORE_FOLDER / "assistant" / "players", os.F_OK):
            yield _(
                "{folder} holds private conversations. Delete it before you share that world.",
                folder=folder,
            )
