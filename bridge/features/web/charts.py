"""Lays out a bar chart in percentages, so that it fits any width and its text keeps its size."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

_GRID_STEPS = 4
_DAY_LABELS = 4
_BAR_SHARE = 0.72


class Block(NamedTuple):
    """One series' part of a bar. `top` is measured from the top of the chart, as in SVG."""

    series: str
    top: float
    height: float


class Bar(NamedTuple):
    """One day's bar, with its figures in words."""

    day: str
    middle: float
    blocks: list[Block]
    figures: list[str]
    is_labelled: bool


class Series(NamedTuple):
    """One colour in a chart. Its name is its class in the stylesheet."""

    name: str
    title: str
    values: Sequence[float]


class Chart(NamedTuple):
    """A chart of stacked bars, one for each day."""

    series: Sequence[Series]
    bars: list[Bar]
    bar_width: float
    grid: list[tuple[float, str]]
    """The height of each line from the top, with its label."""
    is_empty: bool


def bar_chart(
    days: Sequence[str], series: Sequence[Series], show: Callable[[float], str], least_step: float
) -> Chart:
    """Stack the series for each day. `show` formats a value."""
    columns = list(zip(*(one.values for one in series), strict=True))
    highest = max(map(sum, columns), default=0)
    step = _round_step(max(highest / _GRID_STEPS, least_step))
    steps = max(1, math.ceil(highest / step))
    slot = 100 / max(1, len(days))
    days_between_labels = math.ceil(len(days) / _DAY_LABELS)
    bars = [
        Bar(
            day,
            round((index + 0.5) * slot, 2),
            _stack(series, column, step * steps),
            [show(value) for value in column],
            (len(days) - 1 - index) % days_between_labels == 0,
        )
        for index, (day, column) in enumerate(zip(days, columns, strict=True))
    ]
    grid = [(round(100 - 100 * line / steps, 2), show(step * line)) for line in range(steps + 1)]
    return Chart(series, bars, round(slot * _BAR_SHARE, 2), grid, not highest)


def _stack(series: Sequence[Series], column: Sequence[float], ceiling: float) -> list[Block]:
    """Return one day's blocks, from the bottom up."""
    blocks = []
    top = 100.0
    for one, value in zip(series, column, strict=True):
        height = 100 * value / ceiling
        top -= height
        if value:
            blocks.append(Block(one.name, round(top, 2), round(height, 2)))
    return blocks


def _round_step(least: float) -> float:
    """Return the first of 1, 2, 5, 10, 20 and so on, at any scale, that is at least this large."""
    scale = 10.0 ** math.floor(math.log10(least))
    return next(factor * scale for factor in (1, 2, 5, 10) if factor * scale >= least)
