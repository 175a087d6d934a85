"""Finds the item that a command, a plugin or a model wants a plan for."""

from bridge.common.errors import DeniedError
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.question.model import Certainty
from bridge.knowledge.question.understanding import read_name
from bridge.minecraft.content.things import Registry, full_id, registry_of
from bridge.text.spans import shorten

_LETTERS_SHOWN = 80
_CHOICES_SHOWN = 8


def find_item(catalog: Catalog, text: str) -> str:
    """Return the one thing that an id or a name stands for, or else raise DeniedError."""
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


def count_in(catalog: Catalog, text: str) -> int:
    """Return the count that stands beside an item's name, as in "4 pistons", or else 1."""
    if " " not in text.strip():  # A number in an id, such as music_disc_13, is not a count.
        return 1
    question = read_name(catalog, text.replace("_", " "))
    amount = question.subjects[0].amount if question else None
    return 1 if amount is None else amount


def _things_named(catalog: Catalog, text: str) -> tuple[list[str], list[str]]:
    """Return the thing whose whole name a text is, and else those that the text may mean."""
    question = read_name(catalog, text)
    if not question:
        return [], []
    subject = question.subjects[0]
    found = (subject.thing, *subject.rivals)
    things = [thing for thing in found if registry_of(thing) is not Registry.ENTITY]
    return (things[:1], []) if subject.certainty is Certainty.CERTAIN else ([], things)
