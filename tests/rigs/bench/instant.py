"""Measures what a player reads, and how soon, when they ask about real mods.

Each question is typed by a new player, on a simulated NeoForge server with the game's data and the
mods that `knowledge.py` lists.

The rows with a real model use Farmer's Delight alone, and SmolLM3-3B at Q4_K_M in Ollama 0.24,
with 300 tokens for an answer. They take another quarter of an hour, and run only if
`DBWAPI_BENCH_MODEL` holds a URL and a model, such as `http://127.0.0.1:11434/v1 smollm3`.

An answer counts as right if it names the right ingredients or mods, which flatters the model. Some
answers that count also make false statements, and are right only because the bridge draws the
recipe under them. Three of the six questions that go to the model ask which mods are installed,
and this model often fails to say so although its prompt lists them.
"""

import contextlib
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.harness import NO_COOLDOWN, Daemon, cases, shell, shell_data, write_keys, write_settings
from tests.mock_provider import MockProvider
from tests.rigs.bench import real_mods
from tests.rigs.bench.measuring import Row
from tests.standin import Player, Server

MODEL_VARIABLE = "DBWAPI_BENCH_MODEL"

_NOT_LOOK_UPS = ("smalltalk", "guide", "mods")
_SETTINGS = f"requestTimeoutSeconds = 300\n{NO_COOLDOWN}playerDailyLimit = -1\n"


class Read(NamedTuple):
    """What a player read in answer to one case."""

    case: dict
    text: str
    is_instant: bool
    first_seconds: float
    last_seconds: float

    @property
    def is_right(self) -> bool:
        return real_mods.has_right_facts(self.case, self.text) and not real_mods.has_any(
            self.text, self.case.get("must_not_contain", ())
        )


def measure(data: Path | None) -> Iterator[Row]:
    """Needs others' data and the game's jar. The rows on a real model need that model too."""
    game_jar = os.environ.get(real_mods.GAME_JAR_VARIABLE)
    if not (data and game_jar):
        return
    with contextlib.closing(MockProvider()) as mock:
        mock.replies("So.")
        with _playing(data, game_jar, mock.url, _SETTINGS) as ask:
            yield from _shares([ask(case) for case in cases("modpack-questions")])
    if model := os.environ.get(MODEL_VARIABLE):
        url, name = model.split()
        entry = {"name": name, "params": {"max_tokens": 300}}
        yield from _beside_a_model(data, game_jar, {"apiUrl": url, "models": [entry]})


def _shares(reads: list[Read]) -> Iterator[Row]:
    look_ups = [read for read in reads if read.case["kind"] not in _NOT_LOOK_UPS]
    instant = [read for read in look_ups if read.is_instant]
    right = sum(read.is_right for read in instant)
    figure = f"{len(instant)} of {len(look_ups)}, of which {right} are right"
    is_met = len(instant) >= 0.8 * len(look_ups) and right == len(instant)
    yield Row(
        "A modpack's recipe and item questions that get an instant answer",
        figure,
        "",
        "80%, all right",
        is_met,
    )
    others = [read for read in reads if read not in look_ups]
    asked = sum(not read.is_instant for read in others)
    what = "Small talk and how-does-it-work questions that go to the model"
    yield Row(what, f"{asked} of {len(others)}", "", "All", asked == len(others))


def _beside_a_model(data: Path, game_jar: str, provider: dict) -> Iterator[Row]:
    runs = []
    for settings in (_SETTINGS, f"{_SETTINGS}instant = false"):
        with _playing(data, game_jar, provider, settings, only="farmersdelight") as ask:
            runs.append([ask(case) for case in cases("mod-questions")])
    usual, without = runs
    right, right_without = (sum(read.is_right for read in run) for run in runs)
    yield Row(
        "A mod's questions, judged on what the player reads, with a real model",
        f"{right} of {len(usual)}; {sum(read.is_instant for read in usual)} needed no model",
        f"`instant = false`: {right_without} of {len(without)}",
        "90%",
        right >= 0.9 * len(usual),
    )
    pairs = [pair for pair in zip(usual, without, strict=True) if pair[0].is_instant]
    card = median(read.last_seconds for read, _slow in pairs)
    first = median(slow.first_seconds for _read, slow in pairs)
    last = median(slow.last_seconds for _read, slow in pairs)
    yield Row(
        "The wait for a whole instant answer, median",
        f"{card * 1000:.0f} ms, {last / card:,.0f} times shorter",
        f"`instant = false`: {last:.1f} s, and {first:.1f} s for its first line",
        "50 times",
        last / card >= 50,
    )


@contextlib.contextmanager
def _playing(data: Path, game_jar: str, provider: str | dict, settings: str, only: str = ""):
    """Yield a function that asks one case as a new player. With `only`, that is the one mod."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        real_mods.install_jars(folder, data, game_jar)
        for jar in (folder / "mods").iterdir():
            if only and jar.stem != only:
                jar.unlink()
        properties = {"broadcast-rcon-to-ops": "false", "max-players": "200"}
        server = stack.enter_context(Server(folder, "neoforge", properties=properties))
        write_keys(folder, main=provider)
        write_settings(folder, f"{settings}\nwelcome = false")
        stack.callback((daemon := Daemon(folder)).kill)
        daemon.wait_for("is ready")
        shell(folder, "knowledge", "list")

        def ask(case: dict) -> Read:
            player = server.join(case["id"].replace("-", "_"))
            player.held = case.get("held")
            if "previous" in case:
                _read(folder, player, case | {"question": case["previous"]})
            return _read(folder, player, case)

        yield ask


def _read(folder: Path, player: Player, case: dict) -> Read:
    """Ask, and return all that comes. Only an instant answer offers to ask the model."""
    earlier, started = len(player.messages), time.perf_counter()
    player.chat(f"!ai {case['question']}")
    player.next_message(timeout=600)
    time.sleep(0.3)  # The shell's start must not slow down the rest of a card.
    while shell_data(folder, "ai", "status")["active"]:
        time.sleep(2)
    with contextlib.suppress(AssertionError):
        while player.next_message(timeout=0.3):
            pass
    messages = player.messages[earlier:]
    clicks = (span.click[1] for message in messages for span in message.spans if span.click)
    return Read(
        case,
        "\n".join(message.text for message in messages),
        any(click.endswith(f" {case['question']}") for click in clicks),
        messages[0].received_at - started,
        messages[-1].received_at - started,
    )
