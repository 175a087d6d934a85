"""Text components: checked when a command is parsed, and turned into spans when it runs."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from .message import ANSI_COLORS, Span
from .reader import Reader
from .snbt_reader import read_tag
from .source import Source
from .versions import Version

_FORMATS = ("bold", "italic", "underlined", "strikethrough", "obfuscated")
_HEX_COLOR = re.compile(r"#[0-9a-fA-F]{6}")
_NOT_IN_CHAT = re.compile(r"[\x00-\x1f\x7f§]")
_JSON = json.JSONDecoder()

# For each click action, the key that holds its value from 1.21.5. Before, it is always "value".
_CLICK_KEYS = {
    "open_url": "url",
    "run_command": "command",
    "suggest_command": "command",
    "change_page": "page",
    "copy_to_clipboard": "value",
}


class InvalidComponentError(Exception):
    pass


class Component(NamedTuple):
    # Literal text, or a look-up that waits until the command runs.
    content: "str | Callable[[Source], list[Component]]"
    style: dict[str, Any]
    children: "list[Component]"


def literal(text: str, **style: Any) -> Component:
    return Component(text, style, [])


def read_component(reader: Reader) -> Component:
    start = reader.cursor
    try:
        if reader.version.modern_snbt:
            value = read_tag(reader)
        else:
            value, reader.cursor = _JSON.raw_decode(reader.text, start)
        return decode(value, reader.version)
    except (InvalidComponentError, json.JSONDecodeError) as error:
        raise reader.error(f"Invalid chat component: {error}", start) from None


def decode(value: Any, version: Version) -> Component:
    if isinstance(value, str):
        return literal(value)
    if type(value) is list:
        # The later parts are the first one's children, and so inherit its style.
        first, *rest = _decode_all(value, version)
        return Component(first.content, first.style, first.children + rest)
    if not isinstance(value, dict):
        raise InvalidComponentError(f"Not a string, list or object: {value!r}")
    if None in value.values():
        raise InvalidComponentError(f"null in {value!r}")
    children = _decode_all(value["extra"], version) if "extra" in value else []
    return Component(_decode_content(value), _decode_style(value, version), children)


def render(component: Component, source: Source) -> list[Span]:
    spans: list[Span] = []

    def visit(part: Component, inherited: dict[str, Any]) -> None:
        style = inherited | part.style
        if isinstance(style.get("hover"), Component):
            style["hover"] = plain_text(style["hover"], source)
        if not isinstance(part.content, str):
            for found in part.content(source):
                visit(found, style)
        elif part.content:
            spans.append(Span(part.content, **style))
        for child in part.children:
            visit(child, style)

    visit(component, {})
    return spans


def plain_text(component: Component, source: Source) -> str:
    return "".join(span.text for span in render(component, source))


def field(value: Any, key: str, kind: type = str) -> Any:
    if not isinstance(value, dict) or not isinstance(value.get(key), kind):
        raise InvalidComponentError(f"No {kind.__name__} '{key}' in {value!r}")
    return value[key]


def flag(value: dict[str, Any], key: str, version: Version) -> bool:
    return key in value and bool(field(value, key, int if version.modern_snbt else bool))


def _decode_all(values: Any, version: Version) -> list[Component]:
    if type(values) is not list or not values:
        raise InvalidComponentError(f"Not a list with contents: {values!r}")
    return [decode(value, version) for value in values]


def _decode_content(value: dict[str, Any]) -> str:
    if "text" in value:
        return str(field(value, "text"))
    if "translate" in value:  # With no language files, every key is one that a client lacks.
        return str(field(value, "fallback" if "fallback" in value else "translate"))
    if "keybind" in value:
        return str(field(value, "keybind"))
    raise InvalidComponentError(f"No content in {value!r}")


def _decode_style(value: dict[str, Any], version: Version) -> dict[str, Any]:
    style: dict[str, Any] = {name: flag(value, name, version) for name in _FORMATS if name in value}
    if "color" in value:
        style["color"] = color = field(value, "color")
        if color not in ANSI_COLORS and not _HEX_COLOR.fullmatch(color):
            raise InvalidComponentError(f"Invalid color name: {color}")
    modern = version.modern_snbt
    click, hover = ("click_event", "hover_event") if modern else ("clickEvent", "hoverEvent")
    if click in value:
        style["click"] = _decode_click(value[click], modern)
    if hover in value:
        style["hover"] = _decode_hover(value[hover], version)
    return style


def _decode_click(event: Any, modern: bool) -> tuple[str, str]:
    action = field(event, "action")
    if action not in _CLICK_KEYS:
        raise InvalidComponentError(f"Click action not allowed: {action}")
    key = _CLICK_KEYS[action] if modern else "value"
    value = str(field(event, key, int if key == "page" else str))
    if key == "command" and _NOT_IN_CHAT.search(value):
        raise InvalidComponentError(f"Disallowed chat character in {value!r}")
    if key == "url" and not re.fullmatch(r'(?i)https?://[^\s"<>\\^`{|}]+', value):
        raise InvalidComponentError(f"Not an http or https URI: {value}")
    return action, value


def _decode_hover(event: Any, version: Version) -> Component:
    action = field(event, "action")
    if action != "show_text":
        raise InvalidComponentError(f"The stand-in has no hover action {action}")
    key = "contents" if "contents" in event and not version.modern_snbt else "value"
    return decode(event.get(key), version)
