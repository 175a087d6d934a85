import pytest

from bridge.features.datapack.install import install
from tests.harness import write_keys, write_settings
from tests.rigs.pack_author import Author, add_test_pack

NO_BUDGET = "[datapacks]\nminuteLimit = -1\ndailyLimit = -1\n"


@pytest.fixture
def make_author(make_server, provider, start_daemon):
    """Start a server with the library pack and a pack that uses it, and then the bridge."""
    authors = []

    def make(*kind, settings=NO_BUDGET, functions=None, packs=(), bridge=True, **options):
        server = make_server(*kind, start=False, **options)
        install(server.world)
        add_test_pack(server.world, functions or {}, packs)
        write_keys(server.folder, mock=provider.url)
        write_settings(server.folder, settings)
        server.start()
        authors.append(author := Author(server, lambda: start_daemon(server)))
        if bridge:
            author.start_bridge()
        return author

    yield make
    for author in authors:
        assert author.server.rejected == []


@pytest.fixture
def author(make_author):
    return make_author()
