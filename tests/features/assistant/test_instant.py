"""Look-ups in chat: what they show, what they cost, and what happens with no model."""

import pytest

from tests.harness import (
    NO_COOLDOWN,
    NO_WAIT,
    say,
    shell,
    shell_data,
    write,
    write_keys,
    write_settings,
)
from tests.jars import install_tea_house, shapeless
from tests.mock_provider import dead_url
from tests.standin import Item

pytestmark = pytest.mark.not_on("paper", "folia")  # They load no mods.

KETTLE = "!ai how do I make a copper kettle?"
MORE = {
    "data/tea/recipe/cup.json": shapeless("tea:clay_cup", "brick", "brick", count=3),
    "data/tea/recipe/fine.json": shapeless("tea:glass_cup", "glass"),
    "data/tea/recipe/set.json": shapeless("tea:tea_set", "tea:kettle", "tea:clay_cup"),
}
LOGGED = "[12:00:00] [Server thread/INFO]: "
RULES = "# Griefing\nThe punishment for griefing is a ban of **7 days**.\n"


@pytest.fixture
def join(server, provider, start_daemon):
    """Start the bridge on a server with the tea mod, wait for its index, and return Steve."""

    def start(settings=NO_COOLDOWN, url=provider.url):
        install_tea_house(server.folder, MORE)
        write_settings(server.folder, settings)
        if url:
            write_keys(server.folder, main=url)
        start_daemon(server)
        shell(server.folder, "knowledge", "list")
        return server.join("Steve")

    provider.replies("From the model.")
    return start


def read(player, line, last="[Ask the AI]"):
    """Type a line, and return each span up to the one that ends the answer."""
    earlier = len(player.messages)
    player.chat(line)
    player.wait_for(last)
    return [span for message in player.messages[earlier:] for span in (*message.spans, None)]


def lines_of(spans):
    text = "".join(span.text if span else "\n" for span in spans)
    return text.replace("[AiDb] ", "").splitlines()


def named(spans, text):
    return next(span for span in spans if span and span.text == text)


def test_a_recipe_is_drawn_with_no_model_and_none_of_the_allowance(server, provider, join):
    steve = join('[[triggers]]\nprefix = "!ai"\nplayerDailyLimit = 1\ncooldownSeconds = 600')

    cards = [lines_of(read(steve, KETTLE)) for _ in range(3)]

    assert cards[2] == [
        "1 Copper Kettle: Crafting Table",
        "[_][A][_]  A = 1 Stick",
        "[B][_][B]  B = 5 Copper Ingot",
        "[B][B][B]",
        "[Uses] [Plan] [Ask the AI]",
    ]
    assert not provider.requests
    assert say(steve, "!ai hello") == "[AiDb] From the model."
    assert lines_of(read(steve, KETTLE)) == cards[0]
    assert len(shell_data(server.folder, "ai", "log")) == 5


def test_a_card_counts_as_an_instant_answer_and_a_models_answer_does_not(server, join):
    steve = join()
    read(steve, KETTLE)
    say(steve, "!ai tell me a joke")

    total = shell_data(server.folder, "ai", "overview")["total"]

    assert (total["instantAnswers"], total["modelAnswers"]) == (1, 1)


def test_a_name_is_translated_by_the_players_game_and_has_its_tooltip(server, join):
    server.add_items("tea:kettle")
    steve = join()
    steve.translations["block.tea.kettle"] = "Kupferkessel"

    spans = read(steve, KETTLE)

    assert named(spans, "Kupferkessel").item == "tea:kettle"
    assert named(spans, "[B]").item == "minecraft:copper_ingot"


def test_an_item_that_the_server_rejects_does_not_lose_the_answer(server, join):
    server.remove_items("stick", "copper_ingot")

    spans = read(join(), KETTLE)

    assert "[B][_][B]  B = 5 Copper Ingot" in lines_of(spans)
    assert not any(span.item for span in spans if span)


def test_a_click_on_an_ingredient_asks_about_it(provider, join):
    steve = join()

    link = named(read(steve, "!ai recipe tea set"), "Clay Cup").click[1]

    assert lines_of(read(steve, link))[:2] == [
        "3 Clay Cup: Crafting Table, in any arrangement",
        "- 2 Brick",
    ]
    assert not provider.requests


def test_the_model_can_be_asked_after_all_and_sees_the_card(provider, join):
    steve = join()

    answer = say(steve, named(read(steve, KETTLE), "[Ask the AI]").click[1])

    assert answer.startswith("[AiDb] From the model.")
    *_, asked, card, question = provider.requests[0].body["messages"]
    assert asked["content"] == "how do I make a copper kettle?"
    assert "B = 5 Copper Ingot" in card["content"]
    assert question["content"].endswith("\nhow do I make a copper kettle?")


