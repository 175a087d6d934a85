"""The assistant behind `[[triggers]]`. Beyond this file and its settings, it is a plugin that
keeps to the public API."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bridge.common.i18n import _
from bridge.features.assistant import plugin
from bridge.features.assistant.settings import ACTIONS, TRIGGERS, small_token_limits
from bridge.host import Host
from bridge.plugins.loader import PluginLoader, Source


def setup(host: Host) -> None:
    folder = Path(__file__).parent
    host.add_settings(TRIGGERS, ACTIONS, defaults=folder / "default_settings.toml")
    host.add_check(partial(_unknown_models, host))
    host.add_check(lambda: small_token_limits(host.config.settings))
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
