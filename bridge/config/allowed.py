"""Says in words which values a type allows, for errors, `config get` and the manual."""

from msgspec import inspect

from bridge.common.i18n import N_, _

TYPE_WORDS: dict[type, str] = {
    inspect.IntType: N_("a whole number"),
    inspect.FloatType: N_("a number"),
    inspect.BoolType: N_("true or false"),
    inspect.StrType: N_("text in quotes"),
    inspect.ListType: N_("a list in [ ]"),
    inspect.VarTupleType: N_("a list in [ ]"),
    inspect.DictType: N_("a group of keys"),
    inspect.StructType: N_("a group of keys"),
    inspect.DataclassType: N_("a group of keys"),
}
_HUGE = 10**9  # A maximum of this size is there only to keep arithmetic safe.


def with_range(what: str, kind: inspect.Type, *, is_too_high: bool = False) -> str:
    """Add the type's range, if it has one, to words such as `a whole number`.

    A huge maximum is named only if `is_too_high` says that a value has gone past it.
    """
    low, above, high = (getattr(kind, bound, None) for bound in ("ge", "gt", "le"))
    if high is not None and high >= _HUGE and not is_too_high:
        high = None
    if above is not None and high is not None:
        message = N_("{what} above {low:.12g}, up to {high:.12g}")
        return _(message, what=what, low=above, high=high)
    if above is not None:
        return _("{what} above {low:.12g}", what=what, low=above)
    if low is not None and high is not None:
        return _("{what} from {low:.12g} to {high:.12g}", what=what, low=low, high=high)
    if low is not None:
        return _("{what} of at least {low:.12g}", what=what, low=low)
    if high is not None:
        return _("{what} of at most {high:.12g}", what=what, high=high)
    return what
