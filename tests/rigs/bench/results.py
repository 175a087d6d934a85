"""Keeps the benchmark's current figures, from which the table in the manual is generated."""

import json
from pathlib import Path

from tests.rigs.bench.measuring import Row

HEADINGS = ("What is measured", "The bridge", "Compared with", "Target", "Met")
_FILE = Path(__file__).with_suffix(".json")
_VERDICTS = {True: "yes", False: "**no**", None: ""}


def load() -> dict[str, list[Row]]:
    """Return the saved rows of each part."""
    parts = json.loads(_FILE.read_text("utf-8"))
    return {part: [Row(**row) for row in rows] for part, rows in parts.items()}


def would_lose_figures(part: str, rows: list[Row]) -> bool:
    """Return True if the saved run has more rows or comparisons, as it has beside `--no-peers`."""
    saved = load().get(part, [])
    return len(rows) < len(saved) or _count_comparisons(rows) < _count_comparisons(saved)


def _count_comparisons(rows: list[Row]) -> int:
    return sum(bool(row.beside) for row in rows)


def save(part: str, rows: list[Row]) -> None:
    """Replace one part's saved rows."""
    parts = load() | {part: rows}
    as_json = {name: [row._asdict() for row in rows] for name, rows in parts.items()}
    text = json.dumps(as_json, ensure_ascii=False, indent=2)
    _FILE.write_text(f"{text}\n", "utf-8", newline="\n")


def cells(row: Row) -> tuple[str, ...]:
    return row.what, row.bridge, row.beside, row.target, _VERDICTS[row.is_met]
