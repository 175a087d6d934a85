"""Whether the right facts go with players' questions on a server with several real mods."""

import asyncio
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.knowledge.asker import AskerState
from bridge.knowledge.facts import Facts
from bridge.knowledge.service import Knowledge
from tests.harness import cases, write
from tests.rigs.bench.measuring import Row

GAME_JAR_VARIABLE = "DBWAPI_GAME_JAR"

_STARTED = "[12:00:00] [Server thread/INFO]: Starting minecraft server version 1.21.1\n"
_GAME_JAR = "versions/1.21.1/server-1.21.1.jar"
_LOADER_JAR = "libraries/net/neoforged/neoforge/21.1.219/neoforge-21.1.219-universal.jar"


def measure(data: Path) -> Iterator[Row]:
    """Ask `modpack-questions.jsonl`. Without the game's jar, those on the game are left out."""
    game_jar = os.environ.get(GAME_JAR_VARIABLE)
    asked = [
        case
        for case in cases("modpack-questions")
        if game_jar or case["needs"] or case["kind"] == "smalltalk"
    ]
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch, "server.properties"), "")
        write(Path(scratch, "logs", "latest.log"), _STARTED)
        install_jars(Path(scratch), data, game_jar)
        found = list(zip(asked, asyncio.run(_look_up(Path(scratch), asked)), strict=True))
    chat = [facts for case, facts in found if case["kind"] == "smalltalk"]
    serious = [(case, facts) for case, facts in found if case["kind"] != "smalltalk"]

    right = sum(has_right_facts(case, facts.prompt) for case, facts in serious)
    length = mean(len(facts.prompt) for _case, facts in found)
    what = "The model gets the right facts about a modpack" + (
        "" if game_jar else ", without the game's jar"
    )
    figure = f"{right} of {len(serious)}, in {length:,.0f} characters"
    is_met = right >= 0.95 * len(serious) and length < 4000
    yield Row(what, figure, "", "95%, in under 4,000", is_met)

    wrong = sum(has_any(facts.prompt, case.get("must_not_contain", ())) for case, facts in found)
    yield Row("Prompts with a fact that is known to be wrong", str(wrong), "", "None", not wrong)
    with_facts = sum(bool(facts.passages) for facts in chat)
    figure = f"{with_facts} of {len(chat)}"
    yield Row("Small talk that gets facts", figure, "", "None", not with_facts)


def has_right_facts(case: dict, prompt: str) -> bool:
    """Return True if the prompt has one string of each group that the case asks for."""
    return all(has_any(prompt, group) for group in case["must_contain"])


def has_any(prompt: str, strings: list[str]) -> bool:
    plain = prompt.casefold().replace("’", "'")  # A model may write either apostrophe.
    return any(string.casefold() in plain for string in strings)


def install_jars(folder: Path, data: Path, game_jar: str | None) -> None:
    if game_jar:
        write(folder / _GAME_JAR, Path(game_jar).read_bytes())
    for mod in [data / "farmersdelight.zip", *(data / "mods").glob("*.zip")]:
        name = _LOADER_JAR if mod.stem == "neoforge" else f"mods/{mod.stem}.jar"
        write(folder / name, mod.read_bytes())


async def _look_up(folder: Path, asked: list[dict]) -> list[Facts]:
    async with build_host(Paths(folder)).open() as host:
        knowledge = host.shared(Knowledge)
        await knowledge.files.catch_up(until_done=True)
        return [
            await knowledge.look_up(
                case["question"], case.get("previous", ""), AskerState(case.get("held"))
            )
            for case in asked
        ]
