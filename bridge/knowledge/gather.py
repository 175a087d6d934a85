"""Gathers the catalog's passages for a question that has been understood, within one budget."""

from collections.abc import Iterable

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.plans import describe_plan, note_on_unread_recipes
from bridge.knowledge.describe.recipes import RecipeFormatter
from bridge.knowledge.describe.things import Namer
from bridge.knowledge.facts import Facts
from bridge.knowledge.intent import asks_only_for_place
from bridge.knowledge.item_origins import find_origin_facts
from bridge.knowledge.items import MOST_ITEMS, RECIPES, find_item_facts
from bridge.knowledge.passages import Passage
from bridge.knowledge.planning.plan import make_plan
from bridge.knowledge.question.model import Certainty, Question
from bridge.knowledge.question.mods import with_mod_ids
from bridge.knowledge.quests.search import find_quest_facts
from bridge.knowledge.world import find_world_facts
from bridge.minecraft.content.quests.model import Progress

MAX_CATALOG_FACTS_LENGTH = 3800
MAX_ITEM_FACTS_LENGTH = 2400

_ORIGINS_ROOM = 1400
_GUIDES_ROOM = 1500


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
    catalog: Catalog, question: Question, facts: Facts, progress: Progress | None = None
) -> list[Passage]:
    """Add what the catalog has on the question to the facts, and return those passages.

    The sources are asked in the order of their worth, and each gets the room that is left.
    `progress` is the asker's own in the quest book.
    """
    if question.intent.small_talk or question.intent.inventory:
        return []
    budget = _Budget()
    quests = find_quest_facts(catalog, question.text, progress, question.previous_text)
    budget.add(quests)
    if not question.is_chat:
        _add_things(catalog, question, facts, budget)
    if not (quests or question.is_chat or _is_answered_by_recipes(catalog, question)):
        text = with_mod_ids(question.text, catalog.summary.mods)
        budget.add(catalog.guides.find(text, question.things, min(budget.room, _GUIDES_ROOM)))
    facts.passages += budget.passages
    return budget.passages


def _is_answered_by_recipes(catalog: Catalog, question: Question) -> bool:
    """Return True if the question asks only for recipes that are known, so a guide adds nothing."""
    intent = question.intent
    if question.has_other_topic or intent.find or not question.subjects:
        return False
    if intent.use:
        return len(question.subjects) > 1
    return intent.make and all(map(catalog.recipes.usual_way, question.things))


def _add_things(catalog: Catalog, question: Question, facts: Facts, budget: _Budget) -> None:
    """Add what the data files say of whatever the question names."""
    intent = question.intent
    continued = question.previous_text if question.continues else ""
    world = find_world_facts(catalog, question.text, intent, continued)
    budget.add(world)
    if world:
        # The name of an advancement or a mob may be like that of some item, too.
        sure = [one for one in question.subjects if one.certainty is Certainty.CERTAIN]
        question = question._replace(subjects=tuple(sure))
    if intent.totals and (plans := _plans(catalog, question, facts)):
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


def _plans(catalog: Catalog, question: Question, facts: Facts) -> list[Passage]:
    """Return the raw materials and the steps for each subject that is certain enough."""
    formatter = RecipeFormatter(Namer(catalog.names, question.language))
    subjects = [one for one in question.subjects if one.certainty >= Certainty.LIKELY][:MOST_ITEMS]
    passages = []
    for subject in subjects:
        plan = make_plan(catalog, subject.thing, subject.amount or 1)
        if plan.steps:
            facts.is_scripted |= bool(plan.scripted)
            lines = describe_plan(formatter, plan, MAX_ITEM_FACTS_LENGTH // len(subjects))
            lines += note_on_unread_recipes(catalog, formatter, plan)
            name = formatter.namer.name(subject.thing)
            passages.append(Passage(RECIPES, (name,), "\n".join(lines)))
    return passages


def _add_recipes(catalog: Catalog, question: Question, facts: Facts, budget: _Budget) -> None:
    """Add the recipes and uses of the question's subjects, and the grid for the player."""
    found = find_item_facts(catalog, question, min(budget.room, MAX_ITEM_FACTS_LENGTH))
    budget.add(found.passages)
    if found.grid and not facts.grid:
        facts.grid = found.grid
        facts.grid_source = found.grid_source
    facts.is_scripted |= found.is_scripted
