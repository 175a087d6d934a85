"""NBT paths, such as `queue[0].text` and `players[{id:3}]`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .nbt import Array, Compound, Tag, clone, matches, same, wrap
from .reader import CommandError, Reader
from .snbt_reader import read_compound
from .versions import Version

_BARE_KEY = re.compile(r"""[^ "'\[\].{}]*""")


@dataclass(frozen=True)
class _Step:
    """One element of a path. With neither key nor index, it means each item of a list."""

    key: str | None = None
    index: int | None = None
    pattern: Compound | None = None

    @property
    def container(self) -> type[Any]:
        return list if self.key is None else dict

    def places(self, parent: Tag) -> list[Any]:
        """The keys or indices in `parent` that this step selects."""
        found: list[Any]
        if not isinstance(parent, self.container):
            return []
        if self.key is not None:
            found = [self.key] if self.key in parent else []
        elif self.index is not None:
            found = [self.index] if -len(parent) <= self.index < len(parent) else []
        else:
            found = list(range(len(parent)))
        if self.pattern is None:
            return found
        return [place for place in found if matches(self.pattern, parent[place])]

    def create(self, parent: Tag, make: Callable[[], Tag]) -> None:
        if self.places(parent):
            return
        child = make() if self.pattern is None else clone(self.pattern)
        if self.key is not None and isinstance(parent, dict):
            parent.setdefault(self.key, child)
        elif self.key is None and self.index is None and type(parent) is list:
            parent.append(child)


@dataclass(frozen=True)
class NbtPath:
    text: str
    root_pattern: Compound
    steps: list[tuple[_Step, str]]  # Each with the path up to it, which an error quotes.
    version: Version

    def find(self, root: Compound) -> list[Tag]:
        try:
            return self.get(root)
        except CommandError:
            return []

    def get(self, root: Compound) -> list[Tag]:
        return self._walk(root, len(self.steps))

    def get_or_create(self, root: Compound, make: Callable[[], Tag]) -> list[Tag]:
        return self._walk(root, len(self.steps), make)

    def set(self, root: Compound, value: Tag) -> int:
        """Returns how many tags changed."""
        if not self.steps:
            return 0
        last, _ = self.steps[-1]
        changed = 0
        for parent in self._walk(root, len(self.steps) - 1, last.container):
            if isinstance(parent, last.container):
                changed += self._set_in(parent, last, value)
        return changed

    def insert(self, root: Compound, index: int, values: list[Tag]) -> int:
        changed = 0
        for target in self.get_or_create(root, list):
            if not isinstance(target, list):
                raise CommandError(f"Expected list, got: {target}")
            position = index if index >= 0 else len(target) + index + 1
            if not 0 <= position <= len(target):
                raise CommandError(f"Invalid list index: {position}")
            size = len(target)
            for value in values:
                if (item := self._fitted(target, value)) is not None:
                    target.insert(position + len(target) - size, item)
            changed += len(target) > size
        return changed

    def remove(self, root: Compound) -> int:
        if not self.steps or not self.find(root):
            return 0
        last, _ = self.steps[-1]
        removed = 0
        for parent in self._walk(root, len(self.steps) - 1):
            for place in reversed(last.places(parent)):
                del parent[place]
                removed += 1
        return removed

    def _walk(self, root: Compound, count: int, make: Callable[[], Tag] | None = None) -> list[Tag]:
        """Follow `count` steps. Given `make`, create what is missing; it makes the last tag."""
        if not matches(self.root_pattern, root):
            raise CommandError(f"Found no elements matching {self.text}")
        tags: list[Tag] = [root]
        for number, (step, so_far) in enumerate(self.steps[:count], start=1):
            if make:
                for tag in tags:
                    step.create(tag, make if number == count else self.steps[number][0].container)
            tags = [tag[place] for tag in tags for place in step.places(tag)]
            if not tags:
                raise CommandError(f"Found no elements matching {so_far}")
        return tags

    def _set_in(self, parent: Tag, step: _Step, value: Tag) -> int:
        item = clone(value) if isinstance(parent, dict) else self._fitted(parent, value)
        if item is None:
            return 0
        places = step.places(parent)
        if not places and step.index is None and step.pattern is None:
            step.create(parent, lambda: item)
            return 1
        stale = [place for place in places if not same(parent[place], item)]
        for place in stale:
            parent[place] = clone(item)
        return len(stale)

    def _fitted(self, target: list[Tag], value: Tag) -> Tag | None:
        """A copy of `value` as `target` would hold it, or None if its type is wrong there."""
        if isinstance(target, Array):
            return wrap(int(value), target.element) if isinstance(value, int | float) else None
        if target and type(target[0]) is not type(value) and not self.version.modern_snbt:
            return None
        return clone(value)


def read_path(reader: Reader) -> NbtPath:
    start = reader.cursor
    root_pattern = read_compound(reader) if reader.peek() == "{" else {}
    steps = []
    while reader.peek() not in ("", " "):
        if reader.cursor > start and reader.peek() not in "[{":
            reader.expect(".")
        steps.append((_read_step(reader), reader.text[start : reader.cursor]))
    if reader.cursor == start:
        raise reader.error("Invalid NBT path element")
    return NbtPath(reader.text[start : reader.cursor], root_pattern, steps, reader.version)


def _read_step(reader: Reader) -> _Step:
    if reader.skip("[]"):
        return _Step()
    if reader.skip("["):
        is_filter = reader.peek() == "{"
        step = _Step(pattern=read_compound(reader)) if is_filter else _Step(index=reader.integer())
        reader.expect("]")
        return step
    key = reader.string() if reader.at_quote() else reader.take(_BARE_KEY)
    if not key:
        raise reader.error("Invalid NBT path element")
    return _Step(key, pattern=read_compound(reader) if reader.peek() == "{" else None)
