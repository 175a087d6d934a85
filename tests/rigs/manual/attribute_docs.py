"""Reads docstrings from the source, because Python does not keep those below attributes."""

import ast
import inspect
import itertools
from functools import cache
from pathlib import Path

import msgspec

from tests.rigs.manual import table


def attribute_docs(owner: type) -> dict[str, str]:
    """Return the docstring of each attribute or enum member that has one, by its name."""
    body = [
        each for each in body_of(owner) if isinstance(each, ast.Assign | ast.AnnAssign | ast.Expr)
    ]
    return {name: text for name, text in docstrings_in(body).items() if text}


def struct_table(struct: type[msgspec.Struct], heading: str) -> str:
    """Return a table of a struct's fields, named as in a file. Each field needs a docstring."""
    docs = attribute_docs(struct)
    rows = [(f"`{one.encode_name}`", docs[one.name]) for one in msgspec.structs.fields(struct)]
    return table((heading, "Meaning"), rows)


@cache
def parse(path: Path) -> ast.Module:
    return ast.parse(path.read_text("utf-8"))


def body_of(owner: type) -> list[ast.stmt]:
    """Return the statements of a class that is defined at the top level of its module."""
    module = parse(Path(inspect.getfile(owner)))
    classes = {each.name: each for each in module.body if isinstance(each, ast.ClassDef)}
    return classes[owner.__name__].body


def docstrings_in(body: list[ast.stmt]) -> dict[str, str]:
    """Return the docstring of each name that a module or a class defines, or "" if it has none."""
    found = {}
    for statement, following in itertools.pairwise([*body, None]):
        match statement:
            case ast.FunctionDef(name="__init__"):
                attributes = [each for each in statement.body if not _sets_local_variable(each)]
                found |= docstrings_in(attributes)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                found[statement.name] = ast.get_docstring(statement) or ""
            case ast.Assign([target]) | ast.AnnAssign(target):
                found[ast.unparse(target).removeprefix("self.")] = _as_docstring(following)
    return found


def _sets_local_variable(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and not ast.unparse(statement).startswith("self.")


def _as_docstring(statement: ast.stmt | None) -> str:
    match statement:
        case ast.Expr(ast.Constant(str(text))):
            return inspect.cleandoc(text)
    return ""
