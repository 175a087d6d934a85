import pytest

from bridge.knowledge.watch import stamp_at
from tests.harness import NO_COOLDOWN, eventually, say, shell, write, write_keys, write_settings
from tests.jars import install_tea_house, shapeless, write_files
from tests.mock_provider import completion

pytestmark = pytest.mark.not_on("paper", "folia")  # They load no mods.

NO_LIMITS = "playerDailyLimit = -1\nserverDailyLimit = -1\n"
PACK = {
    "pack.mcmeta": {"pack": {"pack_format": 48, "description": ""}},
    "data/tea/recipe/a.json": shapeless("tea:kettle", "bone"),
}


@pytest.fixture(autouse=True)
def tea(server):
    install_tea_house(server.folder)


def system(provider):
    return provider.requests[-1].prompt


@pytest.fixture
def start_bridge(server, start_bridge):
    """Also wait for the first index, which a question on a busy machine would go without."""

    def start(settings=NO_COOLDOWN + NO_LIMITS):
        daemon = start_bridge(settings)
        shell(server.folder, "knowledge", "list")
        return daemon

    return start


def wait_until_told(player, provider, question, fact):
    """Ask until the model gets a fact. The old index answers while a new one is built."""
    eventually(lambda: say(player, question) and fact in system(provider), timeout=45)


def test_a_shaped_recipe_is_drawn_under_the_answer(server, provider, start_bridge):
    provider.replies("A stick and five copper ingots.")
    start_bridge()
    steve = server.join("Steve")

    steve.chat("!ai ask how do I make a copper kettle?")
    steve.wait_for("Sources checked")

    answer = "\n".join(message.text for message in steve.messages)
    assert answer.replace("[AiDb] ", "").splitlines() == [
        "A stick and five copper ingots.",
        "1 Copper Kettle: Crafting Table",
        "[_][A][_]  A = 1 Stick",
        "[B][_][B]  B = 5 Copper Ingot",
        "[B][B][B]",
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
    write_files(server.world / "datapacks" / "my (own) pack", PACK)
    shell(server.folder, "knowledge", "list")
    say(steve, "!ai ask copper kettle recipe")
    assert "Bone" not in system(provider)

    server.console("reload")

    wait_until_told(steve, provider, "!ai ask copper kettle recipe", "need 1 Bone.")


@pytest.mark.parametrize("line", ["[Alex: Reloading!]", "Loaded 1290 recipes"])
def test_an_edit_of_a_loaded_datapack_counts_after_the_servers_reload(
    server, provider, start_bridge, line
):
    pack = server.world / "datapacks" / "pack"
    write_files(pack, PACK)
    server.console("reload")
    start_bridge()
    catalog = next((server.folder / ".aidbwapi").rglob("catalog.sqlite3"))
    before = stamp_at(catalog)

    write_files(pack, {"data/tea/recipe/a.json": shapeless("tea:kettle", "feather")})
    server.log(line)

    # A question would check the files by itself, so none is asked until the line has had effect.
    eventually(lambda: stamp_at(catalog) != before, timeout=45)
    wait_until_told(
        server.join("Steve"), provider, "!ai ask copper kettle recipe", "need 1 Feather."
    )


def test_status_names_a_note_that_is_left_out_until_it_is_fixed(server, start_bridge):
    note = server.folder / "config" / "aidbwapi_knowledge" / "rules.txt"
    write(note, "No lava.".encode("utf-16-le"))
    daemon = start_bridge()

    eventually(lambda: "rules.txt is left out: the file is not UTF-8 text" in daemon.output)
    assert "left out, such as rules.txt." in shell(server.folder, "status").stdout

    write(note, "No lava.")
    assert "rules.txt" not in shell(server.folder, "reload").stdout


@pytest.mark.slow
def test_the_assistant_answers_in_a_shell_with_the_server_down(server, provider):
    server.stop()
    write_keys(server.folder, main=provider.url)
    write_settings(server.folder, NO_COOLDOWN + "serverDailyLimit = 1\ninstant = false")
    provider.replies("With **sugar** and a dried leaf.")

    done = shell(server.folder, "ai", "ask", "how", "do I make", "green tea?")

    assert done.stdout.startswith("[AiDb] With sugar and a dried leaf.")
    assert provider.requests[0].last_text.endswith("\nhow do I make green tea?")
    assert "2 Dried Leaf" in system(provider)
    assert "today's limit" in shell(server.folder, "ai", "ask", "again").stdout
