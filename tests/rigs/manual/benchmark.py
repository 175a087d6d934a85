"""The table of the benchmark's saved figures. Each part links to the file with its method."""

from tests.rigs.bench import results
from tests.rigs.manual import table


def render() -> str:
    lines = []
    for part, rows in results.load().items():
        link = f"[{part}](../../tests/rigs/bench/{part}.py)"
        lines += [(link if row is rows[0] else "", *results.cells(row)) for row in rows]
    return table(("Part", *results.HEADINGS), lines)
