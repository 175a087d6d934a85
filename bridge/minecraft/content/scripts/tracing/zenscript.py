"""Rewrites CraftTweaker's ZenScript as JavaScript, so that one tracer follows both.

No parser for ZenScript is published for Python, and the two differ little once types are dropped.
A bracket such as `<item:minecraft:stick>` becomes that text. What is not covered here, such as a
class, fails to parse, and its file is then known not to have been followed.
"""

import re

_COMMENT_OR_LITERAL = re.compile(
    r"""(?P<comment>//[^\n]*+|\#[^\n]*+|/\*.*?(?:\*/|\Z))
    |"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'
    |(?P<bracket><\w++:(?:\$\{[^{}\n]*+\}|[^<>\n`])*+>)""",
    re.VERBOSE | re.DOTALL,
)
# While the code is rewritten, a literal is held as its number between two of these.
_MARK = "\1"
_TYPE = r"[\w.]++(?:<[\w.,\s\[\]<>]{1,200}>)?(?:\[[\w.\[\]]{0,200}\])*\??"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\bimport\s[^;\n]*+;", ""),
        (rf"\bas\s+{_TYPE}", ""),
        (r"(?<=\w)<[\w.,\s\[\]<>]{1,200}>(?=\()", ""),
        (r"\b(?:public|private)\s+(?:static\s+)?", ""),
        (r"\b(?:val|var)\s+(?=\w)", "let "),
        (r"\b(?:global|static)\s+(?=\w)", "var "),
        (r"\b(\d++(?:\.\d++)?)[fFdDlL]\b", r"\1"),
        (r"~", "+"),
        (r"\.\.", " ^ "),  # A range becomes an operator whose result is unknown.
        (
            r"\bfor\s+(\w+)\s*,\s*(\w+)\s+in\b([^{;]{1,2000})\{",
            r"for (let [\1, \2] of Object.entries(\3)) {",
        ),
        (r"\bfor\s+(\w+)\s+in\b([^{;]{1,2000})\{", r"for (let \1 of \2) {"),
        (r"\b(if|while)\b([^{;]{1,2000})\{", r"\1 (\2) {"),
        (rf"([{{,]\s*+)({_MARK}[^:,{{}}\[\]()?;]{{1,200}}):", r"\1[\2]:"),
    )
]


def as_javascript(zenscript: str) -> str:
    """Return JavaScript that makes the same calls as a script in ZenScript."""
    literals: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        if found["comment"]:
            return " "
        literals.append(f"`{found[0]}`" if found["bracket"] else found[0])
        return f"{_MARK}{len(literals) - 1}{_MARK}"

    code = _COMMENT_OR_LITERAL.sub(set_aside, zenscript.replace(_MARK, ""))
    for pattern, replacement in _REWRITES:
        code = pattern.sub(replacement, code)
    return re.sub(rf"{_MARK}(\d+){_MARK}", lambda found: literals[int(found[1])], code)
