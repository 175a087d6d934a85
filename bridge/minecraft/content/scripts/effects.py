"""Leaves out the recipes that scripts change, and records what they do to each thing.

Scripts are never run. The model is told which items they change, and only an answer about such an
item has a warning. Their changes to tags are applied, but changes to loot and trades are only
noted.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.model import AnyRecipe, RawRecipe
from bridge.minecraft.content.scripts.changes import EVERY_THING, Change, LootChanges
from bridge.minecraft.content.scripts.edits import Edits, Name
from bridge.minecraft.content.scripts.export import Export
from bridge.minecraft.content.scripts.reader import read_crafttweaker_scripts, read_kubejs_scripts
from bridge.minecraft.content.scripts.selection import Ids, Selector, inputs_of, outputs_of
from bridge.minecraft.content.scripts.tag_edits import apply_tag_edits
from bridge.minecraft.content.sources import Kind, Source
from bridge.text.spans import safe_to_show

MOST_WITHHELD_ON_SUSPICION = 150
"""Limit: The recipes that are left out because one call in a script might change them. If there are
more, all are kept, and the model is told that they are the default recipes.
"""

_LOOT_TABLE = re.compile(r"data/([^/]+)/loot_table/(.+)\.json")
_ID_IN_JSON = re.compile(r'"(?:name|item|id)"\s*:\s*"([\w.-]+:[\w./-]+)"')


class ScriptEffects:
    """What a server's scripts do to its recipes, tags and loot."""

    def __init__(self, content: Content, export: Export, sources: Sequence[Source]) -> None:
        """Follow the scripts, and change the content's tags as they do.

        `sources` are all of the server's, with any that `content` was not given.
        """
        self._content = content
        self._export = export
        self._kubejs = read_kubejs_scripts(content)
        self._crafttweaker = read_crafttweaker_scripts(content)
        self.changes: dict[str, Change] = defaultdict(lambda: Change(0))
        """What the scripts do to each id. It is filled by `unchanged`."""
        self.loot = LootChanges()
        """The loot that the scripts may change. It is filled by `unchanged` too."""
        problems = {content.source_of(name): why for name, why in content.summary.files.items()}
        for source in sources:
            if source.kind is Kind.SCRIPTS and (source not in problems or problems[source]):
                self._kubejs.lose_track(source.file.name)
        self._charge_time_to_scripts()
        self._tags_in_doubt = apply_tag_edits(content, self._kubejs.tags + self._crafttweaker.tags)

    def unchanged(self, recipes: Sequence[AnyRecipe]) -> list[AnyRecipe]:
        """Return the recipes that no script is known or likely to change."""
        if self._kubejs == self._crafttweaker == Edits():
            return list(recipes)
        self._charge_time_to_scripts()
        ids = Ids(self._content, recipes, self._tags_in_doubt)
        selector = Selector(recipes, ids)
        for entries in self._tags_in_doubt.values():
            self._note(ids.of(entries), Change.PERHAPS_USES)
        withheld: set[int] = set()
        export = self._export
        for edits, is_exported in (
            (self._kubejs, export.is_in_use),
            (self._crafttweaker, export.has_crafttweaker),
        ):
            final = export.recipe_ids if is_exported else frozenset()
            open_to_change = {at for at, recipe in enumerate(recipes) if recipe.id not in final}
            withheld |= self._withhold(edits, recipes, open_to_change, selector, ids)
            if not is_exported or export.has_gaps:
                self._note_new_recipes(edits, ids, is_sure=not is_exported)
            self._note_loot(edits, ids)
        self._content.summary.recipes_withheld = len(withheld)
        return [recipe for at, recipe in enumerate(recipes) if at not in withheld]

    def _charge_time_to_scripts(self) -> None:
        """Make sure that the scripts are what is left out if one of their patterns never ends."""
        if name := next(iter(self._content.loose_files[Kind.SCRIPTS]), None):
            self._content.working_on(name)

    def _withhold(
        self,
        edits: Edits,
        recipes: Sequence[AnyRecipe],
        open_to_change: set[int],
        selector: Selector,
        ids: Ids,
    ) -> set[int]:
        """Return the indexes of the recipes to leave out, and note their inputs and outputs.

        Where a filter leaves a few recipes under suspicion, all of them are left out. Where it
        leaves many, they are kept, and are noted as being in doubt.
        """
        sure: set[int] = set()
        suspected: set[int] = set()
        in_doubt: set[int] = set()
        for file, wanted in dict.fromkeys(edits.changed):
            selection = selector.select(wanted)
            sure |= selection.sure
            if len(selection.possible) - len(selection.sure) <= MOST_WITHHELD_ON_SUSPICION:
                suspected |= selection.possible
            elif not open_to_change.isdisjoint(selection.possible):
                in_doubt |= selection.possible
                if safe_to_show(file) not in self._content.summary.unclear_scripts:
                    self._content.summary.unclear_scripts.append(safe_to_show(file))
        for at in (sure | suspected | in_doubt) & open_to_change:
            if at in sure:
                self._note_recipe(recipes[at], Change.RECIPES, Change.USES, ids)
            elif at in suspected:
                self._note_recipe(recipes[at], Change.PERHAPS_RECIPES, Change.PERHAPS_USES, ids)
            else:
                self._note_recipe(recipes[at], Change.IN_DOUBT, Change.PERHAPS_USES, ids)
        return (sure | suspected) & open_to_change

    def _note_recipe(
        self, recipe: AnyRecipe, of_outputs: Change, of_inputs: Change, ids: Ids
    ) -> None:
        """Note what a change to a recipe means for the things in it."""
        if isinstance(recipe, RawRecipe):
            self._note(ids.of(recipe.likely_results or recipe.mentions), of_outputs)
            self._note(ids.of(recipe.mentions), Change.PERHAPS_ADDED | Change.PERHAPS_USES)
        else:
            self._note(ids.of(outputs_of(recipe)), of_outputs)
            self._note(ids.of(inputs_of(recipe)), of_inputs)

    def _note_new_recipes(self, edits: Edits, ids: Ids, *, is_sure: bool) -> None:
        """Note the things that new recipes name. A tag or a pattern may mean only some of its."""
        for names, sure, perhaps in (
            (edits.made, Change.ADDED, Change.PERHAPS_ADDED),
            (edits.used, Change.USES, Change.PERHAPS_USES),
            (edits.mentioned, Change(0), Change.PERHAPS_ADDED | Change.PERHAPS_USES),
        ):
            self._note(ids.of(names), perhaps)
            if is_sure:
                self._note(_plain_ids(names), sure)
            if None in names:
                self._note([EVERY_THING], perhaps)

    def _note_loot(self, edits: Edits, ids: Ids) -> None:
        """Note the things that changes to loot name, and the drops of tables that may lose some."""
        if not (edits.loot or edits.cut_loot):
            return
        plain = [name for name in edits.loot if not isinstance(name, re.Pattern)]
        named = set(map(_owner_of_table, ids.of(plain)))
        self._note(named, Change.LOOT)
        self.loot.items |= ids.of(edits.lost_drops)
        is_cut = _table_test(edits.cut_loot)
        is_extended = _table_test(edits.extended_loot)
        for path, files in self._content.layers.files.items():
            if found := _LOOT_TABLE.fullmatch(path):
                table = f"{found[1]}:{found[2]}"
                owner = _owner_of_table(table)
                if owner in named or is_extended(table):
                    self.loot.tables.add(table)
                if is_cut(table):
                    self.loot.tables.add(table)
                    self._note([owner, *_ID_IN_JSON.findall(files[-1].text)], Change.LOOT)

    def _note(self, ids: Iterable[str], change: Change) -> None:
        """Add a change to those of each id."""
        for one in ids:
            self.changes[one] |= change


def _plain_ids(names: Iterable[Name]) -> set[str]:
    """Return the names that are each one id."""
    return {name for name in names if isinstance(name, str) and not name.startswith(("#", "@"))}


def _table_test(names: Sequence[Name]) -> Callable[[str], bool]:
    """Return a test of whether the names cover a loot table, or the block or mob that has it."""
    plain = _plain_ids(names)
    patterns = {name for name in names if isinstance(name, re.Pattern)}

    def is_covered(table: str) -> bool:
        ids = (table, _owner_of_table(table))
        is_matched = any(pattern.search(one) for pattern in patterns for one in ids)
        return is_matched or not plain.isdisjoint(ids)

    return is_covered


def _owner_of_table(table: str) -> str:
    """Return the id of the block or the mob whose drops a loot table holds, or else its own."""
    return re.sub(r":(blocks|entities)/", ":", table)
