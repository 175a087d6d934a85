import pytest

from bridge.commands.command import Channel, Sender
from bridge.commands.parser.reader import quote
from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.knowledge.service import Knowledge
from tests.harness import shell_data, write


@pytest.fixture
def notes(folder):
    return Paths(folder).notes


@pytest.fixture
async def host(folder):
    async with build_host(Paths(folder)).open() as opened:
        yield opened


@pytest.fixture
def run(host):
    async def run_note_command(*words):
        line = " ".join(["dbwapi knowledge note", *map(quote, words)])
        return await host.commands.run(Sender(Channel.PAGE), line)

    return run_note_command


@pytest.mark.slow
def test_a_note_of_many_lines_is_saved_from_a_shell_with_one_audit_line(folder, notes):
    text = '# Rules\n\nNo "griefing" in C:\\new.\n'

    shell_data(folder, "knowledge", "note", "save", "guides/rules", text)

    assert (notes / "guides" / "rules.md").read_text("utf-8") == text
    assert shell_data(folder, "knowledge", "note", "show", "guides/rules.md")["text"] == text
    assert len(Paths(folder).audit.read_text("utf-8").splitlines()) == 1
    facts = shell_data(folder, "knowledge", "preview", "is griefing allowed")["facts"]
    assert [fact["source"] for fact in facts] == ["guides/rules.md (Rules)"]


async def test_a_note_is_replaced_only_at_the_version_that_was_shown(run, notes):
    write(notes / "rules.md", "Old rules.")
    old = (await run("show", "rules")).data["version"]
    write(notes / "rules.md", "Edited meanwhile.")

    assert "already exists" in (await run("save", "rules", "Mine.")).text
    assert "Someone has changed" in (await run("save", "rules", "Mine.", old)).text
    assert "Someone has changed" in (await run("remove", "rules", old)).text
    assert (notes / "rules.md").read_text() == "Edited meanwhile."

    await run("save", "rules", "My rules.\r\nAll.", (await run("show", "rules")).data["version"])
    assert (notes / "rules.md").read_bytes() == b"My rules.\nAll."
    assert (await run("list")).data["notes"] == [{"name": "rules.md", "problem": None}]
    await run("remove", "rules")
    assert (await run("list")).data["notes"] == []


async def test_a_note_longer_than_a_command_line_is_edited_in_parts(run, notes):
    text = "".join(f'{number} """"""""""""""""""""\n' for number in range(2000))
    write(notes / "long.md", text)
    shown = (await run("show", "long", "2")).data
    edited = shown["text"].replace("\n1000 ", "\nchanged ").rstrip()

    await run("save", "long", edited, shown["version"], "2")

    assert shown["parts"] == 4
    assert "Part 2 of 4" in (await run("show", "long", "2")).text
    assert (notes / "long.md").read_text() == text.replace("\n1000 ", "\nchanged ")
    assert "last part" in (await run("show", "long", "5")).text


@pytest.mark.parametrize(
    "name",
    [
        "../out.md",
        "..\\out.md",
        "a/../../out.md",
        "C:out.md",
        "plugin.py",
        ".hidden.md",
        "NUL.md",
        "Approved-Answers.txt",
        "link/out.md",
        "x" * 200,
    ],
)
async def test_only_a_note_inside_the_folder_can_be_named(run, notes, name):
    notes.mkdir(parents=True)
    (notes / "link").symlink_to(notes.parent)
    before = set(notes.parent.rglob("*"))

    for words in (["save", name, "text"], ["show", name], ["remove", name]):
        assert "Nothing was changed" in (await run(*words)).text

    assert set(notes.parent.rglob("*")) == before


async def test_a_note_in_another_encoding_is_not_overwritten(run, notes):
    notes.mkdir(parents=True)
    (notes / "old.txt").write_bytes("Правила".encode("cp1251"))

    assert "UTF-8" in (await run("save", "old.txt", "New.")).text
    assert (notes / "old.txt").read_bytes() == "Правила".encode("cp1251")


async def test_a_word_is_covered_by_a_note_or_by_an_approved_answer(host, notes):
    words = {"claim": "claims", "vote": "voting", "shop": "shop"}
    knowledge = host.shared(Knowledge)
    assert await knowledge.uncovered_words(words) == words

    write(notes / "land.md", "Claim land with a shovel.")
    write(notes / "approved-answers.txt", "Q: where do I vote\nA: On our site.")

    assert await knowledge.uncovered_words(words) == {"shop": "shop"}
