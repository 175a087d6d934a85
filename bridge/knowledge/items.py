"""Tells a model how an item is made and what it is good for, and draws its recipe."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bridge.common.i18n import ENGLISH, N_, _, language
from bridge.knowledge.catalog import Catalog, Match
from bridge.knowledge.intent import Intent, subject_of
from bridge.knowledge.passages import Passage
from bridge.minecraft.content.recipes import Recipe, Slot
from bridge.text.spans import Color, Span

MOST_ITEMS = 3
MAX_ITEM_FACTS_LENGTH = 2400

_MEMBERS_NAMED = 6
_OTHERS_NAMED = 8
_LEAST_SHARE = 0.4
_RECIPES = N_("Recipes")
_NO_RECIPE = "No recipe in the server's files makes it. It may be found, grown, brewed or built."
_STATIONS = {
    "minecraft:crafting_shaped": "Crafting table",
    "minecraft:crafting_shapeless": "Crafting table, in any arrangement",
    "minecraft:crafting_transmute": "Crafting table, in any arrangement",
    "minecraft:smelting": "Furnace",
    "minecraft:blasting": "Blast furnace",
    "minecraft:smoking": "Smoker",
    "minecraft:campfire_cooking": "Campfire",
    "minecraft:stonecutting": "Stonecutter",
    "minecraft:smithing_transform": "Smithing table",
}
# In the game's font these are all as wide as each other, and as the mark of an empty cell.
_LETTERS, _EMPTY = "ABCDEFGHJKLMNOPQRSTUVWXYZ", "_"
_COLORS: tuple[Color, ...] = ("gold", "aqua", "green", "light_purple", "yellow", "red", "blue")


class ItemFacts(NamedTuple):
    passages: list[Passage]
    grid: list[Span]
    grid_source: str = ""
    """If set, it may not be what was asked for, and is drawn only if the answer uses this."""


def facts_on(catalog: Catalog, text: str, intent: Intent, held: str | None = None) -> ItemFacts:
    matches = catalog.match(subject_of(text))
    if held and not (matches and matches[0].share == 1 and not matches[0].is_guess):
        matches = [Match(held, "en_us", frozenset(), 1)]
    # With no sign that it is about an item, only a whole name counts.
    least = _LEAST_SHARE if intent.make or intent.use else 1
    chosen = _distinct([m for m in matches if m.share >= least and (least < 1 or not m.is_guess)])
    if not chosen:
        return ItemFacts([], [])
    best, room = chosen[0], MAX_ITEM_FACTS_LENGTH // min(len(chosen), MOST_ITEMS)
    is_alone = best.share == 1 and not any(match.terms == best.terms for match in chosen[1:])
    is_drawn = is_alone and (intent.make or not intent.use)
    is_sure = is_drawn and intent.make and not (intent.use or best.is_guess)
    passages = []
    for match in chosen[:MOST_ITEMS]:
        wording = _Wording(catalog, match.language, has_rows=not (is_sure and match is best))
        lines = ["Its name is only like the one asked for."] * (match.share < 1 or match.is_guess)
        lines += wording.about(match.item, intent, room)
        passages.append(Passage(_RECIPES, (wording.thing(match.item),), "\n".join(lines)))
    if others := chosen[MOST_ITEMS:][:_OTHERS_NAMED]:
        names = ", ".join(catalog.name(match.item, match.language) for match in others)
        passages.append(Passage(_RECIPES, (), f"Other items with such a name: {names}."))
    grid = _Wording(catalog, best.language, is_for_player=True).grid(best.item) if is_drawn else []
    return ItemFacts(passages, grid, "" if is_sure else passages[0].source)


def _distinct(matches: list[Match]) -> list[Match]:
    """Drop "Pie" and "Pumpkin Pie" when "Apple Pie" accounts for the same words better."""
    kept: list[Match] = []
    for match in matches:
        is_tie = any((match.terms, match.share) == (k.terms, k.share) for k in kept[:1])
        is_new = not any(match.terms <= k.terms for k in kept)
        if not kept or is_tie or (is_new and (match.share == 1 or kept[0].share < 1)):
            kept.append(match)
    return kept


@dataclass
class _Wording:
    catalog: Catalog
    language: str
    has_rows: bool = True
    """False if the grid is drawn, which a model would only copy badly."""
    is_for_player: bool = False

    def about(self, item: str, intent: Intent, room: int) -> list[str]:
        ways, uses = self._ways(item), self.catalog.recipes_with(item)
        is_use = intent.use and not intent.make
        share = room // 4 if is_use else room * 3 // 4
        told = (self._recipe(way, has_rows=self.has_rows or n > 0) for n, way in enumerate(ways))
        lines = _within(told, len(ways), share) or [_NO_RECIPE]
        if intent.make and not intent.use and ways:
            return lines
        at = {self.thing(recipe.outputs[0].any_of[0]) for recipe in self.catalog.made_at(item)}
        if at:
            lines.append(
                f"It is where you make: {'; '.join(_within(sorted(at), len(at), room // 4))}."
            )
        if made := {self._made_by(recipe): None for recipe in uses}:
            lines.append(f"It is used to make: {'; '.join(_within(made, len(made), room // 2))}.")
        elif is_use and not at:
            lines.append("No recipe takes it as an ingredient. It may have other uses.")
        left = room - sum(map(len, lines))
        if is_use and left > room // 2:
            lines += _within((self._recipe(use, has_rows=False) for use in uses), 0, left // 2)
        return lines

    def grid(self, item: str) -> list[Span]:
        """Of the first way to make it, which the model was given first too."""
        recipe = next(iter(self._ways(item)), None)
        if not (recipe and recipe.pattern and len(recipe.inputs) <= len(_LETTERS)):
            return []
        slots = [slot for slot in recipe.inputs if slot.letter]
        marks = {
            s.letter: Span(_LETTERS[n], _COLORS[n % len(_COLORS)]) for n, s in enumerate(slots)
        }
        spans = [Span(f"\n{self._counted(recipe.outputs[0], is_brief=True)}:", "gray")]
        for row in recipe.pattern:
            spans.append(Span("\n"))
            for letter in row.ljust(max(map(len, recipe.pattern))):
                mark = marks.get(letter, Span(_EMPTY, "dark_gray"))
                spans.append(mark._replace(text=f"[{mark.text}]"))
        spans.append(Span("\n"))
        for slot in slots:
            mark, comma = marks[slot.letter], ", " * (slot is not slots[-1])
            text = f"{mark.text} = {self._counted(slot, is_brief=True)}{comma}"
            spans.append(mark._replace(text=text))
        return spans

    def thing(self, thing: str, *, is_brief: bool = False) -> str:
        if thing.startswith("?"):
            return _(thing[1:]) if self.is_for_player else thing[1:]
        if not thing.startswith("#"):
            name = self.catalog.name(thing, self.language)
            return name.rpartition(" / ")[2] if is_brief else name
        members = self.catalog.members(thing, _MEMBERS_NAMED + 1)
        # `c:ingots/iron` reads best backwards, and `c:foods/milk` with no "foods".
        path = re.sub("^(foods|crops|tools|drinks)/", "", thing.partition(":")[2])
        kind = " ".join(reversed(path.split("/"))).replace("_", " ")
        names = [self.thing(item) for item in members[:_MEMBERS_NAMED] if item[0] != "#"]
        if len(names) == len(members) == 1 and (is_brief or kind.rstrip("s") in names[0].lower()):
            return self.thing(members[0], is_brief=is_brief)
        names += ["..."] * (bool(names) and len(members) > len(names))
        if self.is_for_player and language() != ENGLISH:  # A tag's own name is English.
            return _("{item} or the like", item=names[0].rpartition(" / ")[2]) if names else thing
        return f"any {kind}" + (f" ({', '.join(names)})" if names and not is_brief else "")

    def _ways(self, item: str) -> list[Recipe]:
        """Unpacking a block, or a lucky by-product, is seldom the way that is meant."""
        sources = {
            thing
            for recipe in self.catalog.recipes_with(item)
            for slot in recipe.outputs
            for thing in slot.any_of
        }

        def rank(recipe: Recipe) -> tuple[bool, ...]:
            first = recipe.outputs[0]
            is_undoing = all(sources.issuperset(slot.any_of) for slot in recipe.inputs)
            is_aside = item not in first.any_of or first.chance < 1
            return is_undoing, is_aside, not recipe.is_certain, not recipe.pattern

        return sorted(self.catalog.recipes_for(item), key=rank)

    def _recipe(self, recipe: Recipe, *, has_rows: bool) -> str:
        inputs, outputs = (
            " + ".join(map(self._counted, s)) for s in (recipe.inputs, recipe.outputs)
        )
        text = f"To make {outputs} ({self._station(recipe)}), you need {inputs}."
        if recipe.pattern and has_rows:
            cells = {
                slot.letter: self.thing(slot.any_of[0], is_brief=True) for slot in recipe.inputs
            }
            rows = (
                ", ".join(cells.get(letter, "empty") for letter in row) for row in recipe.pattern
            )
            text += f" Rows, from the top: {' | '.join(rows)}."
        return text if recipe.is_certain else f"{text} This one may be turned off here."

    def _made_by(self, recipe: Recipe) -> str:
        station = self._station(recipe).partition(",")[0]
        return f"{self.thing(recipe.outputs[0].any_of[0])} ({station})"

    def _station(self, recipe: Recipe) -> str:
        return _STATIONS.get(recipe.type) or self.catalog.station(recipe.type)

    def _counted(self, slot: Slot, *, is_brief: bool = False) -> str:
        def names(things: tuple[str, ...], word: str) -> str:
            shown = [self.thing(thing, is_brief=is_brief) for thing in things[:_MEMBERS_NAMED]]
            return word.join(shown + ["..."] * (len(things) > len(shown)))

        def say(message: str, **places: object) -> str:
            return _(message, **places) if self.is_for_player else message.format(**places)

        either = say(N_(" or "))
        joint = say(N_(" that is also ")) if slot.needs_all else either
        text = f"{slot.count:g} {names(slot.any_of, joint)}"
        notes = [
            say(N_("but not {items}"), items=names(slot.but_not, either)) if slot.but_not else "",
            say(N_("{chance:.0%} chance"), chance=slot.chance) if slot.chance < 1 else "",
            slot.role.replace("_", " "),
        ]
        text = (
            text.replace(" any ", " of any ", 1) if text.partition(" ")[2][:4] == "any " else text
        )
        return text + "".join(f" ({note})" for note in notes if note)


def _within(entries: Iterable[str], count: int, room: int) -> list[str]:
    """Return those that fit, at least one, and how many of `count` did not."""
    kept: list[str] = []
    for entry in entries:
        if (room := room - len(entry)) < 0 and kept:
            break
        kept.append(entry[:MAX_ITEM_FACTS_LENGTH])
    return kept + [f"and at least {count - len(kept)} more"] * (count > len(kept))
