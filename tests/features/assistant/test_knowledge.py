import logging
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.knowledge import passages
from bridge.knowledge.index import Index
from tests.harness import ROOT, say, write
from tests.mock_provider import completion

FILLER = "Zebras graze on the plain, and you may watch.\n\n" * 150


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "knowledge"


@pytest.fixture
def search(folder, tmp_path):
    """Each search opens the index afresh, as after a restart."""

    def search(question):
        index = Index(folder, lambda: tmp_path / "index", logging.getLogger())
        return [passage.source for passage in index.search(question)]

    return search


def test_the_right_passage_goes_with_the_question_and_an_edit_counts_at_once(
    server, provider, start_bridge
):
    folder = server.folder / "config" / "aidbwapi_knowledge"
    shutil.copytree(ROOT / "config" / "aidbwapi_knowledge", folder)
    write(folder / "filler.md", FILLER)
    provider.replies("A ban of 7 days.", "Answer.")
    start_bridge()
    steve = server.join("Steve")

    def notes():
        return provider.requests[-1].prompt

    assert (
        say(steve, "!ai what if someone griefs?")
        == "[AiDb] A ban of 7 days.\n[AiDb] Sources checked: rules.md (Griefing and stealing)"
    )
    assert "ban of 7 days" in notes()
    assert "arena" not in notes()
    say(steve, "!ai for how long?")
    assert "ban of 7 days" in notes()
    assert say(steve, "!ai how do I tame a wolf?") == "[AiDb] Answer."

    write(folder / "rules.md", (folder / "rules.md").read_text().replace("7 days", "9 days"))
    say(steve, "!ai what if someone griefs?")
    assert "ban of 9 days" in notes()


@pytest.mark.parametrize(
    ("answer", "is_named"),
    [
        ("Dark oak stairs and deepslate tiles both suit spruce, with lanterns below.", False),
        ("Any roof will do, but auctions for houses close on Sunday at noon in town.", True),
    ],
)
def test_a_passage_that_matched_by_chance_is_named_only_if_the_answer_uses_it(
    server, provider, start_bridge, answer, is_named
):
    notes = "The auction house in town closes on Sunday at noon."
    write(server.folder / "config" / "aidbwapi_knowledge" / "a.txt", notes)
    provider.replies(answer)
    start_bridge()

    shown = say(server.join("Steve"), "!ai what roof goes well with a spruce house")

    assert shown.endswith("a.txt") == is_named


def test_a_model_can_search_again_in_its_own_words(server, provider, start_bridge):
    write(server.folder / "config" / "aidbwapi_knowledge" / "a.txt", "The border is at 9000.")
    write(server.folder / "config" / "aidbwapi_knowledge" / "filler.md", FILLER)
    provider.replies(completion(calls=[("search_server_notes", {"keywords": "border"})]), "9000.")
    start_bridge()

    answer = say(server.join("Steve"), "!ai how big is the map")

    assert answer == "[AiDb] 9000.\n[AiDb] Sources checked: a.txt"
    assert provider.requests[1].last_text == "[a.txt]\nThe border is at 9000."


@pytest.mark.parametrize(
    ("question", "source"),
    [
        ("can i claim my house", "a.md (Claims)"),
        ("как заприватить СВОЮ ТЕРРИТОРИЮ", "a.md (Приват)"),
        ("xray?", "a.md (Cheats)"),
        ("where do i tp", "a.md (Travel)"),
        ("где елки", "a.md (Праздник)"),
        ("土地を守るには？", "a.md (保護)"),
        ("ｼｮｯﾌﾟはどこ", "a.md (買い物)"),
    ],
)
def test_words_are_found_in_any_form_in_three_languages(folder, search, question, source):
    sections = {
        "Claims": "Claiming land protects it.",
        "Cheats": "No X-ray.",
        "Travel": "Teleporting is free.",
        "Приват": "Территории защищают золотой лопатой.",
        "Праздник": "Ёлка стоит на площади.",
        "保護": "金のシャベルで土地を保護できます。",
        "買い物": "ショップは広場にあります。",
    }
    write(folder / "a.md", "".join(f"# {title}\n{text}\n" for title, text in sections.items()))

    assert search(question) == [source]


def test_files_as_people_save_them_are_read_and_others_are_named(folder, search, caplog):
    write(folder / "deep" / "RULES.MD", "\ufeff#  Pets \r\n\r\nNo axolotls.\r\n")
    write(folder / "old.txt", "No axolotls.".encode("utf-16"))
    write(folder / "picture.png", b"axolotls")

    assert search("axolotl?") == ["deep/RULES.MD (Pets)"]
    assert "old.txt is left out: the file is not UTF-8" in caplog.text


def test_a_deleted_file_is_forgotten_and_a_damaged_index_is_made_again(folder, search, tmp_path):
    gone = write(folder / "a.txt", "Axolotls are pink.")
    write(folder / "b.txt", "Axolotls are blue.")
    assert len(search("axolotl")) == 2

    gone.unlink()
    assert search("axolotl") == ["b.txt"]

    write(tmp_path / "index", b"not a database" * 100)
    assert search("axolotl") == ["b.txt"]


@given(question=st.text() | st.text('"*^:()- NEARORNOT'))
def test_no_question_is_read_as_a_query(folder, search, question):
    if not folder.exists():
        write(folder / "a.txt", "axolotl NEAR the spawn")

    assert search(f"axolotl {question}") == ["a.txt"]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["word ", "語", "End. ", "\n", "\n\n", "x"]), st.integers(1, 900)
        ),
        max_size=5,
    )
)
def test_passages_are_short_and_leave_nothing_out(runs):
    text = "".join(piece * times for piece, times in runs)

    found = [passage.text for passage in passages.split("a.txt", text)]

    assert all(len(passage) <= passages.PASSAGE_LENGTH for passage in found)
    assert "".join("".join(found).split()) == "".join(text.split())


def test_short_notes_go_whole_and_only_the_one_that_was_used_is_named(
    server, provider, start_bridge
):
    notes = "# Border\nIt is at 9000.\n# Shops\nThey are at spawn."
    write(server.folder / "config" / "aidbwapi_knowledge" / "a.md", notes)
    provider.replies("До 9000 блоков.")
    start_bridge()

    answer = say(server.join("Steve"), "!ai какого размера карта?")

    assert answer.endswith("Sources checked: a.md (Border)")
    assert "They are at spawn" in provider.requests[0].body["messages"][0]["content"]
    assert "search_server_notes" not in str(provider.requests[0].body)


@pytest.mark.parametrize(
    ("notes", "language"),
    [(FILLER, "English"), ("Здесь вы можете строить.\n\n" * 300, "Russian")],
    ids=["en", "ru"],
)
def test_a_model_is_told_which_language_to_search_in(
    server, provider, start_bridge, notes, language
):
    write(server.folder / "config" / "aidbwapi_knowledge" / "a.md", notes)
    start_bridge()

    say(server.join("Steve"), "!ai 何?")

    assert f"They are in {language}, so search" in str(provider.requests[0].body["tools"])
