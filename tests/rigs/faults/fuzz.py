"""Seeded inputs for each parser: random ones, and long repeats that would show quadratic time."""

import itertools
import logging
import time
from collections.abc import Iterator
from functools import partial

from tests.rigs.faults.parsers import PARSERS, Parser
from tests.rigs.faults.trial import Trial, check

_MOST_SECONDS = 5  # Of the processor's time, so a busy machine does not count against a parser.
# An input 8 times as long takes 8 times as long if the time is linear, and 64 if it is quadratic.
_STRETCH, _MOST_SLOWDOWN = 8, 28
_NOTICEABLE_SECONDS = 0.1


def run(trial: Trial) -> str:
    logging.disable()  # Of lines that are too long.
    trial.cleanup.callback(logging.disable, logging.NOTSET)
    mixes = repeats = 0
    slowest = (0.0, "")
    for name, parser in PARSERS.items():
        seconds_for = partial(_seconds, name, parser)
        for text in _mixes(trial, parser):
            seconds_for(text)
            mixes += 1
        for start, unit, end in _repeats(trial, parser):
            times = (parser.longest - len(start + end)) // len(unit)
            long, short = (start + unit * n + end for n in (times, times // _STRETCH))
            seconds = seconds_for(long)
            slowest, repeats = max(slowest, (seconds, name)), repeats + 1
            # Three times over, since one reading can be noise.
            is_quadratic = (seconds > _NOTICEABLE_SECONDS and not trial.is_short) and all(
                seconds_for(long) > _MOST_SLOWDOWN * seconds_for(short) for _ in range(3)
            )
            check(not is_quadratic, f"{name}: quadratic on {start!r} + {unit!r} * n + {end!r}")
    return (
        f"{len(PARSERS)} parsers, {mixes:,} random inputs and {repeats:,} long repeats; none "
        f"crashed or broke its rule; the slowest took {slowest[0]:.2f} s ({slowest[1]})"
    )


def _mixes(trial: Trial, parser: Parser) -> Iterator[str]:
    random = trial.random
    for _ in range(trial.size(full=20_000, short=300)):
        pieces = random.choices(parser.pieces, k=random.randrange(20))
        repeated = (piece * random.choice((1, 1, 1, 1, 1, 1, 2, 3, 150)) for piece in pieces)
        yield random.choice(parser.starts) + "".join(repeated)


def _repeats(trial: Trial, parser: Parser) -> list[tuple[str, str, str]]:
    """Each piece after each start, and some pairs and triples. The end spoils or closes them."""
    random, pieces = trial.random, parser.pieces
    begun = list(itertools.product(parser.starts, pieces))
    begun += [
        (random.choice(parser.starts), "".join(random.choices(pieces, k=random.choice((2, 3)))))
        for _ in range(100)
    ]
    every = [(start, unit, end) for start, unit in begun for end in ("", "x> y: z")]
    return random.sample(every, trial.size(full=len(every), short=6))


def _seconds(name: str, parser: Parser, text: str) -> float:
    started = time.process_time()
    try:
        parser.parse(text)
    except Exception as error:
        raise AssertionError(f"{name}: {error!r} on {text!r:.300}") from error
    seconds = time.process_time() - started
    check(seconds < _MOST_SECONDS, f"{name}: {seconds:.0f} s on {text!r:.100}")
    return seconds
