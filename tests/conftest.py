import contextlib
import os

import pytest
from hypothesis import HealthCheck, settings

from bridge.common import i18n
from tests.harness import HOMES, NO_COOLDOWN, Daemon, write_keys, write_settings
from tests.mock_provider import MockProvider, MockWebhook, free_port
from tests.sftp import RCLONE, Rclone
from tests.standin import Server
from tests.standin.flavors import FLAVORS

CROWD = 16  # More than Paper names in any form of `list`.

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The others are about this machine: its folders, terminals and installers.
_END_TO_END = tuple(
    f"tests/{part}" for part in ("features", "commands", "knowledge", "plugins", "test_public_day")
)


def pytest_addoption(parser):
    summary = "Run just the end-to-end tests, with each server behind rclone's SFTP."
    parser.addoption("--over-sftp", action="store_true", help=summary)
    summary = f"Run just the end-to-end tests, on this kind of server with {CROWD} more players."
    parser.addoption("--crowded", choices=FLAVORS, help=summary)


def pytest_collection_modifyitems(config, items):
    if config.getoption("crowded"):
        items[:] = [
            item
            for item in items
            if {"start_daemon", "server"} <= {*item.fixturenames}
            and item.nodeid.startswith(_END_TO_END)
        ]
    if config.getoption("over_sftp"):
        items[:] = [
            item
            for item in items
            if "start_daemon" in item.fixturenames
            and item.nodeid.startswith(_END_TO_END)
            and not item.get_closest_marker("local_only")
        ]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so a skip there is a check that silently did not run."""
    report = yield
    if report.skipped and os.environ.get("DBWAPI_TESTS_MUST_RUN"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, though every test must run: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def _back_to_english():
    yield
    i18n.set_server_language(i18n.ENGLISH)


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def rclone(tmp_path, cleanup):
    if not RCLONE:
        pytest.skip("needs rclone: run scripts/install_peers.sh")
    return cleanup.enter_context(contextlib.closing(Rclone(tmp_path, tmp_path / "rclone")))


def _rent(host, folder):
    """The bridge gets a folder of its own. Links keep its files where the tests look."""
    home = HOMES[folder] = folder.with_name(f"{folder.name}-home")
    home.mkdir()
    for name in ("config", ".aidbwapi"):
        (folder / name).mkdir(exist_ok=True)
        (home / name).symlink_to(folder / name)
    host.rent_out(folder, home)


@pytest.fixture
def make_server(request, tmp_path, cleanup):
    """Start a stand-in that keeps RCON's feedback out of ops' chat, as `dbwapi init` arranges."""

    def make(flavor="vanilla", version="1.21.1", *, start=True, folder="server", **options):
        properties = {"broadcast-rcon-to-ops": "false", **options.pop("properties", {})}
        if request.config.getoption("over_sftp"):  # So many connections might take a spare one.
            properties.setdefault("rcon.port", str(free_port()))
        server = Server(tmp_path / folder, flavor, version, properties=properties, **options)
        cleanup.callback(lambda: server.running and server.stop())
        if request.config.getoption("over_sftp"):
            _rent(request.getfixturevalue("rclone"), server.folder)
        if start:
            server.start()
        return server

    return make


@pytest.fixture
def server(request, make_server):
    if kind := request.config.getoption("crowded"):
        server = make_server(kind)
        server.fill(CROWD)
        return server
    return make_server()


@pytest.fixture
def make_provider(cleanup):
    return lambda: cleanup.enter_context(contextlib.closing(MockProvider()))


@pytest.fixture
def provider(make_provider):
    return make_provider()


@pytest.fixture
def webhook(cleanup):
    return cleanup.enter_context(contextlib.closing(MockWebhook()))


@pytest.fixture
def start_daemon(cleanup):
    """Start `dbwapi run` and wait until it is ready. It must never print a traceback."""

    def finish(daemon):
        daemon.kill()
        assert "Traceback" not in daemon.output, daemon.output

    def start(server, *arguments, wait=True, **options):
        daemon = Daemon(server.folder, *arguments, **options)
        cleanup.callback(finish, daemon)
        if wait:
            daemon.wait_for("is ready")
        return daemon

    return start


@pytest.fixture
def start_bridge(server, provider, start_daemon):
    """Start the daemon on `server`, with `provider` as the model `main.m`."""

    def start(settings=NO_COOLDOWN):
        write_settings(server.folder, settings)
        write_keys(server.folder, main=provider.url)
        return start_daemon(server)

    return start
