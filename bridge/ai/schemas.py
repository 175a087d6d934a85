"""Checks JSON from a model against the schema that it was given."""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, cast

import msgspec

from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import _

_MOST_STARTS = 20
"""Limit: The opening brackets in an answer from which the bridge tries to read JSON, since each try
may read to the end of the text. If none of them starts suitable JSON, the answer does not fit the
schema."""


class Field(NamedTuple):
    """One value of a shape that is written as a dict, and not as a type.

    Example:
        await bridge.request_ai("Roll a die.", shape={"roll": Field(int, 1, 6)})
    """

    kind: type | tuple[str, ...]
    """`int`, `float`, `bool`, `str`, or the words to choose from."""
    least: float | None = None
    """The lowest number that is allowed."""
    most: float | None = None
    """The highest number that is allowed, or for text the greatest length."""
    description: str = ""
    """What the model is told about this value."""

    def as_type(self) -> Any:
        """Return the field as an annotated type, from which msgspec makes a schema and a check."""
        about: Any = partial(msgspec.Meta, description=self.description or None)
        if isinstance(self.kind, tuple):  # Gemini wants a type beside the choices.
            return Annotated[Literal[self.kind], about(extra_json_schema={"type": "string"})]
        if self.kind is str:
            return Annotated[str, about(max_length=self.most)]
        return Annotated[self.kind, about(ge=self.least, le=self.most)]


class Schema:
    """The shape that a model's JSON must have.

    It is made from a type, such as a dataclass; a dict of names and Fields; or a JSON Schema.
    """

    def __init__(self, kind: object) -> None:
        self.json: Mapping[str, Any]
        self._check: Callable[[Any], Any]
        if isinstance(kind, dict) and kind and all(isinstance(f, Field) for f in kind.values()):
            fields = {name: field.as_type() for name, field in kind.items()}
            kind = cast(Any, TypedDict)("Fields", fields)
        try:
            if isinstance(kind, dict):
                self.json = kind
                self._check = _schema_checker(kind)
            else:
                self.json = _inline_root(msgspec.json.schema(kind))
                self._check = lambda data: msgspec.convert(data, kind)
        except (TypeError, ValueError) as error:
            message = _(
                "The schema must be a JSON Schema, or a Python type that can be written as JSON: "
                "{error}",
                error=error,
            )
            raise AiError(AiErrorKind.BAD_REQUEST, message) from None

    @property
    def instruction(self) -> str:
        """The sentence that asks a model for JSON of this shape."""
        schema = json.dumps(self.json, ensure_ascii=False)
        return f"Reply with one JSON value and nothing else. It must fit this JSON Schema: {schema}"

    def read(self, text: str) -> Any:
        """Return the first value in the text that fits, or raise ValueError saying what is off.

        Models wrap JSON in prose and code fences, whatever they are told.
        """
        starts = [found.start() for found in re.finditer(r"[{\[]", text)][:_MOST_STARTS]
        problem = None
        read_up_to = 0
        for start in starts:
            if start >= read_up_to:  # A value inside one that did not fit is no answer either.
                try:
                    data, read_up_to = _DECODER.raw_decode(text, start)
                    return self._check(data)
                except (ValueError, RecursionError, msgspec.ValidationError) as error:
                    problem = problem or str(error)
        bare = re.sub(r"^```\w*|```$", "", text.strip()).strip()
        try:
            return self._check(_scalar(bare))
        except (ValueError, msgspec.ValidationError) as error:
            raise ValueError(problem or str(error)) from None


def _refuse_constant(name: str) -> float:
    """Raise ValueError for NaN or Infinity, which Python's parser would accept."""
    raise ValueError(f"{name} is not a JSON number")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def _scalar(text: str) -> object:
    """Parse text as JSON, or else return it as it is, since models often leave out the quotes."""
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return text


def refuse_outside_links(schema: object) -> None:
    """Raise ValueError for a `$ref` to outside the schema, which a checker or server may fetch."""
    if re.search(r'(?<!\\)"\$ref": "[^#]', json.dumps(schema)):
        raise ValueError("A `$ref` must point within its own schema, starting with #")


def _inline_root(schema: dict[str, Any]) -> dict[str, Any]:
    """Replace a top-level `$ref` with its target. A tool's parameters must be an object."""
    if "$ref" not in schema:
        return schema
    root: dict[str, Any] = schema["$defs"][schema["$ref"].rpartition("/")[2]]
    return root | {"$defs": schema["$defs"]} if '"$ref"' in json.dumps(root) else root


def _schema_checker(schema: dict[str, Any]) -> Callable[[Any], Any]:
    """Compile a JSON Schema into a function that returns valid data, and raises for the rest."""
    import fastjsonschema  # Only a shape given as a JSON Schema needs it.

    refuse_outside_links(schema)
    checker: Callable[[Any], Any] = fastjsonschema.compile(schema)
    return checker
