import pytest

from tests.harness import eventually, say, shell
from tests.jars import write_files

pytestmark = pytest.mark.slow


def test_guides_in_loose_files_are_downloaded(server, wire, home, provider, start_daemon):
    guide = {"assets/tea/guides/tea/book/deep/a.md": "# Samovar\nIt burns pine cones."}
    manual = {
        "pack.mcmeta": {"pack": {"pack_format": 48, "description": ""}},
        "assets/tea/manual/en_us/urn.txt": "Samovar\n\nIt holds nine cups.",
        "assets/tea/manual/urn.json": {},
    }
    write_files(server.folder / "kubejs", guide)
    write_files(server.folder / "world" / "datapacks" / "manual", manual)
    server.console("reload")
    start_daemon(home)
    assert eventually(lambda: "datapacks/manual" in shell(home.folder, "knowledge", "list").stdout)

    say(server.join("Steve"), "!ai What is a samovar?")

    sent = str(provider.requests[-1].body)
    assert "It burns pine cones." in sent
    assert "It holds nine cups." in sent
