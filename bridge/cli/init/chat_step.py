"""`dbwapi init` on chat: says what would keep it from being read, and offers another prefix."""

from collections.abc import Callable
from typing import Any

from bridge.cli.prompts import done, heading, say, warn
from bridge.cli.server import chat_checks
from bridge.cli.server.inspection import Inspection
from bridge.common.files import save_config
from bridge.common.i18n import _
from bridge.config.files import as_spelt, edit_toml


def set_up_chat(server: Inspection, agrees: Callable[[str], bool]) -> None:
    faults, prefixes = [*chat_checks.legibility(server)], chat_checks.stripped_prefixes(server)
    if faults or prefixes:
        heading("Chat")
    for fault in faults:
        warn(fault.text)
    if not prefixes:
        return
    warn(chat_checks.mark_is_taken(server))
    old, word = prefixes[0], prefixes[0][1:]
    say("Players can type {slash} or {doubled} as it is.", slash=f"/{word}", doubled=f"!{old}")
    if agrees(
        _("Use @{word} in place of {old}, with a fresh history and count?", word=word, old=old)
    ):
        save_config(server.paths.settings, edit_toml(server.config.settings_bytes(), _use_at_sign))
        server.config.read_settings()
        server.ask_bridge("reload")
        done("Saved. In chat it is now {prefix}.", prefix=f"@{word}")


def _use_at_sign(settings: dict[str, Any]) -> None:
    def renamed(prefix: str) -> str:
        return f"@{prefix.strip()[1:].lower()}" if prefix.strip().startswith("!") else prefix

    triggers = as_spelt(settings, "triggers")
    if triggers not in settings:
        settings[triggers] = [{"prefix": "!ai"}]
    for trigger in settings[triggers]:
        key = as_spelt(trigger, "prefix")
        trigger[key] = renamed(trigger[key])
    for section, listing in (
        ("triggers", "aliases"),
        ("actions", "triggers"),
        ("ranks", "triggers"),
    ):
        for block in settings.get(as_spelt(settings, section), ()):
            if (key := as_spelt(block, listing)) in block:
                block[key] = [*map(renamed, block[key])]
