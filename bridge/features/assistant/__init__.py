"""The assistant: the personas of `[[triggers]]`, which players ask in chat.

Apart from this file and its settings, it is a plugin that uses only the public API.
"""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bridge.common.i18n import _, duration
from bridge.common.problems import Problem
from bridge.conversations.expiry import expire_hourly
from bridge.conversations.memory import Memory
from bridge.conversations.personas import Personas
from bridge.features.assistant import plugin
from bridge.features.assistant.limits import server_limits
from bridge.features.assistant.settings import (
    ACTIONS,
    RANKS,
    TRIGGERS,
    Trigger,
    forms_of,
    small_token_limits,
)
from bridge.features.assistant.visitors import visitor_limits
from bridge.host import Host
from bridge.minecraft.world import folders_in
from bridge.plugins.api import Bridge
from bridge.plugins.loader import PluginLoader, Source
from bridge.store.store import STORE_FOLDER


def setup(host: Host) -> None:
    """Declare the assistant's settings and checks, and offer it to the plugin loader."""
    folder = Path(__file__).parent
    host.add_settings(TRIGGERS, RANKS, ACTIONS, defaults=folder / "default_settings.toml")
    host.add_check(partial(_unknown_models, host))
    host.add_check(lambda: small_token_limits(host.config.settings))
    host.add_check(partial(_conversations_in_other_worlds, host))
    host.add_obstacle(Problem.ASSISTANT, partial(_first_obstacle, host, stops_all=True))
    host.add_obstacle(Problem.SOME, partial(_first_obstacle, host, stops_all=False))
    host.on_start(lambda: expire_hourly(host.shared(Memory).expire))
    set_up = partial(_set_up_plugin, host)
    source = Source("assistant", folder, set_up, is_limited=False, reads=TRIGGERS.of)
    host.shared(PluginLoader).finders.append(lambda: [source])


def _set_up_plugin(host: Host, bridge: Bridge) -> None:
    """Set up the plugin, and offer its daily limits for players on other servers."""
    plugin.setup(bridge)
    host.shared(Personas).visitor_limits = partial(visitor_limits, bridge)


def _unknown_models(host: Host) -> Iterator[str]:
    """Yield a warning for each model that a trigger or a rank names but that is not set up."""
    for trigger in TRIGGERS.of(host.config.settings):
        forms = forms_of(trigger, host.config.settings)
        for model in dict.fromkeys(model for form in forms for model in form.models):
            if not host.config.find_models(model):
                yield _(
                    "The persona {prefix} is set to use {model}, but there is no such model. "
                    "Check the name with dbwapi model list.",
                    prefix=trigger.prefix,
                    model=model,
                )


def _first_obstacle(host: Host, *, stops_all: bool) -> str | None:
    """Return why a persona cannot answer. `stops_all` selects a total or a partial outage."""
    settings = host.config.settings
    forms = [form for trigger in TRIGGERS.of(settings) for form in forms_of(trigger, settings)]
    obstacles = [_obstacle(host, form) for form in forms]
    if all(obstacles) != stops_all:
        return None
    return next(filter(None, obstacles), None)


def _obstacle(host: Host, trigger: Trigger) -> str | None:
    """Return why this persona cannot answer, though another might."""
    config = host.config
    for limit in filter(host.ledger.has_run_out, server_limits(trigger)):
        return _(
            "{prefix} has used up {setting} for today. Raise that setting, or wait {wait}.",
            prefix=trigger.prefix,
            setting="serverDailyTokens" if limit.unit == "tokens" else "serverDailyLimit",
            wait=duration(host.ledger.until_reset(limit)),
        )
    own = [model for name in trigger.models for model in config.find_models(name)]
    patience = config.settings.retry_wait_seconds
    if trigger.only_models and not host.ai.outage(patience) and host.ai.outage(patience, own):
        return _(
            "{prefix} may only use its own models (onlyModels is on), and none of them "
            "can answer. To see why, run dbwapi model list.",
            prefix=trigger.prefix,
        )
    return None


def _conversations_in_other_worlds(host: Host) -> Iterator[str]:
    """Yield a warning for each unused world that still holds private conversations.

    They are moved out when that world is next used. Until then it may be anyone's backup.
    """
    for world in folders_in(host.game.properties.world.parent):
        folder = world / STORE_FOLDER / "assistant" / "players"
        if os.access(folder, os.F_OK):
            yield _(
                "{folder} holds private conversations. Delete it before you share that world.",
                folder=folder,
            )
