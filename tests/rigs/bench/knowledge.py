"""The knowledge search: how often it sends the right passage, and how fast it is at 10 MB."""

import json
import logging
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from random import Random

from bridge.features.assistant.knowledge.index import Index
from tests.harness import ROOT
from tests.rigs.bench.measuring import Row, percentile, seconds_for

_SAMPLES = ROOT / "tests" / "cases" / "knowledge"
_FILES, _FILE_BYTES = 100, 100_000
_log = logging.getLogger(__name__)


def measure(_peers: str | None) -> Iterator[Row]:
    questions = [
        json.loads(line) for line in (_SAMPLES / "questions.jsonl").read_bytes().splitlines()
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for language in ("en", "ru", "ja"):
            index = Index(_SAMPLES / language, partial(Path, scratch, language), _log)
            # The search was tuned on the even questions, so only the odd ones count.
            asked = [entry for entry in questions if entry["language"] == language][1::2]
            sent = [(entry["expect"], index.search(entry["question"])) for entry in asked]
            right = [any(phrase in p.text for p in found) for phrase, found in sent if phrase]
            needless = [bool(found) for phrase, found in sent if not phrase]
            figure = f"{sum(right)} of {len(right)}"
            figure += f"; something for {sum(needless)} of {len(needless)} with no answer there"
            yield Row(f"The right passage is sent ({language})", figure)

        folder = shutil.copytree(_SAMPLES, Path(scratch, "large"))
        _fill(folder)
        index = Index(folder, partial(Path, scratch, "index"), _log)
        yield Row("Indexing 10 MB, once", f"{seconds_for(lambda: index.search('')):.1f} s")
        times = [
            seconds_for(lambda e=entry: index.search(e["question"])) * 1000 for entry in questions
        ]
    figure = f"median {percentile(times, 0.5):.1f} ms, worst {max(times):.1f} ms"
    yield Row("A search of 10 MB", figure, "", "20 ms", max(times) < 20)


def _fill(folder: Path) -> None:
    """Shuffle the samples' own words, so that every question has many passages to rank."""
    random = Random(1)
    vocabularies = []
    for language in ("en", "en", "ru", "ja"):
        text = " ".join(path.read_text("utf-8") for path in sorted((folder / language).iterdir()))
        vocabularies.append(text.replace("#", "").replace("、", " ").replace("。", " ").split())
    for number in range(_FILES):
        words = vocabularies[number % len(vocabularies)]
        sections = (
            f"## {random.choice(words)}\n\n{' '.join(random.choices(words, k=60))}\n\n".encode()
            for _ in range(_FILE_BYTES)
        )
        whole = next(text for text in accumulate(sections) if len(text) >= _FILE_BYTES)
        (folder / f"page{number}.md").write_bytes(whole)
