"""Measures whether crafting plans are right, and how long they take on a pack of 400 mods.

Each task of Plancraft 0.4.9, by Dagan, Keller and Lascarides (MIT), goes through `dbwapi knowledge
plan`, and the plan is replayed against Plancraft's own recipes. The random tasks are made by
undoing recipes. Those two rows need `DBWAPI_PLANCRAFT` to name the `plancraft` folder of its
wheel.

Each time covers 100 plans on the jars of `modpack.py`. Plans run on the catalog's thread, so they
can delay another instant answer, but not chat.
"""

import asyncio
import contextlib
import os
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from random import Random

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.planning.craftable import find_craftable
from bridge.knowledge.planning.plan import make_plan
from bridge.knowledge.server_files import ServerFiles
from bridge.knowledge.service import Knowledge
from tests.harness import Daemon, shell_data, write
from tests.rigs.bench.measuring import Row, percentile
from tests.rigs.bench.modpack import write_mods
from tests.rigs.bench.plancraft import Plancraft, inventory_of
from tests.standin import Item, Server

PLANCRAFT_VARIABLE = "DBWAPI_PLANCRAFT"

_RANDOM_TASKS = 2000
_TIMED_PLANS = 100
_SLOTS = 36


def measure(_peers: str | None) -> Iterator[Row]:
    """Without Plancraft's folder, only the times are measured."""
    if folder := os.environ.get(PLANCRAFT_VARIABLE):
        plancraft = Plancraft(Path(folder))
        yield _plancraft_tasks(plancraft)
        yield asyncio.run(_random_tasks(plancraft))
    yield from asyncio.run(_times())


def _plancraft_tasks(plancraft: Plancraft) -> Row:
    """Give a player each task's inventory, and run the shell's command."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(Server(folder))
        plancraft.install(folder)
        server.run("reload")
        stack.callback((daemon := Daemon(folder)).kill)
        daemon.wait_for("is ready")
        steve = server.join("Steve")
        right = 0
        for task in plancraft.tasks:
            steve.inventory = dict(enumerate(Item(*one) for one in inventory_of(task).items()))
            plan = shell_data(folder, "knowledge", "plan", task["target"], "1", "Steve")
            right += plancraft.is_right(task, plan)
    what = "Plancraft's `val` tasks that are solved, or rightly called impossible"
    total = len(plancraft.tasks)
    return Row(what, f"{right} of {total}", "", "All", right == total)


async def _random_tasks(plancraft: Plancraft) -> Row:
    """Plan from inventories that are only just enough, as they were made by undoing recipes."""
    random = Random(1)

    def is_solved(catalog: Catalog) -> bool:
        target, count, inventory = _solvable_task(plancraft, random)
        plan = make_plan(catalog, target, count, inventory)
        steps = [step._asdict() | {"recipe": step.recipe.id} for step in plan.steps]
        return not plan.missing and plancraft.replays(steps, inventory, target, count)

    with tempfile.TemporaryDirectory() as scratch:
        plancraft.install(Path(scratch))
        async with _files_of(Path(scratch)) as files:
            right = sum([await files.read(is_solved) for _task in range(_RANDOM_TASKS)])
    what = "Random tasks on its recipes, with only just enough and no gear to melt, that are solved"
    return Row(what, f"{right:,} of {_RANDOM_TASKS:,}", "", "All", right == _RANDOM_TASKS)


def _solvable_task(plancraft: Plancraft, random: Random) -> tuple[str, int, Counter[str]]:
    """Return a target, a count and an inventory, in which random items gave way to their inputs.

    No task needs gear to be melted, because a plan refuses to do that to top up some nuggets.
    """
    names = sorted(name for name in plancraft.recipes if not name.endswith("nugget_from_smelting"))
    recipes = [plancraft.recipes[name] for name in names]
    target, _each = plancraft.result(random.choice(recipes))
    count = random.choice((1, 1, 2, 7, 64, 1000))
    inventory = Counter({target: count})
    for turn in range(random.randint(1, 12)):
        undoable = [
            recipe
            for recipe in recipes
            if inventory[plancraft.result(recipe)[0]] and {target} not in plancraft.cells(recipe)
        ]
        if not undoable:
            break
        recipe = random.choice(undoable)
        item, each = plancraft.result(recipe)
        amount = random.choice((inventory[item], random.randint(1, inventory[item])))
        amount = amount if turn else count
        inventory[item] -= amount
        for cell in plancraft.cells(recipe):
            inventory[random.choice(sorted(cell - {target}))] += -(-amount // each)
    return target, count, +inventory


async def _times() -> list[Row]:
    """Time plans through the catalog's one worker, which is how long another question may wait."""
    random = Random(1)

    def item() -> str:
        return f"m{random.randrange(400)}:i{random.randrange(100)}"

    def inventory() -> dict[str, int]:
        """Return a full inventory. Half of it is what the most recipes take."""
        common = [f"m{random.randint(1, 3)}:i{random.randrange(100)}" for _ in range(_SLOTS // 2)]
        return dict.fromkeys(common + [item() for _ in range(_SLOTS // 2)], 64)

    searches = {
        "A plan on 400 mods": lambda catalog: make_plan(catalog, item(), 1),
        "The same for a million": lambda catalog: make_plan(catalog, item(), 10**6),
        "The same with a full inventory": lambda catalog: make_plan(
            catalog, item(), 64, inventory()
        ),
        "What a full inventory can make": lambda catalog: find_craftable(catalog, inventory()),
    }
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch) / "server.properties", "")
        write_mods(Path(scratch))
        async with _files_of(Path(scratch)) as files:
            for what, search in searches.items():
                times = []
                for _plan in range(_TIMED_PLANS):
                    started = time.perf_counter()
                    await files.read(search)
                    times.append((time.perf_counter() - started) * 1000)
                median, worst = percentile(times, 0.5), max(times)
                figure = f"median {median:.0f} ms, worst {worst:.0f} ms"
                rows.append(Row(what, figure, "", "100 ms, 500 ms", median < 100 and worst < 500))
    return rows


@contextlib.asynccontextmanager
async def _files_of(folder: Path) -> AsyncIterator[ServerFiles]:
    async with build_host(Paths(folder)).open() as host:
        files = host.shared(Knowledge).files
        await files.catch_up(until_done=True)
        yield files
