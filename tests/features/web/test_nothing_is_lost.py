"""A form saves what the admin did not touch as it was, and gives back what it could not save."""

import json

import pytest

from bridge.commands.parser.reader import quote
from bridge.features.web import access
from bridge.features.web.setting_fields import as_argument
from tests.features.web.conftest import fields_in, new_link, run, setting, text_of
from tests.harness import KEY, keys_path, settings_path, write, write_settings

NOTE = "/knowledge?note=mine.md"
PERSONA = "/settings?open=triggers"
SYSTEM = "triggers.!ai.system"


async def append_to(admin, path, action, name, more):
    fields = await admin.fields(path, action)
    return await admin.post(path, data=fields | {name: fields[name] + more})


async def test_a_key_in_a_note_is_never_shown_and_is_saved_as_it_was(host, admin):
    text = f"Mine: {KEY}, in part {KEY[2:16]}. **** §c\tEnd.\n"
    note = write(host.paths.notes / "mine.md", text)

    page = await append_to(admin, NOTE, "save_note", "text", "More.\r\n")

    assert note.read_text() == f"{text}More.\n"
    assert KEY[2:14] not in admin.seen
    assert "Leave the mark" in text_of(page)


async def test_a_mark_from_before_a_restart_is_not_saved(host, admin):
    note = write(host.paths.notes / "mine.md", KEY)

    page = await admin.submit(NOTE, "save_note", text="Key: [****0123abcd]")

    assert note.read_text() == KEY
    assert "no longer remembers" in text_of(page)
    assert fields_in(page, "save_note")["text"] == "Key: [****0123abcd]"


@pytest.mark.parametrize(("old", "saved"), [("[Shop] ", '"[Bar] "'), ("[Shop]", '"[Bar]"')])
def test_spaces_at_the_end_are_kept_in_a_setting_that_has_them(old, saved):
    label = {"type": "text", "value": old, "isSecret": False, "isOptional": False}

    assert as_argument(label, "[Bar] ") == saved


@pytest.mark.parametrize("system", [f"Never say {KEY}.", "§cBe\t\n  brief.", "One\rtwo\r\nthree"])
async def test_a_persona_keeps_the_text_that_was_not_touched(host, admin, system):
    await run(host, f"config set {SYSTEM} {json.dumps(system)}")

    await append_to(admin, PERSONA, "save", SYSTEM, "More.")

    assert await setting(host, SYSTEM) == f"{system}More."
    assert KEY not in admin.seen


async def test_a_list_that_does_not_fit_on_lines_is_edited_as_json(server, host, admin):
    write_settings(server.folder, '[plugins.shop]\nsigns = ["Buy: ", "a\\nb", ""]\n')
    await run(host, "reload")
    path, key = "/settings?open=plugins&block=shop", "plugins.shop.signs"
    shown = (await admin.fields(path, "save"))[key]

    await admin.submit(path, "save", **{key: shown.replace("Buy", "Sell")})

    assert await setting(host, key) == ["Sell: ", "a\nb", ""]


async def test_the_hidden_part_of_an_address_is_not_offered_for_editing(
    server, host, admin, provider
):
    url = f"{provider.url}?api-version=1"
    await run(host, f"keyname seturl main {quote(url)}")
    assert (await admin.fields("/models?provider=main", "save_provider"))["url"] == ""

    await admin.submit("/models?provider=main", "save_provider", budget="5")

    assert json.loads(keys_path(server.folder).read_text())["keyNames"]["main"]["apiUrl"] == url


async def test_a_second_tab_does_not_undo_the_first_unseen(host, admin):
    fields = await admin.fields("/settings", "save")
    await admin.post("/settings", data=fields | {"blockedWords": "first"})

    refused = await admin.post("/settings", data=fields | {"blockedWords": "second"})
    assert "It is now: first" in text_of(refused)
    assert await setting(host, "blockedWords") == ["first"]

    await admin.post("/settings", data=fields_in(refused, "save"))
    assert await setting(host, "blockedWords") == ["second"]


async def test_a_note_outlives_the_session_that_it_was_typed_in(host, admin, clock):
    note = write(host.paths.notes / "mine.md", "Old.")
    typed = await admin.fields(NOTE, "save_note") | {"text": "An hour of work."}
    as_browser = {"Origin": f"http://127.0.0.1:{admin.base_url.port}"}
    clock.now += access.SESSION_IDLE_SECONDS
    link = await new_link(host)

    assert "reload this tab" in text_of(await admin.post(NOTE, data=typed, headers=as_browser))
    await admin.log_in(link)
    reloaded = await admin.post(NOTE, data=typed, headers=as_browser)
    assert (reloaded.status_code, note.read_text()) == (403, "Old.")

    await admin.post(NOTE, data=fields_in(reloaded, "save_note"))
    assert note.read_text().strip() == "An hour of work."


async def test_a_form_from_an_earlier_login_gives_no_key_back(admin):
    key = "sk-typed-too-late-1234567890"
    typed = await admin.fields("/models", "add_provider") | {"token": "old", "key": key, "url": key}

    page = await admin.post(
        "/models", data=typed, headers={"Origin": f"http://127.0.0.1:{admin.base_url.port}"}
    )

    assert "earlier login" in text_of(page)
    assert key not in admin.seen


async def test_a_form_does_not_undo_a_hand_edit_of_the_same_setting(server, host, admin):
    fields = await admin.fields("/settings", "save")
    write_settings(server.folder, 'blockedWords = ["byhand"]\n')

    page = await admin.post("/settings", data=fields | {"blockedWords": "a", "maxLogFiles": "7"})

    assert "was edited after it was loaded" in text_of(page)
    assert '"byhand"' in settings_path(server.folder).read_text()
    assert await setting(host, "maxLogFiles") == 7


async def test_stars_never_replace_a_key_in_an_approved_answer(host, admin):
    await run(host, 'ai teach "Where?" "Here."')
    file = host.paths.notes / "approved-answers.txt"
    write(file, file.read_text().replace("Here", KEY))

    page = await append_to(admin, "/knowledge?tab=answers", "teach", "answer", " Hush.")

    assert "contains an API key or a password" in text_of(page)
    assert KEY in file.read_text()
    assert KEY not in admin.seen
