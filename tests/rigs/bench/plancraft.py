"""Plancraft's tasks and recipes, and a checker of plans that shares no code with the planner."""

import json
from collections import Counter
from pathlib import Path

from tests.harness import write
from tests.jars import write_files

_TYPES = ("minecraft:crafting_shaped", "minecraft:crafting_shapeless", "minecraft:smelting")


class Plancraft:
    """The folder `plancraft` of Plancraft's wheel. Only its `val` tasks are read."""

    def __init__(self, folder: Path) -> None:
        self.tasks = json.loads((folder / "data" / "val.json").read_text())
        self._tags = _read_all(folder / "environment" / "tags")
        recipes = _read_all(folder / "environment" / "recipes")
        self.recipes = {name: one for name, one in recipes.items() if one["type"] in _TYPES}

    def install(self, server: Path) -> None:
        """Put the recipes and the tags in a server's world, as a datapack."""
        files = {"pack.mcmeta": {"pack": {"pack_format": 48, "description": "Plancraft"}}}
        for kind, entries in (("recipe", self.recipes), ("tags/item", self._tags)):
            for name, entry in entries.items():
                files[f"data/minecraft/{kind}/{name.removeprefix('minecraft:')}.json"] = entry
        write_files(server / "world" / "datapacks" / "plancraft", files)
        if not (server / "server.properties").exists():
            write(server / "server.properties", "")

    def is_right(self, task: dict, plan: dict) -> bool:
        """Return True if a plan, as `--json` gives it, solves a task or rightly does not."""
        if task["impossible"] or plan["missing"]:
            return task["impossible"] and bool(plan["missing"])
        return self.replays(plan["steps"], inventory_of(task), f"minecraft:{task['target']}", 1)

    def replays(self, steps: list[dict], inventory: dict, target: str, count: int) -> bool:
        """Return True if steps follow the recipes, and make enough new items from an inventory."""
        stock = Counter({**inventory, target: 0})
        for step in steps:
            recipe, times = self.recipes[step["recipe"]], step["times"]
            item, each = self.result(recipe)
            stock.subtract(step["inputs"])
            if min(stock.values()) < 0 or step["outputs"] != {item: each * times}:
                return False
            if not _fills(step["inputs"], self.cells(recipe), times):
                return False
            stock.update(step["outputs"])
            stock.update(step.get("returned", {}))
        return stock[target] >= count

    def result(self, recipe: dict) -> tuple[str, int]:
        """Return what a recipe makes, and how many."""
        result = recipe["result"]
        return (result, 1) if isinstance(result, str) else (result["item"], result.get("count", 1))

    def cells(self, recipe: dict) -> list[set[str]]:
        """Return the items that fit each cell of a recipe."""
        if "pattern" in recipe:
            cells = [recipe["key"][key] for key in "".join(recipe["pattern"]) if key != " "]
        else:
            cells = recipe.get("ingredients") or [recipe["ingredient"]]
        return [self._items(cell) for cell in cells]

    def _items(self, cell: dict | list) -> set[str]:
        if isinstance(cell, list):
            return set().union(*map(self._items, cell))
        if "item" in cell:
            return {cell["item"]}
        values = self._tags[cell["tag"]]["values"]
        return self._items([{"tag": one[1:]} if one[0] == "#" else {"item": one} for one in values])


def inventory_of(task: dict) -> dict[str, int]:
    """Return a task's inventory by full ids."""
    return {f"minecraft:{item}": count for item, count in task["inventory"].items()}


def _fills(inputs: dict[str, int], cells: list[set[str]], times: int) -> bool:
    """Return True if the inputs exactly fill the cells some times. No two tags here overlap."""
    left = Counter(inputs)
    for cell in sorted(cells, key=len):
        wanted = times
        for item in cell:
            part = min(wanted, left[item])
            left[item] -= part
            wanted -= part
        if wanted:
            return False
    return not left.total()


def _read_all(folder: Path) -> dict[str, dict]:
    return {f"minecraft:{one.stem}": json.loads(one.read_text()) for one in folder.glob("*.json")}
