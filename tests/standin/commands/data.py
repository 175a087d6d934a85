"""`data`."""

import math
from collections.abc import Callable

from ..data_holders import DataHolder, HolderFinder, next_holder
from ..nbt import Compound, Tag, clone, merge, same
from ..nbt_path import NbtPath, read_path
from ..reader import INT_MAX, INT_MIN, CommandError, Reader
from ..snbt_printer import as_text, compact, tokens
from ..snbt_reader import read_compound, read_tag
from ..source import Action, Source
from .registry import command

NOTHING_CHANGED = "Nothing changed. The specified properties already have these values"

Values = Callable[[Source], list[Tag]]
Edit = Callable[[Compound, Source], int]  # Returns how many tags it changed.


@command("data")
def data(reader: Reader) -> Action:
    verb = reader.choice("get", "merge", "remove", "modify")
    holder = next_holder(reader)
    if verb == "get":
        return _get(reader, holder)
    if verb == "merge":
        patch = reader.next(read_compound)
        return _editing(holder, lambda root, _: _merge_into([root], [patch]))
    path = reader.next(read_path)
    if verb == "remove":
        return _editing(holder, lambda root, _: path.remove(root))
    return _editing(holder, _modification(reader, path))


def single_tag(holder: DataHolder, path: NbtPath | None) -> Tag:
    tags = path.get(holder.read()) if path else [holder.read()]
    if len(tags) > 1:
        raise CommandError("This argument accepts a single NBT value")
    return tags[0]


def _get(reader: Reader, find_holder: HolderFinder) -> Action:
    path = reader.optional(read_path, None)
    scale = reader.optional(Reader.decimal, None)

    def run(source: Source) -> int:
        holder = find_holder(source)
        tag = single_tag(holder, path)
        if path and scale is not None:
            if not isinstance(tag, int | float):
                raise CommandError(f"Can't get {path.text}; only numeric tags are allowed")
            result = _measure(tag * scale)
            source.reply(
                f"{path.text} {holder.location} after scale factor of {scale:.2f} is {result}"
            )
            return result
        if source.output:
            pieces = (text for text, _ in tokens(tag, source.game.version))
            source.reply_in_pieces(*holder.contents_label, *pieces)
        return _measure(tag) if path else 1

    return run


def _measure(tag: Tag) -> int:
    if isinstance(tag, str):
        return len(_utf16(tag)) // 2
    if isinstance(tag, list | dict):
        return len(tag)
    return math.floor(max(INT_MIN, min(INT_MAX, tag)))


def _editing(find_holder: HolderFinder, edit: Edit) -> Action:
    def run(source: Source) -> int:
        holder = find_holder(source)
        root = holder.read()
        changed = edit(root, source)
        if not changed:
            raise CommandError(NOTHING_CHANGED)
        holder.write(root)
        source.announce(holder.modified_message)
        return changed

    return run


def _modification(reader: Reader, path: NbtPath) -> Edit:
    operation = reader.choice("set", "merge", "append", "prepend", "insert")
    index = -1 if operation == "append" else 0
    if operation == "insert":
        index = reader.next(Reader.integer)
    find_values = _values(reader)

    def edit(root: Compound, source: Source) -> int:
        values = clone(find_values(source))  # They may lie inside what is about to change.
        if operation == "set":
            return path.set(root, values[-1])
        if operation == "merge":
            return _merge_into(path.get_or_create(root, dict), values)
        return path.insert(root, index, values)

    return edit


def _merge_into(targets: list[Tag], patches: list[Tag]) -> int:
    for tag in (*patches, *targets):
        if not isinstance(tag, dict):
            raise CommandError(f"Expected an object, got: {tag}")
    changed = 0
    for target in targets:
        before = clone(target)
        for patch in patches:
            merge(target, patch)
        changed += not same(before, target)
    return changed


def _values(reader: Reader) -> Values:
    origin = reader.choice("value", "from", "string")
    if origin == "value":
        value = reader.next(read_tag)
        return lambda _: [value]
    holder, path = next_holder(reader), reader.optional(read_path, None)

    def tags(source: Source) -> list[Tag]:
        root = holder(source).read()
        return path.get(root) if path else [root]

    if origin == "from":
        return tags
    start, end = reader.optional(Reader.integer, 0), reader.optional(Reader.integer, None)
    return lambda source: [_substring(tag, start, end, source) for tag in tags(source)]


def _substring(tag: Tag, start: int, end: int | None, source: Source) -> str:
    version = source.game.version
    if isinstance(tag, list | dict):
        wording = "Expected a value: got" if version.since(1, 21, 9) else "Expected value, got:"
        raise CommandError(f"{wording} {compact(tag, version)}")
    units = _utf16(as_text(tag, version))
    length = len(units) // 2
    first, last = (i if i >= 0 else length + i for i in (start, length if end is None else end))
    if not 0 <= first <= last <= length:
        raise CommandError(f"Invalid substring indices: {first} to {last}")
    return units[first * 2 : last * 2].decode("utf-16-le", "surrogatepass")


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")
