"""The table of the words that players type after a prefix, from `Keyword` and its translations."""

import ast
import inspect
import itertools

from bridge.common.i18n import language_names, languages, spellings
from bridge.conversations.keywords import Keyword
from tests.rigs.manual import table


def render() -> str:
    meanings = _docstrings()
    rows = [
        (*(_ways_to_type(keyword, code) for code in languages()), meanings[keyword.name])
        for keyword in Keyword
    ]
    return table((*(language_names(code)[0] for code in languages()), "What it does"), rows)


def _ways_to_type(keyword: Keyword, code: str) -> str:
    return ", ".join(f"`{word}`" for word in spellings(keyword, code))


def _docstrings() -> dict[str, str]:
    """Return the docstring below each member of `Keyword`, by the member's name."""
    (definition,) = ast.parse(inspect.getsource(Keyword)).body
    assert isinstance(definition, ast.ClassDef)
    docstrings = {}
    for statements in itertools.pairwise(definition.body):
        match statements:
            case ast.Assign([ast.Name(name)]), ast.Expr(ast.Constant(str(docstring))):
                docstrings[name] = docstring
    return docstrings
