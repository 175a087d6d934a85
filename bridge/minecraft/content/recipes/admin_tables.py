"""Adds the admin's own recipe tables to ours, and says what is wrong with each.

The tables are read from subfolders too. Links, backups and names that start with a dot are skipped.
"""

import re
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from bridge.common.errors import InvalidError
from bridge.common.i18n import N_, _, did_you_mean
from bridge.config.decoding import decode_text
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.notes import PLACEHOLDER
from bridge.minecraft.content.recipes.tables import RecipeRule, Table, Tables, extend, types_of
from bridge.minecraft.content.sources import Kind
from bridge.minecraft.content.things import full_id
from bridge.text.spans import safe_to_show

# Editors and file managers leave these behind.
_LEFTOVER = re.compile(r"(?is)(.*/)?(\..*|.*~|.*\.bak|thumbs\.db|desktop\.ini)")
_FAULT_IN_A_SLOT = re.compile(r"recipe\[\d+\]\.(inputs|outputs)(\[\d+\])?:? ")
_IN_BRACES = re.compile(r"\{\w*\}")


def add_admin_tables(content: Content, tables: Tables) -> None:
    """Add each table that has no mistake, in the order of their names.

    The summary gets the reason for each file that is left out, and warnings about the others.
    """
    loose_files = content.loose_files[Kind.RECIPE_TYPES]
    files = [file for path, file in loose_files.items() if not _LEFTOVER.fullmatch(path)]
    if not files:
        return
    on_server = _recipe_types(content)
    file_of_type: dict[str, str] = {}
    for file in files:
        name = safe_to_show(file.name)
        warnings = content.summary.tables[name] = []
        try:
            table = _without_likes(_decode(name, file.data), tables)
        except ValueError as error:
            content.summary.files[name] = safe_to_show(str(error))
            continue
        tables.add(table)
        for recipe_type in dict.fromkeys(one for rule in table.recipe for one in types_of(rule)):
            if warning := _warning(recipe_type, on_server, file_of_type.get(recipe_type)):
                warnings.append(safe_to_show(warning))
            file_of_type[recipe_type] = name


def _decode(name: str, data: bytes) -> Table:
    """Return a file's table, or raise ValueError with a clause that says what to fix."""
    if not name.lower().endswith(".toml"):
        raise InvalidError("its name does not end in .toml. Rename it, or move it elsewhere")
    try:
        table = decode_text(data, Table, is_toml=True)
    except ValueError as error:
        has_suggestion = str(error).endswith(("?", "？"))
        if _FAULT_IN_A_SLOT.search(str(error)) and not has_suggestion:
            message = N_("{problem}. Write it like this: {example}")
            example = 'inputs = [{ key = "ingredients[]" }]'
            raise InvalidError(message, problem=error, example=example) from None
        raise
    if table == Table():
        raise InvalidError("it has no rules. Start each rule with the line [[recipe]]")
    for rule in table.recipe:
        _check_values(rule)
    return table


def _check_values(rule: RecipeRule) -> None:
    """Raise InvalidError for a value that has the right type but cannot be meant."""
    for slot in (*rule.inputs, *rule.outputs):
        if isinstance(slot.chance, float) and not 0 <= slot.chance <= 1:
            message = N_("chance is {value:g}, but must be from 0 to 1. Write 25% as 0.25")
            raise InvalidError(message, value=slot.chance)
    for note in rule.notes:
        for found in _IN_BRACES.findall(note.text):
            if not PLACEHOLDER.fullmatch(found):
                message = N_(
                    "a text in notes has {found}, which the bridge cannot fill in. To show the "
                    "value of the key, write {right}"
                )
                raise InvalidError(message, found=found, right="{value}")


def _without_likes(table: Table, earlier: Tables) -> Table:
    """Return the table, with each rule that is `like` another type written out in full.

    So a rule can add to ours for its own type, though it then replaces those.
    """
    own = Tables()
    own.add(replace(table, recipe=[rule for rule in table.recipe if not rule.like]))

    def in_full(rule: RecipeRule) -> Iterator[RecipeRule]:
        like = full_id(rule.like.lower())
        bases = [*own.rules_for(like)] or [*earlier.rules_for(like)]
        if not bases:
            hint = did_you_mean(like, [*own.recipe_types, *earlier.recipe_types])
            message = N_(
                "the key like is set to {type}, but no table has rules for that type. {hint}"
            )
            raise InvalidError(message, type=like, hint=hint or _("Check its spelling"))
        rule = replace(rule, rename=table.rename | rule.rename)
        return (replace(extend(base, rule), type=rule.type) for base in bases)

    rules: list[RecipeRule] = []
    for rule in table.recipe:
        rules += in_full(rule) if rule.like else [rule]
    return replace(table, recipe=rules)


def _recipe_types(content: Content) -> set[str]:
    """Return the types of the server's recipes."""
    written = (entry.json.get("type") for entry in content.entries("recipe"))
    return {full_id(name) for name in written if isinstance(name, str)}


def _warning(recipe_type: str, on_server: Collection[str], earlier_file: str | None) -> str:
    """Return a warning if a table's rules for a type do nothing, or undo another of the admin's."""
    if recipe_type not in on_server:
        return _(
            "No recipe on this server has the type {type}. {hint}",
            type=recipe_type,
            hint=did_you_mean(recipe_type, on_server) or _("Fix the type, or delete the rule."),
        )
    if earlier_file:
        return _(
            "This file's rules for {type} replace the rules in {name}. Keep all the rules for a "
            "type in one file.",
            type=recipe_type,
            name=earlier_file,
        )
    return ""
