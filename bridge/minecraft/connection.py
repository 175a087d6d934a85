"""One blocking RCON connection, built on mcrcon with its bugs fixed."""

import itertools
import socket
import struct
import time

from mcrcon import MCRcon

from bridge.common.i18n import _

MAX_COMMAND_BYTES = 1446
"""Limit: The size of an RCON command. A longer command is refused, because the server reads at most
1,460 bytes of a packet. A long chat message is split into several commands."""
MAX_RCON_REPLY_BYTES = 4 * 2**20
"""Limit: The size of an RCON reply. The command fails, and the bridge reconnects."""

_LOGIN, _COMMAND, _RESPONSE = 3, 2, 0
_HEAD = struct.Struct("<iii")
_MAX_PACKET_BYTES = 64 * 1024
"""Limit: The size of one packet of an RCON reply. The command fails, and the bridge reconnects."""
_MAYBE_SPLIT_BYTES = 4000  # Replies are split at 4,096 bytes or more, with no end flag.


def byte_size(text: str) -> int:
    """Return the text's length in UTF-8."""
    return len(text.encode(errors="replace"))


class WrongPasswordError(Exception):
    """The server refused the RCON password."""


class Connection(MCRcon):
    """A blocking RCON client. After any OSError, the connection must be closed.

    It replaces most of mcrcon, which times out by SIGALRM (that works neither off the main thread
    nor on Windows), spins on a closed socket, and gives the tail of a long reply to the next
    command.
    """

    socket: socket.socket

    def __init__(self, host: str, port: int, password: str, timeout: float) -> None:
        # Not the parent's __init__, which installs the signal handler.
        self.host, self.port, self.password, self.timeout = host, port, password, timeout
        self._ids = itertools.cycle(range(1, 2**15))
        self._deadline = 0.0
        self.reply_has_begun = False

    def connect(self) -> None:
        """Connect and log in. Raises OSError or WrongPasswordError."""
        self.socket = socket.create_connection((self.host, self.port), self.timeout)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            self._send(_LOGIN, self.password)
        except BaseException:
            self.close()
            raise

    def command(self, command: str) -> str:
        """Run a command, and return its whole reply."""
        return self._send(_COMMAND, command)

    def is_alive(self) -> bool:
        """Return True if the idle connection can still be used.

        Between commands, anything to read is either the end of the connection or a stray reply.
        """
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
        """Send a login or a command, and return the whole reply."""
        self._deadline = time.monotonic() + self.timeout
        self.reply_has_begun = False
        request_id = self._write(out_type, out_data)
        reply_id, reply = self._read_packet()
        if out_type == _LOGIN and reply_id == -1:
            raise WrongPasswordError
        if reply_id != request_id:
            raise ConnectionError(_("the server replied to a different command"))
        if len(reply) >= _MAYBE_SPLIT_BYTES:
            reply += self._read_rest(request_id)
        return reply.decode(errors="replace")

    def _read_rest(self, request_id: int) -> bytes:
        """Read the remaining packets of a long reply.

        This sends a marker request. The server answers in order, so its answer to the marker
        follows the reply's last packet.
        """
        marker_id = self._write(_RESPONSE, "")
        rest = bytearray()
        while True:
            reply_id, part = self._read_packet()
            if reply_id == marker_id:
                return bytes(rest)
            rest += part
            if reply_id != request_id or len(rest) > MAX_RCON_REPLY_BYTES:
                raise ConnectionError(_("the reply is garbled or too long"))

    def _write(self, kind: int, body: str) -> int:
        """Send one packet, and return its request id."""
        request_id = next(self._ids)
        data = body.encode(errors="replace")
        self.socket.sendall(_HEAD.pack(len(data) + 10, request_id, kind) + data + b"\0\0")
        return request_id

    def _read_packet(self) -> tuple[int, bytes]:
        """Read one packet, and return its request id and its body."""
        length, reply_id, _kind = _HEAD.unpack(self._read(_HEAD.size))
        if not 10 <= length <= _MAX_PACKET_BYTES:
            raise ConnectionError(_("the program on that port does not use RCON"))
        return reply_id, self._read(length - 8)[:-2]

    def _read(self, length: int) -> bytes:
        """Read exactly this many bytes before the deadline, or raise OSError."""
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
