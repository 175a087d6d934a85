"""Picks the items that a question is about, and gathers their recipes and uses."""

from typing import NamedTuple

from bridge.common.i18n import N_
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.catalog.names import Match
from bridge.knowledge.describe.grid import draw_grid
from bridge.knowledge.describe.item_recipes import MAX_ITEM_FACTS_LENGTH, describe_item
from bridge.knowledge.describe.recipes import RecipeFormatter
from bridge.knowledge.describe.things import Namer
from bridge.knowledge.intent import Intent, without_crafting_verbs
from bridge.knowledge.passages import Passage
from bridge.knowledge.usual_way import ways_to_make
from bridge.text.spans import Span

MOST_ITEMS = 3

_OTHERS_NAMED = 8
_LEAST_SHARE_OF_NAME = 0.4
_RECIPES = N_("Recipes")


class ItemFacts(NamedTuple):
    """Passages on items for a model, and a crafting grid for the player."""

    passages: list[Passage]
    grid: list[Span]
    grid_source: str = ""
    """If set, the grid may not be what was asked for, and is drawn only if the answer uses this."""


def find_item_facts(
    catalog: Catalog, text: str, intent: Intent, held: str | None = None
) -> ItemFacts:
    """Return the recipes and uses of the items that the text names, or else of the held item."""
    chosen = _choose_items(catalog, text, intent, held)
    if not chosen:
        return ItemFacts([], [])
    best = chosen[0]
    is_unambiguous = best.share == 1 and all(match.terms != best.terms for match in chosen[1:])
    has_grid = is_unambiguous and (intent.make or not intent.use)
    is_grid_certain = has_grid and intent.make and not intent.use and not best.is_guess

    described = chosen[:MOST_ITEMS]
    room = MAX_ITEM_FACTS_LENGTH // len(described)
    passages = []
    for match in described:
        is_drawn = is_grid_certain and match is best
        language = match.language
        lines = describe_item(catalog, match.item, language, intent, room, has_rows=not is_drawn)
        if not _is_exact(match):
            lines.insert(0, "Its name is only like the one asked for.")
        passages.append(
            Passage(_RECIPES, (catalog.names.of(match.item, language),), "\n".join(lines))
        )
    if others := chosen[MOST_ITEMS : MOST_ITEMS + _OTHERS_NAMED]:
        names = ", ".join(catalog.names.of(match.item, match.language) for match in others)
        passages.append(Passage(_RECIPES, (), f"Other items with such a name: {names}."))

    grid = []
    if has_grid and (recipes := ways_to_make(catalog, best.item)):
        formatter = RecipeFormatter(Namer(catalog.names, best.language, is_for_player=True))
        grid = draw_grid(formatter, recipes[0])
    return ItemFacts(passages, grid, "" if is_grid_certain else passages[0].source)


def _choose_items(catalog: Catalog, text: str, intent: Intent, held: str | None) -> list[Match]:
    """Return the items that the text is about, likeliest first."""
    matches = catalog.names.match(without_crafting_verbs(text))
    if held and not (matches and _is_exact(matches[0])):
        return [Match(held, "en_us", frozenset(), share=1)]
    if intent.make or intent.use:
        good_enough = [match for match in matches if match.share >= _LEAST_SHARE_OF_NAME]
    else:  # With no sign that the text is about an item, only a whole name counts.
        good_enough = [match for match in matches if _is_exact(match)]
    return _without_redundant(good_enough)


def _is_exact(match: Match) -> bool:
    """Return True if the text has the item's whole name, and not by corrected spelling alone."""
    return match.share == 1 and not match.is_guess


def _without_redundant(matches: list[Match]) -> list[Match]:
    """Drop each match whose words a better match accounts for.

    "Pie" and "Pumpkin Pie" are dropped when "Apple Pie" fits the same words better.
    """
    kept = matches[:1]
    for match in matches[1:]:
        best = kept[0]
        is_tie = match.terms == best.terms and match.share == best.share
        has_new_terms = not any(match.terms <= other.terms for other in kept)
        is_complete_enough = match.share == 1 or best.share < 1
        if is_tie or (has_new_terms and is_complete_enough):
            kept.append(match)
    return kept
