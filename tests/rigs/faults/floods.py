"""A datapack stores 1,000 values in a tick, behind a full AI queue, as the daemon is killed."""

import json
import time

from tests.rigs.faults.rig import Rig
from tests.rigs.faults.trial import Trial, check, wait_until

_REQUEST = "data modify storage aidbwapi:io request set value {{{}}}\nfunction aidbwapi:{}\n"


def run(trial: Trial) -> str:
    rig, sets = Rig(trial), trial.size(full=1000, short=200)
    writes = [(f"k{trial.random.randrange(sets // 4)}", number) for number in range(sets)]
    stores = (f'category:"c",key:"{key}",value:{number}' for key, number in writes)
    rig.add_datapack(
        asks=_REQUEST.format('prompt:"Hello",callback:"test:note"', "ask") * 100,
        sets="".join(_REQUEST.format(entries, "set") for entries in stores),
    )
    rig.start()
    rig.pack.call("register", 'category:"c"')
    rig.main.hold()
    rig.backup.hold()
    rig.must("config", "timeout", "600")
    rig.server.run("function test:asks")
    path, floods, kills = rig.server.world / "aidbwapi_core/pack.c/global.json", 0, 0
    for floods in range(1, trial.size(full=10, short=1) + 1):
        path.unlink(missing_ok=True)
        rig.server.run("function test:sets")
        for _ in range(trial.size(full=3, short=1)):
            time.sleep(trial.random.uniform(0, 0.5))
            rig.daemon.kill()
            rig.start()
            kills += 1
        wait_until(lambda: _is_stored(rig), "the store", seconds=120)
        check(json.loads(path.read_bytes()) == dict(writes), f"flood {floods} is not as asked")
    check(sum(ticket["kind"] == "ask" for ticket in rig.pack.tickets) == 100, "a question ended")
    rig.finish()
    return f"{floods * sets:,} sets in {floods} ticks, with {kills} kills: all stored, in order"


def _is_stored(rig: Rig) -> bool:
    time.sleep(0.1)
    return (
        rig.server.run('execute if data storage aidbwapi:bridge letters[{kind:"set"}]')
        == "Test failed"
    )
