"""Changes one value in a TOML text, and leaves every other line as it is.

tomlkit alone would count the comment above a section as part of the one before, and so move or
drop it. Here it only writes the one statement that changes.
"""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

from bridge.config.decoding import normalize_key

Place = tuple[str | int, ...]
"""The keys and list indexes that lead to a value. A key matches in any spelling."""

_KEY = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[^="'])+""")
_MAY_END_A_VALUE = re.compile(r"""[]}]|'''|\"\"\"""")


class _Statement(NamedTuple):
    """A header, a `key = value` with all its lines, or one line that is blank or a comment."""

    text: str
    place: Place = ()
    table: Place | None = None
    """The place of the table that a `key = value` is in. The other statements have none."""

    @property
    def is_header(self) -> bool:
        return bool(self.place) and self.table is None

    @property
    def is_comment(self) -> bool:
        return self.text.lstrip().startswith("#")


def existing_spelling(table: Any, key: str) -> str:
    """Return the key as the table already spells it, or unchanged if the table lacks it."""
    return next((old for old in table if normalize_key(old) == normalize_key(key)), key)


def value_at(text: str, place: Place) -> Any:
    """Return the value that is written at a place, or None."""
    found = tomllib.loads(text)
    try:
        for step in place:
            found = found[_spelt(found, step)]
    except LookupError:
        return None
    return found


def with_value(text: str, place: Place, value: object) -> str:
    """Return the text with a value at this place. An index just past a list's end appends."""
    statements = list(_statements(text))
    holder = _holder_of(statements, place)
    if holder is not None:
        pair = statements[holder]
        if _starts_blocks(place, value) and value_at(text, pair.place) == []:
            return with_value(without(text, pair.place), place, value)
        return _spliced(statements, holder, 1, _edited(pair, place, value))
    if isinstance(place[-1], int):
        text = _with_header(statements, place[:-1], is_block=True)
    else:
        text = without(text, place)
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            text = with_value(text, (*place, key), inner)
    elif isinstance(value, list) and _starts_blocks(place, value):
        for index, block in enumerate(value):
            text = with_value(text, (*place, index), block)
    else:
        text = _with_pair(list(_statements(text)), place, value)
    return text


def without(text: str, place: Place) -> str:
    """Return the text with nothing at this place. Comments on lines of their own stay."""
    statements = list(_statements(text))
    holder = _holder_of(statements, place)
    if holder is None or len(statements[holder].place) == len(place):
        return "".join(found.text for found in statements if not _is_within(found.place, place))
    if value_at(text, place) is None:
        return text
    return _spliced(statements, holder, 1, _edited(statements[holder], place, None))


def as_toml(value: object) -> str:
    """Return a value as it is written after the `=`."""
    return str(_item(value).as_string())


def _statements(text: str) -> Iterator[_Statement]:
    """Split valid TOML into statements."""
    lines = iter(re.findall(r"[^\n]*\n|[^\n]+", text))
    table: Place = ()
    last_indexes: dict[Place, int] = {}
    for line in lines:
        if not line.strip() or line.lstrip().startswith("#"):
            yield _Statement(line)
        elif line.lstrip().startswith("["):
            table = _place_of_header(line, last_indexes)
            yield _Statement(line, table)
        else:
            keys = _keys_in(_KEY.findall(line)[0] + "= 0")
            yield _Statement(_whole_pair(line, lines), (*table, *keys), table)


def _whole_pair(first_line: str, lines: Iterator[str]) -> str:
    """Return a `key = value`, taking more lines until its value has ended."""
    text = line = first_line
    while True:
        if text == first_line or _MAY_END_A_VALUE.search(line):
            try:
                tomllib.loads(text)
            except tomllib.TOMLDecodeError:
                pass
            else:
                return text
        line = next(lines)
        text += line


def _place_of_header(line: str, last_indexes: dict[Place, int]) -> Place:
    """Return the place that a header opens. `last_indexes` counts the `[[blocks]]` so far."""
    *parents, name = _keys_in(line)
    place: Place = ()
    for key in parents:
        place += (key,)
        if place in last_indexes:
            place += (last_indexes[place],)
    place += (name,)
    if line.lstrip().startswith("[["):
        last_indexes[place] = last_indexes.get(place, -1) + 1
        place += (last_indexes[place],)
    return place


def _keys_in(statement: str) -> list[str]:
    """Return the parts of a statement's dotted key."""
    keys = []
    found = tomllib.loads(statement)
    while found and isinstance(found, dict):
        ((key, found),) = found.items()
        keys.append(key)
    return keys


