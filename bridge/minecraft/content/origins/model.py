"""What the readers of this package give. Items are things, and all other text is English."""

from enum import StrEnum

import msgspec


class Topic(StrEnum):
    """What a name in a question stands for, which decides the words that must come with it."""

    MOB = "mob"
    PLACE = "place"
    BARTERING = "bartering"
    FISHING = "fishing"
    SHEARING = "shearing"
    DIGGING = "digging"
    GIFT = "gift"
    TRADER = "trader"
    ENCHANTMENT = "enchantment"
    ADVANCEMENT = "advancement"


class Stack(msgspec.Struct, frozen=True, omit_defaults=True):
    """An item, with what loot functions have done to it, apart from its count."""

    item: str
    notes: tuple[str, ...] = ()
    """Words such as "enchanted"."""
    enchantments: tuple[str, ...] = ()
    """The enchantments that it is named to have, or to have one of."""


class Amount(msgspec.Struct, frozen=True, array_like=True):
    """The chance of getting any of an item, and the least and most that then come."""

    chance: float
    least: int
    most: int
    expected: float
    """The mean count, with the times when none comes."""


class Way(msgspec.Struct, frozen=True, omit_defaults=True):
    """How much of an item comes in some circumstances."""

    amount: Amount | None
    """None if it depends on something that is not understood."""
    when: tuple[str, ...] = ()
    """Phrases such as "with shears", of which any one is enough. With none, nothing is needed."""
    never: tuple[str, ...] = ()
    """Phrases for the circumstances in which none comes after all."""


class Drop(msgspec.Struct, frozen=True):
    """One item of a loot table, with the plainest way to get it first."""

    stack: Stack
    ways: tuple[Way, ...]

    @property
    def rank(self) -> float:
        """A number that is higher for a drop that is easier to get."""
        first = self.ways[0]
        return first.amount.chance / (2 if first.when else 1) if first.amount else 0


class Place(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a player does to get a loot table's items."""

    words: str
    """A phrase such as "killing Blaze"."""
    topic: Topic | None = None
    names: tuple[str, ...] = ()
    """What a question may call it."""
    subject: str = ""
    """The block or the mob, if the table is its drops."""
    is_known: bool = True
    """False if only the table's id hints at where it is used."""


class Loot(msgspec.Struct, frozen=True, tag=True, omit_defaults=True):
    """A loot table, worked out."""

    place: Place
    drops: tuple[Drop, ...]
    may_differ: bool = False
    """Whether a mod or a script may change it in a way that is not understood."""
    own_item: str = ""
    """The item that is the block itself, if the loot is a block's. It has no origin here."""


class Heights(msgspec.Struct, frozen=True):
    """A range of y levels."""

    lowest: int
    highest: int
    commonest: tuple[int, int] | None = None
    """The range in which veins are most common, unless they are spread evenly."""


class Ore(msgspec.Struct, frozen=True, tag=True):
    """The veins of an ore in one set of biomes."""

    blocks: str
    """The names of its blocks."""
    where: str
    """A phrase such as "in the Nether"."""
    heights: tuple[Heights, ...]
    has_unknown_heights: bool
    is_conditional: bool
    """Whether a mod's settings or other conditions also decide if it generates."""
    items: tuple[str, ...]
    """The items for which a player would look for it. The first is its block."""
    is_rock: bool = False
    """Whether it is dirt, andesite or the like, which only generates in the way that ores do."""


class Trade(msgspec.Struct, frozen=True):
    """One offer. A count is None if it varies."""

    level: str
    """A name such as "Novice", or an empty string for a trader that has no levels."""
    wants: tuple[tuple[Stack, int | None], ...]
    gives: tuple[Stack, int | None]
    condition: str = ""


class Trader(msgspec.Struct, frozen=True, tag=True):
    """A villager's profession, or the wandering trader, with all that it may offer."""

    name: str
    names: tuple[str, ...]
    trades: tuple[Trade, ...]


class Fuel(msgspec.Struct, frozen=True, tag=True):
    """What an item is worth in a furnace and in a composter."""

    item: str
    burn_ticks: float | None
    compost_chance: float | None


class Enchantment(msgspec.Struct, frozen=True, tag=True):
    """An enchantment's levels, items and conflicts."""

    thing: str
    names: tuple[str, ...]
    """Its name in each language, English first."""
    description: str
    max_level: int
    items: tuple[str, ...]
    goes_on: str
    """The items, in brief."""
    conflicts: tuple[str, ...]
    traits: tuple[str, ...]
    """Sentences, such as that it is a curse."""
    key: str = ""
    """The translation key of its name, if it has one."""


class Advancement(msgspec.Struct, frozen=True, tag=True):
    """An advancement that is not hidden."""

    names: tuple[str, ...]
    """Its title in each language, English first."""
    description: str
    follows: str
    """The title of the one before it, if there is one."""
    key: str = ""
    """The translation key of its title, if it has one."""
    description_key: str = ""


Record = Loot | Ore | Trader | Fuel | Enchantment | Advancement
