"""Finds the recipes that a script's filter selects."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.model import AnyRecipe, RawRecipe, Recipe
from bridge.minecraft.content.scripts.edits import AnyOf, Field, Filter, Has, Name, Not
from bridge.minecraft.content.things import Registry, id_of, is_tag, is_words, make_thing

_IN_RECIPES = (Registry.ITEM, Registry.FLUID, Registry.CHEMICAL)


class Selection(NamedTuple):
    """The recipes that a filter selects, as their indexes."""

    sure: frozenset[int]
    possible: frozenset[int]
    """These include the sure ones."""


class Ids:
    """Expands tags and patterns into ids. Scripts do not say which registry an id is in."""

    def __init__(
        self, content: Content, recipes: Iterable[AnyRecipe], in_doubt: Mapping[str, list[str]]
    ) -> None:
        """`in_doubt` has what scripts may have put in each tag, which counts as being in it."""
        self._in_doubt = in_doubt
        self._tags = content.tags
        named = {thing for recipe in recipes for thing in recipe.things()}
        named.update(content.names.named(Registry.ITEM))
        self.known = {id_of(thing) for thing in named if not (is_tag(thing) or is_words(thing))}
        self._expanded: dict[Name, frozenset[str]] = {}

    def of(self, names: Iterable[Name]) -> set[str]:
        """Return the ids that these names or things stand for. A tag also stands for itself."""
        ids: set[str] = set()
        for name in names:
            if name not in self._expanded:
                self._expanded[name] = frozenset(self._expand(name))
            ids |= self._expanded[name]
        return ids

    def _expand(self, name: Name) -> Iterable[str]:
        """Return the ids that one name stands for."""
        if name is None:
            return ()
        if isinstance(name, re.Pattern):
            is_of_tags = name.pattern.startswith(r"^\#")
            found = list(filter(name.search, self._tags.entries if is_of_tags else self.known))
            return self.of(found)
        if name.startswith("@"):
            return (one for one in self.known if one.startswith(f"{name[1:]}:"))
        if not is_tag(name):
            return () if is_words(name) else (id_of(name),)
        tag = f"#{id_of(name)}"
        tags = [make_thing(tag, registry) for registry in _IN_RECIPES]
        try:
            tags += [entry for one in tags for entry in self._in_doubt.get(one, ())]
            members = [member for one in tags for member in self._tags.members(one)]
        except RecursionError:  # A tag that is nested too deep stands only for itself.
            members = []
        return (tag, *(id_of(member) for member in members if not is_tag(member)))


class Selector:
    """An index of recipes by everything that a script can select them by."""

    def __init__(self, recipes: Sequence[AnyRecipe], ids: Ids) -> None:
        self._ids = ids
        self._all = frozenset(range(len(recipes)))
        self._raw = {at for at, recipe in enumerate(recipes) if isinstance(recipe, RawRecipe)}
        self._selections: dict[Has, Selection] = {}
        self._index: dict[Field, dict[str, list[int]]] = {one: defaultdict(list) for one in Field}
        for at, recipe in enumerate(recipes):
            self._index[Field.ID][recipe.id].append(at)
            self._index[Field.MOD][recipe.id.partition(":")[0]].append(at)
            self._index[Field.TYPE][recipe.type].append(at)
            for thing in inputs_of(recipe):
                self._index[Field.INPUT][thing].append(at)
            for thing in outputs_of(recipe):
                self._index[Field.OUTPUT][thing].append(at)
        self._things_with: dict[str, set[str]] = defaultdict(set)
        """For each id, the things in recipes that stand for it, such as its tags."""
        for thing in {*self._index[Field.INPUT], *self._index[Field.OUTPUT]}:
            for one in ids.of([thing]):
                self._things_with[one].add(thing)

    def select(self, wanted: Filter) -> Selection:
        """Return the recipes that are sure to pass a filter, and those that may."""
        if isinstance(wanted, Has):
            if wanted not in self._selections:
                self._selections[wanted] = self._having(wanted)
            return self._selections[wanted]
        if isinstance(wanted, Not):
            inner = self.select(wanted.filter)
            return Selection(self._all - inner.possible, self._all - inner.sure)
        parts = [self.select(one) for one in wanted.filters]
        if len(parts) == 1:
            return parts[0]
        sure = [one.sure for one in parts]
        possible = [one.possible for one in parts]
        if isinstance(wanted, AnyOf):
            return Selection(frozenset().union(*sure), frozenset().union(*possible))
        return Selection(self._common(sure), self._common(possible))

    def _common(self, sets: list[frozenset[int]]) -> frozenset[int]:
        """Return the recipes that are in every set."""
        smallest, *others = sorted(sets, key=len) or [self._all]
        return smallest.intersection(*others) if others else smallest

    def _having(self, wanted: Has) -> Selection:
        """Return the recipes in which a field has one of some names."""
        if None in wanted.names:
            return Selection(frozenset(), self._all)
        index = self._index[wanted.field]
        found = frozenset(at for key in self._keys(wanted) for at in index.get(key, ()))
        if not wanted.is_exact:
            return Selection(frozenset(), found)
        is_about_things = wanted.field in (Field.INPUT, Field.OUTPUT)
        return Selection(found - self._raw if is_about_things else found, found)

    def _keys(self, wanted: Has) -> set[str]:
        """Return the keys of a field's index that a filter's names stand for."""
        if wanted.field in (Field.INPUT, Field.OUTPUT):
            ids = self._ids.of(wanted.names)
            return {thing for one in ids for thing in self._things_with.get(one, ())}
        keys: set[str] = set()
        for name in wanted.names:
            if isinstance(name, re.Pattern):
                keys.update(filter(name.search, self._index[wanted.field]))
            elif name:
                keys.add(name.rpartition(":")[2] if wanted.field is Field.MOD else name)
        return keys


def inputs_of(recipe: AnyRecipe) -> set[str]:
    """Return the things that a recipe may take."""
    if isinstance(recipe, Recipe):
        return {thing for slot in recipe.inputs for thing in slot.any_of}
    return set(recipe.mentions)


def outputs_of(recipe: AnyRecipe) -> set[str]:
    """Return the things that a recipe may make."""
    if isinstance(recipe, Recipe):
        return {thing for slot in recipe.outputs for thing in slot.any_of}
    return set(recipe.mentions)