def test_follow_ups_refer_to_the_card(provider, join):
    steve = join()
    read(steve, "!ai recipe tea:kettle")

    assert "- Crafting Table: Tea Set" in lines_of(read(steve, "!ai what can I make with it?"))
    say(steve, "!ai why does it whistle?")
    assert "Recipes (Copper Kettle)" in provider.requests[0].prompt


def test_several_items_that_fit_are_offered_as_choices(provider, join):
    steve = join()

    spans = read(steve, "!ai plan 7 cups")

    assert lines_of(spans)[0] == "Which one do you mean?"
    assert "To gather: 7 Glass" in lines_of(read(steve, named(spans, "Glass Cup").click[1]))
    assert not provider.requests


@pytest.mark.parametrize("line", ["where is spawn?", "plan my day", "recipe for disaster"])
def test_a_word_that_no_item_follows_starts_an_ordinary_question(provider, join, line):
    assert say(join(), f"!ai {line}").startswith("[AiDb] From the model.")
    assert provider.requests[0].last_text.endswith(line)


def test_a_word_with_no_name_says_how_it_is_used(provider, join):
    assert say(join(), "!ai recipe") == "[AiDb] Put an item's name after !ai recipe."
    assert not provider.requests


@pytest.mark.parametrize(
    ("line", "heading", "button"),
    [
        ("рецепт медного чайника", "1 × Медный чайник: Crafting Table", "[Спросить ИИ]"),
        ("применение медный чайник", "Медный чайник — что можно сделать:", "[Спросить ИИ]"),
        ("計画　銅のヤカン", "銅のヤカン×1の計画:", "[AI に質問]"),
        ("銅のヤカンの作り方", "銅のヤカン×1: Crafting Table", "[AI に質問]"),
    ],
)
def test_a_card_is_in_the_language_of_its_question(provider, join, line, heading, button):
    steve = join()

    spans = read(steve, f"!ai {line}", button)

    assert lines_of(spans)[0] == heading
    assert say(steve, named(spans, button).click[1]).startswith("[AiDb] From the model.")


def test_a_plan_counts_what_the_player_carries(join):
    steve = join()
    steve.held = Item("copper_ingot", 8)

    assert lines_of(read(steve, "!ai What do I need for 2 tea sets?"))[:5] == [
        "The plan for 2 Tea Set:",
        "To gather: 2 Brick, 2 Stick, 2 Copper Ingot",
        "From your inventory: 8 Copper Ingot",
        "Made at: Crafting Table",
        "Left over: 1 Clay Cup",
    ]
    assert "To gather: 7 Copper Ingot, 3 Stick, 2 Brick" in lines_of(read(steve, "!ai and for 3?"))


def test_a_player_is_told_what_their_inventory_makes(join):
    steve = join()
    steve.held = Item("brick", 5)

    assert lines_of(read(steve, "!ai What can I make with what I have?"))[1] == "6 Clay Cup"


@pytest.mark.parametrize(
    "limit", ["cooldownSeconds = 600", "cooldownSeconds = 0\nplayerDailyLimit = 1"]
)
def test_past_its_limits_a_public_persona_shows_cards_to_the_asker_alone(server, join, limit):
    steve = join(f'[[triggers]]\nprefix = "!ai"\npublic = true\n{limit}')
    alex = server.join("Alex")
    steve.held = Item("copper_ingot", 3)

    read(steve, "!ai recipe cup")
    first, second = (lines_of(read(steve, "!ai plan copper kettle")) for _ in range(2))
    say(steve, "!ai hello")
    alex.wait_for("From the model.")

    assert first[:2] == [
        "To Steve: The plan for 1 Copper Kettle:",
        "To gather: 5 Copper Ingot, 1 Stick",
    ]
    assert second[0] == "The plan for 1 Copper Kettle:"
    seen = "".join(message.text for message in alex.messages)
    assert (seen.count("The plan for"), seen.count("Which one")) == (1, 0)


def test_questions_that_come_together_are_looked_up_in_order(server, join):
    steve = join()
    read(steve, "!ai recipe clay cup")
    lines = ("recipe tea:kettle", "what can I make with it?")

    server.write_log("".join(f"{LOGGED}<Steve> !ai {line}\n" for line in lines).encode())

    assert "Made with Copper Kettle" in steve.wait_for("Made with").text


