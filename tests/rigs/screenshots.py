"""Takes screenshots of the admin page, on a stand-in server with made-up players and figures."""

import contextlib
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from urllib.parse import urljoin

import click

from bridge.ai.billing.call_counts import count_call
from bridge.ai.outcomes import Outcome
from bridge.common.paths import Paths
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Asker
from bridge.state.database import State
from tests.harness import (
    KEY,
    NO_COOLDOWN,
    ROOT,
    Daemon,
    say,
    shell_data,
    write,
    write_keys,
    write_settings,
)
from tests.jars import install_tea_house
from tests.mock_provider import MockProvider, completion
from tests.rigs.browser import DESKTOP, PHONE, VIEWS, new_tab, scrolls_sideways
from tests.rigs.usage_history import record_question
from tests.standin import Server
from tests.standin.player import account_uuid

_README_SIZE = {"width": 1280, "height": 1120}
_PLAYERS = ["Steve", "Alex", "Sunny", "Kai", "Zuri", "Noor"]
_MODELS = {"main.swift-8b": 0.0, "main.sage-70b": 0.6, "spare.mini": 1.1}  # With their slowness.
_CHAT = {
    "How do I claim land?": "Right-click two corners with a stick.",
    "Where is the slimefun guide?": "I do not know where that is on this server.",
    "Is there a slimefun shop?": "I found nothing about that.",
    "What do axolotls eat?": "Buckets of tropical fish. Feed two of them to breed them.",
}
_RULES = "# Land\n\nClaim land with a golden shovel.\n\n# Griefing\n\nGriefing gets you banned.\n"
_FORMS = {
    "choose": "/models?choose=main",
    "model": "/models?model=main.sage-70b",
    "provider": "/models?provider=main",
    "note": "/knowledge?note=rules.md",
}


@click.command()
@click.option(
    "--all",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also save every page in this folder: empty and full, wide and narrow, and so on.",
)
def screenshots(folder: Path | None) -> None:
    """Rewrite docs/overview.png."""
    with new_tab() as tab:
        if folder:
            with _bridge(is_full=False) as link:
                tab.goto(link)
                _save_all(tab, folder, "empty", VIEWS)
        with _bridge(is_full=True) as link:
            tab.goto(link)
            tab.set_viewport_size(_README_SIZE)
            tab.screenshot(path=ROOT / "docs" / "overview.png")
            if not folder:
                return
            _save_all(tab, folder, "full", VIEWS | _FORMS)
            _save_replies(tab, folder)
            for language, scheme in [("ru", "dark"), ("ja", "light")]:
                tab.emulate_media(color_scheme=scheme)
                tab.click(f"button[lang={language}]")
                _save_all(tab, folder, f"{language}-{scheme}", VIEWS)
            tab.click("button[value=close_page]")
            _save(tab, folder, "ja-light", "logged-out")


def _save_all(tab, folder, kind, views):
    for name, path in views.items():
        tab.goto(urljoin(tab.url, path))
        _save(tab, folder, kind, name)


def _save_replies(tab, folder):
    """Save what shows only after a click."""
    tab.goto(urljoin(tab.url, _FORMS["choose"]))
    tab.get_by_label("mini").check()
    tab.get_by_label("A model that is not listed").fill("swift-9b")
    tab.click("button[value=add_models]")
    _save(tab, folder, "reply", "added")
    tab.goto(urljoin(tab.url, VIEWS["notes"]))
    tab.get_by_label("Test a question").fill("How do I claim land?")
    tab.click("button[value=preview]")
    _save(tab, folder, "reply", "preview")
    for name in ("log", "reports"):
        tab.goto(urljoin(tab.url, VIEWS[name]))
        for summary in tab.locator("article").first.locator("summary").all():
            summary.click()
        _save(tab, folder, "reply", name)


def _save(tab, folder, kind, name):
    for width, size in [("phone", PHONE), ("wide", DESKTOP)]:
        tab.set_viewport_size(size)
        tab.screenshot(path=folder / f"{kind}-{width}-{name}.png", full_page=True)
        if scrolls_sideways(tab):
            click.echo(f"{kind}-{width}-{name} scrolls sideways.")


@contextlib.contextmanager
def _bridge(*, is_full):
    """Run a bridge, and yield a link to its page."""
    with contextlib.ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        server = running.enter_context(
            Server(folder, properties={"broadcast-rcon-to-ops": "false"})
        )
        if is_full:
            provider = running.enter_context(contextlib.closing(MockProvider()))
            provider.behaviour = _answer
            _write_files(folder, provider.url)
            shell_data(folder, "ai", "teach", "When is the next event?", "Saturday, at 18:00 UTC.")
            _make_up_history(folder)
        daemon = Daemon(folder)
        running.callback(daemon.stop)
        daemon.wait_for("Connected")
        if is_full:
            _play(server)
        yield shell_data(folder, "web")["url"]


def _answer(request):
    if request.path.endswith("/models"):
        names = ["swift-8b", "sage-70b", "sage-120b-instruct", "mini", "coder-32b"]
        return 200, {}, {"data": [{"id": name} for name in names]}
    time.sleep(0.8)
    answers = (text for asked, text in _CHAT.items() if asked in request.last_text)
    return completion(next(answers, "OK"), tokens=1500)


def _write_files(folder, url):
    price = {"input": 0.6, "output": 2.4}
    keys = {name: {"apiUrl": url, "apiKey": KEY, "models": []} for name in ("main", "spare")}
    keys["main"]["monthlyBudgetUsd"] = 10
    for priority, model in enumerate(_MODELS):
        key_name, name = model.split(".")
        entry = {"name": name, "priority": priority, "dailyLimit": 1000, "price": price}
        keys[key_name]["models"].append(entry)
    write_keys(folder, **keys)
    write_settings(folder, f"{NO_COOLDOWN}public = true\n")
    write(folder / "config" / "aidbwapi_knowledge" / "rules.md", _RULES)
    install_tea_house(folder)


def _make_up_history(folder):
    """Fill 30 days, in which the server grows and weekends are busy."""
    random, today = Random(4), datetime.now()
    with contextlib.closing(State(Paths(folder).state)) as state:
        day = today
        ledger = Ledger(state, lambda: day.timestamp())
        for age in reversed(range(30)):
            day = today - timedelta(age)
            questions = (
                (110 - 2 * age) * random.uniform(0.8, 1.2) * (1.5 if day.weekday() > 4 else 1)
            )
            for _ in range(int(questions)):
                name = _PLAYERS[int(random.triangular(0, len(_PLAYERS), 0))]
                asker = Asker("!ai", account_uuid(name, online_mode=True), name)
                (model,) = random.choices(list(_MODELS), [7, 2, 1])
                tokens = random.randint(600, 3000)
                record_question(ledger, asker, model, tokens, tokens * 1e-6)
                outcome = Outcome.SERVER_ERROR if random.random() < 0.02 else Outcome.OK
                count_call(ledger, model, outcome, random.lognormvariate(_MODELS[model], 0.4))
            for _ in range(int(questions * random.uniform(0.4, 0.8))):
                ledger.daily.count_instant_answer()


def _play(server):
    players = [server.join(name) for name in _PLAYERS[:4]]
    for player, (question, answer) in zip(players, _CHAT.items(), strict=True):
        player.chat(f"!ai {question}")
        for reader in players:
            reader.wait_for(answer[:12])
        if "land" in question:
            say(player, "!ai wrong")
    shell_data(server.folder, "ai", "mute", "Kai", "1h")


if __name__ == "__main__":
    screenshots(prog_name="python scripts/make_screenshots.py")
