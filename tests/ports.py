"""Hands out loopback ports that no other test, in any process, can take.

A server that can bind port 0 and keep its socket should do that instead. `free_port` is for a
port that must be named before it is bound, must stay closed, or is bound again after a restart.
"""

import random
import socket
import threading
from collections.abc import Iterator

BLOCK_SIZE = 50
# Systems pick the ports of outgoing connections, and of servers that bind port 0, from 32768
# (Linux) or 49152 (Windows, macOS) upwards. The gap leaves Minecraft's usual ports alone.
BLOCK_STARTS = (*range(12_000, 25_500, BLOCK_SIZE), *range(25_600, 32_700, BLOCK_SIZE))

_LOOPBACK = "127.0.0.1"
_reservations: list[socket.socket] = []


def free_port() -> int:
    """Return a closed TCP port that is reserved for the caller until this process ends."""
    with _lock:
        for port in _ports:
            if not _is_in_use(port):
                return port
    raise RuntimeError("Every port for tests is reserved. Are many test runs going at once?")


def reserve_block(start: int) -> bool:
    """Reserve the block of ports that begins at `start`. Return False if it is reserved already.

    The lock is a UDP socket on the block's first port, which leaves the TCP port free. Unlike a
    lock file, it holds across users and temporary folders, and leaves nothing behind. Locking
    whole blocks keeps the number of open sockets far below the system's limit.
    """
    reservation = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        reservation.bind((_LOOPBACK, start))
    except OSError:
        reservation.close()
        return False
    _reservations.append(reservation)
    return True


def _reserved_ports() -> Iterator[int]:
    """Yield each port once, reserving another block whenever one is used up."""
    # A random order avoids the ports of the last run, whose connections may still be closing.
    for start in random.Random().sample(BLOCK_STARTS, len(BLOCK_STARTS)):
        if reserve_block(start):
            yield from range(start, start + BLOCK_SIZE)


def _is_in_use(port: int) -> bool:
    """Return True if some other program on this machine has the TCP port."""
    with socket.socket() as probe:
        try:
            probe.bind((_LOOPBACK, port))
        except OSError:
            return True
    return False


_lock = threading.Lock()
_ports = _reserved_ports()
