"""Reads made-up guides of each format from a jar, and searches them."""

import sqlite3

import pytest

from bridge.common.paths import Paths
from bridge.knowledge.catalog.guide_writer import write_guides
from bridge.knowledge.catalog.guides import GuideIndex
from bridge.knowledge.catalog.names import NameIndex, write_names
from bridge.minecraft.content.guides.pages import Page
from bridge.minecraft.content.guides.reader import read_guides
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.sources import scan_sources
from bridge.minecraft.server_kind import ServerKind
from tests.harness import write
from tests.jars import mod, write_files

ENGLISH = "assets/tea/lang/en_us.json"
NAMES = {
    "block.tea.kettle": "Copper Kettle",
    "item.tea.leaf": "Dried Leaf",
    "item.tea.whisk": "Whisk",
    "entity.minecraft.wolf": "Wolf",
    "key.tea.sip": "Sip",
}
GUIDE = "assets/tea/guides/tea/book"
BOOK = "data/tea/modonomicon/books/lore"


@pytest.fixture
def read(tmp_path):
    """Return a function that puts files and English text into a mod, and reads the server."""

    def content(files=None, words=None):
        jar = mod("tea", "Tea House", {ENGLISH: NAMES | (words or {}), **(files or {})})
        write(tmp_path / "mods" / "tea.jar", jar)
        server = ServerKind("NeoForge")
        return Content(
            tmp_path, server, scan_sources(Paths(tmp_path), server, [])[0], lambda _source: None
        )

    return content


@pytest.fixture
def index(read):
    """Return a function that indexes pages among enough others to be a modpack's."""
    database = sqlite3.connect(":memory:")

    def guides(*pages):
        content = read()
        others = [Page("Atlas", f"Map {n}", f"Region {n} is far.", mod="atlas") for n in range(60)]
        write_guides(database, content, [*pages, *others])
        write_names(database, content, set())
        return GuideIndex(database, NameIndex(database))

    yield guides
    database.close()


def english(content):
    return {page.title: page for page in read_guides(content) if page.language == "en_us"}


def texts(passages):
    return [passage.text for passage in passages]


def page(title, text, language="en_us", things=()):
    return Page("Tea House", title, text, language, things, "tea")


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_guideme_tags_become_the_words_that_they_stand_for(read, start, line_end):
    source = """---
item_ids: [kettle, "minecraft:stick"]
---
# Brewing
{/* A draft. */}
Put a <ItemLink id="leaf" /> in the **[pot](pot.md)**,
press <KeyBind id="key.tea.sip" /> or run `/tea <cups>`. ![A pot](pot.png)

<GameScene zoom="4">
  <BoxAnnotation>This one is broken.</BoxAnnotation>
</GameScene>
<Row>
    <RecipeFor id="kettle" />
</Row>

It takes <tea:ConfigValue name="time"/> ticks, and gives <tea:Yield /> cups.

| Tea | Heat |
| --- | --- |
| Green | 80 |
"""
    found = english(read({f"{GUIDE}/a.md": start + source.replace("\n", line_end)}))["Brewing"]

    assert found.things == ("tea:kettle",)
    assert found.text.split("\n\n") == [
        "Put a Dried Leaf in the pot, press [the key for Sip] or run /tea <cups>.",
        "It takes [a value from the server's config] ticks, and gives [varies] cups.",
        "Tea: Green; Heat: 80",
    ]


def test_a_malformed_guide_is_named_and_the_rest_are_read(read, tmp_path):
    write_files(tmp_path / "kubejs", {f"{GUIDE}/_ru_ru/b.md": "# Чай\nПейте."})
    content = read({f"{GUIDE}/a.md": "---\nitem_ids: [\n---\nText."})

    assert [(p.title, p.language) for p in read_guides(content)] == [("Чай", "ru_ru")]
    assert content.layers.unreadable == [f"mods/tea.jar/{GUIDE}/a.md"]


