import pytest

from bridge.common.paths import Paths
from bridge.minecraft.content.guides.pages import Page
from bridge.minecraft.content.quests.model import Progress
from bridge.minecraft.content.quests.pages import quest_pages
from bridge.minecraft.content.quests.reader import read_quests
from bridge.minecraft.content.quests.view import View
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.sources import scan_sources
from bridge.minecraft.server_kind import ServerKind
from tests.jars import write_files
from tests.quest_books import chapter, id_of, item_task, quest, write_book

QUESTS = "config/ftbquests/quests"


def read(folder):
    server = ServerKind("NeoForge", (1, 21, 1))
    return read_quests(
        Content(folder, server, scan_sources(Paths(folder), server, [])[0], lambda _: None)
    )


def pages(folder):
    return list(quest_pages(read(folder)))


def shown(folder, *completed):
    """Return the titles of the quests that a team sees after completing these."""
    book = read(folder)
    done = {id_of(name): 1 for name in completed}
    view = View(book.outline, Progress(started=done, completed=done))
    return {book.words["en_us"][one].title for one in view.quests if view.shows(one)}


def smart_filter(text):
    stack = {"id": "ftbfiltersystem:smart_filter", "components": {"ftbfiltersystem:filter": text}}
    return {"type": "item", "item": stack}


def test_json5_is_read_in_each_language_and_old_files_are_not(folder):
    write_book(folder, chapter("Old", quest("Stale")))
    files = {
        "chapters/a.json5": '\ufeff/* A\r\n*/{id: "C1", // Tea\r\nquests: [/**/{id: "A1", tasks: '
        '[{id: "B1", type: "item", item: {id: "tea:kettle",}, count: 2,},],},],}',
        "lang/en_us/chapter.json5": '{"chapter.00000000000000C1.title": "Tea"}',
        "lang/en_us/chapters/a.json5": "{'quest.00000000000000A1.quest_desc': ['Boil it.']}",
        "lang/ru_ru/chapters/a.json5": "{'quest.00000000000000A1.quest_desc': ['Вскипяти.']}",
        "lang/ja_jp/chapter.json5": '{"chapter.00000000000000C1.title": "茶"}',
    }
    write_files(folder / QUESTS, files)

    needs = "\nThe quest needs: Copper Kettle x2."
    assert pages(folder) == [
        Page("Quests: Tea", "Copper Kettle", f"Boil it.{needs}", "en_us", ("tea:kettle",)),
        Page("Quests: Tea", "Медный чайник", f"Вскипяти.{needs}", "ru_ru", ("tea:kettle",)),
    ]


def test_split_language_files_override_the_whole_one_which_may_not_be_english(folder):
    write_book(folder, chapter("Tea", quest("A")), fallback_locale="de_de")
    key = f"quest.{id_of('A')}.title"
    files = {"lang/de_de.snbt": f'{{{key}: "Alt"}}', "lang/de_de/x/a.snbt": f'{{{key}: "Neu"}}'}
    write_files(folder / QUESTS, files)

    assert [(page.title, page.language) for page in pages(folder)] == [("Neu", "de_de")]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (r"&aOne\nTwo &#FF00AAand\\n§lthree", "One\nTwo and\nthree"),
        (r"Salt \& pepper{@pagebreak}{image:tea:a.png width:9}", "Salt & pepper"),
        ("{open_url:https://example.com text:The%20wiki}", "The wiki"),
        ("Use a {block.tea.kettle}{only.clients.know}.", "Use a Copper Kettle."),
        ('["", {"text": "Use "}, {"translate": "item.tea.leaf"}]', "Use Dried Leaf"),
        ('["Press ", {"keybind": "key.jump"}]', "Press key.jump"),
        ("It is &kdragon&r.", "It is (scrambled text)."),
        ('["It is ", {"text": "dragon", "obfuscated": true}]', "It is (scrambled text)"),
        (r"Tea \\& cake", "Tea & cake"),
        ("[not JSON]", "[not JSON]"),
    ],
)
def test_markup_is_stripped(folder, written, plain):
    write_book(folder, chapter("Tea", quest("A", tasks=[], description=[written])))

    assert pages(folder)[0].text == plain


@pytest.mark.parametrize(
    ("task", "said"),
    [
        (item_task("tea:leaf", count=5, consume_items=True), "Dried Leaf x5 (handed in)"),
        ({"item": {"id": "tea:leaf", "count": 9}}, "Dried Leaf"),
        (smart_filter("ftbfiltersystem:item_tag(c:tools)"), "anything tagged #c:tools"),
        (
            smart_filter("or(item(tea:leaf)mod(pots))"),
            "any of (Dried Leaf / anything from the mod pots)",
        ),
        (
            smart_filter("item_tag(c:tools)not(item(tea:leaf))"),
            "an item that matches the filter in the quest book",
        ),
        (
            {"item": {"id": "x:y", "components": {"ftbquests:missing_item": "2x tea:leaf"}}},
            "Dried Leaf",
        ),
        (
            {"item": {"id": "tea:leaf", "components": {"a": 1}}, "match_components": "fuzzy"},
            "Dried Leaf of the exact kind that the quest book shows",
        ),
        ({"type": "kill", "entity": "minecraft:zombie", "value": 3}, "kill Zombie x3"),
        (
            {"type": "kill", "entity": "minecraft:zombie", "entityTypeTag": "minecraft:raiders"},
            "kill anything tagged #minecraft:raiders",
        ),
        ({"type": "xp", "value": 30, "points": False}, "hand in XP levels x30"),
        (
            {"type": "fluid", "fluid": {"id": "minecraft:lava", "amount": 500}},
            "hand in Lava x500 (mB, or droplets on Fabric)",
        ),
        ({"type": "observation", "observe_type": 5, "to_observe": "minecraft:cow"}, "look at Cow"),
        ({"type": "location", "position": [1, 2, 3]}, "go to a certain place (see the quest book)"),
        ({"type": "other:mana", "title": "Mana"}, '"Mana": a special task (see the quest book)'),
    ],
)
def test_a_task_is_put_into_words(folder, task, said):
    write_book(folder, chapter("Tea", quest("A", tasks=[task])))

    assert pages(folder)[0].text == f"The quest needs: {said}."


