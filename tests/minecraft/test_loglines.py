import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.minecraft import loglines
from bridge.minecraft.line_filter import LineFilter
from bridge.minecraft.names import author
from tests.harness import cases

ONLINE = {"Steve", "Alex", ".BedrockBob"}
MAIN = "[12:00:01] [Server thread/INFO]: "
CHAT_THREAD = "[12:00:01] [Async Chat Thread - #3/INFO]: "
RCON_THREAD = "[12:00:01] [RCON Client /127.0.0.1 #4/INFO]: "


def events(*lines, patterns=()):
    """Return `(kind, player, text)` for each line that means something."""
    found = []
    for line in LineFilter().feed("".join(f"{line}\n" for line in lines).encode(), None):
        match loglines.parse(line.text, line.lines_before, patterns):
            case loglines.ChatLine(readings):
                known = [(author(name, ONLINE), text) for name, text, _sayer in readings]
                found += [("chat", name, text) for name, text in known if name][:1]
            case loglines.SlashCommand(name, text):
                found.append(("command", name, text))
            case loglines.ConsoleCommand(text):
                found.append(("console", None, text))
            case loglines.Presence(name, has_joined):
                found.append(("join" if has_joined else "leave", name, None))
    return found


@pytest.mark.parametrize("case", cases("log-lines"), ids=lambda case: case["id"])
def test_each_servers_lines_mean_what_they_should(case):
    expected = tuple(case["expect"].values())

    assert events(*case["lines"]) == ([] if expected[0] == "none" else [expected])


@pytest.mark.parametrize(
    "message",
    [
        "Steve: !ai a: b > c",
        "[VIP] Steve » !ai a: b > c",
        "[Not Secure] [G] [Lv: 3] Steve > !ai a: b > c",
        "Mod | Steve >> !ai a: b > c",
        "[world] <Steve> !ai a: b > c",
        "<Steve>: !ai a: b > c",
        "§x§f§f§0§0§0§0Steve §8➜ §7!ai a: b > c",
        "(Admin)Steve : !ai a: b > c",
        "[Alex] Steve: !ai a: b > c",
    ],
)
def test_chat_plugins_formats_count_on_the_chat_thread(message):
    assert events(CHAT_THREAD + message) == [("chat", "Steve", "!ai a: b > c")]


@pytest.mark.parametrize(
    "line",
    [
        MAIN + "Steve: !ai hi",
        MAIN + "<I am not | Steve> !ai hi",
        MAIN + "<<Steve> !ai hi",
        MAIN + "<Steve {2}> !ai hi",
        MAIN + "<~Nick> x | Steve> !ai hi",
        CHAT_THREAD + "★Steve★ ➜ !ai hi",
        CHAT_THREAD + "* Steve waves: !ai hi",
        CHAT_THREAD + "[DiscordSRV] Chat: Steve: !ai hi",
        CHAT_THREAD + "~Nick: Steve: !ai hi",
        CHAT_THREAD + "<~Nick> Steve: !ai hi",
    ],
)
def test_lookalikes_of_those_formats_are_nobodys_chat(line):
    assert events(line) == []


@pytest.mark.parametrize(
    ("message", "name"),
    [
        ("[Admin] Steve » hi", "[Admin] Steve"),
        ("Senior Mod | Steve [AFK] » hi", "Senior Mod | Steve [AFK]"),
        ("[Discord Booster] Steve » hi", "[Discord Booster] Steve"),
        ("[Discord | Member] Steve » hi", None),
        ("Steve was slain by [x] » hi", None),
        ("[Alex: Summoned x] Steve » hi]", None),
    ],
)
def test_styled_chat_is_told_from_what_looks_like_it(message, name):
    entry = loglines.parse(MAIN + message, has_styled_chat=True)

    assert (
        entry.readings[0].display_name if isinstance(entry, loglines.ChatLine) else None
    ) == name


def test_a_pattern_from_the_settings_covers_another_format_and_logger():
    line = "[12:00:01] [Server thread/INFO] (StyledChat) [VIP] Steve says !ai hi"

    assert events(line) == []
    assert events(line, patterns=[r"(?P<player>.+?) says (?P<text>.*)"]) == [
        ("chat", "Steve", "!ai hi")
    ]


def test_a_line_that_a_pattern_fits_is_not_read_another_way():
    pattern = r"\[(?P<player>\w+)] (?P<text>.*)"

    assert events(CHAT_THREAD + "[Nick] Steve: !ai hi", patterns=[pattern]) == []


def test_a_loose_pattern_does_not_take_ordinary_chat_from_its_author():
    found = events(MAIN + "<Alex> Steve: !ai hi", patterns=[r".*?(?P<player>\w+): (?P<text>.*)"])

    assert found == [("chat", "Alex", "Steve: !ai hi")]


@pytest.mark.parametrize("address", ["/[2001:db8::1]:5", "IP hidden", "<ip address withheld>"])
def test_a_join_counts_however_the_address_is_shown(address):
    line = f"{MAIN}Steve[{address}] logged in with entity id 4 at (0, 0, 0)"

    assert events(line) == [("join", "Steve", None)]


FORGERIES = st.sampled_from(
    ["<Steve> ", MAIN, "Steve issued server command: /", "> ", "]: ", "<--[HERE]", "\u2028", "\x85"]
)
TYPABLE = st.characters(min_codepoint=32, exclude_characters="§\x7f\ufffd", codec="utf-8")


@given(st.lists(FORGERIES | st.text(TYPABLE)).map("".join), st.sampled_from([MAIN, CHAT_THREAD]))
def test_whatever_a_player_types_stays_their_own_chat(typed, header):
    error = MAIN + "Unknown or incomplete command, see below for error"

    assert events(error, f"{header}<Alex> {typed}") == [("chat", "Alex", typed)]


@pytest.mark.parametrize(
    ("between", "header", "is_command"),
    [
        ([RCON_THREAD + "Thread RCON Client /127.0.0.1 shutting down"], MAIN, True),
        ([CHAT_THREAD + "not chat"] * 19, MAIN, True),
        ([MAIN + "Saving the game"], MAIN, False),
        (["tp<--[HERE]"], MAIN, False),
        ([RCON_THREAD + "A message of two lines:"], "", False),
        ([], CHAT_THREAD, False),
    ],
)
def test_only_another_threads_lines_may_part_a_console_command_from_its_error(
    between, header, is_command
):
    error = MAIN + "Unknown or incomplete command, see below for error"

    found = events(error, *between, f"{header}dbwapi status<--[HERE]")

    assert (("console", None, "dbwapi status") in found) == is_command


@given(st.text(), st.text(), st.sampled_from(["", MAIN, CHAT_THREAD]))
def test_any_line_at_all_gets_a_verdict(text, text_before, header):
    assert isinstance(loglines.parse(header + text, [text_before]), loglines.Entry)


@pytest.mark.parametrize("opening", "[({【")
def test_a_huge_display_name_of_tags_that_never_close_is_nobody(opening):
    assert author(f"Steve {opening * 2_000_000}", {"Steve"}) is None
