"""The datapack reference is complete, its examples run, and its numbers are the library's."""

import re

import msgspec

from bridge.common.errors import AiErrorKind
from bridge.features.datapack import messages
from bridge.features.datapack.install import install
from tests.harness import ROOT, write, write_keys
from tests.rigs.manual import DOCS, code_blocks
from tests.rigs.pack_author import Author, add_test_pack

PAGE = DOCS / "reference" / "datapack-api.md"
FUNCTIONS = ROOT / "bridge/features/datapack/pack/data/aidbwapi/function"


def examples():
    """Return each example, by the name of the library function that it calls."""
    return {text.split("aidbwapi:")[-1].strip(): text for text in code_blocks(PAGE, "mcfunction")}


def test_each_function_has_an_entry_with_an_example():
    headings = re.findall(r"(?m)^## `aidbwapi:(\w+)`", PAGE.read_text("utf-8"))

    assert headings == list(examples())
    assert set(headings) == {path.stem for path in FUNCTIONS.glob("*.mcfunction")}


def test_each_request_field_and_each_error_of_the_ai_is_in_a_table():
    requests = (messages.Ask, messages.Listen, messages.SetRequest, messages.AddRequest)
    fields = {field.name for request in requests for field in msgspec.structs.fields(request)}
    listed = set(re.findall(r"(?m)^\| `(\w+)` \|", PAGE.read_text("utf-8")))

    assert {*fields, *AiErrorKind} - listed == set()


def test_the_limits_of_the_queue_are_those_that_enqueue_sets():
    enqueue = (FUNCTIONS / "bridge" / "enqueue.mcfunction").read_text("utf-8")
    (questions,) = re.findall(r"ticket\{asks:(\d+)} run return run function \S+refuse", enqueue)
    (last_index,) = re.findall(r"backlog\[(\d+)] run return run function \S+refuse", enqueue)

    stated = re.findall(r"([\d,]+) questions .* about ([\d,]+) requests", PAGE.read_text("utf-8"))

    assert stated == [(questions, f"{int(last_index) + 1:,}")]


def test_the_examples_do_what_their_entries_say(make_server, provider, start_daemon):
    server = make_server(start=False)
    install(server.world)
    add_test_pack(server.world, examples(), ())
    callbacks = server.world / "datapacks/test/data/mypack/function"
    write(callbacks / "heard.mcfunction", "function test:show")
    write(callbacks / "got.mcfunction", "function test:note")
    write_keys(server.folder, mock=provider.url)
    server.start()
    start_daemon(server)
    author, steve = Author(server, None), server.join("Steve")

    def run(*names):
        for name in names:
            server.run(f"execute as Steve run function test:{name}")

    run("ask")
    steve.wait_for("You said: Greet Steve")
    run("listen")
    steve.wait_for("Bramble is listening")
    steve.chat("Good morning")
    steve.wait_for("<Bramble> Good morning")
    run("register", "set", "add", "get", "delete", "get")

    found = [(response["found"], response.get("value")) for response in author.settled()]
    assert found == [(True, 3), (False, None)]
    assert server.rejected == []
