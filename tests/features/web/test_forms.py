"""Each form runs the command that a shell would, and shows its reply."""

import json
import re

import pytest

from bridge.commands.command import Group, build_tree
from bridge.commands.parser.arguments import Rest
from bridge.features.web.charts import Series, bar_chart
from bridge.features.web.visit import write_line
from tests.features.web.conftest import fields_in, run, setting, text_of
from tests.harness import KEY, keys_path, settings_path, until, write, write_settings
from tests.mock_provider import failure
from tests.rigs.browser import VIEWS

NEW_KEY = "sk-typed-on-the-page-9876543210"
MARKUP = '"><script>alert(1)</script></textarea>'


def saved_keys(server):
    return json.loads(keys_path(server.folder).read_text())["keyNames"]


@pytest.mark.parametrize("value", ["clear", "a b", 'a" 5', "a\\", "'a'", "a\n", "\ta", "a\nb c"])
def test_a_value_is_always_exactly_one_argument(value):
    commands = Group(rest=Rest())
    for usage in ("log <name> [count]", "log clear", "say <rest>", "say nothing"):
        commands.command(usage, "")(print)
    tree = build_tree(commands)

    assert tree.parse(write_line(tree, "log {}", [value]).strip()).values == [value]
    assert write_line(tree, "say {}", [f"nothing {value}"]) is None


async def test_a_provider_and_its_models_take_two_forms(server, host, admin, provider):
    provider.replies((200, {}, {"data": [{"id": "a"}, {"id": "b"}, {"id": "c"}]}))

    choice = await admin.submit("/models", "add_provider", url=provider.url, key=f" {NEW_KEY} ")
    fields = fields_in(choice, "add_models") | {"models": ["a", "c"], "other": "d"}
    page = await admin.post(choice.url, data=fields)

    saved = saved_keys(server)["provider"]
    assert (saved["apiKey"], [model["name"] for model in saved["models"]]) == (NEW_KEY, [*"acd"])
    assert "Added provider.a at priority 1. Try it: Test" in text_of(page)
    await until(
        lambda: "the admin page: dbwapi model add provider.d" in host.paths.audit.read_text()
    )
    assert NEW_KEY not in admin.seen + host.paths.audit.read_text()


async def test_a_warning_that_several_replies_share_is_shown_once(host, admin, provider):
    provider.replies((200, {}, {"data": [{"id": "a"}, {"id": "b"}]}))
    await run(host, "keyname budget main 5")

    page = await admin.submit("/models?choose=main", "add_models", models=["a", "b"])

    replies = text_of(page).partition("Models, in the order")[0]
    assert replies.count("needs a price") == 1
    assert "cannot use main.m, main.a, main.b, because" in replies


async def test_the_list_of_models_says_once_what_to_do_about_them(host, admin, provider):
    provider.replies((200, {}, {"data": []}))
    await run(host, "model add main.a")
    await run(host, "keyname budget main 5")

    assert text_of(await admin.get("/models")).count("cannot use main.m, main.a, because") == 1


async def test_a_model_that_is_refused_does_not_hide_the_others_warning(host, admin, provider):
    provider.replies((200, {}, {"data": [{"id": "a"}, {"id": "b"}]}))
    await run(host, "keyname budget main 5")

    page = await admin.submit("/models?choose=main", "add_models", models=["a", "b"], other="m")

    assert "already added main.m" in text_of(page)
    assert text_of(page).count("needs a price") == 1


async def test_a_second_key_of_a_provider_gets_a_name_of_its_own(server, admin, provider):
    for _ in range(2):
        await admin.submit("/models", "add_provider", url=provider.url)

    assert list(saved_keys(server)) == ["main", "provider", "provider2"]


async def test_a_failed_form_keeps_what_was_typed_but_no_key(server, admin, provider):
    page = await admin.submit("/models", "add_provider", name="main", url=provider.url, key=NEW_KEY)
    await admin.submit("/models", "add_provider", name="swapped", url=NEW_KEY, key=provider.url)
    await admin.submit("/models?provider=main", "save_provider", url=f"x://a?k={NEW_KEY}")

    kept = fields_in(page, "add_provider")
    assert "already in use" in text_of(page)
    assert (kept["name"], kept["url"], kept["key"]) == ("main", provider.url, "")
    assert NEW_KEY[4:] not in admin.seen
    assert list(saved_keys(server)) == ["main"]


