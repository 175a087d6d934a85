import asyncio

import pytest

from bridge.common.paths import Paths
from bridge.common.player import Player
from bridge.common.server_folder import LOCAL, ServerFolder
from bridge.features import build_host
from bridge.knowledge.facts import format_passages
from bridge.knowledge.quests.search import find_progress, find_quest_facts
from bridge.knowledge.service import Knowledge
from bridge.minecraft.content.quests import progress
from tests.jars import write_files
from tests.quest_books import (
    chapter,
    id_of,
    item_task,
    quest,
    write_book,
    write_party,
    write_progress,
)

ANN, BOB, CAT, PARTY = (f"{digit * 8}-0000-4000-8000-000000000000" for digit in "abcd")
GARDEN = chapter(
    "Garden",
    quest("Side Job", optional=True),
    quest("First Harvest", tasks=[item_task("tea:leaf", count=5)]),
    quest("Boiling Point", "First Harvest", tasks=[item_task("tea:kettle")]),
    quest("Dragon Brew", "First Harvest", hide_until_deps_complete=True),
    quest("Tea Party", "Boiling Point", "Dragon Brew", dependency_requirement="one_completed"),
)
MINE = chapter("Deep Mine", quest("Dig Down"), quest("Dig Deeper", "Dig Down"))


@pytest.fixture
def ask(folder):
    """Return the facts on quests for each question. One may be a pair, with the one before it."""

    async def opened(player, questions):
        async with build_host(Paths(folder)).open() as host:
            files = host.shared(Knowledge).files
            await files.catch_up(until_done=True)

            async def answer(text, before=""):
                done = await find_progress(host, text, Player("Name", player)) if player else None
                found = await files.read(lambda one: find_quest_facts(one, text, done, before))
                return format_passages(found)

            return [await (answer(q) if isinstance(q, str) else answer(*q)) for q in questions]

    return lambda player, *questions: asyncio.run(opened(player, questions))


def suggested(facts):
    return [line.split('"')[1] for line in facts.splitlines() if line.startswith("- ")]


def completed(folder, player, link=LOCAL):
    found = asyncio.run(progress.read_progress(folder / "world", link, player))
    return found and set(found.completed)


def test_what_next_is_what_the_asker_can_do_now_with_the_latest_first(folder, ask):
    write_book(folder, MINE, GARDEN)
    write_progress(folder / "world", ANN, "First Harvest")
    questions = (
        "What next?", "what quest should I do now", "what’s my quest progress",
        "что мне делать дальше?", "какой квест взять?", "次は何をすればいい？",
        "おすすめのクエストは？",
    )  # fmt: skip

    *answers, in_chapter = ask(ANN, *questions, "what next in the deep mine?")

    for facts in answers:
        assert suggested(facts) == ["Boiling Point", "Dragon Brew", "Dig Down", "Side Job"]
        assert "1 completed" in facts
    assert suggested(in_chapter) == ["Dig Down"]


def test_a_quest_is_found_by_its_title_or_its_item_and_says_its_place(folder, ask):
    write_book(folder, GARDEN)
    write_progress(folder / "world", ANN, "First Harvest")

    answers = ask(
        ANN,
        "what do I need for the boiling point quest",
        "What does Boiling Point unlock?",
        "что нужно для квеста медный чайник?",
        "銅のヤカンのクエストには何が必要？",
        ("and what does it unlock?", "the copper kettle quest"),
    )

    for facts in answers:
        assert facts.splitlines() == [
            "[Quests: Garden (Boiling Point)]",
            "The asker can do this quest now, and has not completed it "
            "(as of the server's last save).",
            "The quest needs: Copper Kettle.",
            'To unlock it, complete: "First Harvest" (met).',
            'Of the quests that are visible now, it unlocks: "Tea Party".',
        ]


@pytest.mark.parametrize("asker", [None, BOB])
def test_one_team_s_progress_reveals_nothing_to_others(folder, ask, asker):
    write_book(folder, GARDEN)
    write_progress(folder / "world", ANN, "First Harvest")
    questions = "what next?", "what does first harvest unlock", "the tea party quest"

    *answers, by_name = ask(asker, *questions, "what do I need for the dragon brew quest")

    assert suggested(answers[0]) == ["First Harvest", "Side Job"]
    assert 'any 1 of: 1 that the quest book does not show, "Boiling Point".' in answers[2]
    assert all("is not known" in facts and "Dragon" not in facts for facts in answers)
    assert not by_name


def test_a_quest_is_not_found_by_a_task_that_is_hidden(folder, ask):
    tasks = [item_task("tea:leaf"), item_task("tea:kettle")]
    write_book(folder, chapter("Main", quest("Steps", tasks=tasks, require_sequential_tasks=True)))

    first, second = ask(None, "the dried leaf quest", "the copper kettle quest")

    assert "Steps" in first
    assert not second


def test_other_questions_get_no_quests(folder, ask):
    write_book(folder, GARDEN)
    questions = (
        "how do I make a copper kettle", "see you next week", "what should I do if I die",
        "thanks, that quest was fun", "how do I unlock the door", "what next after diamonds?",
    )  # fmt: skip

    assert not any(ask(ANN, *questions))


def test_what_next_gets_nothing_on_a_server_with_no_quests(ask):
    assert not any(ask(ANN, "what next?", "what quest should I do now", "the kettle quest"))


def test_a_party_s_progress_is_its_members_alone(folder):
    world = folder / "world"
    write_party(world, PARTY, {ANN: "officer", BOB: "ally", CAT: "invited"})
    for team in (PARTY, ANN, BOB):
        write_progress(world, team, team)

    assert completed(folder, ANN) == {id_of(PARTY)}
    assert completed(folder, BOB) == {id_of(BOB)}
    assert completed(folder, CAT) is None
    assert completed(folder, f"../ftbquests/{ANN}") is None


def test_json5_progress_has_decimal_ids_and_old_parties_do_not_count(folder):
    world = folder / "world"
    write_party(world, PARTY, {ANN: "owner"})
    files = {
        f"ftbteams/player/{ANN}.json5": "{}",
        f"ftbquests/{ANN}.json5": f'{{completed: {{"{int(id_of("A"), 16)}": 5,}},}}',
    }
    write_files(world, files)

    assert completed(folder, ANN) == {id_of("A")}


def test_progress_is_read_again_when_it_changes(folder):
    write_progress(folder / "world", ANN, "A")
    assert completed(folder, ANN) == {id_of("A")}

    write_progress(folder / "world", ANN, "A", "B")
    assert completed(folder, ANN) == {id_of("A"), id_of("B")}


def test_progress_that_is_in_doubt_is_unknown(folder, monkeypatch):
    class LinkDown(ServerFolder):
        async def refresh(self, *_arguments, **_options):
            return False

    world = folder / "world"
    write_progress(world, ANN, "A")
    write_progress(world, BOB, "A")
    write_files(world, {f"ftbteams/party/{PARTY}.snbt": f"{{ ranks: {{ {BOB}: "})

    assert completed(folder, ANN)
    assert completed(folder, ANN, LinkDown()) is None
    assert completed(folder, BOB) is None
    write_progress(world, ANN, *"ABCDEFGH")
    monkeypatch.setattr(progress, "MAX_PROGRESS_BYTES", 200)
    assert completed(folder, ANN) is None
