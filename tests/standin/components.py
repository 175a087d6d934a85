"""Text components: checked when a command is parsed, and turned into spans when it runs."""

import contextlib
import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from .data_holders import KINDS, read_holder
from .message import ANSI_COLORS, Span
from .nbt import Tag
from .nbt_path import read_path
from .player import NOT_IN_CHAT
from .reader import CommandError, CommandSyntaxError, Reader, namespaced
from .snbt_printer import as_text, tokens
from .snbt_reader import read_tag
from .source import Source
from .targets import read_entities, read_score_holder
from .versions import Version

T = TypeVar("T")

_FORMATS = ("bold", "italic", "underlined", "strikethrough", "obfuscated")
_HEX_COLOR = re.compile(r"#[0-9a-fA-F]{6}")
_ITEM_ID = re.compile(r"(?:[0-9a-z_.-]*:)?[0-9a-z_/.-]*")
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


class Translation(NamedTuple):
    key: str
    fallback: str

    def text_in(self, language: Mapping[str, str]) -> str:
        """Either text is a format string. With no arguments, it shows raw unless all is `%%`."""
        template = language.get(self.key, self.fallback)
        return template if "%" in template.replace("%%", "") else template.replace("%%", "%")


class Component(NamedTuple):
    content: "str | Translation | Lookup"
    style: dict[str, Any]
    children: "list[Component]"


Lookup = Callable[[Source], list[Component]]  # Content that waits until the command runs.


def _literal(text: str, **style: Any) -> Component:
    return Component(text, style, [])


def read_component(reader: Reader) -> Component:
    start = reader.cursor
    try:
        if reader.version.modern_snbt:
            value = read_tag(reader)
        else:
            value, reader.cursor = _JSON.raw_decode(reader.text, start)
        component = decode(value, reader.version)
        _check_items(component, reader)
        return component
    except (InvalidComponentError, json.JSONDecodeError) as error:
        raise reader.error(f"Invalid chat component: {error}", start) from None


def _check_items(component: Component, reader: Reader) -> None:
    if item := component.style.get("item"):
        why = None
        if item == "minecraft:air":
            why = "Item must not be minecraft:air"
        elif not reader.has_item(item):
            why = f"Unknown registry key in ResourceKey[minecraft:root / minecraft:item]: {item}"
        if why and not reader.version.modern_snbt:  # It has tried the older forms of a tooltip too.
            why = (
                "Failed to parse either. First: Failed to parse either. First: Not a JSON object: "
                f'"{item}"; Second: {why}; Second: No key value in '
                f'MapLike[{{"action":"show_item","contents":"{item}"}}]'
            )
        if why:
            raise InvalidComponentError(why)
    for child in component.children:
        _check_items(child, reader)


def decode(value: Any, version: Version) -> Component:
    if isinstance(value, str):
        return _literal(value)
    if type(value) is list:
        # The later parts are the first one's children, and so inherit its style.
        first, *rest = _decode_all(value, version)
        return Component(first.content, first.style, first.children + rest)
    if not isinstance(value, dict):
        raise InvalidComponentError(f"Not a string, list or object: {value!r}")
    if None in value.values():
        raise InvalidComponentError(f"null in {value!r}")
    children = _decode_all(value["extra"], version) if "extra" in value else []
    return Component(_decode_content(value, version), _decode_style(value, version), children)


def render(component: Component, source: Source, language: Mapping[str, str]) -> list[Span]:
    spans: list[Span] = []

    def visit(part: Component, inherited: dict[str, Any]) -> None:
        style = inherited | part.style
        if isinstance(style.get("hover"), Component):
            style["hover"] = "".join(span.text for span in render(style["hover"], source, language))
        if isinstance(part.content, Translation):
            spans.append(Span(part.content.text_in(language), translate=part.content.key, **style))
        elif not isinstance(part.content, str):
            with contextlib.suppress(CommandError):  # What is not there shows as nothing.
                for found in part.content(source):
                    visit(found, style)
        elif part.content:
            spans.append(Span(part.content, **style))
        for child in part.children:
            visit(child, style)

    visit(component, {})
    return spans


def _field(value: Any, key: str, kind: type = str) -> Any:
    if not isinstance(value, dict) or not isinstance(value.get(key), kind):
        raise InvalidComponentError(f"No {kind.__name__} '{key}' in {value!r}")
    return value[key]


def _flag(value: dict[str, Any], key: str, version: Version) -> bool:
    return key in value and bool(_field(value, key, int if version.modern_snbt else bool))


def _decode_all(values: Any, version: Version) -> list[Component]:
    if type(values) is not list or not values:
        raise InvalidComponentError(f"Not a list with contents: {values!r}")
    return [decode(value, version) for value in values]