def test_tasks_that_are_all_optional_are_a_choice(folder):
    leaf, tea = (item_task(item, optional_task=True) for item in ("tea:leaf", "tea:green"))
    either = quest("A", tasks=[leaf, tea])
    write_book(folder, chapter("Tea", either, quest("B", tasks=[leaf, item_task("tea:green")])))

    assert [page.text for page in pages(folder)] == [
        "The quest needs any one of: Dried Leaf, Green Tea.",
        "The quest needs: Dried Leaf (optional), Green Tea.",
    ]


def test_only_rewards_that_players_see_are_told(folder):
    rewards = [
        item_task("tea:leaf", count=2, random_bonus=3, auto="disabled"),
        item_task("minecraft:elytra"),
        {"type": "command", "command": "op {p}", "auto": "enabled"},
    ]
    tea = chapter("Tea", quest("A", tasks=[], rewards=rewards))
    write_book(folder, tea, default_autoclaim_rewards="invisible")

    assert pages(folder)[0].text == (
        "Reward: Dried Leaf x2 to 5, a special reward (see the quest book)."
    )


def test_a_quest_is_shown_when_the_mod_would_show_it(folder):
    main = chapter(
        "Main",
        quest("Start", hide_until_deps_complete=True),
        quest("Lost", "Deleted", hide_until_deps_complete=True),
        quest("Later", "Start", hide_until_deps_complete=True),
        quest("Behind later", "Later"),
        quest("Behind either", "Start", "Later"),
        quest("Behind both", "Start", "Later", hide_until_deps_visible=True),
        quest("Egg", invisible=True),
        quest("Hunt", invisible=True, invisible_until_tasks=1),
        quest("Hen", "Chick"),
        quest("Chick", "Hen"),
        quest_links=[{"id": "11", "linked_quest": id_of("Linked")}],
    )
    strict = chapter(
        "Strict",
        quest("Inherits", "Start"),
        quest("Overrides", "Start", hide_until_deps_complete=False),
        quest("Two of three", "Start", "Egg", "Lost", min_required_dependencies=2),
        quest("One of two", "Egg", "Start", dependency_requirement="one_completed"),
        hide_quest_until_deps_complete=True,
    )
    unlisted = chapter("Unlisted", quest("Linked"), quest("Backstage"), always_invisible=True)
    write_book(folder, main, strict, unlisted)

    at_first = {"Start", "Lost", "Behind either", "Overrides", "Linked"}
    after_start = at_first | {"Later", "Behind later", "Behind both", "Inherits", "One of two"}
    assert shown(folder) == {page.title for page in pages(folder)} == at_first
    assert shown(folder, "Start") == after_start
    assert shown(folder, "Start", "Egg", "Hunt 1") == after_start | {"Egg", "Hunt", "Two of three"}
    assert "Unlisted" not in str(pages(folder))


def test_a_branch_that_was_not_taken_can_be_hidden(folder):
    fork = quest("Fork", max_completable_dependents=1)
    ways = quest("Left", "Fork"), quest("Right", "Fork"), quest("Far right", "Right")
    write_book(folder, chapter("Main", fork, *ways), hide_excluded_quests=True)

    assert shown(folder, "Fork") == {"Fork", "Left", "Right", "Far right"}
    assert shown(folder, "Fork", "Left") == {"Fork", "Left"}


def test_a_visible_quest_keeps_its_hidden_parts(folder):
    tasks = [item_task("tea:leaf"), item_task("tea:green")]
    more = {"tasks": tasks, "subtitle": "Hint", "description": ["Spoiler"]}
    quests = (
        quest("Text", hide_text_until_complete=True, require_sequential_tasks=True, **more),
        quest("Details", "Text", **more),
        quest("Flexible", "Text", progression_mode="flexible", **more),
    )
    write_book(folder, chapter("Main", *quests, hide_quest_details_until_startable=True))

    assert [(page.text, page.things) for page in pages(folder)] == [
        ("Hint\nThe quest needs: Dried Leaf, then more that is shown later.", ("tea:leaf",)),
        ("Hint", ()),
        ("Hint\nSpoiler\nThe quest needs: Dried Leaf, Green Tea.", ("tea:leaf", "tea:green")),
    ]


def test_a_book_that_players_cannot_open_is_not_told(folder):
    write_book(folder, chapter("Main", quest("Start")), disable_gui=True)

    assert not pages(folder)


def test_what_is_malformed_costs_no_other_quest_and_reveals_none(folder):
    odd = quest("Odd", tasks=[{"item": 5}])
    behind = quest("Behind", "In the broken file"), quest("Behind odd", "Odd")
    write_book(folder, chapter("Main", odd, *behind, quest("Fine")))
    write_files(folder / QUESTS, {"chapters/broken.snbt": "{ quests: [" * 5000})

    assert shown(folder) == {"Fine"}


def test_a_long_chain_of_quests_is_followed_to_its_end(folder):
    chain = [quest(f"Step {number}", f"Step {number + 1}") for number in range(1500)]
    write_book(folder, chapter("Main", *chain))

    assert len(shown(folder)) == 1500
