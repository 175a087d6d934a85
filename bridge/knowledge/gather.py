"""Gathers the catalog's passages for a question that has been understood, within one budget."""

from collections.abc import Iterable, Mapping

from bridge.knowledge.asker import AskerState
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.plans import describe_craftable, describe_plan
from bridge.knowledge.describe.recipes import RecipeFormatter
from bridge.knowledge.describe.things import Namer
from bridge.knowledge.facts import Facts
from bridge.knowledge.intent import asks_only_for_place
from bridge.knowledge.item_origins import find_origin_facts
from bridge.knowledge.items import MOST_ITEMS, RECIPES, find_item_facts
from bridge.knowledge.passages import Passage
from bridge.knowledge.planning.craftable import find_craftable
from bridge.knowledge.planning.inventory import left_after
from bridge.knowledge.planning.plan import MAX_PLAN_COUNT, Plan, make_plan
from bridge.knowledge.question.model import Certainty, Question
from bridge.knowledge.question.mods import with_mod_ids
from bridge.knowledge.quests.search import find_quest_facts
from bridge.knowledge.world import find_world_facts

MAX_CATALOG_FACTS_LENGTH = 3800
"""Limit: All the facts from the server's files that are sent with a question. The least useful
facts are left out.
"""
MAX_ITEM_FACTS_LENGTH = 2400
"""Limit: The recipes, uses and crafting plans that are sent with a question, roughly. Further
recipes are only counted.
"""

_ORIGINS_ROOM = 1400
_GUIDES_ROOM = 1500
_CRAFTABLE_ROOM = 1000
_INVENTORY_UNKNOWN = "What the player carries is not known, so do not guess what they can make."
_COUNT_TOO_HIGH = f"No plan is made for more than {MAX_PLAN_COUNT:,}. Say so."


class _Budget:
    """The passages that have been gathered, and the room that is left for more."""

    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self.room = MAX_CATALOG_FACTS_LENGTH

    def add(self, passages: Iterable[Passage]) -> None:
        """Keep each passage that fits. The first of all is kept whatever its length."""
        for passage in passages:
            length = len(passage.place) + len(passage.text)
            if (length <= self.room or not self.passages) and passage not in self.passages:
                self.passages.append(passage)
                self.room -= length


def gather(
    catalog: Catalog, question: Question, facts: Facts, asker: AskerState | None = None
) -> list[Passage]:
    """Add what the catalog has on the question to the facts, and return those passages.

    The sources are asked in the order of their worth, and each gets the room that is left.
    """
    if question.intent.small_talk or question.intent.inventory:
        return []
    asker = asker or AskerState()
    budget = _Budget()
    if question.intent.craftable:
        budget.add([_craftable(catalog, question, asker.inventory)])
    quests = find_quest_facts(catalog, question.text, asker.progress, question.previous_text)
    budget.add(quests)
    if not question.is_chat:
        _add_things(catalog, question, facts, budget, asker)
    if not (quests or question.is_chat or _is_answered_by_recipes(catalog, question)):
        text = with_mod_ids(question.text, catalog.summary.mods)
        budget.add(catalog.guides.find(text, question.things, min(budget.room, _GUIDES_ROOM)))
    facts.passages += budget.passages
    return budget.passages


def plan_passage(formatter: RecipeFormatter, plan: Plan, facts: Facts, room: int) -> Passage:
    """Return a plan as a passage, and note in the facts if scripts bear on it."""
    facts.is_scripted |= bool(plan.scripted)
    text = "\n".join(describe_plan(formatter, plan, room))
    return Passage(RECIPES, (formatter.namer.name(plan.target),), text)


def _is_answered_by_recipes(catalog: Catalog, question: Question) -> bool:
    """Return True if the question asks only for recipes that are known, so a guide adds nothing."""
    intent = question.intent
    if question.has_other_topic or intent.find or not question.subjects:
        return False
    if intent.use:
        return len(question.subjects) > 1
    return intent.make and all(map(catalog.recipes.usual_way, question.things))


def _add_things(
    catalog: Catalog, question: Question, facts: Facts, budget: _Budget, asker: AskerState
) -> None:
    """Add what the data files say of whatever the question names."""
    intent = question.intent
    continued = question.previous_text if question.continues else ""
    world = find_world_facts(catalog, question.text, intent, continued)
    budget.add(world)
    if world:
        # The name of an advancement or a mob may be like that of some item, too.
        sure = [one for one in question.subjects if one.certainty is Certainty.CERTAIN]
        question = question._replace(subjects=tuple(sure))
    if intent.totals and (plans := _plans(catalog, question, facts, asker.inventory or {})):
        budget.add(plans)
        return
    origins = find_origin_facts(catalog, question, min(budget.room, _ORIGINS_ROOM))
    is_made = any(map(catalog.recipes.usual_way, question.things))
    if not (intent.make and (is_made or not intent.find)):
        budget.add(origins)
    may_want_recipes = not (world or origins) or (is_made and intent.find)
    if intent.make or intent.use or (may_want_recipes and not asks_only_for_place(question.text)):
        _add_recipes(catalog, question, facts, budget)
    budget.add(origins)


def _plans(
    catalog: Catalog, question: Question, facts: Facts, inventory: Mapping[str, int]
) -> list[Passage]:
    """Return the raw materials and the steps for each subject that is certain enough."""
    formatter = RecipeFormatter(Namer(catalog.names, question.language))
    subjects = [one for one in question.subjects if one.certainty >= Certainty.LIKELY][:MOST_ITEMS]
    passages = []
    for subject in subjects:
        count = subject.amount or 1
        if count > MAX_PLAN_COUNT:
            return [Passage(RECIPES, (), _COUNT_TOO_HIGH)]
        plan = make_plan(catalog, subject.thing, count, inventory)
        if not plan.steps:
            continue
        passages.append(
            plan_passage(formatter, plan, facts, MAX_ITEM_FACTS_LENGTH // len(subjects))
        )
        inventory = left_after(inventory, plan.carried)  # The next plan cannot use the same items.
    return passages


def _craftable(
    catalog: Catalog, question: Question, inventory: Mapping[str, int] | None
) -> Passage:
    """Return what the asker can make from what they carry."""
    if inventory is None:
        return Passage(RECIPES, (), _INVENTORY_UNKNOWN)
    formatter = RecipeFormatter(Namer(catalog.names, question.language))
    text = describe_craftable(formatter, find_craftable(catalog, inventory), _CRAFTABLE_ROOM)
    return Passage(RECIPES, (), text)


def _add_recipes(catalog: Catalog, question: Question, facts: Facts, budget: _Budget) -> None:
    """Add the recipes and uses of the question's subjects, and the grid for the player."""
    found = find_item_facts(catalog, question, min(budget.room, MAX_ITEM_FACTS_LENGTH))
    budget.add(found.passages)
    if found.grid and not facts.grid:
        facts.grid = found.grid
        facts.grid_source = found.grid_source
    facts.is_scripted |= found.is_scripted
