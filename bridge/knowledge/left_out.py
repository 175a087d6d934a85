"""Tells an admin that a file is left out."""

from bridge.common.i18n import _


def say_left_out(name: str, problem: str) -> str:
    """Return a sentence on why a file is left out, with no full stop after a question mark."""
    text = _("{name} is left out: {problem}.", name=name, problem=problem)
    return text[:-1] if problem.endswith(("?", "？")) else text
