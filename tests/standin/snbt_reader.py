"""Reads SNBT, in the grammar of 1.21.4 and before or in that of 1.21.5 and after."""

import math
import re
import sys

from .nbt import BITS, Byte, ByteArray, Compound, Float, IntArray, Long, LongArray, Short, Tag, wrap
from .reader import Reader

MAX_DEPTH = 140  # The game's is 512, which Python's own stack would not survive.

_ARRAYS = {f"{array.letter};": array for array in (ByteArray, IntArray, LongArray)}
_ARRAY_PREFIX = re.compile(r"[BIL];")
# A short cut for what most of a tellraw is. Benchmarks time the bridge through this reader.
_PLAIN_ENTRY = re.compile(r'"(\w+)":(?:"([^"\\]*)")?')
_INTEGER_KINDS = {"b": Byte, "s": Short, "": int, "i": int, "l": Long}
_INTEGER = re.compile(r"([-+]?(?:0|[1-9][0-9]*))([bsl]?)")
_MODERN_INTEGER = re.compile(r"([-+]?(?:0x[0-9a-f_]+|0b[01_]+|0|[1-9][0-9_]*))([bsil]?)")
_DECIMAL = re.compile(r"([-+]?(?:[0-9]+\.?|[0-9]*\.[0-9]+)(?:e[-+]?[0-9]+)?)([fd]?)")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_ESCAPES = dict(zip("bfnrst\\'\"", "\b\f\n\r \t\\'\"", strict=True))


def read_compound(reader: Reader, depth: int = 0) -> Compound:
    reader.expect("{")
    return dict(reader.items("}", lambda reader: _read_entry(reader, depth)))


def read_tag(reader: Reader, depth: int = 0) -> Tag:
    if depth > MAX_DEPTH:
        raise reader.error("Resulting NBT too deeply nested")
    reader.skip_space()
    match reader.peek():
        case '"' | "'":
            return _read_string(reader)
        case "{":
            return read_compound(reader, depth + 1)
        case "[":
            return _read_list(reader, depth + 1)
    return _read_unquoted(reader)


def _read_entry(reader: Reader, depth: int) -> tuple[str, Tag]:
    if plain := _PLAIN_ENTRY.match(reader.text, reader.cursor):
        reader.cursor = plain.end()
        return plain[1], read_tag(reader, depth) if plain[2] is None else plain[2]
    key = _read_string(reader) if reader.at_quote() else reader.word()
    if not key:
        raise reader.error("Expected key")
    reader.skip_space()
    reader.expect(":")
    return key, read_tag(reader, depth)


def _read_list(reader: Reader, depth: int) -> Tag:
    start = reader.cursor
    reader.expect("[")
    array = _ARRAYS.get(reader.take(_ARRAY_PREFIX))
    items = reader.items("]", lambda reader: read_tag(reader, depth))
    kinds = set(map(type, items))
    if array is None:
        if len(kinds) > 1 and not reader.version.modern_snbt:
            raise reader.error("Can't insert values of different types into one list", start)
        return items
    if reader.version.modern_snbt and kinds <= BITS.keys():
        if all(wrap(item, array.element) == item for item in items):
            return array(map(array.element, items))
    elif kinds <= {array.element}:
        return array(items)
    raise reader.error("Invalid array element type", start)


def _read_string(reader: Reader) -> str:
    if not reader.version.modern_snbt:
        return reader.string()
    start = reader.cursor + 1
    raw = reader.raw_quoted()
    if "\\" not in raw:
        return raw

    def unescape(escape: re.Match[str]) -> str:
        code = escape[1]
        if code in _ESCAPES:
            return _ESCAPES[code]
        if len(code) > 1 and int(code[1:], 16) <= sys.maxunicode:
            return chr(int(code[1:], 16))
        raise reader.error(f"Invalid escape sequence '{escape[0]}'", start + escape.start(1))

    # Two escaped halves of a surrogate pair make one character, as they do in Java.
    units = _ESCAPE.sub(unescape, raw).encode("utf-16-le", "surrogatepass")
    return units.decode("utf-16-le", "surrogatepass")


def _read_unquoted(reader: Reader) -> Tag:
    start = reader.cursor
    word = reader.word()
    if not word:
        raise reader.error("Expected value")
    lowered = word.lower()
    if lowered in ("true", "false"):
        return Byte(lowered == "true")
    number = _as_number(lowered, reader.version.modern_snbt)
    if number is not None:
        return number
    if reader.version.modern_snbt and word[0] in "0123456789+-.":
        raise reader.error(f"Invalid number '{word}'", start)
    return word  # The old grammar takes even an overflowing number for a string.


def _as_number(word: str, modern: bool) -> Tag | None:
    if match := (_MODERN_INTEGER if modern else _INTEGER).fullmatch(word):
        value, kind = int(match[1].replace("_", ""), 0), _INTEGER_KINDS[match[2]]
        return kind(value) if wrap(value, kind) == value else None
    if match := _DECIMAL.fullmatch(word):
        digits, suffix = match.groups()
        if suffix or "." in digits or (modern and "e" in digits):
            number = Float(float(digits)) if suffix == "f" else float(digits)
            return None if modern and math.isinf(number) else number
    return None
