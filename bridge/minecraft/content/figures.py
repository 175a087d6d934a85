"""Writes amounts, times and chances, in the same way for recipes, loot and fuels."""

_TICKS_PER_SECOND = 20


def amount_text(amount: float) -> str:
    """Return a count or a time in full, with at most two decimals and no exponent."""
    return f"{amount:.2f}".rstrip("0").removesuffix(".")


def seconds_text(ticks: float) -> str:
    """Return the number of seconds that some ticks take."""
    return amount_text(ticks / _TICKS_PER_SECOND)


def percent_text(chance: float) -> str:
    """Return a chance such as "12.5%". It is never rounded to impossible, or to certain."""
    percent = float(f"{chance * 100:.3g}")
    return "over 99.9%" if percent == 100 and chance < 1 else f"{percent:g}%"
