import contextlib
from types import SimpleNamespace

import pytest

from tests.harness import NO_COOLDOWN, write_keys, write_settings
from tests.sftp import OpenSsh, Wings, Wire, why_no_sshd


@pytest.fixture
def wings(server, tmp_path, cleanup):
    return cleanup.enter_context(contextlib.closing(Wings(server.folder, tmp_path / "wings")))


@pytest.fixture
def make_openssh(tmp_path, cleanup):
    if reason := why_no_sshd():
        pytest.skip(reason)
    return lambda **options: cleanup.enter_context(
        contextlib.closing(OpenSsh(tmp_path, tmp_path / "openssh", **options))
    )


@pytest.fixture
def home(tmp_path):
    """The bridge's own folder. It has `folder`, as a server does, for `start_daemon`."""
    return SimpleNamespace(folder=tmp_path / "home")


@pytest.fixture
def wire(server, wings, home, provider, cleanup):
    """`home` is set up for the mock of Pterodactyl, through this line."""
    wire = cleanup.enter_context(contextlib.closing(Wire(wings.port)))
    wings.rent_out(server.folder, home.folder, wire.port)
    write_keys(home.folder, main=provider.url)
    write_settings(home.folder, NO_COOLDOWN)
    return wire