async def test_a_key_that_a_provider_echoes_is_not_shown(admin, provider):
    provider.replies(failure(401, f"Bad key {KEY} {MARKUP}"))

    await admin.submit("/models", "test")
    for path in [*VIEWS.values(), "/models?choose=main", "/models?provider=main"]:
        assert (await admin.get(path)).status_code == 200

    assert "Bad key" in admin.seen
    assert KEY[4:] not in admin.seen
    assert "<script" not in admin.seen


async def test_models_are_limited_ordered_and_removed(server, host, admin):
    await run(host, "model add main.second")
    await admin.submit("/models", "move_down")
    await admin.submit("/models?model=main.m", "save_model", daily="7", input="1", output="2.5")
    await admin.submit("/models?provider=main", "save_provider", budget="5")
    await admin.submit("/models?model=main.second", "remove_model")
    refused = await admin.submit("/models?model=main.m", "save_model", minute="3 4")

    saved = saved_keys(server)["main"]
    (model,) = saved["models"]
    assert (saved["apiKey"], saved["monthlyBudgetUsd"]) == (KEY, 5)
    assert (model["priority"], model["dailyLimit"], model["price"]["output"]) == (1, 7, 2.5)
    assert "Expected integer" in text_of(refused)
    assert "Usage: dbwapi model limit <model>" in text_of(refused)
    assert fields_in(refused, "save_model")["minute"] == "3 4"

    await admin.submit("/models?provider=main", "remove_provider")
    assert saved_keys(server) == {}


async def test_reloading_a_page_repeats_nothing(admin, provider):
    page = await admin.submit("/models", "test")

    assert "main.m answered" in text_of(page)
    assert "main.m answered" not in text_of(await admin.get(page.url))
    assert len(provider.requests) == 1


async def test_the_overview_says_what_is_wrong_and_offers_the_cure(host, admin):
    assert "Questions are not being answered." in text_of(await admin.submit("/", "pause"))

    await admin.submit("/", "resume")

    assert not host.ai.gate.is_paused


async def test_a_note_is_saved_as_typed_and_never_over_another_edit(host, admin):
    text = f"# Rules\r\n\r\n\t§cNo lava. {MARKUP}\r\n"
    await admin.submit("/knowledge", "create_note", name="rules", text=text)
    fields = await admin.fields("/knowledge?note=rules.md", "save_note")
    assert fields["text"] == text

    note = write(host.paths.notes / "rules.md", "Edited by hand.")
    refused = await admin.post("/knowledge?note=rules.md", data=fields | {"text": "Mine."})
    assert note.read_text() == "Edited by hand."
    assert "Edited by hand." in text_of(refused)

    await admin.post(refused.url, data=fields_in(refused, "save_note"))
    assert note.read_text().strip() == "Mine."
    await admin.submit("/knowledge?note=rules.md", "remove_note")
    assert not note.exists()


async def test_an_answer_is_approved_tried_changed_and_removed(host, admin):
    path, question = "/knowledge?tab=answers", f"Where is {MARKUP}?"
    await admin.submit(path, "teach", question=question, answer="North.")
    await admin.submit(path, "teach", answer=f"South. {MARKUP}")

    tried = await admin.submit("/knowledge", "preview", question=question)
    assert f"without a model: South. {MARKUP}" in text_of(tried)
    assert "<script" not in admin.seen

    await admin.submit(path, "unteach")
    assert (await run(host, "ai answers")).data["total"] == 0


async def test_a_form_of_settings_that_is_sent_as_shown_changes_nothing(server, host, admin):
    before = settings_path(server.folder).read_bytes()
    tabs = re.findall(r'href="(/settings[^"&]*)"', (await admin.get("/settings")).text)
    forms = [tab for tab in set(tabs) if 'value="save"' in (await admin.get(tab)).text]

    for path in forms:
        assert "Nothing was changed." in text_of(await admin.submit(path, "save"))

    assert len(forms) > 4
    assert settings_path(server.folder).read_bytes() == before


