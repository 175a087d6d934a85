"""Shows settings, as text and as the data that forms are drawn from, with no plugin's secret."""

import re
from dataclasses import replace
from typing import Any

from bridge.commands.command import Sender
from bridge.commands.parser.reader import quote
from bridge.common.i18n import _
from bridge.common.secrets import MASK
from bridge.config.catalog import Kind, Setting, letters_and_dots
from bridge.config.typed_values import what_it_takes
from bridge.plugins.settings import PLUGINS
from bridge.text.spans import Part, Reply, Span, faint, shorten, styled, value

_LINE_WIDTH = 100
_SECRET_NAME = re.compile(r"(?i)key|token(?!s)|secret|pass|pwd|auth|credential|hook|dsn|\bpin\b")
_SWITCH = re.compile(r"(?i)true|false|on|off|yes|no")
_INNER_NAME = re.compile(r"""[{,]([^{,=:]*)[=:]""")
_SECRET_TEXT = re.compile(r"://|(?=[\w-]*\d)[\w-]{16}")


def details(sender: Sender, setting: Setting) -> Reply:
    """Return one setting with its meaning, or all that is in a section."""
    data = as_data(sender, setting)
    if setting.has_settings:
        reply = Reply.ok(value(setting.key), " ", faint(data["meaning"]), data=data)
        return reply.lines(summary_lines(sender, setting) or [[_("none")]])
    reply = Reply.ok(f"{setting.key}: ", value(as_text(data["value"])), data=data)
    reply = reply.line(data["meaning"])
    reply = reply.line(styled("Allowed values: {what}", what=Span(what_it_takes(setting))))
    if not setting.is_required:
        reply = reply.line(styled("Default: {value}", value=as_text(data["default"])))
    if setting.about.is_shell_only:
        reply = reply.line(
            faint(_("This setting cannot be changed from the game or the server console."))
        )
    return reply


def summary_lines(sender: Sender, section: Setting) -> list[list[Part]]:
    """Return a line for each setting in a section. A block's line has what is not the default."""
    lines: list[list[Part]] = []
    for setting in section.settings:
        if setting.kind is Kind.SECTION and section.kind is not Kind.BLOCKS:
            lines += summary_lines(sender, setting)
            continue
        shown = shown_value(sender, setting)
        if setting.kind is Kind.SECTION:
            shown = {f.name: f.value for f in setting.settings[1:] if f.value != f.default}
        elif setting.key == "blockedWords":
            shown = len(shown)  # Nobody wants to read them unasked.
        link = sender.link(f"config get {quote(setting.key)}", setting.key)
        text = shorten(" ".join(as_text(shown).split()), _LINE_WIDTH)
        lines.append([link, f": {text}"] if text else [link])
    return lines


def as_data(sender: Sender, setting: Setting) -> dict[str, Any]:
    """Return all that is known of a setting, as JSON data."""
    data = {
        "key": setting.key,
        "name": setting.name,
        "group": ".".join(setting.path[:-1]),
        "meaning": _(setting.about.meaning),
        "type": setting.kind.value,
        "min": setting.minimum,
        "max": setting.maximum,
        "choices": setting.choices,
        "default": None,
        "value": None,
        "isOptional": setting.is_optional,
        "isRequired": setting.is_required,
        "isShellOnly": setting.about.is_shell_only,
        "isSecret": False,
    }
    if setting.kind is Kind.BLOCKS:
        data["fields"] = [as_data(sender, field) for field in setting.item("*").settings]
    if setting.has_settings:
        return data | {"settings": [as_data(sender, inner) for inner in setting.settings]}
    is_secret = _is_hidden(sender, setting)
    default = setting.default and shown_value(sender, replace(setting, value=setting.default))
    return data | {"default": default, "value": shown_value(sender, setting), "isSecret": is_secret}


def shown_value(sender: Sender, setting: Setting) -> Any:
    """Return a setting's value, or stars if this sender must not see it."""
    return MASK if _is_hidden(sender, setting) else setting.value


def mask_plugin_value(key: str, typed: str) -> str:
    """Return a typed value as it may be logged. Any text for a plugin could be a secret."""
    is_number = re.fullmatch(r"-?[0-9.]{1,7}", typed.strip())
    is_text = not (is_number or _SWITCH.fullmatch(typed.strip()))
    return MASK if is_plugin_secret(key, typed) or (_is_for_plugin(key) and is_text) else typed


def is_plugin_secret(key: str, typed: str) -> bool:
    """Return True if a value that is typed for a plugin looks like a key or a password."""
    if not _is_for_plugin(key) or _SWITCH.fullmatch(typed.strip()):
        return False
    return _looks_secret(key.rpartition(".")[2], typed)


def _is_for_plugin(key: str) -> bool:
    return bool(re.match(r"plugins?\b", letters_and_dots(key)))


def _looks_secret(name: str, text: str) -> bool:
    """Judge a value by its setting's name, by the names in it if it is a table, and by its form."""
    inner_names = _INNER_NAME.findall(text) if text.lstrip().startswith(("{", "[")) else []
    return any(map(_SECRET_NAME.search, [name, *inner_names])) or bool(_SECRET_TEXT.search(text))


def as_text(setting: object) -> str:
    """Format a setting's value for one line."""
    match setting:
        case None:
            return _("not set")
        case "":
            return '""'
        case bool():
            return str(setting).lower()
        case float():
            return f"{setting:.12g}"
        case list() | tuple():
            return ", ".join(_item_as_text(item) for item in setting) or _("none")
        case dict():
            return ", ".join(f"{key} {as_text(inner)}" for key, inner in setting.items())
    return str(setting)


def _item_as_text(item: object) -> str:
    """Format one item of a list. A table, such as a trigger, is shown by its first value."""
    return as_text(next(iter(item.values()), None) if isinstance(item, dict) else item)


def _is_hidden(sender: Sender, setting: Setting) -> bool:
    """Return True if this setting's value must not be shown to this sender.

    A plugin does not say which of its settings are secret. So the log gets none of them but the
    switches, and the shell and the page get all but those that look like a secret.
    """
    shown = setting.value
    if setting.path[0] != PLUGINS.key or shown is None or isinstance(shown, bool):
        return False
    if sender.channel.is_through_log:
        return True
    return _looks_secret(setting.name, str(shown))
