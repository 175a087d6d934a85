"""The docs that repeat something from the code stay true to it."""

import re

import msgspec
import pytest

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.features.assistant.settings import Action, Trigger
from tests.harness import ROOT, write_settings
from tests.rigs import command_table

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(name):
    return (ROOT / "docs" / name).read_text("utf-8")


async def test_the_command_table_is_the_trees():
    assert text_of("commands.md") == await command_table.page_as_it_should_be()


@pytest.mark.parametrize(
    ("kind", "page"),
    [
        (type(build_host(Paths(ROOT)).config.settings), "settings.md"),
        (Trigger, "assistant.md"),
        (Action, "assistant.md"),
    ],
)
def test_every_setting_is_described(kind, page):
    keys = [field.encode_name for field in msgspec.structs.fields(kind)]

    assert [key for key in keys if not re.search(rf"`\[*{key}]*`", text_of(page))] == []


def test_the_assistants_examples_load(tmp_path):
    write_settings(tmp_path, "".join(re.findall(r"(?s)```toml\n(.*?)```", text_of("assistant.md"))))
    config = build_host(Paths(tmp_path)).config

    config.load()

    assert (config.settings.triggers[0].name, config.settings.actions[0].name) == (
        "Sage",
        "give_food",
    )


def test_the_plugin_guide_shows_the_example_that_the_tests_run():
    assert (ROOT / "config" / "aidbwapi_plugins" / "bard.py").read_text() in text_of("plugins.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for path, _, anchor in (
        link.partition("#") for link in re.findall(r"]\(([^):]+)\)", page.read_text("utf-8"))
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
            ]
