"""Which things a question is taken to be about, and which facts are gathered for it."""

import pytest

from bridge.knowledge.citations import cited_sources
from bridge.knowledge.facts import Facts, format_passages
from bridge.knowledge.gather import gather
from bridge.knowledge.intent import intent_of
from bridge.knowledge.passages import Passage
from bridge.knowledge.question.model import Certainty
from bridge.knowledge.question.understanding import understand
from tests.harness import write
from tests.jars import mod, shapeless
from tests.knowledge.recipe_reading import catalog_of

NAMES = {
    "pewter_ingot": "Pewter Ingot",
    "pewter_dust": "Pewter Dust",
    "pewter_casing": "Pewter Casing",
    "tin_casing": "Tin Casing",
    "flywheel": "Flywheel",
    "wind_generator": "Wind Generator",
    "cell_4k": "4k Memory Cell",
    "cell_16k": "16k Memory Cell",
    "kiln": "Rapid Glazing Kiln",
    "ash_bricks": "Ash Bricks",
    "moon_stamp_template": "Stamp Template",
    "sun_stamp_template": "Stamp Template",
    "wrench": "Wrench",
}
RUSSIAN = {"pewter_ingot": "Оловянный слиток", "kiln": "Печь RGK", "tin_casing": "Стальной корпус"}
JAPANESE = {"pewter_ingot": "白目インゴット", "pewter_casing": "白目ケーシング"}


def cooked(kind, result, ingredient):
    return {"type": f"minecraft:{kind}", "ingredient": ingredient, "result": {"id": result}}


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    """A catalog of two made-up mods, which both have a wrench."""
    folder = tmp_path_factory.mktemp("questions")
    languages = {"en_us": NAMES, "ru_ru": RUSSIAN, "ja_jp": JAPANESE}
    files = {
        f"assets/works/lang/{language}.json": {f"item.works.{k}": v for k, v in names.items()}
        for language, names in languages.items()
    }
    recipes = [
        cooked("smelting", "works:pewter_ingot", "works:pewter_dust"),
        cooked("smoking", "works:ash_bricks", "works:pewter_dust"),
        shapeless("works:pewter_dust", "minecraft:clay", "minecraft:flint"),
        shapeless("works:flywheel", "works:pewter_ingot", "minecraft:stick"),
        shapeless("works:pewter_casing", "works:pewter_ingot", "minecraft:bone"),
        shapeless("works:kiln", "#c:tools/wrench", "works:moon_stamp_template"),
    ]
    files |= {f"data/works/recipe/{at}.json": recipe for at, recipe in enumerate(recipes)}
    files["data/c/tags/item/tools/wrench.json"] = {"values": ["works:wrench", "pipes:wrench"]}
    pipes = {"assets/pipes/lang/en_us.json": {"item.pipes.wrench": "Wrench"}}
    write(folder / "mods" / "works.jar", mod("works", "Metal Works", files))
    write(folder / "mods" / "pipes.jar", mod("pipes", "Pretty Good Pipes", pipes))
    with catalog_of(folder, {}) as opened:
        yield opened


@pytest.fixture
def ask(catalog):
    """Understand the last of some questions."""
    return lambda *texts: understand(catalog, texts[-1], texts[:-1])


@pytest.fixture
def told(catalog, ask):
    return lambda *texts: format_passages(gather(catalog, ask(*texts), Facts()))


@pytest.mark.parametrize(
    ("question", "thing", "certainty"),
    [
        ("how do i make pewter", "works:pewter_ingot", Certainty.CERTAIN),
        ("白目の作り方", "works:pewter_ingot", Certainty.CERTAIN),
        ("fly wheels recipe pls", "works:flywheel", Certainty.CERTAIN),
        ("windgenerator recipe", "works:wind_generator", Certainty.CERTAIN),
        ("how do i make a wind gen", "works:wind_generator", Certainty.GUESS),
        ("how do i make an rgk", "works:kiln", Certainty.GUESS),
        ("how do i make a kiln", "works:kiln", Certainty.LIKELY),
        ("where is the sun template", "works:sun_stamp_template", Certainty.LIKELY),
        ("how do i make a wrench in pretty good pipes", "pipes:wrench", Certainty.CERTAIN),
        ("metal works wrench recipe", "works:wrench", Certainty.CERTAIN),
        ("pgp wrench recipe", "pipes:wrench", Certainty.CERTAIN),
        ("how do i make a wrench", "pipes:wrench", Certainty.ONE_OF_SEVERAL),
    ],
)
def test_a_thing_is_found_as_players_call_it(ask, question, thing, certainty):
    assert [subject[:2] for subject in ask(question).subjects] == [(thing, certainty)]


