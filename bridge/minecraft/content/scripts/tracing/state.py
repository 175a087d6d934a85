"""What the tracer keeps track of: its steps, its doubts, and the calls that it has found."""

import contextlib
from collections.abc import Iterator

from bridge.minecraft.content.scripts.tracing.values import (
    HOLE,
    Array,
    Outside,
    Record,
    Scope,
    Value,
    one_of,
    options_of,
    text_of,
)


class TooLongError(Exception):
    """A script has taken all the steps that it may."""


class State:
    """The state of a trace, and the ways in which a script changes a value."""

    def __init__(self) -> None:
        self.calls: list[Outside] = []
        """Each call into the game, in order."""
        self.doubts = 0
        """The number of unknown conditions that the current code depends on."""
        self.file = ""
        self.steps_left = 0

    def spend(self, steps: int) -> None:
        """Count steps, and raise TooLongError if none are left."""
        self.steps_left -= steps
        if self.steps_left < 0:
            raise TooLongError

    @contextlib.contextmanager
    def doubting(self, *, unless: bool = False) -> Iterator[None]:
        """Follow code that may or may not be run."""
        added = 0 if unless else 1
        self.doubts += added
        try:
            yield
        finally:
            self.doubts -= added

    def set_variable(self, scope: Scope, name: str, value: Value) -> None:
        """Follow `name = value`. If that may not happen, the old value stays possible."""
        holder = scope.holding(name)
        if self.doubts > holder.doubts and name in holder.variables:
            value = self._either(holder.variables[name], value)
        holder.variables[name] = value

    def set_member(self, owner: Value, key: Value, value: Value) -> None:
        """Follow `owner[key] = value`. If that may not happen, the old value stays possible."""
        name = text_of(key)
        owners = options_of(owner)
        for one in owners:
            if isinstance(one, Record):
                is_sure = len(owners) == 1 and self.doubts <= one.doubts and HOLE not in name
                is_new = not one.is_exact and name not in one.fields
                old = one.fields.get(name)
                one.fields[name] = value if is_sure or is_new else self._either(old, value)
                one.is_exact &= HOLE not in name
            elif isinstance(one, Array):
                one.items.append(value)
                one.is_exact = False
            elif isinstance(one, Outside):
                self.calls.append(Outside("set", one, [key, value], self.doubts, self.file))

    def _either(self, old: Value, new: Value) -> Value:
        """Return a value that may be the old one or the new one."""
        self.spend(len(options_of(old)) // 10)
        return one_of([old, new])
