"""The ports that tests are given cannot collide."""

import socket
import subprocess
import sys

import pytest

from tests import ports
from tests.harness import ROOT
from tests.ports import BLOCK_SIZE, free_port


def block_of(port):
    return port - port % BLOCK_SIZE


def test_no_port_is_given_twice_or_is_one_that_the_system_hands_out():
    given = [free_port() for _ in range(BLOCK_SIZE + 1)]

    assert len(set(given)) == len(given)
    assert max(given) < 32768


def test_a_port_that_another_program_has_is_skipped(monkeypatch):
    taken, spare = free_port(), free_port()
    monkeypatch.setattr(ports, "_ports", iter([taken, spare]))

    with socket.create_server(("127.0.0.1", taken)):
        assert free_port() == spare


@pytest.mark.slow
def test_another_process_cannot_have_a_port_that_is_still_closed():
    ours = block_of(free_port())
    source = f"from tests.ports import reserve_block; print(reserve_block({ours}))"

    printed = subprocess.check_output([sys.executable, "-c", source], cwd=ROOT, text=True)

    assert printed.strip() == "False"
