"""Writes the sentences on what a recipe needs besides its inputs, such as heat or time."""

import re
from typing import Any

from bridge.minecraft.content.figures import amount_text, percent_text, seconds_text
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.fields import Fields
from bridge.minecraft.content.recipes.ingredients import number
from bridge.minecraft.content.recipes.structure import Structure
from bridge.minecraft.content.recipes.tables import NoteRule
from bridge.minecraft.content.summary import plain_line, plain_name
from bridge.minecraft.content.things import full_id

MAX_RECIPE_NOTE_LENGTH = 300
"""Limit: A sentence about what a recipe needs, such as heat or time. A longer sentence is cut."""

PLACEHOLDER = re.compile(r"\{(value|seconds|percent|name)\}")


def write_notes(content: Content, rules: list[NoteRule], fields: Fields) -> list[str]:
    """Return a sentence for each rule that applies, and for each value that its key names."""
    notes = []
    for rule in rules:
        for place in fields.places(rule.key) if rule.key else [()]:
            if fields.match(rule.when, place):
                value = fields.read_at(place) if rule.key else ""
                if rule.before and content.server.version >= rule.before:
                    continue
                notes.append(plain_line(_fill_in(content, rule, value), MAX_RECIPE_NOTE_LENGTH))
    return [note for note in dict.fromkeys(notes) if note]


def _fill_in(content: Content, rule: NoteRule, value: Any) -> str:
    """Return a rule's text, with the value in each of its placeholders."""

    def replacement(placeholder: re.Match[str]) -> str:
        match placeholder[1], value:
            case "seconds", _:
                return seconds_text(number(value))
            case "percent", _:
                return percent_text(number(value))
            case "name", str():
                return _name(content, value, rule.translation)
            case _, int() | float() if not isinstance(value, bool):
                return amount_text(value)
        return Structure(content).write(value)

    return PLACEHOLDER.sub(replacement, rule.text)


def _name(content: Content, value: str, translation: str) -> str:
    """Return the name that the language files have for a value, or else one made from it."""
    namespace, _colon, path = full_id(value).partition(":")
    key = translation.replace("{value}", value).replace("{namespace}", namespace)
    return content.names.text(key.replace("{path}", path.replace("/", "."))) or plain_name(value)