def _is_within(inner: Place, outer: Place) -> bool:
    """Return True if the first place is the second, or inside it."""

    def folded(place: Place) -> list[str | int]:
        return [step if isinstance(step, int) else normalize_key(step) for step in place]

    return folded(inner[: len(outer)]) == folded(outer)


def _holder_of(statements: list[_Statement], place: Place) -> int | None:
    """Return the index of the `key = value` whose value is or holds this place, if there is one."""
    for index, statement in enumerate(statements):
        if statement.table is not None and _is_within(place, statement.place):
            return index
    return None


def _starts_blocks(place: Place, value: object) -> bool:
    """Return True if this is a top-level list of tables, or one of them: `[[blocks]]`."""
    if len(place) == 1:
        return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)
    return len(place) == 2 and isinstance(place[1], int) and isinstance(value, dict)


def _edited(pair: _Statement, place: Place, value: object) -> str:
    """Return a `key = value` with a new value at a place in it. None removes what is there."""
    import tomlkit  # Slow to import, and only a change needs it.

    parent: Any = tomlkit.parse(pair.text.replace("\r\n", "\n"))
    document = parent
    *steps, last = place[len(pair.table or ()) :]
    for step in steps:
        if isinstance(step, str) and _spelt(parent, step) not in parent:
            parent[step] = tomlkit.inline_table()
        parent = parent[_spelt(parent, step)]
    if value is None:
        del parent[_spelt(parent, last)]
    elif last == len(parent):
        parent.append(_item(value))
    else:
        parent[_spelt(parent, last)] = _item(value)
    return str(document.as_string())


def _with_pair(statements: list[_Statement], place: Place, value: object) -> str:
    """Return the text with a new `key = value`, after the others of its table."""
    headers = [s.place for s in statements if s.is_header and _is_within(place, s.place)]
    table = max(headers, key=len, default=())
    keys = _spelt_as_before(statements, place)[len(table) :]
    pairs = [index for index, found in enumerate(statements) if found.table == table]
    if not table and len(keys) > 1:
        is_dotted = any(_is_within(statements[index].place, keys[:1]) for index in pairs)
        if not is_dotted:
            return with_value(_with_header(statements, keys[:-1], is_block=False), place, value)
    if pairs:
        after = pairs[-1]
    else:
        after = [found.place for found in statements].index(table) if table else -1
    return _spliced(statements, after + 1, 0, f"{_dotted(keys)} = {as_toml(value)}\n")


def _with_header(statements: list[_Statement], place: Place, *, is_block: bool) -> str:
    """Return the text with a new header, after the others of its section or else at the end."""
    own = [index for index, found in enumerate(statements) if _is_within(found.place, place[:1])]
    end = own[-1] + 1 if own else len(statements)
    comments_end = end
    while comments_end < len(statements) and statements[comments_end].is_comment:
        comments_end += 1
    # Comments that run straight on into a header are about that section.
    if comments_end == len(statements) or not statements[comments_end].is_header:
        end = comments_end
    name = _dotted(_spelt_as_before(statements, place))
    gap = "\n" if end and statements[end - 1].text.strip() else ""
    return _spliced(statements, end, 0, gap + (f"[[{name}]]\n" if is_block else f"[{name}]\n"))


def _spelt_as_before(statements: list[_Statement], place: Place) -> Place:
    """Return a place with the spelling that the text already has for the tables on its way."""
    for length in range(len(place), 0, -1):
        for found in statements:
            if _is_within(found.place, place[:length]):
                return found.place[:length] + place[length:]
    return place


def _spliced(statements: list[_Statement], start: int, count: int, new: str) -> str:
    """Return the text with some statements replaced by new lines, which end as its own do."""
    before = "".join(found.text for found in statements[:start])
    after = "".join(found.text for found in statements[start + count :])
    if before and not before.endswith("\n"):
        new = "\n" + new
    has_crlf = any(found.text.endswith("\r\n") for found in statements)
    return before + (new.replace("\n", "\r\n") if has_crlf else new) + after


def _spelt(parent: object, step: str | int) -> Any:
    """Return a key as its table spells it, or an index as it is."""
    return step if isinstance(step, int) else existing_spelling(parent, step)


def _dotted(keys: Place) -> str:
    """Return a dotted key, with quotes where they are needed."""
    import tomlkit

    return ".".join(tomlkit.key(str(key)).as_string() for key in keys)


def _item(value: object) -> Any:
    """Return a value as tomlkit's item, with every table in it on one line."""
    import tomlkit

    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _item(inner) for key, inner in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array
    return tomlkit.item(value)
