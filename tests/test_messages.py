"""What people read is ready for translation: whole messages, named places and real plurals."""

import ast
import gettext
import io
import re
import subprocess
import sys
import tomllib
from string import Formatter

import pytest
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from bridge.commands.command import Channel, Sender
from bridge.common import i18n
from bridge.common.paths import Paths
from bridge.features import build_host
from tests.harness import ROOT, write_keys

(MAPPING,) = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["babel"][
    "mappings"
]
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
def template(tmp_path_factory):
    path = tmp_path_factory.mktemp("messages") / "messages.pot"
    extract = ["-m", "babel.messages.frontend", "-q", "extract", "-F", "pyproject.toml", "-o", path]
    subprocess.run([sys.executable, *extract, "."], cwd=ROOT, check=True)
    return path.read_bytes()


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


def test_both_forms_of_a_plural_have_the_same_places(template):
    plurals = [message.id for message in read_po(io.BytesIO(template)) if message.pluralizable]

    assert len(plurals) > 15
    assert [one for one, many in plurals if places_in(one) != places_in(many)] == []


@pytest.fixture
def made_up_language(template):
    """Every letter of ours is a digit, and there are three plural forms, as in Russian."""

    def translate(message):
        return re.sub(
            r"\{\{|\{[^}]*}|[A-Za-z]+", lambda m: m[0] if m[0][0] == "{" else "0", message
        )

    catalog = read_po(io.BytesIO(template))
    catalog.locale, catalog.fuzzy = "ru", False
    for message in filter(lambda message: message.id, catalog):
        is_plural = message.pluralizable
        forms = [f"{translate(message.id[1])}#{form}" for form in range(3)] if is_plural else None
        message.string = forms or translate(message.id)
    compiled = io.BytesIO()
    write_mo(compiled, catalog)
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))


LINES = """
status; reload; confirm 1; config debug true; config timeout 9000; config debug maybe; nothing
keyname add k2 http://127.0.0.1:1/v1 sk-123456; keyname add k2 x; keyname add k3 x; keyname list
keyname info k2; keyname info k9; keyname setkey k2 env:UNSET; keyname seturl k2 http://127.0.0.1:2
model add k2.m 5 5; model add k2.m; model add m; model list; model info k2.m; model move k2.m up
model move k2.m up; model priority k2.m 9; model limit k2.m daily -1; model disable k2.m
model enable k2.m; model reset k2.m; model resetall; model remove k2.m; model remove k2.m true
keyname remove k2; keyname remove k2 true; ai test; ai status; ai usage; ai errors; ai errors clear
ai forget Nobody; gateway add t1; gateway add t1; gateway grant t1 c1; gateway list
db set c1 global k 5; db set c1 global k {; db get c1 global; db get c1 global z; db list
db delete c1 global k; db info c1; db info c9; db save; db errors; gateway revoke t1 c1
gateway remove t1; datapack install; plugin list; knowledge list
ai ask hi; ai diagnose send
"""


async def test_with_a_catalog_no_english_is_left_in_any_reply(server, provider, made_up_language):
    write_keys(server.folder, k1=provider.url)
    provider.replies("42")
    i18n.catalog.set(made_up_language)
    lines = [line.strip() for line in re.split("[;\n]", LINES) if line.strip()]

    async with build_host(Paths(server.folder)).open() as host:
        commands = host.commands.tree.root.commands()
        replies = [await host.commands.run(Sender(Channel.SHELL), f"dbwapi {x}") for x in lines]
        replies.append(await host.commands.run(Sender(Channel.SHELL), "dbwapi help"))

    # Names stay as they are: the tree's words, what was typed, settings' keys, files and addresses.
    names = " ".join(
        [LINES, "dbwapi assistant false UTC", *(command.usage for command in commands)]
    )
    text = re.sub(
        r"\S*[/\\_.:]\w\S*|[a-z]+[A-Z]\w+|<--\[HERE]", "", " ".join(r.text for r in replies)
    )
    words = set(re.findall("[A-Za-z]{3,}", text)) - set(re.findall("[A-Za-z]+", names))
    # What is left is Python's own account of the broken JSON.
    assert words == {
        "Expecting",
        "property",
        "enclosed",
        "double",
        "quotes",
        "line",
        "column",
        "char",
    }


def test_a_number_picks_its_plural_form(made_up_language):
    token = i18n.catalog.set(made_up_language)
    forms = [i18n.ngettext("{count} model", "{count} models", n) for n in (1, 2, 5, 1021)]
    i18n.catalog.reset(token)

    assert forms == ["1 0#0", "2 0#1", "5 0#2", "1,021 0#0"]
