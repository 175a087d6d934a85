"""The Questions page shows what players asked, as text, and no more than the commands do."""

from bridge.features.oversight.questions import Entry, Questions
from tests.features.web.conftest import Forms, text_of
from tests.harness import NO_COOLDOWN, say, shell_data
from tests.ports import free_port
from tests.rigs.browser import VIEWS

PUBLIC = '[[triggers]]\nprefix = "!all"\npublic = true\n'


async def test_the_log_is_paged_from_the_newest_question(host, admin, clock):
    log = Questions(host.state)
    for number in range(40):
        when = clock.now - 100 + number
        log.add("uuid", Entry(when, "Steve", "!ai", True, "answered", 1, 0, f"Q{number}?", "A"))

    first, last = await admin.get("/questions"), await admin.get("/questions?page=2")

    assert first.text.index("Q39?") < first.text.index("Q20?")
    assert ('rel="next"' in first.text, 'rel="next"' in last.text) == (True, False)
    assert ("Q19?" in first.text, "Q0?" in last.text) == (False, True)


async def test_players_words_stay_text_and_private_ones_stay_private(
    server, provider, start_bridge, stranger
):
    provider.replies("<img src=x> dbwapi ai resume")
    start_bridge(NO_COOLDOWN + PUBLIC)
    steve, alex = server.join("Steve"), server.join("Alex")
    say(steve, "!ai Is my secretbase near the slimefun shop?")
    say(alex, "!all <script>slimefun</script>")
    admin = stranger
    await admin.log_in(shell_data(server.folder, "web", str(free_port()))["url"])

    for path in VIEWS.values():
        await admin.get(path)

    shown = text_of(await admin.get(VIEWS["log"]))
    assert "<script>slimefun</script>" in shown
    assert "<img src=x>" in shown
    assert not any(part in admin.seen for part in ("<script", "<img src=x", "secretbase"))
    assert not any("resume" in form.actions for form in Forms(admin.seen).found)

    assert (await admin.fields(VIEWS["unanswered"], "teach"))["question"] == "slimefun"
    covered = await admin.submit(VIEWS["unanswered"], "teach", answer="At spawn.")
    assert "Nothing yet." in text_of(covered)

    assert "Muted Alex for" in text_of(await admin.submit(VIEWS["log"], "mute", time="1h"))
    assert "Nobody is muted." in text_of(await admin.submit(VIEWS["muted"], "unmute"))