def _decode_content(value: dict[str, Any], version: Version) -> str | Translation | Lookup:
    if "text" in value:
        return str(_field(value, "text"))
    if "translate" in value:
        key = _field(value, "translate")
        return Translation(key, _field(value, "fallback") if "fallback" in value else key)
    if "keybind" in value:
        return str(_field(value, "keybind"))
    if "score" in value:
        return _score(value["score"], version)
    if "selector" in value:
        return _selector(value, version)
    if "nbt" in value:
        return _nbt(value, version)
    raise InvalidComponentError(f"No content in {value!r}")


def _parse(text: str, read: Callable[[Reader], T], version: Version) -> T:
    try:
        return read(Reader(text, version))
    except CommandSyntaxError as error:
        raise InvalidComponentError(str(error)) from None


def _score(value: Any, version: Version) -> Lookup:
    holder = _parse(_field(value, "name"), read_score_holder, version)
    objective = _field(value, "objective")

    def look_up(source: Source) -> list[Component]:
        score = source.game.world.scoreboard.score(holder(source), objective)
        return [] if score is None else [_literal(str(score))]

    return look_up


def _selector(value: dict[str, Any], version: Version) -> Lookup:
    selector = _parse(_field(value, "selector"), read_entities, version)
    separator = decode(value.get("separator", {"text": ", ", "color": "gray"}), version)
    return lambda source: _join(
        [_literal(entity.display_name) for entity in selector.find(source)], separator
    )


def _nbt(value: dict[str, Any], version: Version) -> Lookup:
    kind = next((kind for kind in KINDS if kind in value), "storage")
    holder = _parse(_field(value, kind), lambda reader: read_holder(reader, kind), version)
    path = _parse(_field(value, "nbt"), read_path, version)
    separator = decode(value.get("separator", ", "), version)
    interpret, plain = _flag(value, "interpret", version), _flag(value, "plain", version)
    if interpret and plain and version.since(26, 1):
        raise InvalidComponentError("'interpret' and 'plain' flags can't be both on")

    def look_up(source: Source) -> list[Component]:
        tags = path.find(holder(source).read())
        if interpret:
            return _join([part for tag in tags if (part := _interpret(tag, source))], separator)
        return _join([_show(tag, plain, version) for tag in tags], separator)

    return look_up


def _show(tag: Tag, plain: bool, version: Version) -> Component:
    if not version.since(26, 1):
        return _literal(as_text(tag, version))
    # From 26.1 even a string is shown quoted and escaped. `plain` drops only the colours.
    parts = [
        _literal(text, color=color) if color and not plain else _literal(text)
        for text, color in tokens(tag, version)
    ]
    return Component("", {}, parts)


def _interpret(tag: Tag, source: Source) -> Component | None:
    version = source.game.version
    try:
        return decode(tag if version.modern_snbt else json.loads(as_text(tag, version)), version)
    except (InvalidComponentError, json.JSONDecodeError) as error:
        source.game.reject(as_text(tag, version), f"Failed to parse component: {error}")
        return None


def _join(parts: list[Component], separator: Component) -> list[Component]:
    return [piece for part in parts for piece in (separator, part)][1:]


def _decode_style(value: dict[str, Any], version: Version) -> dict[str, Any]:
    style: dict[str, Any] = {
        name: _flag(value, name, version) for name in _FORMATS if name in value
    }
    if "color" in value:
        style["color"] = color = _field(value, "color")
        if color not in ANSI_COLORS and not _HEX_COLOR.fullmatch(color):
            raise InvalidComponentError(f"Invalid color name: {color}")
    modern = version.modern_snbt
    click, hover = ("click_event", "hover_event") if modern else ("clickEvent", "hoverEvent")
    if click in value:
        style["click"] = _decode_click(value[click], modern)
    if hover in value:
        style |= _decode_hover(value[hover], version)
    return style


def _decode_click(event: Any, modern: bool) -> tuple[str, str]:
    action = _field(event, "action")
    if action not in _CLICK_KEYS:
        raise InvalidComponentError(f"Click action not allowed: {action}")
    key = _CLICK_KEYS[action] if modern else "value"
    value = str(_field(event, key, int if key == "page" else str))
    if key == "command" and NOT_IN_CHAT.search(value):
        raise InvalidComponentError(f"Disallowed chat character in {value!r}")
    if key == "url" and not re.fullmatch(r'(?i)https?://[^\s"<>\\^`{|}]+', value):
        raise InvalidComponentError(f"Not an http or https URI: {value}")
    return action, value


def _decode_hover(event: Any, version: Version) -> dict[str, Any]:
    """A part has one tooltip, so either kind replaces an inherited one of the other kind."""
    action = _field(event, "action")
    if action == "show_item":
        stack = event if version.modern_snbt else event.get("contents")
        item = stack if isinstance(stack, str) else _field(stack, "id")
        if not _ITEM_ID.fullmatch(item):
            raise InvalidComponentError(f"Not a valid resource location: {item}")
        return {"item": namespaced(item), "hover": None}
    if action != "show_text":
        raise InvalidComponentError(f"The stand-in has no hover action {action}")
    key = "contents" if "contents" in event and not version.modern_snbt else "value"
    return {"item": None, "hover": decode(event.get(key), version)}
