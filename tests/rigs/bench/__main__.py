import compileall
import os
import platform
import subprocess
import sys
import venv

import click

from tests.harness import ROOT
from tests.rigs.bench import ai_path, answers, chat, crowd, day, knowledge, scale, store
from tests.rigs.local_model import CACHE

PARTS = {
    part.__name__.rpartition(".")[2]: part.measure
    for part in (answers, chat, ai_path, store, day, crowd, knowledge, scale)
}
_PEERS = ["mcdreforged", "litellm"]


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--no-peers", is_flag=True, help="Do not install or run MCDReforged and LiteLLM.")
def benchmark(parts: tuple[str, ...], no_peers: bool) -> None:
    """Print a Markdown table of the named parts, or of all."""
    if sys.platform != "linux":
        raise click.ClickException("The benchmark reads /proc, so it needs Linux.")
    compileall.compile_dir(ROOT / "bridge", quiet=1)  # As pip does when it installs a wheel.
    needs_peers = not no_peers and {"answers", "chat", "ai_path"} & set(parts or PARTS)
    peers = _peers_python() if needs_peers else None
    click.echo(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n"
    )
    click.echo("| What | Bridge | Beside | Target | Met |\n| --- | --- | --- | --- | --- |")
    for name in parts or PARTS:
        for row in PARTS[name](peers):
            verdict = {True: "yes", False: "**no**", None: ""}[row.is_met]
            click.echo(f"| {row.what} | {row.bridge} | {row.beside} | {row.target} | {verdict} |")


def _peers_python() -> str:
    folder = CACHE / "benchmark"
    python = folder / "bin" / "python"
    if not all((folder / "bin" / name).exists() for name in _PEERS):
        click.echo(f"Installing {' and '.join(_PEERS)} into {folder}", err=True)
        venv.create(folder, with_pip=True, symlinks=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *_PEERS], check=True)
    return str(python)


if __name__ == "__main__":
    benchmark(prog_name="python scripts/benchmark.py")
