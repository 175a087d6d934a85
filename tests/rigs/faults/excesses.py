"""Inputs past the limits of `docs/internals/limits.md`, each with the words that must refuse it."""

import gzip
from collections.abc import Callable
from typing import NamedTuple

from tests.harness import write
from tests.mock_provider import completion
from tests.rigs.faults.target import Target
from tests.standin import Fault

_KIB, _MIB = 2**10, 2**20
_URL = "http://127.0.0.1/v1"
_TOOL = {"type": "function", "function": {"name": "tool"}}
_MESSAGE = {"role": "user", "content": "Hello"}


class Excess(NamedTuple):
    name: str
    send: Callable[[Target], object]
    refusal: str
    takes_a_while: bool = False


def _nested(depth: int) -> str:
    return "[" * depth + "]" * depth


def _answer_in_chat(target: Target, text: str) -> str:
    with target.answering(text):
        return target.chat("!ai Hello")


def _answer_to_pack(target: Target, text: str, entries: str = "") -> str:
    with target.answering(text):
        return target.pack("ask", f'prompt:"Hello"{entries}')


def _large_provider_reply(target: Target) -> str:
    with target.answering("x" * 2 * _MIB):
        return target.shell("ai", "test", "main.m")


def _endless_tool_calls(target: Target) -> str:
    with target.answering(completion(calls=[("get_online_players", {})] * 1000)):
        before = len(target.rig.main.requests)
        target.chat("!ai Who is there?")
    *with_tools, _ = target.rig.main.requests[before:]
    results = sum(message["role"] == "tool" for message in with_tools[1].body["messages"])
    return f"{len(with_tools)} rounds of {results} calls"


def _past_model_limit(target: Target, period: str) -> str:
    target.shell("model", "limit", "main.m", period, 1)
    try:
        return target.shell("ai", "test", "main.m") + target.shell("ai", "test", "main.m")
    finally:
        target.shell("model", "limit", "main.m", period, -1)


def _wrong_codes(target: Target) -> str:
    return target.chat("!dbwapi model remove backup.m true", *["!dbwapi confirm 1"] * 3)


def _knowledge(target: Target, files: int, size: int) -> str:
    folder = target.rig.paths.config / "aidbwapi_knowledge"
    paths = [write(folder / f"{number}.md", b"x" * size) for number in range(files)]
    try:
        return target.output_after(lambda: target.chat("!ai Hello"))
    finally:
        for path in paths:
            path.unlink()


def _full_pack_queue(target: Target) -> str:
    server, pack = target.rig.server, target.rig.pack
    server.rcon_fault = lambda _: Fault(drop_before_running=True)  # So that none is taken out.
    for _ in range(101):
        pack.send("ask", 'prompt:""')
    server.rcon_fault = None
    return str(pack.settled())


def _many_categories(target: Target) -> str:
    batches = (range(first, first + 64) for first in range(0, 256, 64))
    registering = ([("register", f'category:"c{n}"') for n in batch] for batch in batches)
    return "".join(map(target.pack_flood, registering))


def _large_value_for_pack(target: Target, body: bytes) -> str:
    target.shell("gateway", "grant", "mod", "pack.shop")
    target.gateway.put("/store/pack.shop/global/large", content=body).raise_for_status()
    return target.pack("get", 'category:"shop",key:"large"')


def _settings(text: str) -> Callable[[Target], str]:
    return lambda t: t.reload_with(t.rig.paths.settings, text.encode())


def _shell(*words: object) -> Callable[[Target], str]:
    return lambda target: target.shell(*words)


def _many_large_prompts(target: Target) -> str:
    """Free the cancelled requests afterwards, or the collector's timing decides later results."""
    shown = target.shell("ask", 80, 500 * _KIB)
    target.shell("collect")
    return shown


def _pack(function: str, entries: str) -> Callable[[Target], str]:
    return lambda target: target.pack(function, entries)


def _gateway(**fields: object) -> Callable[[Target], str]:
    return lambda target: target.ask_gateway(**fields)


_SET = ("db", "set", "limits", "global", "key")
_FIELDS = ",".join(f'f{n}:"int"' for n in range(33))

