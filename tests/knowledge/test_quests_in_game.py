import pytest

from tests.harness import NO_COOLDOWN, say, shell
from tests.quest_books import chapter, quest, write_book, write_party, write_progress

pytestmark = pytest.mark.not_on("paper", "folia")  # They load no mods.

PARTY = "dddddddd-0000-4000-8000-000000000000"


@pytest.mark.parametrize(("more", "is_told"), [("", True), ("public = true", False)])
def test_what_next_follows_the_asker_s_own_party(server, provider, start_bridge, more, is_told):
    secret = quest("Dragon Brew", "First Harvest", hide_until_deps_complete=True)
    write_book(server.folder, chapter("Garden", quest("First Harvest"), secret))
    start_bridge(NO_COOLDOWN + more)
    shell(server.folder, "knowledge", "list")  # This waits for the first index.
    steve, alex = server.join("Steve"), server.join("Alex")
    write_party(server.world, PARTY, {steve.uuid: "owner"})
    write_progress(server.world, PARTY, "First Harvest")

    say(steve, "!ai what next?")
    assert ("Dragon Brew" in provider.requests[-1].prompt) == is_told

    say(alex, "!ai what next?")
    assert "First Harvest" in provider.requests[-1].prompt
    assert "Dragon Brew" not in provider.requests[-1].prompt
