"""Runs the faults one after another, and prints a line for each."""

import contextlib
import importlib
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from random import Random

import click

from tests.rigs.faults.trial import LINUX_ONLY, RUNS, Trial

_HANG_SECONDS, _SHORT_HANG_SECONDS = 3600, 150


@click.command()
@click.option("--seed", default=1, show_default=True, help="Picks the inputs and the faults.")
@click.option("--short", is_flag=True, help="Take seconds for each, as the tests do.")
@click.argument("names", nargs=-1, type=click.Choice(RUNS))
def faults(seed: int, short: bool, names: tuple[str, ...]) -> None:
    """Run the named faults, or all of them. Exits with 1 if any fails."""
    verdicts = [_run(name, seed, short) for name in names or RUNS]
    sys.exit(0 if all(verdicts) else 1)


def _run(name: str, seed: int, is_short: bool) -> bool:
    if name in LINUX_ONLY and sys.platform != "linux":
        click.echo(f"{name:<10} skipped: it needs Linux")
        return True
    module = importlib.import_module(f"{__package__}.{name.replace('-', '_')}")
    started, has_passed = time.monotonic(), False
    try:
        with contextlib.ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="faults-")))
            with _hang_guard(_SHORT_HANG_SECONDS if is_short else _HANG_SECONDS):
                report = module.run(Trial(Random(f"{name} {seed}"), is_short, folder, cleanup))
        has_passed = True
    except Exception as error:
        traceback.print_exc()
        report = str(error).partition("\n")[0] or type(error).__name__
    verdict = "ok" if has_passed else "FAILED"
    click.echo(f"{name:<10} {verdict} in {time.monotonic() - started:.0f} s: {report}")
    return has_passed


@contextlib.contextmanager
def _hang_guard(seconds: int) -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise AssertionError(f"it hung: no end after {seconds} s")

    if sys.platform == "win32":  # Which has no alarm.
        yield
        return
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)


if __name__ == "__main__":
    faults(prog_name="faults.py")
