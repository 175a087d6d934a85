"""Item stacks, the slots that hold them, and the predicates that test them."""

from collections.abc import Callable
from dataclasses import dataclass, field

from .nbt import Compound, clone, matches, same
from .reader import Reader, namespaced
from .snbt_reader import read_tag

STACK_SIZE = 64
MAIN_SLOTS = range(36)
EQUIPMENT_SLOTS = {"feet": 100, "legs": 101, "chest": 102, "head": 103, "offhand": -106}
_BLOCKS_WITH_NO_ITEM = (
    "water lava fire soul_fire nether_portal end_portal redstone_wire wall_torch tripwire "
    "carrots potatoes beetroots cocoa sweet_berry_bush cave_vines kelp_plant powder_snow"
)


@dataclass
class Item:
    id: str
    count: int = 1
    components: Compound = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.id = namespaced(self.id)

    def to_nbt(self) -> Compound:
        components = {"components": clone(self.components)} if self.components else {}
        return {"id": self.id, "count": self.count, **components}


class ItemRegistry:
    """Which items exist. With no list of the game's own, it takes any that is not `missing`."""

    def __init__(self) -> None:
        self.modded: set[str] = set()
        self.missing = {f"minecraft:{block}" for block in _BLOCKS_WITH_NO_ITEM.split()}

    def has(self, item: str) -> bool:
        return item not in self.missing and (item.startswith("minecraft:") or item in self.modded)


ItemTest = Callable[[Item], bool]


def read_item(reader: Reader) -> Item:
    kind = reader.identifier()
    components = reader.items("]", _read_component) if reader.skip("[") else []
    return Item(kind, components=dict(components))


def read_item_test(reader: Reader) -> ItemTest:
    kind = None if reader.skip("*") else reader.identifier()
    tests = reader.items("]", _read_component_test) if reader.skip("[") else []
    return lambda item: kind in (None, item.id) and all(test(item) for test in tests)


def read_slots(reader: Reader) -> Callable[[int], list[int]]:
    """The slots that a name covers, given which hotbar slot is selected."""
    start = reader.cursor
    name = reader.token()
    if name in ("weapon", "weapon.mainhand"):
        return lambda selected: [selected]
    if name == "weapon.*":
        return lambda selected: [selected, EQUIPMENT_SLOTS["offhand"]]
    if name not in _FIXED_SLOTS:
        raise reader.error(f"Unknown slot '{name}'", start)
    return lambda _: _FIXED_SLOTS[name]


def _read_component(reader: Reader) -> tuple[str, object]:
    name = reader.identifier()
    reader.skip_space()
    reader.expect("=")
    return name, read_tag(reader)


def _read_component_test(reader: Reader) -> ItemTest:
    negated = reader.skip("!")
    name = reader.identifier()
    compare = same if reader.skip("=") else matches if reader.skip("~") else None
    if compare is None:
        return lambda item: (name in item.components) != negated
    wanted = read_tag(reader)
    return lambda item: compare(wanted, item.components.get(name)) != negated


def _name_fixed_slots() -> dict[str, list[int]]:
    names = {"weapon.offhand": [EQUIPMENT_SLOTS["offhand"]]}
    groups: dict[str, dict[str, int]] = {
        "armor": {part: slot for part, slot in EQUIPMENT_SLOTS.items() if part != "offhand"},
        "container": {str(slot): slot for slot in MAIN_SLOTS},
        "hotbar": {str(slot): slot for slot in MAIN_SLOTS[:9]},
        "inventory": {str(slot - 9): slot for slot in MAIN_SLOTS[9:]},
    }
    for group, slots in groups.items():
        names[f"{group}.*"] = list(slots.values())
        names |= {f"{group}.{part}": [slot] for part, slot in slots.items()}
    return names


_FIXED_SLOTS = _name_fixed_slots()
