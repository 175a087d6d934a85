"""Measures indexing and searching on a made-up modpack of 400 jars.

Each jar has 100 items in four languages, 100 recipes, 100 loot tables and 500 empty classes. Times
run from when the daemon is ready. Each of the 200 searches includes the check for changed files.
"""

import contextlib
import gc
import re
import tempfile
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from random import Random

from tests.harness import NO_COOLDOWN, Daemon, say, write, write_keys, write_settings
from tests.jars import mod, shapeless
from tests.mock_provider import MockProvider, completion
from tests.rigs.bench.measuring import Row, percentile
from tests.standin import Player, Server

_JARS, _RECIPES, _CLASSES = 400, 100, 500
_SETTINGS = f"{NO_COOLDOWN}playerDailyLimit = -1\nserverDailyLimit = -1\ninstant = false"
_ALPHABETS = {
    "en_us": "abcdefghiklmnoprstuvw",
    "de_de": "abcdefghiklmnoprstuzä",
    "ru_ru": "абвгдеиклмнопрстухя",
    "ja_jp": "アイウカキクサシスタテトナニマミラリルン",
}


def measure(_peers: str | None) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        provider = stack.enter_context(contextlib.closing(MockProvider()))
        server = stack.enter_context(Server(folder, properties={"broadcast-rcon-to-ops": "false"}))
        write_keys(folder, main=provider.url)
        write_settings(folder, _SETTINGS)
        provider.behaviour = lambda request: completion(request.prompt.rpartition("\n")[2])
        steve = server.join("Steve")

        def run(question: str, wanted: str) -> tuple[float, list[float], float]:
            """Return the seconds from ready until it is known, each answer's, and then the MiB."""
            daemon, waits = Daemon(folder), []
            stack.callback(daemon.kill)
            daemon.wait_for("is ready")
            started = time.monotonic()
            while not waits or wanted not in provider.requests[-1].prompt:
                assert time.monotonic() - started < 600, "the recipe never reached the model"
                time.sleep(0.3 * bool(waits))
                asked = time.monotonic()
                steve.chat(f"!ai {question} {len(waits)}")
                while f"{question} {len(waits)}" not in steve.next_message().text:
                    pass
                waits.append(time.monotonic() - asked)
            seconds = time.monotonic() - started
            time.sleep(2)
            status = Path(f"/proc/{daemon.process.pid}/status").read_text()
            daemon.stop()
            return seconds, waits, int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024

        _seconds, _waits, bare = run("hello", "")
        names = write_mods(folder)
        first, waits, grown = run(f"how do I make {names[0]}", "To make 1")
        again, _waits, reopened = run(f"how do I make {names[0]}", "To make 1")
        stack.callback((daemon := Daemon(folder)).kill)
        daemon.wait_for("is ready")
        times = _searches(steve, provider, names)

    figure = f"{first:.1f} s; {len(waits)} answers meanwhile, median {percentile(waits, 0.5):.2f} s"
    figure += f", worst {max(waits):.1f} s"
    yield Row("400 jars and 40,000 recipes: the first index", figure, "", "60 s", first < 60)
    yield Row("The next start, to a recipe's answer", f"{again:.2f} s", "", "1 s", again < 1)
    figure = f"median {percentile(times, 0.5):.0f} ms, p99 {percentile(times, 0.99):.0f} ms"
    figure += f", worst {max(times):.0f} ms"
    yield Row(
        "A search of them: from the chat line to the provider", figure, "", "50 ms", max(times) < 50
    )
    growth = max(grown, reopened) - bare
    yield Row(
        "Extra memory that the idle bridge takes for them",
        f"{growth:.1f} MiB",
        "",
        "15 MiB",
        growth < 15,
    )


def _searches(steve: Player, provider: MockProvider, names: list[str]) -> list[float]:
    times, arrivals = [], []
    provider.behaviour = lambda _request: arrivals.append(time.perf_counter()) or completion("So.")
    say(steve, "!ai hello")
    gc.freeze()  # This process's pauses are not the daemon's.
    for number, name in enumerate(Random(1).sample(names, 200)):
        started = time.perf_counter()
        say(steve, ("!ai how to make {}", "!ai what is {} for")[number % 2].format(name))
        times.append((arrivals[-1] - started) * 1000)
        assert name in provider.requests[-1].prompt, name
    return times


def _drops_itself(block: str) -> dict:
    conditions = [{"condition": "minecraft:survives_explosion"}]
    entries = [{"type": "minecraft:item", "name": block}]
    pool = {"rolls": 1, "conditions": conditions, "entries": entries}
    return {"type": "minecraft:block", "pools": [pool]}


def write_mods(folder: Path) -> list[str]:
    """A few words are in very many names, as "block" and "oak" are."""
    random, names = Random(1), []
    weights = [*accumulate(1 / rank for rank in range(3, 5003))]
    words = {
        language: ["".join(random.choices(letters, k=random.randint(4, 8))) for _ in weights]
        for language, letters in _ALPHABETS.items()
    }

    def thing() -> str:
        if random.random() < 0.3:
            return f"#c:group{random.randrange(200)}"
        return f"m{int(random.paretovariate(0.5)) % _JARS}:i{random.randrange(_RECIPES)}"

    for number in range(_JARS):
        own = f"m{number}"
        files = {f"com/{own}/C{n}.class": b"" for n in range(_CLASSES)}
        for language, known in words.items():
            named = {
                f"item.{own}.i{n}": " ".join(random.choices(known, cum_weights=weights, k=3))
                for n in range(_RECIPES)
            }
            files[f"assets/{own}/lang/{language}.json"] = named
            names += named.values()
        for n in range(_RECIPES):
            inputs = [thing() for _ in range(4)]
            files[f"data/{own}/recipe/r{n}.json"] = shapeless(f"{own}:i{n}", *inputs)
            files[f"data/{own}/loot_table/blocks/i{n}.json"] = _drops_itself(f"{own}:i{n}")
        for n in random.sample(range(200), 10):
            files[f"data/c/tags/item/group{n}.json"] = {"values": [f"{own}:i{n % _RECIPES}"]}
        write(folder / "mods" / f"{own}.jar", mod(own, f"Mod {number}", files))
    return names
