import asyncio
import contextlib
import socket

import pytest

from bridge.common.errors import RconError, RconLostError
from bridge.common.paths import Paths
from bridge.common.secrets import Secret
from bridge.minecraft.properties import Overrides, Properties, RconLogin
from bridge.minecraft.rcon import Rcon, log_in
from tests.harness import write
from tests.standin import Fault


@pytest.fixture
def make_rcon(cleanup):
    def make(server):
        rcon = Rcon(lambda: Properties(Paths(server.folder)).rcon_login(Overrides()), timeout=1)
        cleanup.callback(rcon.close)
        return rcon

    return make


@pytest.fixture
def rcon(server, make_rcon):
    return make_rcon(server)


def fail_once(server, fault):
    faults = [fault]
    server.rcon_fault = lambda _: faults.pop() if faults else None


def edit_properties(server, old, new):
    path = server.folder / "server.properties"
    write(path, path.read_text().replace(old, new))


@pytest.mark.parametrize("length", [4096 - 42, 4096 - 41, 8192 - 42, 20_000])
async def test_a_split_reply_arrives_whole_and_the_next_is_its_own(server, rcon, length):
    text = "語" * length
    server.run(f'data modify storage a:b t set value "{text}"')

    long, short = await asyncio.gather(rcon.run("data get storage a:b t"), rcon.run("list uuids"))

    assert long == f'Storage a:b has the following contents: "{text}"'
    assert short.startswith("There are 0")


async def test_it_reconnects_by_itself_after_a_restart(server, rcon):
    await rcon.run("list")

    server.stop()
    server.start()

    assert (await rcon.run("list")).startswith("There are 0")
    assert rcon.connections == 2


@pytest.mark.parametrize(
    "fault", [Fault(cut_at=0), Fault(cut_at=5), Fault(cut_at=20), Fault(stall_at=13)]
)
async def test_a_command_whose_reply_is_lost_is_not_sent_again(server, rcon, fault):
    server.run("scoreboard objectives add runs dummy")
    fail_once(server, fault)

    with pytest.raises(RconLostError):
        await rcon.run("scoreboard players add it runs 1")

    assert await rcon.run("scoreboard players get it runs") == "it has 1 [runs]"


async def test_a_harmless_command_is_sent_again_if_the_line_drops_first(server, rcon):
    fail_once(server, Fault(drop_before_running=True))

    assert (await rcon.run("list", may_repeat=True)).startswith("There are 0")


async def test_a_command_that_may_have_run_is_lost_if_it_cannot_be_repeated_at_once(server, rcon):
    await rcon.run("list")
    edit_properties(server, "rcon.password=", "rcon.password=x")
    fail_once(server, Fault(cut_at=0))

    with pytest.raises(RconLostError):
        await rcon.run("list", may_repeat=True)


async def test_a_server_that_has_just_come_up_is_reached_at_once(server, rcon):
    server.stop()
    with pytest.raises(RconError):
        await rcon.run("list")

    server.start()

    assert (await rcon.run("list")).startswith("There are 0")


async def test_a_command_too_long_for_a_packet_is_refused_and_the_longest_is_not(server, rcon):
    assert "Unknown or incomplete command" in await rcon.run("x" * 1446)

    with pytest.raises(RconError, match="1,447 bytes"):
        await rcon.run("x" * 1447)
    assert rcon.connections == 1


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("enable-rcon=true", "enable-rcon=false", "RCON is off.*dbwapi init"),
        ("rcon.password=", "rcon.password=x", "refused the RCON password.*restart"),
        ("rcon.port=", "rcon.port=x", "rcon.port.*is not a port"),
        ("rcon.port=", "motd=\\u12\nrcon.port=", "backslash before the letter u"),
    ],
)
async def test_what_is_in_the_way_is_named(server, rcon, old, new, words):
    edit_properties(server, old, new)

    with pytest.raises(RconError, match=words):
        await rcon.run("list")


async def test_a_stopped_server_is_named(server, rcon):
    server.stop()

    with pytest.raises(
        RconError, match=f"Cannot reach RCON at 127.0.0.1:{server.rcon_port}.*Start"
    ):
        await rcon.run("list")


async def test_properties_as_people_save_them_still_log_in(server, rcon):
    lines = [
        "Enable-RCON = TRUE ",
        f"rcon.port: {server.rcon_port} ",
        f"rcon.password={server.rcon_password} ",
    ]
    write(
        server.folder / "server.properties",
        "\ufeff".encode() + "\r\n".join([*lines, "motd=é"]).encode("latin-1"),
    )

    assert (await rcon.run("list")).startswith("There are 0")


async def test_a_port_that_answers_in_another_protocol_is_named_as_such():
    async def greet(reader, writer):
        with contextlib.closing(writer):
            await reader.read(1)
            writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    async with await asyncio.start_server(greet, "127.0.0.1", 0) as web:
        login = RconLogin("127.0.0.1", web.sockets[0].getsockname()[1], Secret("password-1"))
        with contextlib.closing(Rcon(lambda: login)) as rcon, pytest.raises(RconError) as caught:
            await rcon.run("list")

    assert "does not use RCON" in str(caught.value)


def test_an_unknown_host_name_is_not_blamed_on_a_stopped_server(monkeypatch):
    def fail_to_resolve(*_arguments):
        raise socket.gaierror(socket.EAI_NONAME, "getaddrinfo failed")

    monkeypatch.setattr(socket, "create_connection", fail_to_resolve)

    with pytest.raises(RconError, match=r"host name was not found\. Check the name in --rcon-host"):
        log_in(RconLogin("minecraft", 25575, Secret("password-1")), timeout=1)
