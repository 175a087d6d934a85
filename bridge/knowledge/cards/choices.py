"""The card that offers the things which a name may mean."""

from bridge.common.i18n import _
from bridge.knowledge.cards.card import Card, Line, listed
from bridge.knowledge.cards.labels import Labels
from bridge.knowledge.question.model import Subject
from bridge.knowledge.question.shortcuts import Shortcut
from bridge.minecraft.content.things import Registry, mod_of, registry_of
from bridge.text.spans import Span, faint

MOST_CHOICES = 20
"""Limit: The items that a player is offered when a name fits several. The rest are only counted."""


def choices_card(labels: Labels, subject: Subject, shortcut: Shortcut) -> Card:
    """Return the card on which a click asks the same of one of the things."""
    things = [subject.thing, *subject.rivals]
    shown = things[:MOST_CHOICES]
    names = [labels.thing(thing, shortcut) for thing in shown]
    texts = [name.text for name in names]
    choices: list[Line] = []
    for thing, name in zip(shown, names, strict=True):
        if subject.amount and name.suggest:
            choice = [name._replace(suggest=f"{name.suggest} {subject.amount}")]
        else:
            choice = [name]
        if not labels.prefix:  # With nothing to click, the id is what there is to type.
            choice.append(faint(f" ({thing})"))
        elif texts.count(name.text) > 1:
            choice.append(faint(f" ({_kind(thing)})"))
        choices.append(choice)
    heading = _("Which one do you mean?") if subject.rivals else _("Do you mean this?")
    return Card([[Span(heading)], listed(choices, len(things))], is_enough=False, asks_back=True)


def _kind(thing: str) -> str:
    """Return what tells a thing from another of the same name: its mod, and its kind."""
    registry = registry_of(thing)
    return mod_of(thing) if registry is Registry.ITEM else f"{mod_of(thing)}, {registry}"
