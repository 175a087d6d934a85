"""RCON, byte by byte and through rconx, a client that others wrote."""

import socket
import struct
from collections.abc import Iterator

import pytest
import rconx

from . import Fault, Server
from .conftest import Start


def packet(request_id: int, kind: int, body: str = "") -> bytes:
    payload = struct.pack("<ii", request_id, kind) + body.encode() + b"\0\0"
    return struct.pack("<i", len(payload)) + payload


def receive(client: socket.socket, size: int) -> bytes:
    """`size` bytes, or fewer if the server hangs up."""
    data = b""
    try:
        while len(data) < size and (piece := client.recv(size - len(data))):
            data += piece
    except ConnectionResetError:
        pass  # How a hang-up looks when the server left bytes unread.
    return data


def assert_answer(client: socket.socket, request: bytes, expected: bytes) -> None:
    client.sendall(request)
    assert receive(client, len(expected)) == expected


def through_rconx(server: Server, command: str, password: str | None = None) -> str:
    password = password or server.rcon_password
    return str(
        rconx.execute("127.0.0.1", server.rcon_port, command, password=password, preset="minecraft")
    )


@pytest.fixture
def server(start: Start) -> Server:
    return start()


@pytest.fixture
def client(server: Server) -> Iterator[socket.socket]:
    with socket.create_connection(("127.0.0.1", server.rcon_port), timeout=10) as client:
        assert_answer(client, packet(1, 3, server.rcon_password), packet(1, 2))
        yield client


def test_rconx_logs_in_and_lists_players(server: Server) -> None:
    steve = server.join("Steve", display="[VIP] Steve")

    reply = through_rconx(server, "list uuids")

    assert reply == f"There are 1 of a max of 20 players online: Steve ({steve.uuid})"


def test_rconx_is_refused_a_wrong_password(server: Server) -> None:
    with pytest.raises(rconx.RconAuthenticationError):
        through_rconx(server, "list", password="wrong")
    assert server.rcon_commands == []


@pytest.mark.parametrize(("flavor", "is_whole"), [("vanilla", True), ("neoforge", False)])
def test_rconx_joins_a_split_reply_which_neoforge_garbles(
    start: Start, flavor: str, is_whole: bool
) -> None:
    server, text = start(flavor=flavor), "語" * 9000
    server.run(f'data modify storage a:b text set value "{text}"')

    reply = through_rconx(server, "data get storage a:b text")

    assert reply.rstrip("\n").endswith('語"')
    assert (text in reply) == is_whole


def test_a_failed_login_leaves_the_socket_open_but_useless(client: socket.socket) -> None:
    assert_answer(client, packet(2, 3, "wrong"), packet(-1, 2))
    assert_answer(client, packet(3, 2, "list"), packet(-1, 2))


def test_type_zero_is_an_unknown_request(client: socket.socket) -> None:
    assert_answer(client, packet(7, 0), packet(7, 0, "Unknown request 0"))


def test_a_command_may_be_1446_bytes_and_no_more(server: Server, client: socket.socket) -> None:
    longest = 'tellraw @a "' + "x" * 1433 + '"'
    assert len(longest) == 1446
    assert_answer(client, packet(2, 2, longest), packet(2, 0, "No player was found"))

    client.sendall(packet(3, 2, longest + " "))

    assert receive(client, 1) == b""
    assert "Oversize" in server.rejected[0][1]


def test_pipelining_closes_the_socket(server: Server, client: socket.socket) -> None:
    client.sendall(packet(2, 2, "list") + packet(3, 0))

    assert receive(client, 1) == b""
    assert server.rcon_commands == []


@pytest.mark.parametrize(
    ("fault", "sent", "storage"),
    [
        (Fault(drop_before_running=True), 0, {}),
        (Fault(cut_at=0), 0, {"n": 1}),
        (Fault(cut_at=13, split_at=(2, 5)), 13, {"n": 1}),
    ],
)
def test_a_fault_ends_the_exchange_where_it_says(
    server: Server, client: socket.socket, fault: Fault, sent: int, storage: dict[str, int]
) -> None:
    server.rcon_fault = lambda _: fault

    client.sendall(packet(2, 2, "data merge storage a:b {n:1}"))

    assert receive(client, 100) == packet(2, 0, "Modified storage a:b")[:sent]
    assert server.storage("a:b") == storage


def test_stopping_ends_a_stalled_reply(server: Server, client: socket.socket) -> None:
    server.rcon_fault = lambda _: Fault(stall_at=4)
    client.sendall(packet(2, 2, "list"))
    assert len(receive(client, 4)) == 4

    server.stop()

    assert receive(client, 1) == b""


@pytest.mark.parametrize("broadcast", [True, False])
def test_writes_reach_ops_and_the_log_unless_turned_off(start: Start, broadcast: bool) -> None:
    server = start(properties={"broadcast-rcon-to-ops": str(broadcast).lower()})
    steve, alex = server.join("Steve", op=2), server.join("Alex")

    through_rconx(server, "data merge storage a:b {n:1}")
    through_rconx(server, "data get storage a:b")

    notice = "[Rcon: Modified storage a:b]"
    assert [message.text for message in steve.messages] == [notice] * broadcast
    assert (notice in server.log_path.read_text()) == broadcast
    assert alex.messages == []