async def test_only_the_settings_that_were_changed_are_saved(host, admin):
    fields = await admin.fields("/settings", "save")
    await run(host, "config set maxLogFiles 7")
    typed = {"blockedWords": "one\r\n two words \r\n", "debugLogging": "true"}

    page = await admin.post("/settings", data=fields | typed | {"requestTimeoutSeconds": "9000"})

    assert await setting(host, "blockedWords") == ["one", "two words"]
    assert [await setting(host, key) for key in ("debugLogging", "maxLogFiles")] == [True, 7]
    assert await setting(host, "requestTimeoutSeconds") == 60
    assert fields_in(page, "save")["requestTimeoutSeconds"] == "9000"
    assert fields_in(page, "save")["maxLogFiles"] == "7"


async def test_a_persona_is_added_renamed_and_removed(host, admin):
    new = "/settings?open=triggers&new=1"
    prefix, system = list(await admin.fields(new, "add_block"))[4:8:2]

    page = await admin.submit(new, "add_block", **{prefix: "!bard", system: 'Sing.\r\n"Loudly."'})
    assert await setting(host, "triggers.!bard.system") == 'Sing.\n"Loudly."'

    changes = {"triggers.!bard.prefix": "!poet", "triggers.!bard.memory": "2"}
    page = await admin.submit(page.url, "save", **changes)
    assert await setting(host, "triggers.!poet.memory") == 2

    await admin.submit(page.url, "remove_block")
    assert "!poet" not in (await run(host, "config get triggers")).text


@pytest.mark.parametrize(("code", "word"), [("ru", "Модели"), ("ja", "モデル")])
async def test_the_page_speaks_the_servers_language_until_another_is_chosen(
    host, admin, code, word
):
    await run(host, f"config language {code}")
    for path in VIEWS.values():
        assert word in text_of(await admin.get(path))

    token = (await admin.fields("/", "log_out"))["token"]
    page = await admin.post("/models", data={"token": token, "speak": "en"})

    assert "Add a provider" in text_of(page)


@pytest.mark.parametrize("query", ["page=-1", "page=²", "days=1&part=99", "player=page&note=../x"])
async def test_a_mistyped_address_still_shows_its_page(admin, query):
    for path in VIEWS.values():
        page = await admin.get(f"{path}{'&' if '?' in path else '?'}{query}")

        assert page.status_code == 200


def test_bars_are_stacked_under_a_round_ceiling():
    series = [Series("a", "A", [10, 0]), Series("b", "B", [25, 0])]

    chart = bar_chart(["Mon", "Tue"], series, "{:.0f}".format, least_step=1)

    assert [label for _top, label in chart.grid] == ["0", "10", "20", "30", "40"]
    assert [bar.blocks for bar in chart.bars] == [[("a", 75, 25), ("b", 12.5, 62.5)], []]


async def test_an_action_and_a_rank_are_added_from_their_blank_forms(host, admin):
    async def add(group, **typed):
        path = f"/settings?open={group}"
        keys = {key.rpartition(".")[2]: key for key in await admin.fields(path, "add_block")}
        named = {keys[name].removeprefix("was:"): text for name, text in typed.items()}
        return await admin.submit(path, "add_block", **named)

    assert "must say who has it" in text_of(await add("ranks", name="vip"))
    await add("ranks", name="vip", players="Steve\r\nAlex", onlyModels="false")
    await add(
        "actions",
        name="sky",
        description="Sets the weather",
        command="weather {kind}",
        parameters='{"kind": {"type": "choice", "choices": ["clear"]}}',
    )
    await admin.submit("/settings?open=ranks", "save", **{"ranks.vip.onlyModels": ""})

    assert await setting(host, "ranks.vip.players") == ["Steve", "Alex"]
    assert await setting(host, "ranks.vip.onlyModels") is None
    assert await setting(host, "actions.sky.command") == "weather {kind}"
    assert "Nothing was changed." in text_of(await admin.submit("/settings?open=actions", "save"))


