import contextlib
import os

import pytest
from hypothesis import HealthCheck, settings

from bridge.common import i18n
from tests.harness import HOMES, NO_COOLDOWN, Daemon, write_keys, write_settings
from tests.mock_provider import MockProvider, MockWebhook
from tests.quick import QuickTests
from tests.sftp import RCLONE, Rclone
from tests.standin import Player, Server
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
    f"tests/{part}"
    for part in ("features", "commands", "conversations", "knowledge", "plugins", "test_public_day")
)
_CHOOSE_THEIR_SERVERS = "tests/features/test_every_server.py", "tests/features/test_cut_replies.py"


def pytest_addoption(parser):
    summary = "Run just the tests that start no daemon or other program, and are not slow."
    parser.addoption("--quick", action="store_true", help=summary)
    summary = "Run just the end-to-end tests, with each server behind rclone's SFTP."
    parser.addoption("--over-sftp", action="store_true", help=summary)
    summary = f"Run just the end-to-end tests, on this kind of server with {CROWD} more players."
    parser.addoption("--crowded", choices=FLAVORS, help=summary)


def pytest_configure(config):
    config.pluginmanager.register(QuickTests())


def pytest_collection_modifyitems(config, items):
    kind, is_over_sftp = config.getoption("crowded"), config.getoption("over_sftp")

    def is_wanted(item):
        if not ("start_daemon" in item.fixturenames and item.nodeid.startswith(_END_TO_END)):
            return False
        if kind and item.nodeid.startswith(_CHOOSE_THEIR_SERVERS):
            return False
        if kind == "folia" and item.nodeid.startswith("tests/features/datapack"):
            return False
        if is_over_sftp and item.get_closest_marker("local_only"):
            return False
        return not any(kind in mark.args for mark in item.iter_markers("not_on"))

    if kind or is_over_sftp:
        items[:] = filter(is_wanted, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI installs everything, so a skip there is a check that silently did not run."""
    report = yield
    may_skip = item.get_closest_marker("needs_kernel")
    if report.skipped and os.environ.get("DBWAPI_TESTS_MUST_RUN") and not may_skip:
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


def _crowd(server, monkeypatch):
    """Have a crowd join at each start. On Paper and its kin, admins type /dbwapi for !dbwapi."""
    start, chat = server.start, Player.chat

    def start_and_fill():
        start()
        server.fill(CROWD)

    def chat_or_command(player, text):
        if text.startswith("!dbwapi"):
            player.command(text.replace("!", "/", 1))
        else:
            chat(player, text)

    server.start = start_and_fill
    if FLAVORS[server.flavor].is_bukkit:
        monkeypatch.setattr(Player, "chat", chat_or_command)


@pytest.fixture
def make_server(request, tmp_path, cleanup):
    """Start a stand-in that keeps RCON's feedback out of ops' chat, as `dbwapi init` arranges."""

    def make(flavor=None, version="1.21.1", *, start=True, folder="server", **options):
        crowded = None if flavor else request.config.getoption("crowded")
        properties = {"broadcast-rcon-to-ops": "false", **options.pop("properties", {})}
        flavor = flavor or crowded or "vanilla"
        server = Server(tmp_path / folder, flavor, version, properties=properties, **options)
        if crowded:
            _crowd(server, request.getfixturevalue("monkeypatch"))
        cleanup.callback(lambda: server.running and server.stop())
        if request.config.getoption("over_sftp"):
            _rent(request.getfixturevalue("rclone"), server.folder)
        if start:
            server.start()
        return server

    return make


@pytest.fixture
def server(make_server):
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
