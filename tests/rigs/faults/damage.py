"""Files change behind the bridge's back: the state is damaged or deleted, and the store edited."""

import json
import re
import shutil
from pathlib import Path
from random import Random

from tests.harness import say, write
from tests.rigs.faults.rig import Rig
from tests.rigs.faults.trial import Trial, check, wait_until


def run(trial: Trial) -> str:
    rig, rounds = Rig(trial), trial.size(full=120, short=10)
    rig.add_datapack()
    rig.start()
    steve = rig.server.join("Steve")
    rig.pack.call("register", 'category:"c"')
    edits = _edit_the_store(trial, rig)
    reported = 0
    for number in range(rounds):
        if is_stopped := number % 2:
            rig.daemon.kill() if trial.random.random() < 0.5 else rig.finish()
        is_gone = _damage(trial.random, rig.paths.state)
        if is_stopped:
            rig.start()
        check(say(steve, f"!ai {number}").endswith(f"said: {number}"), "no answer after damage")
        check(rig.pack.call("set", 'category:"c",key:"k",value:1')["ok"], "a category was dropped")
        wait_until(rig.paths.control.exists, "the shell's channel")
        rig.must("ai", "usage")
        rig.must("db", "save")
        is_reported = bool(is_stopped and re.search("are lost|were damaged", rig.daemon.output))
        check(is_reported or not (is_stopped and is_gone), "the state was lost in silence")
        reported += is_reported
        check("Traceback" not in rig.daemon.output, f"the daemon met a bug\n{rig.daemon.output}")
    rig.finish()
    return (
        f"{edits:,} hand edits, each seen by the next read; the state damaged or deleted {rounds} "
        f"times, half of them while running, and set aside or missed at {reported} starts; every "
        "question answered"
    )


def _edit_the_store(trial: Trial, rig: Rig) -> int:
    path, edits = (
        rig.server.world / "aidbwapi_core/pack.c/global.json",
        trial.size(full=2000, short=50),
    )
    for _ in range(edits):
        rig.must("db", "set", "pack.c", "global", "gold", "5")
        gold = trial.random.choice([None, *range(5)])
        if gold is None:
            shutil.rmtree(path.parent) if trial.random.random() < 0.5 else path.unlink()
        else:
            write(path, path.read_text().replace("5", str(gold)))
        found = rig.command("db", "get", "pack.c", "global", "gold").data
        check((found or {}).get("value") == gold, f"it read {json.dumps(found)}, not {gold}")
    rig.must("db", "set", "pack.c", "global", "gold", "5")
    return edits


def _damage(random: Random, state: Path) -> bool:
    """Return whether the state is surely gone."""
    path = random.choice(sorted(state.parent.glob(f"{state.name}*")))
    size = path.stat().st_size
    match random.choice(("bytes", "bytes", "cut", "file", "folder")):
        case "bytes":
            with path.open("r+b") as file:
                for _ in range(random.choice((1, 30))):
                    # Not the format's number: a larger one is a newer bridge's, and is left alone.
                    file.seek(random.randrange(64, max(65, size)))
                    file.write(random.randbytes(random.choice((1, 100))))
        case "cut":
            with path.open("r+b") as file:
                file.truncate(random.randrange(size + 1))
        case "file":
            path.unlink()
        case "folder":
            shutil.rmtree(state.parent, ignore_errors=True)
    return not state.exists()
