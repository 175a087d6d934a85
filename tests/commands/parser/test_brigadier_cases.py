"""The cases are the output of Mojang's Brigadier (commit 9ba4f13c0fe8) for this tree."""

import pytest

from bridge.commands.parser.arguments import Boolean, Integer, Token
from bridge.commands.parser.tree import Tree
from tests.harness import cases

KNOWN = {
    "keyName": Token(lambda _: ["groq", "groq2", "local"]),
    "model": Token(lambda _: ["groq.llama-3.3-70b", "groq2.llama-3.3-70b", "local.llama3:8b"]),
    "category": Token(lambda _: ["guild_mod", "quests"]),
}
TYPED = {
    "enabled": Boolean(),
    "confirm": Boolean(),
    "seconds": Integer(1, 600),
    "count": Integer(1, 50),
    **dict.fromkeys(["dailyLimit", "minuteLimit", "value"], Integer(-1)),
}
USAGES = [
    "(status|reload|version)",
    "config show",
    "config debug <enabled>",
    "config timeout <seconds>",
    "keyname list",
    "keyname info <keyName>",
    "keyname add <keyName> <apiUrl> <apiKey>",
    "keyname seturl <keyName> <apiUrl>",
    "keyname setkey <keyName> <apiKey>",
    "keyname remove <keyName> [confirm]",
    "model (list|resetall)",
    "model (info|enable|disable|reset) <model>",
    "model add <model> [dailyLimit] [minuteLimit]",
    "model move <model> (up|down)",
    "model limit <model> (daily|minute) <value>",
    "model remove <model> [confirm]",
    "ai (status|test)",
    "(ai|db) errors [count]",
    "(ai|db) errors clear",
    "db (list|save)",
    "db info <category>",
]
CASES = cases("commands")


@pytest.fixture(scope="module")
def tree():
    tree = Tree()
    for usage in USAGES:
        tree.add(f"dbwapi {usage}", usage, TYPED if " add " in usage else TYPED | KNOWN)
    return tree


@pytest.mark.parametrize("case", [c for c in CASES if c.get("ok")], ids=lambda c: c["input"])
def test_a_good_line_gives_brigadiers_path_and_arguments(tree, case):
    parse = tree.parse(case["input"])

    assert parse.error is None
    assert [step.node.name for step in parse.steps] == case["path"]
    assert {step.node.name: step.value for step in parse.steps if step.node.type} == case["args"]


@pytest.mark.parametrize("case", [c for c in CASES if "error" in c], ids=lambda c: c["input"])
def test_a_bad_line_gives_brigadiers_error_and_cursor(tree, case):
    error = tree.parse(case["input"]).error

    assert (error.kind.name.lower(), error.cursor) == (case["error"], case["cursor"])


@pytest.mark.parametrize("case", [c for c in CASES if "complete" in c], ids=lambda c: c["complete"])
def test_tab_offers_what_brigadier_does(tree, case):
    assert tree.suggest(case["complete"]) == (case["start"], case["suggestions"])
