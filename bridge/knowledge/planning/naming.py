"""Finds the item that a command, a plugin or a model wants a plan for."""

from bridge.common.errors import DeniedError
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.intent import intent_of
from bridge.knowledge.question.model import Certainty
from bridge.knowledge.question.understanding import understand_keywords
from bridge.minecraft.content.things import Registry, full_id, registry_of
from bridge.text.spans import shorten

_LETTERS_SHOWN = 80
_CHOICES_SHOWN = 8


def find_item(catalog: Catalog, text: str) -> str:
    """Return the thing that an id or a name stands for. Raises DeniedError unless exactly one does."""
    text = text.strip()
    shown = shorten(text, _LETTERS_SHOWN)
    as_id = text.lower()
    if catalog.names.has(full_id(as_id)):
        return full_id(as_id)
    # A mod's id may come without its namespace, but a plain word is first tried as a name.
    with_path = catalog.names.with_path(as_id)
    sure, guesses = ([], []) if ":" in text else _things_named(catalog, text.replace("_", " "))
    fits = (with_path or sure) if "_" in text else (sure or with_path)
    if len(fits) == 1:
        return fits[0]
    if choices := (fits or guesses)[:_CHOICES_SHOWN]:
        raise DeniedError(
            "It is not clear which item {name} is. Give one of these ids: {items}",
            name=shown,
            items=", ".join(f"{one} ({catalog.names.without_mod(one)})" for one in choices),
        )
    raise DeniedError(
        "No item is called {name} in this server's files. Give its id or its whole name.",
        name=shown,
    )


def _things_named(catalog: Catalog, text: str) -> tuple[list[str], list[str]]:
    """Return the things that all of a text names, and then those that it only resembles."""
    question = understand_keywords(catalog, text, intent_of(""))
    found = [one for subject in question.subjects for one in (subject.thing, *subject.rivals)]
    things = [thing for thing in found if registry_of(thing) is not Registry.ENTITY]
    if len(question.subjects) != 1 or question.has_other_topic:
        return [], things
    certainty = question.subjects[0].certainty
    if certainty is Certainty.GUESS:
        return [], things
    return (things[:1] if certainty is Certainty.CERTAIN else things), []
