"""The step of `dbwapi init` that warns of unreadable chat, and offers another prefix."""

import asyncio

from bridge.cli.init.context import InitContext
from bridge.cli.prompts import done, heading, say, warn
from bridge.cli.server import chat_checks
from bridge.common.i18n import _
from bridge.config.toml_edits import value_at, with_value

_KEYS_WITH_PREFIXES = (
    ("triggers", "prefix"),
    ("triggers", "aliases"),
    ("actions", "triggers"),
    ("ranks", "triggers"),
)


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
    say(
        "If you change nothing, players can type {slash} or {doubled}.",
        slash=f"/{word}",
        doubled=f"!{old}",
    )
    question = _(
        "Change the prefix from {old} to @{word}? Conversations and daily counts will start again.",
        word=word,
        old=old,
    )
    if context.agrees(question, default=False):
        asyncio.run(server.config.edit_settings(_use_at_sign))
        server.ask_bridge("reload")
        context.has_new_prefix = True
        done("Saved. Players now type {prefix} in chat.", prefix=f"@{word}")


def _use_at_sign(text: str) -> str:
    """Return the settings file's text with `@` in place of the `!` that starts any prefix."""
    if value_at(text, ("triggers",)) is None:
        text = with_value(text, ("triggers",), [{"prefix": "!ai"}])
    for section, key in _KEYS_WITH_PREFIXES:
        for index in range(len(value_at(text, (section,)) or ())):
            place = (section, index, key)
            if old := value_at(text, place):
                new = _renamed(old) if isinstance(old, str) else [*map(_renamed, old)]
                text = with_value(text, place, new)
    return text


def _renamed(prefix: str) -> str:
    """Return `@ai` for `!ai`, and any other prefix as it is."""
    return f"@{prefix.strip()[1:].lower()}" if prefix.strip().startswith("!") else prefix
