"""Runs the benchmark's parts, and prints their figures as a Markdown table."""

import compileall
import os
import platform
import subprocess
import sys
import venv
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from tests.harness import ROOT
from tests.rigs.bench import (
    ai_path,
    answers,
    chat,
    crowd,
    day,
    full_server,
    hub,
    instant,
    knowledge,
    modpack,
    money,
    page,
    plans,
    remote,
    results,
    scale,
    store,
)
from tests.rigs.local_model import CACHE

PARTS = {
    part.__name__.rpartition(".")[2]: part.measure
    for part in (
        answers,
        money,
        chat,
        ai_path,
        store,
        day,
        crowd,
        full_server,
        hub,
        knowledge,
        instant,
        modpack,
        plans,
        remote,
        scale,
        page,
    )
}
_PEERS = ["mcdreforged", "litellm"]
_FOR_EMBEDDINGS = ["numpy", "tokenizers<1", "safetensors", "huggingface_hub"]
_NOT_SAVED = (
    "The part {part} was not saved, because this run measured less than the saved one. Run it with "
    "the peers and the data that its file describes. If you removed a row on purpose, delete it "
    "from tests/rigs/bench/results.json first."
)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--no-peers", is_flag=True, help="Run no MCDReforged, LiteLLM or embedding model.")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of others' data, which tests/rigs/bench/knowledge.py describes.",
)
@click.option(
    "--save",
    is_flag=True,
    help="Keep the figures, for scripts/update_docs.py to show. A part is not saved if this run "
    "lacks one of its saved comparisons or rows.",
)
def benchmark(parts: tuple[str, ...], no_peers: bool, data: Path | None, save: bool) -> None:
    """Print a Markdown table of the named parts, or of all."""
    if sys.platform != "linux":
        raise click.ClickException("The benchmark reads /proc, so it needs Linux.")
    compileall.compile_dir(ROOT / "bridge", quiet=1)  # As pip does when it installs a wheel.
    needs_peers = not no_peers and {"answers", "chat", "ai_path"} & set(parts or PARTS)
    peers = _python_with("benchmark", _PEERS) if needs_peers else None
    click.echo(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n"
    )
    _print_row(results.HEADINGS)
    _print_row(["---"] * len(results.HEADINGS))
    for name in parts or PARTS:
        measure = partial(PARTS[name], peers)
        if name == "knowledge":
            python = None if no_peers else _python_with("embeddings", _FOR_EMBEDDINGS)
            measure = partial(knowledge.measure, python, data)
        elif name == "instant":
            measure = partial(instant.measure, data)
        rows = []
        for row in measure():
            _print_row(results.cells(row))
            rows.append(row)
        if save and results.would_lose_figures(name, rows):
            click.echo(_NOT_SAVED.format(part=name), err=True)
        elif save:
            results.save(name, rows)


def _print_row(cells: Sequence[str]) -> None:
    click.echo(f"| {' | '.join(cells)} |")


def _python_with(name: str, packages: list[str]) -> str:
    folder = CACHE / name
    python, mark = folder / "bin" / "python", folder / "installed"
    if not mark.exists():
        click.echo(f"Installing {', '.join(packages)} into {folder}", err=True)
        venv.create(folder, with_pip=True, symlinks=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
        mark.touch()
    return str(python)


if __name__ == "__main__":
    benchmark(prog_name="python scripts/benchmark.py")