async def test_a_plugins_secret_is_changed_but_never_shown(server, host, admin):
    write_settings(server.folder, f'[plugins.shop]\napiKey = "{KEY}"\nprice = 1\n')
    await run(host, "reload")
    path = "/settings?open=plugins&block=shop"

    await admin.submit(path, "save", **{"plugins.shop.price": "2"})
    assert KEY in settings_path(server.folder).read_text()
    await admin.submit(path, "save", **{"secret:plugins.shop.apiKey": NEW_KEY})

    assert NEW_KEY in settings_path(server.folder).read_text()
    assert await setting(host, "plugins.shop.price") == 2
    assert NEW_KEY not in admin.seen + host.paths.audit.read_text()
    assert KEY not in admin.seen


async def test_the_file_of_approved_answers_links_to_their_list(host, admin):
    await run(host, 'ai teach "Where?" "Here."')

    page = await admin.get(VIEWS["sources"])

    assert f'<a href="{VIEWS["answers"]}">approved-answers.txt</a>' in page.text


async def test_a_field_that_is_empty_or_too_long_is_refused_in_the_pages_words(admin):
    half_a_price = await admin.submit("/models?model=main.m", "save_model", input="1")
    long_note = await admin.submit("/knowledge", "create_note", name="a", text="word " * 8000)

    assert "A required field is empty." in text_of(half_a_price)
    assert "That text is too long." in text_of(long_note)
    assert fields_in(long_note, "create_note")["text"] == "word " * 8000


async def test_a_missing_price_leads_to_its_form(host, admin, provider):
    provider.replies((200, {}, {"data": [{"id": name} for name in "mabcde"]}))
    await admin.submit("/models?choose=main", "add_models", models=[*"abcde"])

    page = await admin.submit("/models?provider=main", "save_provider", budget="5")
    form = await admin.post("/models", data=fields_in(page, "edit_model"))

    assert fields_in(form, "save_model")["name"] == "main.m"


async def test_many_warnings_are_folded_away(host, admin):
    before = len((await run(host, "status")).data["warnings"])
    host.add_check(lambda: [f"Warning {number}." for number in range(6 - before)])

    assert "More warnings: 3" in text_of(await admin.get("/"))


async def test_many_models_with_no_price_are_told_of_once(host, admin, provider):
    provider.replies((200, {}, {"data": [{"id": name} for name in "abc"]}))
    await run(host, "keyname budget main 5")
    await admin.submit("/models?choose=main", "add_models", models=[*"abc"])

    for text in ((await run(host, "status")).text, text_of(await admin.get("/"))):
        assert text.count("dbwapi model price") == 1
        assert all(f"main.{name}" in text for name in "mabc")

    await run(host, "model price main.m 1 1")
    [warning] = (await run(host, "status")).data["warnings"]
    assert "cannot use main.a, main.b, main.c, because" in warning


async def test_models_added_together_share_one_list_of_prices(host, provider):
    pricing = {"prompt": "0.000001", "completion": "0.000002"}
    provider.replies((200, {}, {"data": [{"id": name, "pricing": pricing} for name in "mabc"]}))
    await run(host, "keyname budget main 5")
    await run(host, "keyname models main")
    asked_before = len(provider.requests)

    for name in "abc":
        await run(host, f"model add main.{name}")

    assert len(provider.requests) == asked_before
    assert host.ai.prices.of(host.config.models["main.c"]).output == 2


async def test_a_refusal_names_nothing_that_the_form_lacks(admin):
    for text in ("First.", "Second."):
        page = await admin.submit("/knowledge", "create_note", name="rules", text=text)

    assert "Open it from the list" in text_of(page)
    assert fields_in(page, "create_note")["text"] == "Second."
    page = await admin.submit("/models", "add_provider", url="groq")
    assert "That text is not a valid URL" in text_of(page)


async def test_a_setting_without_its_section_is_not_taken_for_a_key(host):
    reply = await run(host, "config get playerDailyLimit")

    assert "no setting playerDailyLimit. Did you mean triggers.!ai.playerDailyLimit?" in reply.text
