"""Parses tool calls that a model wrote as text, in the formats of the common chat templates."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from bridge.ai.replies.expected import Expected
from bridge.ai.replies.loose_json import Json, as_mapping, as_text
from bridge.ai.replies.marks import CALL_MARK

MAX_TEXT_CALLS_LENGTH = 65_536
"""Limit: The length of the tool calls that a model writes as plain text. The calls are not run, and
the next model is asked."""

NAME_KEYS = ("name", "tool_name", "tool", "function", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input", "tool_input")
WRAPPER_KEYS = ("tool_calls", "tool_call", "function_call", "function")
OTHER_KEYS = ("id", "tool_call_id", "type", "index")

_XML_CALL = re.compile(r'<[^<>/]{0,20}(?:function=|(?:function|invoke) name=)"?([^"<>]++)"?\s*+>')
_XML_CALL_END = re.compile(r"</[^<>]{0,20}(?:function|invoke|tool_call)>")
_XML_ARGUMENT = re.compile(
    r'<[^<>/]{0,20}param(?:eter)?(?:=| name=)"?([^"<>]++)"?[^<>]{0,40}>'
    r"|<arg_key>([^<>]+)</arg_key>\s*<arg_value>"
)
_XML_ARGUMENT_END = re.compile(r"</[^<>]{0,20}(?:param|parameter|arg_value)>")
_GEMMA_STRING = re.compile(r'(?s)(<\|"\|>|<escape>)(.*?)\1')
_BETWEEN_CALLS = re.compile(
    r"(?:[\s,;\])]|```\w*|\[(?:END_)?TOOL_(?:CALLS|REQUEST)\]|\[(?!\s*\{)|print\("
    r"|(?:function)?<[^<>]{1,40}>)*+"
)
_NAME = re.compile(r"(?:call:|to=)?([\w.-]+)(?::\w+)?")
_AFTER_NAME = re.compile(
    r"(?:\s|<[|｜](?!tool.call.end)[\w▁]+[|｜]>|\[CALL_ID\]\w*|\[ARGS\]|```"
    r"|commentary|analysis|json)*+"
)
_CALL_END = re.compile(r"</tool_call>|<[|｜]tool.call.end[|｜]>")
# A string that is not closed takes all the rest, or each later quote would read that again.
_BRACKET_OR_STRING = re.compile(r"""(?s)[(\[{}\])]|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?""")
_TOOL_NAME = re.compile(r"[\w.-]+")
_CONSTANTS = {"true": True, "false": False, "null": None}


class TextCall(NamedTuple):
    """A tool call that was parsed from a model's text."""

    name: str
    arguments: str
    """The arguments as a JSON object."""


def parse_calls(text: str, expected: Expected, *, allows_prose: bool = True) -> list[TextCall]:
    """Return the calls in text that starts with one, or none if any is broken or unfinished.

    Prose after a call is skipped, since a model cannot know the result yet.
    """
    if len(text) > MAX_TEXT_CALLS_LENGTH:
        return []
    try:
        if _XML_CALL.search(text):
            found = [*_xml_calls(text, expected)]
        else:
            quoted = _GEMMA_STRING.sub(lambda string: json.dumps(string[2]), text)
            found = [*_listed_calls(quoted, expected, allows_prose)]
        calls = [TextCall(expected.tool_name(name), _as_json(values)) for name, values in found]
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return []  # Python's parser raises the last two for deep nesting.
    return [*dict.fromkeys(calls)]


def is_call(data: object, expected: Expected) -> bool:
    """Return True if JSON that no mark introduces holds only tool calls."""
    calls = _unwrapped(data)
    return bool(calls) and all(_is_one_call(as_mapping(call), expected) for call in calls)


def _is_one_call(call: Json, expected: Expected) -> bool:
    """Return True if an object names an offered tool, or has a call's fields and no others."""
    name = call.get(_key_in(call, NAME_KEYS))
    arguments = call.get(_key_in(call, ARGUMENT_KEYS))
    if not isinstance(name, str):
        return False
    if expected.tool_name(name) in expected.tools:
        return arguments is not None or not expected.wants_json
    return (
        not expected.wants_json
        and bool(_TOOL_NAME.fullmatch(name))
        and (isinstance(arguments, dict) or as_text(arguments).startswith("{"))
        and call.keys() <= {*NAME_KEYS, *ARGUMENT_KEYS, *OTHER_KEYS}
        and ":" not in as_text(call.get("type"))  # A datapack's types have a namespace.
    )


def _key_in(call: Json, keys: tuple[str, ...]) -> str:
    """Return the first of these keys that the object has, or else the first of all."""
    return next((key for key in keys if key in call), keys[0])


def _xml_calls(text: str, expected: Expected) -> Iterator[tuple[str, object]]:
    """Read Qwen's `<function=f>`, Llama's, and the `<invoke name="f">` of DeepSeek and MiniMax."""
    _before, *pieces = _XML_CALL.split(text)
    for name, rest in zip(pieces[::2], pieces[1::2], strict=True):
        body, *after = _XML_CALL_END.split(rest, maxsplit=1)
        if body.lstrip().startswith("{"):
            yield name, _literal_at(body.lstrip(), 0)[0]
        elif after:
            yield name, _xml_arguments(body, name, expected)
        else:
            raise ValueError("the call has no end")