def test_a_new_guide_in_kubejs_counts_as_a_change(tmp_path):
    write_files(tmp_path / "kubejs", {f"{GUIDE}/a.md": "Old."})
    before = scan_sources(Paths(tmp_path), ServerKind("NeoForge"), [])[0]
    write_files(tmp_path / "kubejs", {f"{GUIDE}/b.md": "New."})

    assert scan_sources(Paths(tmp_path), ServerKind("NeoForge"), [])[0] != before


def test_modonomicon_tells_what_reading_unlocks_but_not_what_playing_does(read):
    def entry(name, category="open", **more):
        fields = {"name": name, "category": f"tea:{category}", "pages": [{"text": "Text."}]}
        return {f"{BOOK}/entries/{name}.json": fields | more}

    def after(name):
        return {"type": "modonomicon:entry_read", "entry_id": f"tea:{name}"}

    lock = {"type": "modonomicon:advancement", "advancement_id": "tea:master"}
    pages = [{"text": "book.tea.first"}, {"text": "Secret.", "condition": lock}, {"text": "a.b.c"}]
    files = {
        f"{BOOK}/book.json": {"name": "Lore"},
        f"{BOOK}/categories/open.json": {"name": "Open"},
        f"{BOOK}/categories/shut.json": {"condition": lock},
        **entry("first", pages=pages),
        **entry("later", condition=after("first"), parents=[{"entry": "first"}]),
        **entry("either", condition={"type": "modonomicon:or", "children": [lock, after("later")]}),
        **entry("locked", condition=lock),
        **entry("after_locked", condition=after("locked")),
        **entry("child_of_locked", parents=[{"entry": "locked"}]),
        **entry("in_locked_category", "shut"),
        **entry("unknown_lock", condition={"type": "tea:research"}),
        **entry("other_mod", condition={"type": "modonomicon:mod_loaded", "mod_id": "absent"}),
        **entry("circle", condition=after("circle")),
    }
    text = "[#](ff0000)Dry[#]() a [](item://tea:leaf)\n++50%%++.\n\\\nSee [](entry://later)."

    found = english(read(files, {"book.tea.first": text}))

    assert sorted(found) == ["either", "first", "later"]
    assert found["first"].text == "Dry a Dried Leaf 50%.\nSee Later."


def test_the_engineers_manual_states_no_setting_as_fixed(read):
    text = (
        "Copper Kettles\nA joke\nUse a <link;leaf;§2leaf§r;top> in <dim;minecraft:the_end>.<br>"
        "It needs <config;i;kettle.power> Flux, and <config;b;kettle.loud;whistles;hums>."
    )
    files = {
        "assets/tea/manual/en_us/kettle.txt": text,
        "assets/tea/manual/kettle.json": {"a": {"type": "crafting", "recipe": "crafting/whisk"}},
        "assets/tea/manual/en_us/locked.txt": "Locked\n\nSecret.",
        "assets/tea/manual/locked.json": {"require_advancement": "tea:master"},
    }

    (found,) = read_guides(read(files))

    assert found.things == ("tea:kettle", "tea:whisk")
    assert found.text == (
        "Use a leaf in The End.\n\nIt needs [a value from the server's config] Flux, and "
        "[depending on the server's config, either: whistles; or: hums]."
    )


def test_patchouli_expands_macros_and_keeps_a_lock_in_translations(read):
    book = "assets/tea/patchouli_books/guide"
    pages = ["$(brand) tea:$(li)$(k:tea.sip)<br>$(l:a)Sip/$.", {"recipe": "tea:tools/whisk"}]
    files = {
        "data/tea/patchouli_books/guide/book.json": {"macros": {"$(brand)": "$(l)Lotus$()"}},
        f"{book}/en_us/entries/a.json": {"name": "Sipping", "pages": pages},
        f"{book}/en_us/entries/b.json": {"name": "Crypt", "advancement": "tea:master"},
        f"{book}/ru_ru/entries/b.json": {"name": "Склеп", "pages": ["Тайна."]},
    }

    (found,) = read_guides(read(files))

    assert found.text == "Lotus tea:\n- [the key for Sip]\nSip."
    assert found.things == ("tea:whisk",)