@pytest.mark.parametrize(
    "question",
    [
        "how do i make an ash portal",
        "how do i make a pewter farm",
        "how do i make a quantum flywheel",
        "how do i make wind",
        "i love my flywheel",
        "do you like pewter?",
        "how many flywheels do I have?",
        "сколько у меня стальных корпусов",
    ],
)
def test_a_shared_word_or_a_mere_mention_brings_no_facts(told, question):
    assert not told(question)


def test_a_question_in_english_gets_no_translated_name(told):
    assert "Печь" not in told("how do i make an rgk")
    assert "Печь" in told("как сделать печь")


@pytest.mark.parametrize(
    ("questions", "thing"),
    [
        (["how do i make pewter", "ok and the casing?"], "works:pewter_casing"),
        (["白目の作り方", "じゃあケーシングは？"], "works:pewter_casing"),
        (["4k memory cell recipe", "what about the 16k one"], "works:cell_16k"),
        (["pewter recipe", "and the casing?", "and tin?", "what is it for"], "works:tin_casing"),
        (["how do i make pewter", "and a flywheel?"], "works:flywheel"),
    ],
)  # fmt: skip
def test_a_follow_up_is_read_with_the_questions_before_it(ask, questions, thing):
    question = ask(*questions)

    assert question.things == [thing]
    assert question.intent.wants_a_thing


def test_a_new_topic_is_no_follow_up(ask):
    assert not ask("how do i make pewter", "how do i make it rain").subjects


@pytest.mark.parametrize(
    ("question", "thing", "count"),
    [
        ("what raw materials do i need for 4 flywheels", "works:flywheel", 4),
        ("how much pewter for 8 tin casings", "works:tin_casing", 8),
        ("how much pewter for a flywheel", "works:flywheel", None),
        ("total mats for a 4k memory cell", "works:cell_4k", None),
        ("total mats for 2 4k memory cells", "works:cell_4k", 2),
        ("сколько глины нужно для трёх стальных корпусов", "works:tin_casing", 3),
        ("白目ケーシング8個に白目はいくつ必要", "works:pewter_casing", 8),
    ],
)
def test_a_question_on_totals_has_its_target_and_count(ask, question, thing, count):
    understood = ask(question)

    assert understood.intent.totals
    assert [(subject.thing, subject.amount) for subject in understood.subjects] == [(thing, count)]


def test_things_of_one_name_are_told_apart(told):
    assert "1 of any mod's Wrench + 1 Moon Stamp Template." in told("how do i make a kiln")
    assert "(Wrench (Metal Works))" in told("how do i make a wrench")


def test_the_recipe_of_a_modded_ingredient_is_added(told):
    assert "1 Clay + 1 Flint" in told("how do i make pewter")


def test_uses_are_narrowed_to_a_process_or_to_all_that_the_player_has(told):
    smoked = told("what do i get from smoking pewter dust")
    assert "Ash Bricks" in smoked
    assert "Pewter Ingot" not in smoked

    both = told("i have pewter and a stick, what can i make")
    assert "Flywheel" in both
    assert "Casing" not in both


@pytest.mark.parametrize(
    ("question", "is_find"),
    [("what y level is tin", True), ("which chests have saddles", True), ("how do i get tin", True),
     ("где найти олово", True), ("錫はどこ", True), ("how do i make a chest", False),
     ("what do i get from washing sand", False)],
)  # fmt: skip
def test_a_question_on_origins_is_told_from_others(question, is_find):
    assert intent_of(question).find == is_find


def test_a_source_is_named_only_if_the_answer_rests_on_it():
    farms = [Passage("rules.md", ("Farms",), "Keep at most 40 animals in one pen.")]

    assert not cited_sources("how do I tame a wolf?", "Give the animal some bones.", farms)
    assert cited_sources("how many cows may I own?", "Up to 40 per pen.", farms)
