"""The tables of a datapack's request fields, response fields and error codes."""

import msgspec

from bridge.features.datapack import messages
from tests.rigs.manual import table
from tests.rigs.manual.attribute_docs import attribute_docs


def render(*class_names: str) -> str:
    """Return one table of what these classes of `messages` declare, without what they inherit."""
    owners = [getattr(messages, name) for name in class_names]
    rows = [
        (f"`{name}`", meaning + _default_of(owner, name))
        for owner in owners
        for name, meaning in attribute_docs(owner).items()
    ]
    return table(("Code" if owners == [messages.ErrorCode] else "Field", "Meaning"), rows)


def _default_of(owner: type, name: str) -> str:
    """Return a sentence that says if a request's field is required, or has a default number."""
    if not issubclass(owner, msgspec.Struct):
        return ""
    (field,) = (one for one in msgspec.structs.fields(owner) if one.name == name)
    if field.required:
        return " This field is required."
    is_number = isinstance(field.default, int) and field.default != 0
    return f" The default is {field.default}." if is_number else ""
