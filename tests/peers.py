"""Finds the outside programs that check our work. `scripts/install_peers.sh` installs them."""

import pytest

from tests.rigs.local_model import CACHE as FOLDER


def peer(path):
    """Return the file, or skip the test, naming what is missing."""
    if not (FOLDER / path).exists():
        pytest.skip(f"needs {path}: run scripts/install_peers.sh")
    return FOLDER / path
