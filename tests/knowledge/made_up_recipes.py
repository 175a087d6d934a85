"""Short forms of made-up recipes, for the tests of plans."""

from tests.jars import shapeless


def full(name):
    """Return an item's or a tag's id in the namespace `test`, unless it has one."""
    return name if ":" in name else f"{'#' * name.startswith('#')}test:{name.removeprefix('#')}"


def crafted(result, count, *ingredients):
    recipe = shapeless(full(result), *map(full, ingredients))
    recipe["result"]["count"] = count
    return recipe


def smelted(result, ingredient):
    return {"type": "smelting", "ingredient": f"test:{ingredient}", "result": f"test:{result}"}


def as_files(*recipes):
    return {f"data/test/recipe/{number}.json": one for number, one in enumerate(recipes)}


PACKING = (
    crafted("ingot", 9, "block"),
    crafted("ingot", 1, *["nugget"] * 9),
    crafted("block", 1, *["ingot"] * 9),
    crafted("nugget", 9, "ingot"),
)
