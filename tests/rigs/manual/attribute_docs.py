"""Reads the docstrings below a class's attributes, which Python does not keep."""

import ast
import inspect
import itertools

import msgspec

from tests.rigs.manual import table


def attribute_docs(owner: type) -> dict[str, str]:
    """Return the docstring of each attribute or enum member that has one, by its name."""
    (definition,) = ast.parse(inspect.getsource(owner)).body
    assert isinstance(definition, ast.ClassDef)
    docs = {}
    for statement, following in itertools.pairwise(definition.body):
        match statement, following:
            case (
                ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]),
                ast.Expr(ast.Constant(str(docstring))),
            ):
                docs[name] = docstring
    return docs


def struct_table(struct: type[msgspec.Struct], heading: str) -> str:
    """Return a table of a struct's fields, named as in a file. Each field needs a docstring."""
    docs = attribute_docs(struct)
    rows = [(f"`{one.encode_name}`", docs[one.name]) for one in msgspec.structs.fields(struct)]
    return table((heading, "Meaning"), rows)
