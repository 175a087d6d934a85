"""Measures whether the right facts go with a question, and how fast 10 MB of notes are searched.

The notes are model-written, and the questions are model-labelled. They are worded as players type,
with slang, typos and synonyms. The search was tuned on half of the questions, and the other half
is counted. The Japanese notes are short enough to be sent whole. Only the first search counts,
before a model rewords anything. The embeddings come from paraphrase-multilingual-MiniLM-L12-v2. A
figure in characters is the mean length of the facts.

The mod's 30 questions and the modpack's 62 are model-written too. They and the crash reports were
in view while the code was written.

`--data` names a folder of others' work. The rows that need it are left out without it. It holds:

- `farmersdelight.zip`: the manifest, data and language files of Farmer's Delight 1.2.4a, by
  vectorwing (MIT), laid out as in its jar.
- `mods/*.zip`: the same for Create, Mekanism, Mekanism Generators and Occultism (all MIT), Applied
  Energistics 2 (LGPL-3.0) and NeoForge (LGPL-2.1), by their authors. For the questions on the game
  itself, set `DBWAPI_GAME_JAR` to the inner server jar of 1.21.1.
- `xquad/`: 60 paragraphs of XQuAD, by Artetxe, Ruder and Yogatama (CC BY-SA 4.0), as `notes-en.md`
  and `notes-ru.md`. `questions.jsonl` has 160 of their questions, each with a `question` and an
  `answer` in `en` and `ru`.
- `crashes/`: six crash reports and two logs from the tests of Aternos's codex-minecraft (MIT).
  `causes.jsonl` gives each `file` and its model-labelled `must_contain`.
"""

import asyncio
import contextlib
import json
import logging
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import mean

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.knowledge.index import Index
from bridge.knowledge.service import Knowledge
from tests.harness import ROOT, cases, shell_data, write, write_keys, write_settings
from tests.rigs.bench import real_mods
from tests.rigs.bench.measuring import Row, percentile, seconds_for

_SAMPLES = ROOT / "tests" / "cases" / "knowledge"
_FILES, _FILE_BYTES = 100, 100_000
_NOTES = "config/aidbwapi_knowledge"
_log = logging.getLogger(__name__)


def measure(python: str | None, data: Path | None = None) -> Iterator[Row]:
    with _embedding_server(python) as url:
        for embeddings in dict.fromkeys([None, url]):
            yield _own_questions(embeddings)
            if data:
                yield from _xquad(data / "xquad", embeddings)
    if data:
        yield _mod_questions(data / "farmersdelight.zip")
        yield from real_mods.measure(data)
        yield _crashes(data / "crashes")
    yield from _speed()


@contextlib.contextmanager
def _embedding_server(python: str | None) -> Iterator[str | None]:
    if not python:
        yield None
        return
    script = Path(__file__).with_name("embedding_server.py")
    with subprocess.Popen([python, "-P", script], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


@contextlib.contextmanager
def _server_with(files: dict[str, Path]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch, "server.properties"), "")
        for name, source in files.items():
            write(Path(scratch, name), source.read_bytes())
        yield Path(scratch)


def _prompts(files: dict[str, Path], questions: list[str], url: str | None = None) -> list[str]:
    async def look_up(folder: Path) -> list[str]:
        async with build_host(Paths(folder)).open() as host:
            return [(await host.shared(Knowledge).look_up(text)).prompt for text in questions]

    with _server_with(files) as folder:
        if url:
            write_keys(folder, local=url)
            write_settings(folder, '[knowledge]\nembeddingModel = "local.minilm"')
        return asyncio.run(look_up(folder))


def _lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def _how(url: str | None) -> str:
    return "with embeddings" if url else "by words alone"


def _own_questions(url: str | None) -> Row:
    right, lengths = [], []
    for language in ("en", "ru", "ja"):
        # The word search was tuned on the even questions, so only the odd ones count.
        asked = [q for q in _lines(_SAMPLES / "questions.jsonl") if q["language"] == language][1::2]
        asked = [question for question in asked if question["expect"]]
        files = {f"{_NOTES}/{path.name}": path for path in (_SAMPLES / language).iterdir()}
        prompts = _prompts(files, [question["question"] for question in asked], url)
        right.append([q["expect"] in prompt for q, prompt in zip(asked, prompts, strict=True)])
        lengths += map(len, prompts)
    total, each = sum(map(sum, right)), ", ".join(f"{sum(r)} of {len(r)}" for r in right)
    figure = f"{total} of {len(lengths)} (en, ru, ja: {each}), in {mean(lengths):,.0f} characters"
    target = ("87", total >= 87) if url else ()
    return Row(f"The right note is sent, {_how(url)}", figure, "", *target)


def _xquad(folder: Path, url: str | None) -> Iterator[Row]:
    asked = _lines(folder / "questions.jsonl")
    for notes, language, least in (("en", "en", 0.96), ("ru", "ru", 0.96), ("en", "ru", 0.85)):
        files = {f"{_NOTES}/notes.md": folder / f"notes-{notes}.md"}
        prompts = _prompts(files, [question["question"][language] for question in asked], url)
        right = sum(q["answer"][notes] in p for q, p in zip(asked, prompts, strict=True))
        share = right / len(asked)
        target = (f"{least:.0%}", share >= least) if url else ()
        what = f"XQuAD, {language} questions on {notes} notes, {_how(url)}"
        yield Row(what, f"{right} of {len(asked)}, {share:.1%}", "", *target)


def _mod_questions(jar: Path) -> Row:
    asked = cases("mod-questions")
    prompts = _prompts({"mods/mod.jar": jar}, [question["question"] for question in asked])
    right = sum(map(real_mods.has_right_facts, asked, prompts))
    length = mean(map(len, prompts))
    figure = f"{right} of {len(asked)}, in {length:,.0f} characters"
    is_met = right >= 0.95 * len(asked) and length < 4000
    return Row(
        "The model gets the right facts about a mod", figure, "", "95%, in under 4,000", is_met
    )


def _crashes(folder: Path) -> Row:
    right, lengths = 0, []
    for case in _lines(folder / "causes.jsonl"):
        is_log = case["file"].endswith(".log")
        name = "logs/latest.log" if is_log else "crash-reports/crash-server.txt"
        with _server_with({name: folder / case["file"]}) as server:
            excerpt = shell_data(server, "ai", "diagnose")["excerpt"]
        right += all(text in excerpt for text in case["must_contain"])
        lengths.append(len(excerpt))
    figure = f"{right} of {len(lengths)}, in at most {max(lengths):,} characters"
    is_met = right == len(lengths) and max(lengths) < 8000
    return Row("A crash's excerpt holds the cause", figure, "", "All, in under 8,000", is_met)


def _speed() -> Iterator[Row]:
    questions = _lines(_SAMPLES / "questions.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(_SAMPLES, Path(scratch, "large"))
        _fill(folder)
        index = Index(folder, partial(Path, scratch, "index"), _log)
        yield Row("Indexing 10 MB, once", f"{seconds_for(index.update):.1f} s")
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