def _xml_arguments(body: str, tool: str, expected: Expected) -> dict[str, object]:
    """Read arguments that are written without quotes, so that the schema must give their type."""
    schemas = as_mapping(expected.tools.get(expected.tool_name(tool), {}).get("properties"))
    _before, *pieces = _XML_ARGUMENT.split(body)
    arguments: dict[str, object] = {}
    for key, glm_key, rest in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        name = (key or glm_key).strip()
        written = _XML_ARGUMENT_END.split(rest)[0].strip()
        arguments[name] = written
        if as_mapping(schemas.get(name)).get("type") != "string":
            try:
                arguments[name] = json.loads(
                    written.lower() if written in ("True", "False") else written
                )
            except ValueError:
                continue
    return arguments


def _listed_calls(
    text: str, expected: Expected, allows_prose: bool
) -> Iterator[tuple[str, object]]:
    """Read calls that are each a JSON object, or a name followed by its arguments."""
    at = 0
    while True:
        at = _skip(_BETWEEN_CALLS, text, at)
        if at >= len(text):
            return
        if text[at] in "{[":
            data, at = _literal_at(text, at)
            yield from map(_from_object, _unwrapped(data))
        elif named := _named_call(text, at, expected):
            name, arguments, at = named
            yield name, arguments
        elif not allows_prose:
            raise ValueError("it is not only calls")
        elif next_call := CALL_MARK.search(text, at + 1):
            at = next_call.start()
        else:
            return


def _named_call(text: str, start: int, expected: Expected) -> tuple[str, object, int] | None:
    """Return the name, the arguments and the end of a call such as `f{...}` or `f(a=1)`."""
    if not (name := _NAME.match(text, start)):
        return None
    at = _skip(_AFTER_NAME, text, name.end())
    if text.startswith("(", name.end()):
        end = closing_end(text, at)
        call = _parse_python(f"f{text[at:end]}")
        if not isinstance(call, ast.Call):
            raise ValueError("it is not a call")
        by_name = {key.arg: ast.literal_eval(key.value) for key in call.keywords}
        arguments = ast.literal_eval(call.args[0]) if call.args else by_name
        return name[1], arguments, end
    if text.startswith("{", at):
        return name[1], *_literal_at(text, at)
    is_glm = text.startswith("<arg_key>", at)
    closing = _CALL_END.search(text, at) if is_glm else _CALL_END.match(text, at)
    if closing:
        return name[1], _xml_arguments(text[at : closing.start()], name[1], expected), closing.end()
    if is_glm:
        raise ValueError("the call has no end")
    return None


def _unwrapped(data: object) -> list[Any]:
    """Return the calls in a list of them, or inside a wrapper such as `{"function": {...}}`."""
    if isinstance(data, list):
        return [call for item in data for call in _unwrapped(item)]
    inner = (as_mapping(data).get(key) for key in WRAPPER_KEYS)
    wrapped = next((one for one in inner if isinstance(one, dict | list)), None)
    return [data] if wrapped is None else _unwrapped(wrapped)


def _from_object(data: object) -> tuple[str, object]:
    """Return the name and the arguments of a call that is written as an object."""
    call = as_mapping(data)
    name_key = _key_in(call, NAME_KEYS)
    name = call.get(name_key)
    if not isinstance(name, str):
        raise ValueError("the call has no name")
    beside_name = {key: call[key] for key in call if key not in (name_key, *OTHER_KEYS)}
    arguments = call.get(_key_in(call, ARGUMENT_KEYS), beside_name) or {}
    return name, json.loads(arguments) if isinstance(arguments, str) else arguments


def _as_json(arguments: object) -> str:
    """Return a call's arguments as a JSON object, or raise ValueError if they are not one."""
    if not isinstance(arguments, dict):
        raise ValueError("the arguments have no names")
    return json.dumps(arguments, ensure_ascii=False)


def _literal_at(text: str, start: int) -> tuple[object, int]:
    """Return the JSON or Python value that starts here, and its end. Nothing is evaluated."""
    end = closing_end(text, start)
    try:
        return json.loads(text[start:end], strict=False), end
    except ValueError:
        return ast.literal_eval(_parse_python(text[start:end])), end


class _BareWords(ast.NodeTransformer):
    """Turns each bare word into a value, since Gemma writes keys without quotes."""

    def visit_Name(self, node: ast.Name) -> ast.Constant:
        return ast.Constant(_CONSTANTS.get(node.id, node.id))


def _parse_python(source: str) -> ast.expr:
    """Parse a Python expression without running it, and turn its bare words into values."""
    with warnings.catch_warnings(action="ignore"):  # Such as for an unknown escape.
        tree: ast.expr = _BareWords().visit(ast.parse(source, mode="eval").body)
    return tree


def closing_end(text: str, start: int) -> int:
    """Return the place after the bracket that closes the one at `start`."""
    depth = 0
    for found in _BRACKET_OR_STRING.finditer(text, start):
        if found[0] in "([{":
            depth += 1
        elif found[0] in ")]}":
            depth -= 1
        if not depth:
            return found.end()
    raise ValueError("a bracket is not closed")


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    """Return the place after what the pattern matches at `at`, or `at` if it does not match."""
    found = pattern.match(text, at)
    return found.end() if found else at