# fmt: off
EXCESSES = [
    Excess("a long log line", lambda t: t.log("<Steve> !ai " + "x" * 64 * _MIB), "too long"),
    Excess("a long question", lambda t: t.chat("!ai " + "x" * 2001), "at most 2,000"),
    Excess("a long command", _shell("help", "x" * _MIB), "within 32,767"),
    Excess("a long console line", lambda t: t.console("x" * _MIB), "too long"),
    Excess("a flood on the control channel",
           lambda t: t.send_to_control_channel(b"x" * 64 * _MIB), "hung up"),
    Excess("silence on the control channel",
           lambda t: t.send_to_control_channel(b""), "hung up", takes_a_while=True),
    Excess("three wrong codes", _wrong_codes, "cancelled"),
    Excess("a long RCON command", _shell("run", 1447), "allows only 1,446"),
    Excess("a long chat reply", _shell("broadcast", 100_001), "limit is 100,000"),

    Excess("a large settings file", _settings("#" * 5 * _MIB), "than 4 MiB"),
    Excess("deep settings", _settings(f"a = {_nested(100_000)}"), "nested too deeply"),
    Excess("a setting out of range", _settings("maxConcurrentRequests = 101"), "from 1 to 100"),
    Excess("a long key name", _shell("keyname", "add", "x" * 65, _URL), "1 to 64"),
    Excess("a long address", _shell("keyname", "add", "a", _URL + "x" * 2000), "not a valid URL"),
    Excess("a long key", _shell("keyname", "add", "a", _URL, "x" * 8001), "Copy it again"),
    Excess("a long model name", _shell("model", "add", "main." + "x" * 201), "1 to 200"),

    Excess("a large prompt", _shell("ask", 1, 512 * _KIB), "limit is 524,288"),
    Excess("too many prompts", _shell("ask", 1100, 10), "queue is full"),
    Excess("too many large prompts", _many_large_prompts, "queue is full"),
    Excess("a large reply", _large_provider_reply, "over 2,097,152"),
    Excess("endless tool calls", _endless_tool_calls, "3 rounds of 8 calls"),
    Excess("a model's minute", lambda t: _past_model_limit(t, "minute"), "minute limit"),
    Excess("a model's day", lambda t: _past_model_limit(t, "daily"), "daily limit"),

    Excess("a hasty player", lambda t: t.chat("!rested One", "!rested Two"), "Wait a little"),
    Excess("a player's day", lambda t: t.chat("!daily One", "!daily Two"), "today's limit"),
    Excess("long Markdown", lambda t: _answer_in_chat(t, "**a** " * 4000), "**a**"),
    Excess("deep Markdown", lambda t: _answer_in_chat(t, "> " * 5000), "> > >"),
    Excess("a large knowledge file", lambda t: _knowledge(t, 1, 17 * _MIB), "limit is 16 MiB"),
    Excess("too many knowledge files",
           lambda t: _knowledge(t, 5001, 1), "5,000", takes_a_while=True),

    Excess("a large value", _shell("store", 17, _MIB), "over 16 MiB"),
    Excess("a value of many items", _shell("store", 3_000_000, 0), "too many items"),
    Excess("a deep value", _shell(*_SET, _nested(65)), "nested over 64"),
    Excess("a very deep value", _shell(*_SET, _nested(16_000)), "nested over 64"),
    Excess("a large number", _shell(*_SET, "9" * 2000), "value is too large"),
    Excess("a large store file", lambda t: t.load_player_file(b" " * 17 * _MIB), "over 16 MiB"),
    Excess("a deep store file", lambda t: t.load_player_file(b"[" * _MIB), "nested over 64"),
    Excess("a long category name", _shell("gateway", "grant", "mod", "x" * 65), "up to 64"),

    Excess("a long token name", _shell("gateway", "add", "x" * 33), "up to 32"),
    Excess("a large body", lambda t: t.begin_requests(1, 2**30, 0), "request_too_large"),
    Excess("a large head",
           lambda t: t.connect_to_gateway(1, b"GET /" + b"x" * 64 * _KIB), "400 Bad Request"),
    Excess("a deep body", lambda t: t.put(b"[" * _MIB), "nested over 64"),
    Excess("a compressed body",
           lambda t: t.put(gzip.compress(b"1"), **{"Content-Encoding": "gzip"}), "compressed_body"),
    Excess("a slow body", lambda t: t.begin_requests(1, 2, 1), "slow_body", takes_a_while=True),
    Excess("an idle connection", lambda t: t.connect_to_gateway(1), "hung up", takes_a_while=True),
    Excess("too many connections", lambda t: t.connect_to_gateway(520), "hung up"),
    Excess("too many requests", lambda t: t.begin_requests(129, 2, 1), "128 requests"),
    Excess("too many bytes", lambda t: t.begin_requests(33, _MIB, _MIB - 1), "33,554,432 bytes"),
    Excess("too many messages", _gateway(messages=[_MESSAGE] * 2049), "length <= 2048"),
    Excess("too many tools", _gateway(tools=[_TOOL] * 129), "length <= 128"),
    Excess("too many stops", _gateway(stop=["x"] * 17), "length <= 16"),

    Excess("a large request", _pack("ask", f'prompt:"{"x" * 129 * _KIB}"'), "limit is 131,072"),
    Excess("a long list", _pack("ask", f"prompt:[{'1,' * 70_000}1]"), "limit is 131,072"),
    Excess("a deep request", _pack("ask", f"prompt:{_nested(130)}"), "than 128 levels"),
    Excess("a long choice", _pack("ask", f'prompt:"a",choices:["{"x" * 201}"]'), "length <= 200"),
    Excess("too many fields", _pack("ask", f'prompt:"a",fields:{{{_FIELDS}}}'), "length <= 32"),
    Excess("a long store key", _pack("get", f'category:"shop",key:"{"x" * 257}"'), "length <= 256"),
    Excess("a long answer", lambda t: _answer_to_pack(t, "x" * _MIB), "'cut_short': 1"),
    Excess("a long field",
           lambda t: _answer_to_pack(t, f'{{"a":"{"x" * 5000}"}}', ',fields:{a:"string"}'),
           "ALL_FAILED"),
    Excess("a large value for a pack",
           lambda t: _large_value_for_pack(t, b'"%b"' % (b"x" * 129 * _KIB)), "than 131,072"),
    Excess("a value of too many commands",
           lambda t: _large_value_for_pack(t, b"[%b1]" % (b"1," * 2000)), "too large to send"),
    Excess("the datapacks' minute",
           lambda t: t.pack_flood([("ask", 'prompt:"Hello"')] * 31), "RATE_LIMITED"),
    Excess("too many waiting", _full_pack_queue, "QUEUE_FULL", takes_a_while=True),
    Excess("too many categories", _many_categories, "256 categories", takes_a_while=True),
]
# fmt: on
