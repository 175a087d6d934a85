"""One blocking RCON connection: mcrcon, with its faults mended."""

import itertools
import socket
import struct
import time

from mcrcon import MCRcon

from bridge.common.i18n import _

MAX_COMMAND_BYTES = 1446  # The server reads 1,460 bytes once, and that must be the whole packet.
MAX_RCON_REPLY_BYTES = 4 * 2**20

_LOGIN, _COMMAND, _RESPONSE = 3, 2, 0
_HEAD = struct.Struct("<iii")
_MAX_PACKET_BYTES = 64 * 1024
_MAYBE_SPLIT_BYTES = 4000  # Replies are split at 4,096 bytes or more, with no end flag.


def byte_size(text: str) -> int:
    return len(text.encode(errors="replace"))


class WrongPasswordError(Exception):
    pass


class Connection(MCRcon):
    """Raises OSError for any fault of the line, after which it must be closed.

    mcrcon times out by SIGALRM, which works neither off the main thread nor on Windows, spins
    on a closed socket, and gives the tail of a long reply to the next command.
    """

    socket: socket.socket

    def __init__(self, host: str, port: int, password: str, timeout: float) -> None:
        # Not the parent's __init__, which installs the signal handler.
        self.host, self.port, self.password, self.timeout = host, port, password, timeout
        self._ids = itertools.cycle(range(1, 2**15))
        self._deadline = 0.0
        self.reply_has_begun = False

    def connect(self) -> None:
        self.socket = socket.create_connection((self.host, self.port), self.timeout)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            self._send(_LOGIN, self.password)
        except BaseException:
            self.close()
            raise

    def command(self, command: str) -> str:
        return self._send(_COMMAND, command)

    def is_alive(self) -> bool:
        """Between commands, anything to read is the end of the line or a stray reply."""
        self.socket.setblocking(False)
        try:
            self.socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        finally:
            self.socket.settimeout(self.timeout)
        return False

    def close(self) -> None:
        self.disconnect()  # type: ignore[no-untyped-call]

    def _send(self, out_type: int, out_data: str) -> str:
        self._deadline, self.reply_has_begun = time.monotonic() + self.timeout, False
        request_id = self._write(out_type, out_data)
        reply_id, reply = self._read_packet()
        if out_type == _LOGIN and reply_id == -1:
            raise WrongPasswordError
        if reply_id != request_id:
            raise ConnectionError(_("a reply came for another request"))
        if len(reply) >= _MAYBE_SPLIT_BYTES:
            reply += self._read_rest(request_id)
        return reply.decode(errors="replace")

    def _read_rest(self, request_id: int) -> bytes:
        """The server answers in order, so its answer to a marker follows the reply's last part."""
        marker_id, rest = self._write(_RESPONSE, ""), bytearray()
        while True:
            reply_id, part = self._read_packet()
            if reply_id == marker_id:
                return bytes(rest)
            rest += part
            if reply_id != request_id or len(rest) > MAX_RCON_REPLY_BYTES:
                raise ConnectionError(_("the reply is garbled or too long"))

    def _write(self, kind: int, body: str) -> int:
        request_id, data = next(self._ids), body.encode(errors="replace")
        self.socket.sendall(_HEAD.pack(len(data) + 10, request_id, kind) + data + b"\0\0")
        return request_id

    def _read_packet(self) -> tuple[int, bytes]:
        length, reply_id, _kind = _HEAD.unpack(self._read(_HEAD.size))
        if not 10 <= length <= _MAX_PACKET_BYTES:
            raise ConnectionError(_("what answers there does not speak RCON"))
        return reply_id, self._read(length - 8)[:-2]

    def _read(self, length: int) -> bytes:
        data = b""
        while len(data) < length:
            time_left = self._deadline - time.monotonic()
            if time_left <= 0:
                raise TimeoutError(_("timed out"))
            self.socket.settimeout(time_left)
            received = self.socket.recv(length - len(data))
            if not received:
                raise ConnectionError(_("the server closed the connection"))
            self.reply_has_begun = True
            data += received
        return data