def test_scenes_and_descriptions_are_read_from_language_files(read):
    words = {
        "tea.ponder.boil.header": "Boiling with Copper Kettles",
        "tea.ponder.boil.text_10": "...it will soon whistle",
        "tea.ponder.boil.text_2": "With enough heat...",
        "tea.ponder.boil.text_3": "80 Degrees",
        "item.tea.whisk.tooltip.summary": "_Froths_ any tea.",
        "item.tea.whisk.tooltip.condition1": "When held",
        "item.tea.whisk.tooltip.behaviour1": "Stirs §a10%%§r faster.",
        "description.tea.leaf": "Dries in the sun.\\nKeeps %s days.",
        "block.tea.kettle.tooltip": "This one belongs to %s now.",
        "tooltip.tea.sort_button": "Sorts the list by name.",
    }

    found = {p.title: (p.text, p.things) for p in english(read(words=words)).values()}

    assert found == {
        "Boiling with Copper Kettles": (
            "With enough heat... it will soon whistle",
            ("tea:kettle",),
        ),
        "Whisk": ("Froths any tea.\nWhen held: Stirs 10% faster.", ("tea:whisk",)),
        "Dried Leaf": ("Dries in the sun.\nKeeps [varies] days.", ("tea:leaf",)),
    }


def test_a_passage_must_be_on_the_subject_and_not_only_share_words(index):
    kettle = "It boils water.\n\n# Capacity\n\nIt holds 8 cups."
    guides = index(
        page("Copper Kettle", kettle, things=("tea:kettle",)),
        page("Good Morning", "The best player tames a wolf. A whisk is useless to a Dried Leaf."),
    )

    assert texts(guides.find("how many cups fit in a kettle"))[0] == "It holds 8 cups."
    assert texts(guides.find("how does it work", ["tea:kettle"]))[0] == "It boils water."
    assert not guides.find("how do I make a dried leaf", ["tea:leaf"])
    for talk in ("", "lol ur useless", "good morning", "who is the best player", "tame a wolf?"):
        assert not guides.find(talk), talk


def test_a_question_gets_its_own_language_or_english_about_its_item(index):
    guides = index(
        page("Copper Kettle", "It boils water.", things=("tea:kettle",)),
        page("Медный чайник", "Copper Kettle кипятит воду.", "ru_ru", ("tea:kettle",)),
        page("Copper Kettle", "It boils water, untranslated.", "ja_jp", ("tea:kettle",)),
        page("Whisk", "Венчик (Whisk) взбивает чай."),
        page("Kupferkessel", "Er kocht Wasser.", "de_de"),
    )

    assert texts(guides.find("copper kettle", ["tea:kettle"])) == ["It boils water."]
    assert not guides.find("what is a whisk")
    assert texts(guides.find("как работает медный чайник")) == ["Copper Kettle кипятит воду."]
    assert texts(guides.find("ヤカンの使い方", ["tea:kettle"])) == ["It boils water."]
    assert not guides.find("ヤカンの使い方")
    assert texts(guides.find("Kupferkessel Wasser")) == ["Er kocht Wasser."]


def test_an_item_is_described_by_its_own_section_within_the_room(index):
    text = "Tools help.\n\n# Whisk\n\nIt froths tea. It is made of bamboo."
    guides = index(page("Tools", text, things=("tea:whisk", "tea:leaf")))

    assert texts(guides.find("what is a whisk", ["tea:whisk"], 50)) == ["It froths tea."]
    assert not guides.find("what is a whisk", ["tea:whisk"], 10)
