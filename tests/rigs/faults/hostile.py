"""A provider that misbehaves at the level of bytes. Each way is given the key that it was sent."""

import contextlib
import itertools
import json
import socketserver
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache

Behaviour = Callable[[str], Iterable[bytes]]

_MIB = 2**20
_OK = b"HTTP/1.1 200 OK\r\n"
_GIVE_UP_SECONDS = 60  # "Never" has to end some time after the bridge should have left.


class HostileProvider(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1"
        self.behaviour: Behaviour = lambda _: ()
        self.requests = 0
        self.most_bytes_sent = 0
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(socketserver.StreamRequestHandler):
    server: HostileProvider

    def handle(self) -> None:
        lines = itertools.takewhile(bytes.strip, self.rfile)
        pairs = (line.decode().strip().partition(": ") for line in lines)
        headers = {name.lower(): value for name, _, value in pairs}
        self.rfile.read(int(headers["content-length"]))
        self.server.requests += 1
        sent, deadline = 0, time.monotonic() + _GIVE_UP_SECONDS
        with contextlib.suppress(OSError):
            for piece in self.server.behaviour(headers["authorization"].removeprefix("Bearer ")):
                self.wfile.write(piece)
                sent += len(piece)
                self.server.most_bytes_sent = max(self.server.most_bytes_sent, sent)
                if time.monotonic() > deadline:
                    return


def _whole(status: int, body: object, header: str = "Server: hostile") -> list[bytes]:
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"HTTP/1.1 {status} -\r\n{header}\r\nConnection: close\r\nContent-Length: {len(data)}"
    return [f"{head}\r\n\r\n".encode() + data]


def _error(status: int, message: str) -> list[bytes]:
    return _whole(status, {"error": {"message": message}})


def _answer(**message: object) -> list[bytes]:
    return _whole(200, {"choices": [{"message": message}]})


def _drip(start: bytes, drop: bytes) -> Iterator[bytes]:
    yield start
    while True:
        time.sleep(0.05)
        yield drop


def _gigabyte(start: bytes, unit: bytes) -> Iterator[bytes]:
    yield start
    yield from itertools.repeat(unit * (_MIB // len(unit)), 1024)


@cache
def _zipped_gigabyte() -> bytes:
    """After a full flush each megabyte packs to the same bytes, so one is packed, not 1,024."""
    packer, spaces = zlib.compressobj(wbits=31), b" " * _MIB
    first, later = (packer.compress(spaces) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + later * 1023


def _call(key: str) -> dict[str, object]:
    return {"id": key, "function": {"name": key, "arguments": json.dumps({key: key})}, key: key}


SLOW: dict[str, Behaviour] = {
    "says nothing": lambda _: _drip(b"", b""),
    "drips its headers": lambda _: _drip(_OK + b"X-Slow: ", b"a"),
    "drips its body": lambda _: _drip(_OK + b"Content-Length: 99999\r\n\r\n", b" "),
    "never ends": lambda _: _drip(_OK + b"Transfer-Encoding: chunked\r\n\r\n", b"1\r\n \r\n"),
    "sends 1 GB of 100 Continue": lambda _: _gigabyte(b"", b"HTTP/1.1 100 Continue\r\n\r\n"),
    "sends 1 GB in tiny chunks": lambda _: _gigabyte(
        _OK + b"Transfer-Encoding: chunked\r\n\r\n", b"1\r\n \r\n"
    ),
}
"""Each of these lasts until the time-out."""

LARGE: dict[str, Behaviour] = {
    "sends 1 GB": lambda _: _gigabyte(_OK + b"Content-Length: %d\r\n\r\n" % 2**30, b" "),
    "sends 1 GB with no length": lambda _: _gigabyte(_OK + b"\r\n", b" "),
    "sends 1 GB of error": lambda _: _gigabyte(b"HTTP/1.1 500 -\r\n\r\n", b" "),
    "sends 1 GB compressed": lambda _: _whole(200, _zipped_gigabyte(), "Content-Encoding: gzip"),
    "sends 1 GB in one header": lambda _: _gigabyte(_OK + b"X-Large: ", b"a"),
    "sends 1 GB of headers": lambda _: _gigabyte(_OK, b"X-Many: a\r\n"),
    "nests a million deep": lambda _: _whole(200, b"[" * _MIB),
    "answers with a megabyte of marks": lambda _: _answer(content="*[`" * (_MIB // 3)),
}

ECHOING: dict[str, Behaviour] = {
    "echoes the key in a 401": lambda key: _error(401, f"Incorrect API key: {key}"),
    "echoes part of the key in a 429": lambda key: _error(429, f"Slow down, {key[5:-5]}"),
    "echoes the key where a 500 is cut": lambda key: _error(500, "x" * 280 + key),
    "echoes the key in a 400": lambda key: _error(400, f"Bad request from {key}"),
    "echoes the key in a page": lambda key: _whole(502, f"<html>{key}</html>".encode()),
    "echoes the key for a status": lambda key: [f"{key}\r\n\r\n".encode()],
    "echoes the key in a bad header": lambda key: [_OK + f"{key} {key}\r\n\r\n".encode()],
    "echoes the key in a cookie": lambda key: _whole(500, {}, f"Set-Cookie: key={key}; Path=/"),
    "echoes the key in its answer": lambda key: _answer(content=f"Your key is **{key}**."),
    "echoes the key for 2 MB": lambda key: _answer(content=key * (2_000_000 // len(key))),
    "echoes the key in a tool call": lambda key: _answer(tool_calls=[_call(key)]),
}


def redirects(elsewhere: str) -> dict[str, Behaviour]:
    def redirect(status: int) -> Behaviour:
        return lambda key: _whole(status, b"", f"Location: {elsewhere}?key={key}")

    return {f"redirects with {status}": redirect(status) for status in (301, 302, 303, 307, 308)}
