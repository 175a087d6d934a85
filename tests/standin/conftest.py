import contextlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from . import Server

Start = Callable[..., Server]

ANY_VERSION = {
    "description": "test",
    "pack_format": 48,
    "supported_formats": [48, 121],
    "min_format": 48,
    "max_format": 121,
}


@pytest.fixture
def start(tmp_path: Path) -> Iterator[Start]:
    """Starts a server, which ticks only when told. `pack` maps paths in a datapack to contents."""
    with contextlib.ExitStack() as running:

        def start(pack: dict[str, Any] | None = None, **options: Any) -> Server:
            server = Server(tmp_path, **{"ticking": False, **options})
            files = {"pack.mcmeta": {"pack": ANY_VERSION}, **pack} if pack else {}
            for name, content in files.items():
                path = server.world / "datapacks" / "test" / name
                path.parent.mkdir(parents=True, exist_ok=True)
                text = content if isinstance(content, str) else json.dumps(content)
                path.write_text(text, encoding="utf-8")
            return running.enter_context(server)

        yield start
