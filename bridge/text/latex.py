"""Finds LaTeX formulas in a model's text, and writes simple ones as plain text."""

import functools
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pylatexenc.latex2text import LatexNodes2Text  # type: ignore[import-untyped]

MAX_FORMULA_LENGTH = 500
"""Limit: The length of a LaTeX formula in an answer. A longer formula is shown unchanged."""

_BODY = rf"{{1,{MAX_FORMULA_LENGTH}}}?"
_GROUP = r"\{(?:[^{}\n]|\{[^{}\n]{0,60}\}){0,120}\}"
_SIGNS = "times|cdot|div|approx|rightarrow|to|leq?|geq?|neq|pm"
FORMULA = re.compile(
    rf"\\\(([\s\S]{_BODY})\\\)"
    rf"|\\\[(?![\w ]*\\\])([\s\S]{_BODY})\\\]"  # Around plain words, these are escaped brackets.
    rf"|\$\$([^$]{_BODY})\$\$"
    # Prices have dollar signs too. So a formula has no space just inside its signs, no digit just
    # after them and no word after an opening number, or else it has a command in it.
    rf"|(?<![A-Za-z0-9$\\])\$(?![\s(]|\d[^$\\]{{0,100}}[^\W\d]{{2}})([^$\n]{_BODY})(?<![\s\\])\$(?![A-Za-z0-9$(])"
    rf"|(?<![A-Za-z0-9$\\])\$(?=[^$\n]{{0,100}}\\[a-z]{{2}})([^$\n]{_BODY})\$(?![0-9])"
    rf"|(?<![\w:\\])(\\(?:{_SIGNS})(?= )|\\(?:boxed|sqrt|text|d?frac{_GROUP}){_GROUP})"
)

# Commands that only affect the layout, or that pylatexenc lacks.
_SYNONYMS = {
    r"(?:\\left|\s*\\right|\\[Bb]igg?|\\displaystyle)(?![A-Za-z])\.?": "",
    r"\\(?:boxed|operatorname)(?=\{)": "",
    rf"(\\(?:{_SIGNS})) ": r"\1{} ",  # Otherwise the space would be lost.
    r"\\[dt]frac": r"\\frac",
    r"\\b?mod(?![A-Za-z])": " mod ",
    r"\^\{?\\circ\}?": "°",
    r"(?<!\\)%": r"\\%",  # A bare % would start a comment.
    r"([\^_])\{([^{}]*[-+*/ \\][^{}]*)\}": r"\1(\2)",
}
_COMMAND = re.compile(r"\\([A-Za-z]+)")
_ONE_TERM = re.compile(r"[\w.,]+|\([^()]*\)")


def as_plain_text(formula: str) -> str | None:
    """Convert a LaTeX formula to plain text.

    Return None for a formula that is not fully understood, since a part of it could mislead.
    """
    for pattern, replacement in _SYNONYMS.items():
        formula = re.sub(pattern, replacement, formula)
    if re.search(r"[\\{]", formula):
        converter = _converter()
        commands = set(_COMMAND.findall(formula)) - {"begin", "end"}
        if not all(map(converter.latex_context.get_macro_spec, commands)):
            return None
        try:
            formula = converter.latex_to_text(formula, tolerant_parsing=False)
        except Exception:  # On broken input the library raises many kinds besides its own.
            return None
    lines = (" ".join(line.split()) for line in re.split(r"\n(?= )", formula))
    return "\n".join(filter(None, lines))


@functools.cache
def _converter() -> "LatexNodes2Text":
    """Build the converter on first use, since few answers have a formula."""
    from pylatexenc import latex2text  # type: ignore[import-untyped]

    context = latex2text.get_default_latex_context_db()
    fraction = latex2text.MacroTextSpec("frac", _fraction)
    context.add_context_category("chat", macros=[fraction], prepend=True)
    keep_spaces = {"between-macro-and-chars": False, "between-latex-constructs": True}
    return latex2text.LatexNodes2Text(context, strict_latex_spaces=keep_spaces)


def _fraction(node: Any, l2tobj: "LatexNodes2Text") -> str:
    """Write a fraction with the brackets that it needs on one line. The library writes none."""
    parts = (l2tobj.nodelist_to_text([part]).strip() for part in node.nodeargd.argnlist)
    return "/".join(part if _ONE_TERM.fullmatch(part) else f"({part})" for part in parts)
