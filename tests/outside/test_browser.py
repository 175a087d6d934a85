"""The admin page in a real browser, beside a real bridge."""

from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests.harness import KEY, NO_COOLDOWN, say, shell, shell_data
from tests.mock_provider import completion
from tests.ports import free_port
from tests.rigs.browser import CHROMIUM, PHONE, VIEWS, new_tab, scrolls_sideways

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium: run scripts/install_peers.sh")


@pytest.fixture
def open_page(server):
    """Log in by a link. The browser must never complain, as it does of a breach of the policy."""
    complaints = []
    with new_tab() as tab:
        tab.on(
            "console", lambda message: message.type == "error" and complaints.append(message.text)
        )

        def log_in():
            tab.goto(shell_data(server.folder, "web", str(free_port()))["url"])
            return tab

        yield log_in
    assert complaints == []


def press(tab, label):
    tab.get_by_role("button", name=label, exact=True).first.click()


def test_from_an_empty_set_up_to_a_first_answer(server, provider, start_daemon, open_page):
    listing = 200, {}, {"data": [{"id": name} for name in ("large", "medium", "small")]}
    provider.behaviour = lambda request: listing if not request.body else completion("With bones.")
    start_daemon(server)
    tab = open_page()

    tab.keyboard.press("Tab")
    expect(tab.get_by_role("link", name="Skip to the content")).to_be_focused()
    tab.get_by_role("link", name="Add a provider, and choose its models.").press("Enter")
    tab.get_by_label("Or another provider's URL").fill(provider.url)
    tab.get_by_label("API key").fill(KEY)
    tab.keyboard.press("Enter")
    tab.get_by_label("large").check()
    tab.get_by_label("small").check()
    press(tab, "Add the models")
    press(tab, "Test")

    expect(tab.get_by_role("status")).to_contain_text("provider.large answered")
    assert "With bones." in say(server.join("Steve"), "!ai How do I tame a wolf?")
    assert provider.requests[-1].headers["authorization"] == f"Bearer {KEY}"
    tab.get_by_role("link", name="Overview").click()
    expect(tab.get_by_role("heading", name="Questions are being answered.")).to_be_visible()
    expect(tab.get_by_role("img", name="Questions by day")).to_be_visible()
    tab.get_by_role("link", name="Steve").click()
    expect(tab.get_by_text("Private question", exact=True)).to_be_visible()
    assert "wolf" not in tab.content()


def test_from_a_report_to_a_corrected_answer_on_a_phone(server, provider, start_bridge, open_page):
    question = "How do I <b>claim</b> land?"
    provider.replies(f"Use a stick. {'W' * 150}")
    start_bridge(NO_COOLDOWN)
    steve = server.join("Steve")
    say(steve, f"!ai {question}")
    say(steve, "!ai wrong")
    tab = open_page()
    tab.set_viewport_size(PHONE)

    tab.get_by_role("link", name="Questions 1", exact=True).click()
    tab.get_by_role("link", name="Reports 1").click()
    expect(tab.get_by_role("heading", name=question)).to_be_visible()
    tab.get_by_text("Write the answer").click()
    tab.get_by_label("The right answer").fill("Use a golden shovel.")
    press(tab, "Save the approved answer")

    expect(tab.get_by_text("Corrected", exact=True)).to_be_visible()
    assert "Use a golden shovel." in say(server.join("Alex"), f"!ai {question.upper()}")
    assert len(provider.requests) == 1

    tab.get_by_text("Mute", exact=True).click()
    press(tab, "Until I unmute")
    expect(tab.get_by_role("status")).to_contain_text("Muted Steve.")
    assert shell_data(server.folder, "status")["muted"] == ["Steve"]
    for language in ("ru", "ja", "en"):
        tab.click(f"button[lang={language}]")
        for path in VIEWS.values():
            tab.goto(urljoin(tab.url, path))
            assert not scrolls_sideways(tab), (language, path)

    tab.goto(urljoin(tab.url, VIEWS["reports"]))
    press(tab, "Dismiss")
    expect(tab.get_by_text("No reports.")).to_be_visible()


def test_a_note_outlives_the_session_that_it_was_typed_in(server, start_bridge):
    start_bridge()
    port = str(free_port())
    with new_tab() as tab:
        tab.goto(shell_data(server.folder, "web", port)["url"])
        tab.get_by_role("link", name="Knowledge").click()
        tab.get_by_label("File name").fill("rules")
        tab.get_by_label("Text").fill("An hour of work.")
        tab.context.clear_cookies()
        press(tab, "Save")
        expect(tab.get_by_role("heading")).to_contain_text("reload this tab")

        tab.context.request.get(shell_data(server.folder, "web", port)["url"])
        tab.reload()
        expect(tab.get_by_role("alert")).to_contain_text("earlier login")
        press(tab, "Save")

        expect(tab.get_by_role("status")).to_contain_text("Saved the note rules.md.")
    assert "An hour of work." in shell(server.folder, "knowledge", "note", "show", "rules").stdout
