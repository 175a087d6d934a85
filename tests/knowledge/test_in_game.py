import pytest

from tests.harness import NO_COOLDOWN, say, shell, write, write_keys, write_settings
from tests.jars import shapeless, tea_house, write_files
from tests.mock_provider import completion

pytestmark = pytest.mark.not_on("paper", "folia")  # They load no mods.


@pytest.fixture(autouse=True)
def tea(server):
    write(server.folder / "mods" / "tea.jar", tea_house())


def system(provider):
    return provider.requests[-1].prompt


def test_a_shaped_recipe_is_drawn_under_the_answer(server, provider, start_bridge):
    provider.replies("A stick and five copper ingots.")
    start_bridge()

    answer = say(server.join("Steve"), "!ai how do I make a copper kettle?")

    assert answer.replace("[AiDb] ", "").splitlines() == [
        "A stick and five copper ingots.",
        "1 Copper Kettle:",
        "[_][A][_]",
        "[B][_][B]",
        "[B][B][B]",
        "A = 1 Stick, B = 5 Copper Ingot",
        "Sources checked: Recipes (Copper Kettle)",
    ]
    assert "1.21.1" in system(provider)


@pytest.mark.parametrize(
    ("more", "is_told"), [("", True), ("public = true", False), ("tools = false", False)]
)
def test_this_is_the_item_in_the_hand(server, provider, start_bridge, more, is_told):
    start_bridge(NO_COOLDOWN + more)
    steve = server.join("Steve")
    steve.held = "tea:leaf"

    say(steve, "!ai what is this for?")

    assert ("used to make: Green Tea" in system(provider)) == is_told


def test_a_model_can_look_up_more(server, provider, start_bridge):
    provider.replies(completion(calls=[("look_up", {"keywords": "green tea"})]), "Так.")
    start_bridge()

    say(server.join("Steve"), "!ai как сделать зелёный напиток")

    assert "2 Dried Leaf + 1 Sugar" in provider.requests[1].last_text


def test_a_datapack_counts_once_the_server_has_loaded_it(server, provider, start_bridge):
    start_bridge()
    steve = server.join("Steve")
    files = {
        "pack.mcmeta": {"pack": {"pack_format": 48, "description": ""}},
        "data/tea/recipe/a.json": shapeless("tea:kettle", "bone"),
    }
    write_files(server.world / "datapacks" / "my (own) pack", files)
    say(steve, "!ai copper kettle recipe")
    assert "Bone" not in system(provider)

    server.console("reload")
    say(steve, "!ai copper kettle recipe")
    assert "need 1 Bone." in system(provider)


@pytest.mark.slow
def test_the_assistant_answers_in_a_shell_with_the_server_down(server, provider):
    server.stop()
    write_keys(server.folder, main=provider.url)
    write_settings(server.folder, NO_COOLDOWN + "serverDailyLimit = 1")
    provider.replies("With **sugar** and a dried leaf.")

    done = shell(server.folder, "ai", "ask", "how", "do I make", "green tea?")

    assert done.stdout.startswith("[AiDb] With sugar and a dried leaf.")
    assert provider.requests[0].last_text.endswith("\nhow do I make green tea?")
    assert "2 Dried Leaf" in system(provider)
    assert "today's limit" in shell(server.folder, "ai", "ask", "again").stdout
