"""The RCON listener, with the real one's habits: one read is one packet, and replies are split."""

import contextlib
import itertools
import selectors
import socket
import struct
import threading
from collections.abc import Callable
from dataclasses import dataclass

from .game import Game

LOOPBACK = "127.0.0.1"
READ_SIZE = 1460
REPLY_SIZE = 4096
REPLY, COMMAND, LOGIN_REPLY, LOGIN = 0, 2, 2, 3

_HEADER = struct.Struct("<iii")
_LISTENER_THREAD = "RCON Listener #1"


@dataclass(frozen=True)
class Fault:
    """How one exchange goes wrong. Offsets count bytes of the framed reply."""

    drop_before_running: bool = False
    delay: float = 0  # Seconds before the reply's first byte.
    split_at: tuple[int, ...] = ()
    pause: float = 0.002  # Seconds between the pieces of a split.
    cut_at: int | None = None  # Send this much and hang up; 0 loses the whole reply.
    stall_at: int | None = None  # Send this much and fall silent, with the socket open.


class RconListener:
    def __init__(
        self,
        game: Game,
        run: Callable[[str], str],
        choose_fault: Callable[[str], Fault | None],
    ) -> None:
        self._game = game
        self._run = run
        self._choose_fault = choose_fault
        self._password = game.properties["rcon.password"]
        self._socket = socket.create_server((LOOPBACK, int(game.properties["rcon.port"])))
        self._wake_sender, self._wake_receiver = socket.socketpair()
        self._closing = threading.Event()
        self._clients: dict[socket.socket, threading.Thread] = {}
        self._thread = threading.Thread(target=self._accept, name=_LISTENER_THREAD, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._wake_sender.close()
        self._thread.join()
        self._wake_receiver.close()
        self._socket.close()
        threads = list(self._clients.values())
        self.drop_clients()
        for thread in threads:
            thread.join()

    def drop_clients(self) -> None:
        for client in list(self._clients):
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
            client.close()  # On Windows only this ends a blocked read.

    def _accept(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            selector.register(self._wake_receiver, selectors.EVENT_READ)
            for number in itertools.count(2):
                selector.select()
                if self._closing.is_set():
                    return
                with contextlib.suppress(ConnectionError):
                    self._welcome(self._socket.accept()[0], f"RCON Client /{LOOPBACK} #{number}")

    def _welcome(self, client: socket.socket, name: str) -> None:
        self._log("started", _LISTENER_THREAD)
        thread = threading.Thread(target=self._serve, args=(client, name), name=name, daemon=True)
        self._clients[client] = thread
        thread.start()

    def _log(self, event: str, thread: str) -> None:
        message = f"Thread RCON Client /{LOOPBACK} {event}"
        self._game.log.write(message, thread, logger="rcon.thread.GenericThread")

    def _serve(self, client: socket.socket, name: str) -> None:
        try:
            with client, contextlib.suppress(OSError):
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._converse(client)
        finally:
            self._log("shutting down", name)
            del self._clients[client]

    def _converse(self, client: socket.socket) -> None:
        logged_in = False
        while request := self._read_request(client):
            request_id, kind, body = request
            if kind == LOGIN:
                logged_in = body == self._password
                client.sendall(_packet(request_id if logged_in else -1, LOGIN_REPLY))
            elif kind != COMMAND:
                client.sendall(self._frame(request_id, f"Unknown request {kind & 0xFFFFFFFF:x}"))
            elif not logged_in:
                client.sendall(_packet(-1, LOGIN_REPLY))
            elif fault := self._choose_fault(body):
                self._answer_badly(client, request_id, body, fault)
            else:
                client.sendall(self._frame(request_id, self._run(body)))

    def _read_request(self, client: socket.socket) -> tuple[int, int, str] | None:
        data = client.recv(READ_SIZE)
        if not data:
            return None
        body = data[_HEADER.size :].partition(b"\0")[0].decode("utf-8", "replace")
        length = int.from_bytes(data[:4], "little", signed=True) + 4
        if length == len(data) >= _HEADER.size:
            _, request_id, kind = _HEADER.unpack_from(data)
            return request_id, kind, body
        problem = "Oversize" if length > READ_SIZE else "Split or merged"
        self._game.reject(body, f"{problem} packet: {length} bytes declared, {len(data)} read")
        return None

    def _frame(self, request_id: int, reply: str) -> bytes:
        if self._game.flavor.name == "neoforge":
            encoding, size = "utf-8", REPLY_SIZE
        else:
            encoding, size = "utf-16-le", REPLY_SIZE * 2
        whole = reply.encode(encoding, "replace")
        # A character that a cut divides is garbled, as on the real server.
        return b"".join(
            _packet(request_id, REPLY, whole[start : start + size].decode(encoding, "replace"))
            for start in range(0, len(whole) or 1, size)
        )

    def _answer_badly(
        self, client: socket.socket, request_id: int, command: str, fault: Fault
    ) -> None:
        if fault.drop_before_running:
            raise ConnectionAbortedError
        reply = self._frame(request_id, self._run(command))[: fault.cut_at][: fault.stall_at]
        self._closing.wait(fault.delay)
        for start, end in itertools.pairwise([0, *sorted(fault.split_at), len(reply)]):
            if start:
                self._closing.wait(fault.pause)
            client.sendall(reply[start:end])
        if fault.stall_at is not None:
            while client.recv(READ_SIZE):
                pass  # Deaf until the client gives up.
        if fault.cut_at is not None:
            raise ConnectionAbortedError


def _packet(request_id: int, kind: int, body: str = "") -> bytes:
    payload = body.encode() + b"\0\0"
    return _HEADER.pack(len(payload) + 8, request_id, kind) + payload
