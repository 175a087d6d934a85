"""The entries of the plugin API, from its signatures and docstrings.

A mark on the page chooses a layout, and names what to show:

    plugin_api entry Bridge.ask             a heading, the text, the example and the parameters
    plugin_api table Bridge.tell Span       a row for each name, with a one-line example
    plugin_api table Db.*                   the same, for each public member of a class
    plugin_api fields Answer text model     a row for each field, or for all if none is named

A docstring has its text first. An `Args:` section may follow, and an `Example:` section is last.
"""

import importlib
import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cache
from pathlib import Path
from typing import NamedTuple

import bridge
from bridge.testing import MockServer
from tests.rigs.manual import table
from tests.rigs.manual.attribute_docs import body_of, docstrings_in, parse

_PACKAGE = Path(bridge.__file__).parent
_SECTIONS = re.compile(r"(?s)(?P<text>.*?)(\nArgs:\n(?P<args>.*?))?(\nExample:\n(?P<example>.*))?")
_PARAMETER = re.compile(r"(?ms)^    (\w+): (.*?)(?=^    \w|\Z)")


class Doc(NamedTuple):
    """The parts of a docstring."""

    text: str
    parameters: dict[str, str]
    example: str


def render(layout: str, *names: str) -> str:
    return {"entry": _entry, "table": _table, "fields": _fields}[layout](*names)


def expand(names: Iterable[str]) -> Iterator[str]:
    """Yield the names, with `Class.*` replaced by each public member of that class."""
    for name in names:
        owner, _, member = name.partition(".")
        if member == "*":
            members = _members_of(_find(owner))
            yield from (f"{owner}.{each}" for each in members if not each.startswith("_"))
        else:
            yield name


def doc_of(name: str) -> Doc:
    """Return the docstring of a public name, such as `Span` or `Bridge.tell`, in its parts."""
    owner, _, member = name.partition(".")
    found = _members_of(_find(owner))[member] if member else _top_level_docstring(owner)
    if not found:
        raise LookupError(f"{name} has no docstring.")
    parts = _SECTIONS.fullmatch(found).groupdict("")
    example = textwrap.dedent(parts["example"]).strip()
    return Doc(parts["text"].strip(), dict(_PARAMETER.findall(parts["args"])), example)


# Layouts


def _entry(name: str) -> str:
    doc = doc_of(name)
    paragraphs = [" ".join(paragraph.split()) for paragraph in doc.text.split("\n\n")]
    parts = [f"### `{_title(name)}`", *paragraphs, f"```python\n{doc.example}\n```"]
    if doc.parameters:
        defaults = _defaults(_find(name))
        rows = [(f"`{key}`", defaults[key], meaning) for key, meaning in doc.parameters.items()]
        parts.append(table(("Parameter", "Default", "Meaning"), rows))
    return "\n\n".join(parts)


def _table(*names: str) -> str:
    rows = []
    for name in expand(names):
        doc = doc_of(name)
        if "\n" in doc.example or doc.parameters:
            raise ValueError(f"{name} is too long for a row. Give it an entry of its own.")
        rows.append((f"`{_usage(name)}`", doc.text, f"`{doc.example}`"))
    return table(("API", "What it does", "Example"), rows)


def _fields(owner: str, *fields: str) -> str:
    kind = _find(owner)
    is_enum = issubclass(kind, Enum)
    shown = fields or (kind.__members__ if is_enum else kind.__annotations__)
    heading = f"{'Value' if is_enum else 'Field'} of `{owner}`"
    meanings = {field: doc_of(f"{owner}.{field}").text for field in shown}
    defaults = {} if fields or is_enum else _defaults(kind)
    if any(defaults.values()):
        rows = [(f"`{field}`", defaults[field], text) for field, text in meanings.items()]
        return table((heading, "Default", "Meaning"), rows)
    return table((heading, "Meaning"), [(f"`{field}`", text) for field, text in meanings.items()])


# Signatures


def _find(name: str) -> object:
    """Return the object with this public name, or None for an attribute of an instance."""
    owner, _, member = name.partition(".")
    found = MockServer if owner == "MockServer" else getattr(bridge, owner)
    return getattr(found, member, None) if member else found


def _title(name: str) -> str:
    """Return a name as a plugin writes it: `PlayerDb.get` is `player_db.get`."""
    owner, _, member = name.partition(".")
    if not member:
        return name
    variable = re.sub(r"\B(?=[A-Z])", "_", owner.removeprefix("Mock")).lower()
    return f"async for text in {variable}" if member == "__aiter__" else f"{variable}.{member}"


def _usage(name: str) -> str:
    """Return a name with its parameters, if it is a function, and with `await` if it needs that."""
    function = _find(name)
    if not inspect.isfunction(function) or name.endswith("__"):
        return _title(name)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    call = f"{_title(name)}{inspect.Signature(parameters)}"
    return f"await {call}" if inspect.iscoroutinefunction(function) else call


def _defaults(function: object) -> dict[str, str]:
    """Return each parameter's default value as Markdown, which is empty if it has none."""
    defaults = {}
    for name, parameter in inspect.signature(function).parameters.items():
        value = parameter.default
        shown = f"{type(value).__name__}.{value.name}" if isinstance(value, Enum) else repr(value)
        defaults[name] = "" if value is parameter.empty else f"`{shown}`"
    return defaults


# Docstrings


def _top_level_docstring(name: str) -> str:
    """Return the docstring of a class, a function or a type alias."""
    for statement in parse(_PACKAGE / "__init__.pyi").body:
        if statement.names[0].name == name:
            # A class may be defined elsewhere. A type alias does not know its own module.
            found = _find(name)
            module = found.__module__ if inspect.isclass(found) else f"bridge.{statement.module}"
            source = Path(inspect.getfile(importlib.import_module(module)))
            return docstrings_in(parse(source).body)[name]
    return inspect.getdoc(_find(name))


@cache
def _members_of(kind: type) -> dict[str, str]:
    """Return the docstring of each member of a class, including those that it inherits."""
    found = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("bridge."):
            found |= docstrings_in(body_of(base))
    return found
