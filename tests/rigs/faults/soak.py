"""A million mixed events, through which the daemon's memory, threads and files must stay flat.

About 95% of the events are ordinary log lines. The rest are questions (some meet a 500, a 429 or a
400), store writes, joins and leaves among 500 players, commands, requests from the gateway and
from datapacks, RCON drops, reloads and rotations. The run fails if, from its fourth tenth to its
last, the median rises by more than 4 MiB, 2 threads or 2 open files.
"""

import itertools
from collections import Counter
from collections.abc import Callable
from statistics import median

from tests.harness import write, write_plugin
from tests.mock_provider import Received, completion, failure
from tests.rigs.faults.rig import UNLIMITED, Rig, question
from tests.rigs.faults.trial import Trial, check, wait_until
from tests.rigs.faults.vitals import Vitals, vitals
from tests.standin import Player

_NO_REST = "rateLimitSeconds = 0\nserverErrorSeconds = 0\n"
_PLUGIN = """
import asyncio

def setup(bridge):
    db = bridge.register_category("quests").player_db

    @bridge.trigger("!quest")
    async def quest(chat):
        await asyncio.to_thread(db.set, chat.player.uuid, "last", chat.text)
        await chat.reply("Noted.")
"""
_COMMANDS = ("status", "model list", "ai errors", "ai usage", "db list", "help", "modle {}")
_FAILURES = {"broken": failure(500), "limited": failure(429), "refused": failure(400)}
_BATCH = 1000
_ONLINE, _SPEAKERS = 40, 20
_MOST_GROWTH = {"memory_mib": 4, "threads": 2, "open_files": 2}
_SHORT_SLACK = 4  # Times as much: the short form ends while the pools are still filling.


def run(trial: Trial) -> str:
    soak = _Soak(trial)
    events = trial.size(full=1_000_000, short=20_000)
    samples = [soak.run_batch() for _ in range(events // _BATCH)]
    soak.finish()

    # By the fourth tenth, the caches, pools and histories have filled.
    tenth = len(samples) // 10
    early, late = samples[3 * tenth : 4 * tenth], samples[-tenth:]
    figures = []
    for name, most in _MOST_GROWTH.items():
        before, after = (median(getattr(s, name) for s in part) for part in (early, late))
        label = name.replace("_mib", " in MiB").replace("_", " ")
        figures.append(f"{label} {before:.3g} to {after:.3g}")
        allowed = most * trial.size(full=1, short=_SHORT_SLACK)
        check(after - before <= allowed, f"it is not flat: {figures[-1]}")
    mix = ", ".join(f"{count:,} {kind}" for kind, count in soak.done.most_common())
    return f"{events:,} events ({mix}); from the fourth tenth to the last, {', '.join(figures)}"


class _Soak:
    def __init__(self, trial: Trial) -> None:
        self._random = trial.random
        self._rig = rig = Rig(trial, _NO_REST + UNLIMITED)
        self._server = rig.server
        rig.add_datapack(count="scoreboard players add callbacks soak 1")
        write_plugin(rig.folder, "quests", _PLUGIN)
        write(rig.paths.config / "aidbwapi_knowledge" / "rules.md", "# Wolves\nBones tame a wolf.")
        rig.main.behaviour = _answer_or_fail
        rig.start()
        self._gateway = rig.open_gateway()
        self._server.run("scoreboard objectives add soak dummy")
        rig.pack.call("register", 'category:"shop"')

        self._offline = [f"Player{n}" for n in range(trial.size(full=500, short=60))]
        self._idle = [self._server.join(self._offline.pop(), op=4) for _ in range(_ONLINE)]
        self._speakers: list[Player] = []
        self._owed: Counter[Player] = Counter()
        self._numbers = itertools.count()
        self.done: Counter[str] = Counter()
        self._mix: dict[str, tuple[int, Callable[[int], object]]] = {
            "ordinary lines": (9500, self._ordinary_line),
            "questions": (100, lambda n: self._say(f"!ai How do I tame wolf {n}?")),
            "failing questions": (30, self._failing_question),
            "commands": (80, self._command),
            "plugin store writes": (100, lambda n: self._say(f"!quest {n}")),
            "joins and leaves": (80, self._join_or_leave),
            "gateway requests": (80, self._gateway_request),
            "datapack requests": (20, self._datapack_request),
            "RCON drops": (5, lambda _: self._server.drop_rcon()),
            "reloads": (3, lambda _: rig.must("reload")),
            "rotations": (2, lambda n: self._server.rotate_log("rename" if n % 2 else "truncate")),
        }
        """How many of each there are in 10,000."""

    def run_batch(self) -> Vitals:
        """Send the events as fast as they come, and wait for every player's answers."""
        everyone = self._idle + self._speakers
        self._random.shuffle(everyone)
        self._speakers, self._idle = everyone[:_SPEAKERS], everyone[_SPEAKERS:]
        weights = [weight for weight, _ in self._mix.values()]
        for kind in self._random.choices([*self._mix], weights, k=_BATCH):
            self._mix[kind][1](next(self._numbers))
            self.done[kind] += 1
        wait_until(lambda: all(_replies(p) >= n for p, n in self._owed.items()), "the answers")
        wait_until(lambda: len(self._rig.pack.tickets) < 50, "room in the datapacks' queue")
        # The stand-in and the mocks keep all that they see.
        records = [self._server.rcon_commands, self._rig.main.requests, self._rig.backup.requests]
        for record in records + [player.messages for player in everyone]:
            record.clear()
        self._owed.clear()
        return vitals(self._rig.pid)

    def finish(self) -> None:
        wait_until(lambda: not self._rig.pack.tickets, "the last callbacks")
        score = self._server.run("scoreboard players get callbacks soak")
        check(f" has {self.done['datapack requests']} " in score, f"not one callback each: {score}")
        self._rig.finish()

    def _say(self, text: str) -> None:
        player = self._random.choice(self._speakers)
        self._owed[player] += 1
        player.chat(text)

    def _ordinary_line(self, number: int) -> None:
        if number % 4:
            self._server.log(f"Saving chunk {number}")
        else:
            self._random.choice(self._speakers).chat(f"has anyone seen sheep {number}?")

    def _failing_question(self, number: int) -> None:
        self._say(f"!ai {number} {self._random.choice([*_FAILURES])}")

    def _command(self, number: int) -> None:
        self._say(f"!dbwapi {self._random.choice(_COMMANDS).format(number)}")

    def _join_or_leave(self, _: int) -> None:
        if len(self._idle) > _ONLINE - _SPEAKERS:
            player = self._idle.pop(0)
            player.leave()
            self._offline.append(player.name)
        else:
            name = self._offline.pop(self._random.randrange(len(self._offline)))
            self._idle.append(self._server.join(name))

    def _gateway_request(self, number: int) -> None:
        if number % 2:
            response = self._gateway.post("/chat/completions", json=question(f"Hello {number}"))
        else:
            response = self._gateway.put(f"/store/mod/global/key{number % 20}", json=number)
        check(response.is_success, f"the gateway said {response.text}")

    def _datapack_request(self, number: int) -> None:
        asking = "ask", f'prompt:"Hello {number}"'
        storing = "set", f'category:"shop",key:"gold",value:{number}'
        self._rig.pack.send(*(asking if number % 2 else storing), callback="test:count")


def _answer_or_fail(request: Received) -> object:
    return _FAILURES.get(request.last_text.split()[-1]) or completion("Give it a **bone**.")


def _replies(player: Player) -> int:
    """A long reply takes several messages, and only the first has the tag."""
    return sum(message.text.startswith("[AiDb]") for message in player.messages)
