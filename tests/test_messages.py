"""What people read is whole messages with named places, and each language has all of them."""

import ast
import re
import tomllib
from string import Formatter

import pytest

from bridge.common import i18n
from tests.harness import ROOT
from tests.rigs import translations

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
(MAPPING,) = (one for one in PROJECT["tool"]["babel"]["mappings"] if one["method"] == "python")
KEYWORDS = {word.partition(":")[0] for word in MAPPING["keywords"].split()} - {"command"}


def calls():
    for path in (ROOT / "bridge").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and node.args:
                name = ast.unparse(node.func).rpartition(".")[2]
                if name in KEYWORDS:
                    yield f"{path.name}:{node.lineno}", name, node


def places_in(message):
    return {name for _, name, _, _ in Formatter().parse(message) if name is not None}


@pytest.fixture(scope="module")
def template():
    return [message for message in translations.extract() if message.id]


def test_no_message_is_glued_together_before_it_is_translated():
    def has_words_of_its_own(node):
        pieces = node.values if isinstance(node, ast.JoinedStr) else [node.left, node.right]
        texts = (piece.value for piece in pieces if isinstance(piece, ast.Constant))
        return any(re.search("[A-Za-z]", str(text)) for text in texts)

    glued = [
        where
        for where, _, call in calls()
        if isinstance(call.args[0], ast.JoinedStr | ast.BinOp)
        and has_words_of_its_own(call.args[0])
    ]

    assert glued == []


def test_nothing_hides_the_function_that_translates():
    def hides_it(function):
        uses = [node.ctx for node in ast.walk(function) if getattr(node, "id", "") == "_"]
        is_assigned = any(isinstance(use, ast.Store) for use in uses)
        is_argument = "_" in [argument.arg for argument in function.args.args]
        return (is_assigned or is_argument) and any(isinstance(use, ast.Load) for use in uses)

    trees = (ast.parse(path.read_bytes()) for path in (ROOT / "bridge").rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree))

    assert [n.lineno for n in nodes if hasattr(n, "returns") and hides_it(n)] == []


def test_each_place_has_a_name_and_is_filled():
    unfilled = [
        where
        for where, name, call in calls()
        if isinstance(message := call.args[0], ast.Constant) and name not in ("N_", "ngettext")
        if all(given := {keyword.arg for keyword in call.keywords}) and given
        if places_in(message.value) != given - {"data"} - ({"kind"} - places_in(message.value))
    ]

    assert unfilled == []


@pytest.mark.slow
def test_both_forms_of_a_plural_have_the_same_places(template):
    plurals = [message.id for message in template if message.pluralizable]

    assert len(plurals) > 15
    assert [one for one, many in plurals if places_in(one) != places_in(many)] == []


@pytest.mark.slow
@pytest.mark.parametrize("code", i18n.languages()[1:])
def test_a_language_has_every_message_with_its_places_and_no_other(template, code):
    """To fix a failure, run scripts/update_translations.py and fill in what is empty."""
    catalog, faults = translations.read(code), []
    for message in template:
        english = message.id[1] if message.pluralizable else message.id
        found = catalog.get(message.id)
        forms = [] if not found else [*found.string] if found.pluralizable else [found.string]
        is_whole = len(forms) == (catalog.num_plurals if message.pluralizable else 1) and all(forms)
        if (
            not is_whole
            or found.fuzzy
            or any(marks_in(form) != marks_in(english) for form in forms)
        ):
            faults.append(english)

    assert faults == []
    assert len(catalog) == len(template)


def marks_in(message):
    """Its places, each with a way to format it that suits the same kind of value."""
    return {
        (name, conversion, (spec or "").strip(","))
        for _, name, spec, conversion in Formatter().parse(message)
        if name is not None and name.isidentifier()
    }


@pytest.mark.parametrize("code", i18n.languages()[1:])
def test_a_translation_keeps_the_commands_that_it_names(code):
    command = re.compile(r"dbwapi (?:ai|model|keyname|webhook|datapack|gateway|config) [a-z]+")

    changed = [
        message.id
        for message in translations.read(code)
        if message.id and not message.pluralizable
        if set(command.findall(message.id)) != set(command.findall(message.string))
    ]

    assert changed == []


def test_a_number_picks_its_plural_form():
    with i18n.speaking("ru"):
        forms = [i18n.ngettext("{count} model", "{count} models", n) for n in (1, 2, 11, 1021)]

    assert forms == ["1 модель", "2 модели", "11 моделей", "1021 модель"]


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        (" RU ", "ru"),
        ("ja_JP.UTF-8", "ja"),
        ("en-GB", "en"),
        ("русский", "ru"),
        ("C", None),
        ("", None),
    ],
)
def test_a_language_is_found_by_its_code_its_locale_or_its_name(typed, code):
    assert i18n.find_language(typed) == code
