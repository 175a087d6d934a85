import json

import pytest

from tests.harness import ROOT, write_keys, write_settings
from tests.mock_provider import free_port
from tests.outside.glue import node, open_to_players

pytestmark = pytest.mark.slow

PLAYER = ROOT / "tests" / "rigs" / "check_player.js"


def output_of(*arguments):
    with node(*arguments) as process:
        return process.stdout.read().strip(), process.wait()


@pytest.mark.parametrize("version", ["1.21.1", "newest"])
def test_a_player_types_ai_and_reads_the_coloured_answer(
    version, make_server, provider, start_daemon
):
    if version == "newest":
        version, _ = output_of("--print", "require('mineflayer').latestSupportedVersion")
    server, port = make_server(version=version, properties={"online-mode": "false"}), free_port()
    provider.replies('Feed it **bones**, or `/summon wolf`.\nSay "schön" \\ 狼')
    write_keys(server.folder, main=provider.url)
    write_settings(server.folder, '[[triggers]]\nprefix = "!ai"\nname = "Guide"\ncolor = "gold"\n')
    start_daemon(server)

    with open_to_players(server, port):
        output, status = output_of(PLAYER, port, version, "!ai How do I tame a wolf?", "Feed it")

    assert status == 0, output
    seen = json.loads(output)
    assert provider.requests[0].last_text == "How do I tame a wolf?"
    assert seen["text"].endswith(
        'Guide: Feed it bones, or /summon wolf.\n[AiDb] Say "schön" \\ 狼 [wrong?] [reply]'
    )
    for styled in ("§6Guide", "§lbones", "§b/summon wolf"):
        assert styled in seen["coded"]
    assert server.rejected == []


def test_the_player_says_when_a_version_is_beyond_it():
    output, status = output_of(PLAYER, free_port(), "99.1", "Hello", "Hello")

    assert (status, output.endswith("and not 99.1")) == (3, True)
