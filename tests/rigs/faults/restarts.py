"""The server stops, crashes or freezes, or the players leave, while their answers are written."""

import time
from collections import Counter

from bridge.minecraft.rcon import RCON_TIMEOUT_SECONDS
from tests.rigs.faults.rig import UNLIMITED, Rig
from tests.rigs.faults.trial import Trial, check, wait_until

_PUBLIC = (
    '[[triggers]]\nprefix = "!all"\npublic = true\ncooldownSeconds = 0\nplayerDailyLimit = -1\n'
)
_NAMES = [f"P{number}" for number in range(8)]


def run(trial: Trial) -> str:
    rig, random = Rig(trial, UNLIMITED + _PUBLIC), trial.random
    rig.start()
    server, seen = rig.server, Counter()
    server.on_message = lambda player, message: seen.update(
        [(player.name, message.text.split()[-1])]
    )
    upsets = ["stop", "crash", "leave"] * trial.size(full=30, short=1)
    upsets += ["freeze"] * trial.size(full=3, short=0)
    random.shuffle(upsets)
    players, owed = [*map(server.join, _NAMES)], []
    for number, upset in enumerate(upsets):
        rig.main.hold()
        for player in players:
            owed.append((player.name, question := f"{player.name}-{number}"))
            player.chat(f"{random.choice(('!ai', '!all'))} {question}")
        wait_until(lambda: len(rig.main.requests) == len(owed), "the questions")
        if upset == "freeze":
            with server.frozen():
                rig.main.release()
                time.sleep(2 * RCON_TIMEOUT_SECONDS + 3)
        else:
            if is_early := random.random() < 0.5:  # So that it lands among the answers.
                rig.main.release()
                time.sleep(random.uniform(0, 0.05))
            for player in players if upset == "leave" else ():
                player.leave()
            if upset != "leave":
                getattr(server, upset)()
            if not is_early:
                rig.main.release()
            time.sleep(random.uniform(0, 0.5))
            if not server.running:
                server.start()
            players = [*map(server.join, _NAMES)]
        wait_until(lambda: all(seen[answer] for answer in owed), f"the answers after a {upset}")
    rig.finish()
    check(len(rig.main.requests) == len(owed), "a question was paid for twice")
    counts = ", ".join(f"{count} by {upset}" for upset, count in sorted(Counter(upsets).items()))
    twice = sum(seen[answer] > 1 for answer in owed)
    # Only one that was on its way at the very moment may show again.
    check(max(seen[a] for a in owed) <= 2 and twice <= 2 * len(upsets), "answers were repeated")
    return f"{counts}; all {len(owed):,} answers came, {twice} of them twice"
