"""Parses JavaScript, and reads the nodes of its tree."""

import re

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

FUNCTIONS = ("arrow_function", "function_expression", "method_definition")

_JAVASCRIPT = Language(tree_sitter_javascript.language())


def parse(text: str) -> Node:
    """Return the tree of a script. One with mistakes still has a tree, whose `has_error` is set."""
    return Parser(_JAVASCRIPT).parse(text.encode()).root_node


def source_of(node: Node) -> str:
    """Return a node as it is written."""
    return (node.text or b"").decode()


def parts_of(node: Node) -> list[Node]:
    """Return a node's children, without punctuation and comments."""
    return [child for child in node.named_children if child.type != "comment"]


def part(node: Node, name: str) -> Node:
    """Return the child that has a role. Raises LookupError if a mistake has left it out."""
    child = node.child_by_field_name(name)
    if child is None:
        raise LookupError(name)
    return child


def unescaped(node: Node) -> str:
    """Return the text that a piece of a string literal stands for."""
    return re.sub(r"\\(.)", r"\1", source_of(node))
