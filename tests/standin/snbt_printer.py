"""Prints SNBT as `data get` does, and in the compact form of macros and error messages."""

import math
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from .nbt import Array, Byte, Compound, Float, Long, Short, Tag
from .versions import Version

MAX_ITEMS = 128
MAX_DEPTH = 64
FOLDED = "<...>"

Token = tuple[str, str | None]  # Text and its colour.

_SUFFIXES = {Byte: "b", Short: "s", int: "", Long: "L", Float: "f", float: "d"}
_BARE_KEY = re.compile(r"[A-Za-z0-9._+-]+")
_CONTROL_ESCAPES = {code: f"\\x{code:02X}" for code in range(32)} | {
    ord(char): f"\\{letter}" for char, letter in zip("\b\t\n\f\r", "btnfr", strict=True)
}


def pretty(tag: Tag, version: Version) -> str:
    return "".join(text for text, _ in tokens(tag, version))


def tokens(tag: Tag, version: Version, depth: int = 0) -> Iterator[Token]:
    """The pieces of text that the game prints a tag in. Paper counts them."""
    if isinstance(tag, str):
        yield from _quoted_tokens(quote(tag, version), "green")
    elif isinstance(tag, list | dict) and not (tag or isinstance(tag, Array)):
        brackets = "{}" if isinstance(tag, dict) else "[]"
        yield from _marks(*brackets) if version.since(26, 1) else _marks(brackets)
    elif isinstance(tag, dict):
        yield from [*_marks("{"), *_entry_tokens(tag, version, depth), *_marks("}")]
    elif isinstance(tag, list):
        yield from _marks("[", tag.letter, ";") if isinstance(tag, Array) else _marks("[")
        yield from [*_item_tokens(tag, version, depth), *_marks("]")]
    else:
        yield from [(_digits(tag), "gold"), (_SUFFIXES[type(tag)], "red")]


def compact(tag: Tag, version: Version) -> str:
    if isinstance(tag, str):
        return quote(tag, version)
    if isinstance(tag, dict):
        entries = (f"{_key(key, version)}:{compact(tag[key], version)}" for key in sorted(tag))
        return "{" + ",".join(entries) + "}"
    if isinstance(tag, list):
        prefix = f"{tag.letter};" if isinstance(tag, Array) else ""
        return f"[{prefix}{','.join(compact(item, version) for item in tag)}]"
    return _digits(tag) + _SUFFIXES[type(tag)]


def as_text(tag: Tag, version: Version) -> str:
    """A string as it is, and any other tag as compact SNBT."""
    return tag if isinstance(tag, str) else compact(tag, version)


def quote(text: str, version: Version) -> str:
    first_quote = re.search("['\"]", text)
    mark = "'" if first_quote and first_quote[0] == '"' else '"'
    escaped = text.replace("\\", "\\\\").replace(mark, "\\" + mark)
    return mark + (escaped.translate(_CONTROL_ESCAPES) if version.modern_snbt else escaped) + mark


def _marks(*texts: str) -> list[Token]:
    return [(text, None) for text in texts]


def _spaced(mark: str, version: Version) -> list[Token]:
    return _marks(mark, " ") if version.since(26, 1) else _marks(f"{mark} ")


def _quoted_tokens(quoted: str, color: str) -> list[Token]:
    return [(quoted[0], None), (quoted[1:-1], color), (quoted[0], None)]


def _entry_tokens(compound: Compound, version: Version, depth: int) -> Iterator[Token]:
    if depth >= MAX_DEPTH:
        yield FOLDED, "gray"
        return
    for index, key in enumerate(_in_hash_order(compound)):
        if index:
            yield from _spaced(",", version)
        shown = _key(key, version)
        yield from [(key, "aqua")] if shown == key else _quoted_tokens(shown, "aqua")
        yield from _spaced(":", version)
        yield from tokens(compound[key], version, depth + 1)


def _item_tokens(items: list[Tag], version: Version, depth: int) -> Iterator[Token]:
    # 26.x prints a long list whole and cuts only arrays. No reader should count on that.
    shown = [] if depth >= MAX_DEPTH and type(items) is list else items[:MAX_ITEMS]
    is_array = isinstance(items, Array)
    for index, item in enumerate(shown):
        if is_array:
            yield " ", None
        yield from tokens(item, version, depth + 1)
        if index < len(items) - 1:
            yield from _marks(",") if is_array else _spaced(",", version)
    if len(shown) < len(items):
        yield FOLDED, "gray"


def _key(key: str, version: Version) -> str:
    return key if _BARE_KEY.fullmatch(key) else quote(key, version)


def _in_hash_order(keys: Iterable[str]) -> list[str]:
    """The order of a Java HashMap, so that no reader comes to rely on the order of writing."""
    names = list(keys)
    buckets = 16
    while len(names) > buckets * 0.75:
        buckets *= 2

    def bucket(name: str) -> int:
        code = 0
        for char in name:
            code = (code * 31 + ord(char)) & 0xFFFFFFFF
        return (code ^ code >> 16) % buckets

    return sorted(names, key=bucket)


def _digits(number: float) -> str:
    """A number as Java prints it: the fewest digits that identify it, and `1.0E7` when large."""
    if isinstance(number, int):
        return str(int(number))
    if not math.isfinite(number):
        return str(Decimal(number))
    candidates = (f"{number:.{places}e}" for places in range(17))
    shortest = next(text for text in candidates if type(number)(float(text)) == number)
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(float(shortest))
    mantissa, exponent = shortest.split("e")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{int(exponent)}"
