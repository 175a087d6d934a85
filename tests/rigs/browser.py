"""Drives an installed Chromium with Playwright, which then downloads no browser of its own."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 360, "height": 740}
VIEWS = {
    "overview": "/",
    "models": "/models",
    "log": "/questions",
    "reports": "/questions?tab=reports",
    "unanswered": "/questions?tab=unanswered",
    "muted": "/questions?tab=muted",
    "notes": "/knowledge",
    "answers": "/knowledge?tab=answers",
    "sources": "/knowledge?tab=sources",
    "settings": "/settings",
    "personas": "/settings?open=triggers",
    "ranks": "/settings?open=ranks",
}

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextlib.contextmanager
def new_tab():
    """Yield a tab of a new browser, at a desktop's size."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        with contextlib.closing(browser):
            yield browser.new_page(viewport=DESKTOP)


def scrolls_sideways(tab):
    return tab.evaluate("document.documentElement.scrollWidth > window.innerWidth")
