import asyncio
import shutil

from bridge.minecraft.watcher import Watcher
from tests.harness import write


async def wakes(changed, change):
    changed.clear()
    change()
    return await asyncio.wait_for(changed.wait(), 20)


async def test_a_folder_is_watched_once_it_exists_and_again_once_it_is_replaced(tmp_path):
    folder, changed = tmp_path / "logs", asyncio.Event()
    watcher = Watcher(folder, changed.set)
    for _ in range(2):
        watcher.keep_watching()
        folder.mkdir()
        watcher.keep_watching()

        assert await wakes(changed, lambda: write(folder / "latest.log", "line"))
        watcher.stop()
        shutil.rmtree(folder)


async def test_an_append_wakes_the_loop(tmp_path, cleanup):
    changed, path = asyncio.Event(), write(tmp_path / "latest.log", "")
    watcher = Watcher(tmp_path, changed.set)
    watcher.keep_watching()
    cleanup.callback(watcher.stop)

    with path.open("ab", buffering=0) as held_open:
        assert await wakes(changed, lambda: held_open.write(b"line"))
