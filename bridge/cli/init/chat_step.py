"""The step of `dbwapi init` that warns of unreadable chat, and offers another prefix."""

from typing import Any

from bridge.cli.init.context import InitContext
from bridge.cli.prompts import done, heading, say, warn
from bridge.cli.server import chat_checks
from bridge.common.files import save_config
from bridge.common.i18n import _
from bridge.config.files import edit_toml
from bridge.config.toml_edits import existing_spelling


def set_up_chat(context: InitContext) -> None:
    """Warn if chat cannot be read. If a plugin strips a leading `!`, offer `@` in its place."""
    server = context.server
    faults = list(chat_checks.unreadable_chat(server))
    prefixes = chat_checks.stripped_prefixes(server)
    if faults or prefixes:
        heading("Chat")
    for fault in faults:
        warn(fault.text)
    if not prefixes:
        return
    warn(chat_checks.stripped_prefix_warning(server))
    old = prefixes[0]
    word = old[1:]
    say("Players can type {slash} or {doubled} as it is.", slash=f"/{word}", doubled=f"!{old}")
    question = _(
        "Use @{word} in place of {old}, with a fresh history and count?", word=word, old=old
    )
    if context.agrees(question, default=False):
        save_config(server.paths.settings, edit_toml(server.config.settings_bytes(), _use_at_sign))
        server.config.read_settings()
        server.ask_bridge("reload")
        context.has_new_prefix = True
        done("Saved. In chat it is now {prefix}.", prefix=f"@{word}")


def _use_at_sign(settings: dict[str, Any]) -> None:
    """Change `!` to `@` at the start of every trigger prefix in the settings document."""

    def renamed(prefix: str) -> str:
        return f"@{prefix.strip()[1:].lower()}" if prefix.strip().startswith("!") else prefix

    triggers = existing_spelling(settings, "triggers")
    if triggers not in settings:
        settings[triggers] = [{"prefix": "!ai"}]
    for trigger in settings[triggers]:
        key = existing_spelling(trigger, "prefix")
        trigger[key] = renamed(trigger[key])
    for section, listing in (
        ("triggers", "aliases"),
        ("actions", "triggers"),
        ("ranks", "triggers"),
    ):
        for block in settings.get(existing_spelling(settings, section), ()):
            if (key := existing_spelling(block, listing)) in block:
                block[key] = [*map(renamed, block[key])]
