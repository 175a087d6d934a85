import pytest

from tests.harness import KEY
from tests.mock_provider import completion, failure


@pytest.fixture
def new_server(make_server):
    """Make a server as it is after its first start: stopped, with RCON off."""
    untouched = {"enable-rcon": "false", "rcon.password": "", "broadcast-rcon-to-ops": "true"}

    def make(*arguments, **options):
        server = make_server(*arguments, properties=untouched, **options)
        server.stop()
        return server

    return make


@pytest.fixture
def strict_provider(provider):
    """It lists three models, and takes only `KEY`. Any other it echoes."""

    def behave(request):
        given = request.headers.get("authorization")
        if given != f"Bearer {KEY}":
            return failure(401, f"Incorrect API key: {given}")
        if request.path.endswith("/models"):
            return 200, {}, {"data": [{"id": name} for name in ("a-embed", "models/big", "small")]}
        return completion("Hello there")

    provider.behaviour = behave
    return provider


@pytest.fixture
def snapshot():
    return lambda folder: {
        path: (path.stat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
        if "logs" not in path.parts
    }
