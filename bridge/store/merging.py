"""Merges two versions of some values that both started from the same base."""

from typing import Any

Values = dict[Any, Any]

MISSING = object()
"""Stands for the value of a key that is not set."""


def merge_values(base: Values, ours: Values, theirs: Values) -> tuple[Values, list[str]]:
    """Merge objects by key, at any depth, and list the clashes. A list counts as one value."""
    merged, clashes = {}, []
    for key in theirs | ours:
        old, our, their = (side.get(key, MISSING) for side in (base, ours, theirs))
        value = our
        if is_same(our, old):
            value = their
        elif isinstance(our, dict) and isinstance(their, dict):
            value, inner = merge_values(old if isinstance(old, dict) else {}, our, their)
            clashes += [f"{key}.{name}" for name in inner]
        elif not (is_same(their, old) or is_same(their, our)):
            clashes.append(str(key))
        if value is not MISSING:
            merged[key] = value
    return merged, clashes


def is_same(one: Any, other: Any) -> bool:
    """Compare two values. Types count, so 1, 1.0 and true all differ."""
    if one is other:
        return True
    if type(one) is not type(other):
        return False
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(is_same(one[key], other[key]) for key in one)
    if isinstance(one, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    return bool(one == other)