def test_forget_reaches_a_question_that_waits_behind_a_look_up(server, provider, join):
    steve = join()
    lines = ("plan copper kettle", "my secret is xyzzy", "forget")

    server.write_log("".join(f"{LOGGED}<Steve> !ai {line}\n" for line in lines).encode())
    steve.wait_for("From the model.")
    provider.replies("Hello again.")
    read(steve, "!ai hello there", last="Hello again.")

    assert "xyzzy" not in str(provider.requests[-1].body)
    assert len(shell_data(server.folder, "ai", "log")) == 1


def test_ask_reaches_the_model_even_if_the_look_up_would_be_refused(provider, join):
    say(join(), "!ai ask plan 0 copper kettles")

    assert provider.requests[0].last_text.splitlines()[-1] == "plan 0 copper kettles"


def test_ask_is_an_ordinary_word_unless_a_look_up_follows(provider, join):
    say(join(), "!ai ask me a riddle")

    assert provider.requests[0].last_text.endswith("ask me a riddle")


@pytest.mark.parametrize("setting", ["instant = false", "knowledge = false"])
def test_a_persona_can_leave_every_question_to_the_model(provider, join, setting):
    assert say(join(NO_COOLDOWN + setting), "!ai recipe copper kettle").startswith(
        "[AiDb] From the model."
    )


def test_mutes_pauses_and_permissions_apply(server, join):
    steve = join(NO_COOLDOWN + '[[triggers]]\nprefix = "!op"\npermissionLevel = 2')

    assert "permission" in say(steve, "!op recipe copper kettle")
    shell(server.folder, "ai", "mute", "Steve")
    assert "muted" in say(steve, KETTLE)
    shell(server.folder, "ai", "unmute", "Steve")
    shell(server.folder, "ai", "pause")
    assert "paused" in say(steve, KETTLE)


def test_a_note_that_names_the_item_sends_the_question_to_the_model(server, provider, join):
    note = "# Bans\nCopper kettles are banned.\n"
    write(server.folder / "config" / "aidbwapi_knowledge" / "rules.md", note)
    steve = join()

    lines = lines_of(read(steve, "!ai recipe copper kettle"))

    assert "This may differ here, because a staff note mentions it: rules.md (Bans)" in lines
    assert say(steve, KETTLE).startswith("[AiDb] From the model.")


@pytest.mark.parametrize(
    ("settings", "url", "error"),
    [
        (NO_COOLDOWN, None, "The AI is not set up"),
        (NO_WAIT + NO_COOLDOWN, dead_url, "The AI is not answering"),
        (NO_COOLDOWN + "serverDailyLimit = 0", dead_url, "The daily limit for this is set to 0"),
    ],
)
def test_with_no_model_look_ups_work_and_others_get_a_passage(server, join, settings, url, error):
    write(server.folder / "config" / "aidbwapi_knowledge" / "rules.md", RULES)
    steve = join(settings, url and url())

    assert lines_of(read(steve, KETTLE, "[Plan]"))[0] == "1 Copper Kettle: Crafting Table"
    refusal, *passage = lines_of(read(steve, "!ai what is the punishment for griefing?", "7 days"))

    assert refusal.startswith(error)
    assert passage == [
        "The AI cannot answer now, but this text from rules.md (Griefing) may help:",
        "The punishment for griefing is a ban of 7 days.",
    ]
    assert error in say(steve, "!ai how do I tame a wolf?")
    assert lines_of(read(steve, "!ai how do I make a cup?", "Glass Cup"))[1:3] == [
        "The AI cannot answer now, but the server's files may help:",
        "Which one do you mean?",
    ]
    assert "is called unobtainium." in lines_of(read(steve, "!ai recipe unobtainium", "called"))[1]
    assert any(span.text == "[Ask the AI]" for m in steve.messages for span in m.spans) == bool(url)


def test_a_cool_down_gets_no_passage(server, join):
    write(server.folder / "config" / "aidbwapi_knowledge" / "rules.md", RULES)
    steve = join('[[triggers]]\nprefix = "!ai"\ncooldownSeconds = 600')
    say(steve, "!ai hello")

    assert "Wait a little" in say(steve, "!ai what is the punishment for griefing?")
    assert lines_of(read(steve, KETTLE))[0] == "1 Copper Kettle: Crafting Table"


def test_the_shell_gets_a_card_with_no_provider(server, join):
    join(url=None)

    answer = shell_data(server.folder, "ai", "ask", "recipe", "tea:clay_cup")

    assert answer["text"] == "3 Clay Cup: Crafting Table, in any arrangement\n- 2 Brick"
    assert "Glass Cup (tea:glass_cup)" in shell(server.folder, "ai", "ask", "cup recipe").stdout
