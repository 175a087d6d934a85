"""Names things for a player: in their game's language, with a tooltip, and with a click."""

from dataclasses import dataclass
from functools import cached_property

from bridge.common.i18n import N_, _, language
from bridge.knowledge.cards.card import Line, joined
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.recipes import slot_remarks
from bridge.knowledge.describe.things import Namer
from bridge.knowledge.question.shortcuts import Shortcut
from bridge.minecraft.content.figures import amount_text
from bridge.minecraft.content.names import ENGLISH, JAPANESE, RUSSIAN
from bridge.minecraft.content.recipes.model import Slot
from bridge.minecraft.content.things import (
    Registry,
    is_measured,
    is_tag,
    registry_of,
    variety_of,
)
from bridge.text import spans
from bridge.text.spans import Color, Span, Styled, faint, shorten, styled

GAME_LANGUAGES = {"ru": RUSSIAN, "ja": JAPANESE}
"""The game's code for each of the bridge's languages other than English."""

_MEMBERS_READ = 12
_ALTERNATIVES_SHOWN = 3
_HOVER_LENGTH = 120
_BUTTONS = {
    Shortcut.RECIPE: N_("[Recipe]"),
    Shortcut.USES: N_("[Uses]"),
    Shortcut.WHERE: N_("[Where]"),
    Shortcut.PLAN: N_("[Plan]"),
    Shortcut.ASK: N_("[Ask the AI]"),
}
_HOVERS = {
    Shortcut.RECIPE: N_("Show the recipe"),
    Shortcut.USES: N_("Show its uses"),
    Shortcut.WHERE: N_("Show where to get it"),
    Shortcut.PLAN: N_("Plan all the steps"),
    Shortcut.ASK: N_("Ask the AI instead"),
}
# A machine's words may go on after its name. These endings are common enough to translate.
_MACHINE_ENDINGS = (N_(", in any arrangement"), N_(" over a Basin"), N_(" over heat"))


@dataclass
class Labels:
    """Makes the spans that stand for things on one card."""

    catalog: Catalog
    prefix: str = ""
    """What the reader types before a question. With none, nothing can be clicked."""

    def thing(self, thing: str, asks: Shortcut = Shortcut.RECIPE, color: Color = "yellow") -> Span:
        """Return a thing's name, which asks about the thing when it is clicked."""
        if not self.catalog.names.has(thing):  # It may be a tag, or only words.
            return Span(self._namer.name(thing, is_brief=True), color)
        return Span(
            self._name(thing),
            color,
            suggest=asks.typed_after(self.prefix, thing) if self.prefix else None,
            translate=self.catalog.names.translation_key(thing),
            item=self.tooltip(thing),
            hover=_(_HOVERS[asks]) if self.prefix else None,
        )

    def tooltip(self, thing: str) -> str | None:
        """Return the id of the item whose tooltip stands for a thing, if there is one.

        A potion has none, since its bare id shows as "Uncraftable Potion".
        """
        is_item = registry_of(thing) is Registry.ITEM and self.catalog.names.has(thing)
        is_plain = is_item and not variety_of(thing)
        return thing if is_plain and not self.catalog.names.may_be_no_item(thing) else None

    def counted(self, thing: str, count: float, asks: Shortcut = Shortcut.RECIPE) -> Line:
        """Return a thing's name with a count and any unit, such as "250 mB of Water"."""
        return _with_amount([self.thing(thing, asks)], count, is_fluid=is_measured(thing))

    def slot(self, slot: Slot, color: Color = "yellow") -> Line:
        """Return an ingredient or a result, with its count and remarks such as its chance."""
        line = _with_amount(
            self._any_of(slot, color), slot.count, is_fluid=is_measured(slot.any_of[0])
        )
        remarks = slot_remarks(slot, self._namer)
        return [*line, faint(f" ({'; '.join(remarks)})")] if remarks else line

    def members(self, slot: Slot) -> list[str]:
        """Return the first things that fit a slot. An unknown tag stays a tag."""
        names = self.catalog.names

        def expanded(things: tuple[str, ...]) -> list[str]:
            groups = (
                (is_tag(thing) and names.tag_members(thing, _MEMBERS_READ)) or [thing]
                for thing in things
            )
            return [member for group in groups for member in group]

        excluded = set(expanded(slot.but_not))
        fitting = [thing for thing in dict.fromkeys(expanded(slot.any_of)) if thing not in excluded]
        return sorted(fitting, key=is_tag) or list(slot.any_of)

    def machine(self, words: str, item: str) -> Line:
        """Return where a recipe is made. `words` are English, and may start with an item's name."""
        if not (item and self.catalog.names.has(item)):
            return [Span(words, "aqua")]
        name = self.thing(item, color="aqua")
        english = self.catalog.names.without_mod(item)
        ending = words.removeprefix(english)
        if ending == words or ending[:1].isalpha():
            return [name._replace(text=words, translate=None)]
        return (
            [name, faint(_(ending) if ending in _MACHINE_ENDINGS else ending)] if ending else [name]
        )

    @cached_property
    def _namer(self) -> Namer:
        return Namer(
            self.catalog.names, GAME_LANGUAGES.get(language(), ENGLISH), is_for_player=True
        )

    def _name(self, thing: str) -> str:
        """Return a thing's name in the reader's language, as far as the server has it."""
        return self.catalog.names.in_language(thing, self._namer.language)

    def _any_of(self, slot: Slot, color: Color) -> Line:
        """Return the names of what fits a slot: all of a few, or the first of many."""
        members = self.members(slot)
        first = self.thing(members[0], color=color)
        names = list(dict.fromkeys(self.thing(one).text for one in members))
        if len(names) == 1:
            return [first]
        if len(members) <= _ALTERNATIVES_SHOWN:
            return joined(([self.thing(one, color=color)] for one in members), faint(_(" or ")))
        others = shorten(", ".join(names[1:]), _HOVER_LENGTH)
        return [
            span if span is first else span._replace(color="gray", hover=others)
            for span in styled("{item} or the like", item=first)
        ]


def button(prefix: str, shortcut: Shortcut, rest: str) -> list[Span]:
    """Return a button that types a shortcut and what follows it, or none if there is no prefix."""
    typed = shortcut.typed_after(prefix, rest)
    label, hover = _(_BUTTONS[shortcut]), _(_HOVERS[shortcut])
    return [spans.button(label, typed, hover=hover, color="green")] if prefix else []


def _with_amount(name: Line, count: float, *, is_fluid: bool) -> Line:
    """Put a count before a name. A count of 0 is not fixed, and is left out."""
    if not count:
        return name
    amount = amount_text(count)
    if is_fluid:
        return [*styled("{amount} mB of {name}", amount=Span(amount), name=Styled(name))]
    return [*styled("{amount} {name}", amount=Span(amount), name=Styled(name))]
