"""A command that a warning names leads to the page's own control, whatever the sentence says."""

import html
import re

import pytest

from tests.features.web.conftest import fields_in

SENTENCES = ["Run {}.", "To fix this: {}, and try again", "{} を実行してください。", "({})"]


async def links_in_warning(host, admin, warning):
    host.add_check(lambda: [f"Example. {warning}"])
    (shown,) = re.findall(r"(?s)Example\. .*?</div>", (await admin.get("/")).text)
    return [html.unescape(link) for link in re.findall(r'href="([^"]*)"', shown)]


@pytest.mark.parametrize("sentence", SENTENCES)
async def test_the_link_opens_the_form_of_what_the_command_names(host, admin, sentence):
    warning = sentence.format("dbwapi keyname setkey main")

    (link,) = await links_in_warning(host, admin, warning)

    assert fields_in(await admin.get(link), "save_provider")["name"] == "main"


@pytest.mark.parametrize(
    ("command", "control"),
    [
        ("model price main.m <input> <output>", 'value="save_model"'),
        ("model price <model> <input> <output>", 'href="/models?model=main.m"'),
        ("model add main.<model>", 'value="add_models"'),
        ("keyname add <keyName> <apiUrl>", 'value="add_provider"'),
        ("config set gateway.enabled true", 'id="gateway.enabled"'),
        ("config set triggers.!ai.memory 3", 'id="triggers.!ai.memory"'),
        ("config set maxLogFiles 3", 'id="maxLogFiles"'),
        ("ai teach", 'value="teach"'),
        ("reload", 'value="reload"'),
    ],
)
async def test_each_kind_of_command_leads_to_its_control(host, admin, command, control):
    (link,) = await links_in_warning(host, admin, f"Run dbwapi {command}.")

    page = (await admin.get(link)).text

    assert control in page
    assert "#" not in link or f'id="{link.partition("#")[2]}"' in page


async def test_a_command_that_the_page_cannot_do_stays_text(host, admin):
    assert await links_in_warning(host, admin, "Run dbwapi doctor or dbwapi ai errors.") == []
