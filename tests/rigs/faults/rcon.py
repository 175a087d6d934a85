"""RCON that drops, stalls, splits a reply or restarts: first at each byte, then under a daemon.

The client alone meets drops, splits, stalls and restarts at each byte of a short reply. In a reply
of two packets it meets drops and splits at each byte, and stalls between the packets. The daemon
meets such faults at random, while it runs actions and datapacks' requests.
"""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Iterator

from bridge.common.errors import RconError
from bridge.common.secrets import Secret
from bridge.minecraft.properties import RconLogin
from bridge.minecraft.rcon import Rcon
from tests.mock_provider import Received, completion
from tests.rigs.faults.rig import UNLIMITED, Rig
from tests.rigs.faults.trial import Trial, check, wait_until
from tests.rigs.faults.vitals import vitals
from tests.standin import Fault, Server

_ACTION = """
[[actions]]
name = "pay"
description = "Pay"
command = "scoreboard players add n{number} runs 1"
parameters.number = { type = "int", min = 0, max = 100000 }
permissionLevel = 0
cooldownSeconds = 0
playerDailyLimit = -1
serverDailyLimit = -1
"""
_FRAME_BYTES = 14
_PACKET_BYTES = 4096 + _FRAME_BYTES
_LONG_READ = "data get storage faults:long text"
_HASTY_SECONDS = 0.1  # In place of the real time-out, so that a stall at each byte is affordable.
_HANG_SECONDS = 30
_MOST_CPU = 0.25
_BATCH = 10


def run(trial: Trial) -> str:
    rig = Rig(trial, UNLIMITED + _ACTION)
    rig.add_datapack()
    rig.start_server()
    rig.server.run("scoreboard objectives add runs dummy")
    rig.server.run(f'data modify storage faults:long text set value "{"0123456789" * 420}"')
    swept = asyncio.run(_Sweep(trial, rig.server).run())

    rig.start()
    storm = _storm(trial, rig)
    cpu = _cpu_while_cut_off(trial, rig)
    rig.finish()
    return (
        f"{', '.join(f'{count:,} {kind}' for kind, count in swept.items())} at chosen bytes, no "
        f"wrong reply; {storm}; {cpu:.1%} of a core while cut off"
    )


class _Sweep:
    """Spoils one exchange at a time, with a healthy one queued right behind it."""

    def __init__(self, trial: Trial, server: Server) -> None:
        self._trial = trial
        self._server = server
        login = RconLogin("127.0.0.1", server.rcon_port, Secret(server.rcon_password))
        self._patient = Rcon(lambda: login)
        self._hasty = Rcon(lambda: login, _HASTY_SECONDS)
        self._done: Counter[str] = Counter()

    async def run(self) -> Counter[str]:
        with contextlib.closing(self._patient), contextlib.closing(self._hasty):
            await self._spoil_actions()
            await self._spoil_long_reads()
        return self._done

    async def _spoil_actions(self) -> None:
        size = len(self._server.run("scoreboard players add a00000 runs 1")) + _FRAME_BYTES
        faults = [("drops", Fault(drop_before_running=True))]
        faults += [("stalls", Fault(delay=2 * _HASTY_SECONDS))]  # The reply comes, but too late.
        for at in self._some(range(size + 1), short=3):
            faults += [*_faults_at(at), ("stalls", Fault(stall_at=at))]
            faults += [("restarts", Fault(cut_at=at))]
        for number, (kind, fault) in enumerate(faults, 1):
            name = f"a{number:05}"
            right = f"Added 1 to [runs] for {name} (now 1)"
            await self._spoil(f"scoreboard players add {name} runs 1", right, kind, fault)
            check(_runs(self._server, name) <= 1, f"a command ran twice after {fault}")

    async def _spoil_long_reads(self) -> None:
        right = self._server.run(_LONG_READ)
        seam = range(_PACKET_BYTES - 2, _PACKET_BYTES + _FRAME_BYTES)
        for at in {*self._some(range(len(right) + 2 * _FRAME_BYTES + 1), short=20), *seam}:
            for kind, fault in _faults_at(at):
                await self._spoil(_LONG_READ, right, kind, fault)
        for at in self._some(seam, short=2):
            await self._spoil(_LONG_READ, right, "stalls", Fault(stall_at=at))

    def _some(self, offsets: range, short: int) -> list[int]:
        return self._trial.random.sample(offsets, short) if self._trial.is_short else [*offsets]

    async def _spoil(self, command: str, right: str, kind: str, fault: Fault) -> None:
        rcon, server = self._hasty if kind == "stalls" else self._patient, self._server
        await self._recover(rcon)
        pending = {command: fault}
        server.rcon_fault = lambda received: pending.pop(received, None)
        async with asyncio.timeout(_HANG_SECONDS):
            spoilt, behind = await asyncio.gather(_reply(rcon, command), _reply(rcon, "list"))
        check(spoilt in (right, None), f"a wrong reply after {fault}: {spoilt!r:.100}")
        check(behind in (server.run("list"), None), f"the next reply is wrong after {fault}")
        check(kind != "splits" or (spoilt and behind), f"a reply was lost after {fault}")
        if kind == "restarts":
            server.stop()
            server.start()
        self._done[kind] += not pending

    async def _recover(self, rcon: Rcon) -> None:
        async with asyncio.timeout(_HANG_SECONDS):
            while (reply := await _reply(rcon, "list")) is None:
                await asyncio.sleep(0.05)
        check(reply == self._server.run("list"), f"a reply to another command: {reply:.100}")


def _faults_at(offset: int) -> Iterator[tuple[str, Fault]]:
    yield "drops", Fault(cut_at=offset)
    yield "splits", Fault(split_at=(offset,), pause=0.001)


async def _reply(rcon: Rcon, command: str) -> str | None:
    try:
        return await rcon.run(command)
    except RconError:
        return None


def _runs(server: Server, name: str) -> int:
    _, has_score, rest = server.run(f"scoreboard players get {name} runs").partition(" has ")
    return int(rest.split()[0]) if has_score else 0


def _storm(trial: Trial, rig: Rig) -> str:
    """Ask for actions and datapack callbacks while one exchange in five goes wrong."""
    server, random, requests = rig.server, trial.random, trial.size(full=300, short=20)
    faults, restarts, stalls_left = 0, 0, trial.size(full=2, short=0)

    def choose_fault(command: str) -> Fault | None:
        nonlocal faults, stalls_left
        is_telling = "players add" in command or "bridge/deliver {" in command
        if random.random() > (0.5 if is_telling else 0.1):
            return None
        faults, at = faults + 1, random.choice((0, random.randrange(60)))
        if is_telling and stalls_left:  # Each takes the whole time-out.
            stalls_left -= 1
            return Fault(stall_at=at)
        return random.choice(
            (Fault(drop_before_running=True), Fault(cut_at=at), Fault(split_at=(at,)))
        )

    rig.main.behaviour = _pay_once
    server.rcon_fault, steve = choose_fault, server.join("Steve")
    for first in range(0, requests, _BATCH):
        for number in range(first, first + _BATCH):
            steve.chat(f"!ai {number}")
            rig.pack.send("ask", f'prompt:"Hello",context:{number}')
        if first // _BATCH % 3 == 1:
            time.sleep(random.uniform(0, 0.3))
            server.stop()
            server.start()
            restarts, steve = restarts + 1, server.join("Steve")
        else:
            for number in range(first, first + _BATCH):
                answer = f"Fine, {number}."
                wait_until(lambda a=answer, p=steve: a in str(p.messages), "an answer")
        wait_until(lambda: not rig.pack.tickets, "the callbacks")
    server.rcon_fault = None
    steve.chat("!ai Anyone there?")
    steve.wait_for("Still here.", timeout=60)

    actions = [_runs(server, f"n{number}") for number in range(requests)]
    check(max(actions) == 1, f"an action ran {max(actions)} times")
    callbacks = sorted(response["context"] for response in rig.pack.responses)
    check(callbacks == [*range(requests)], f"{len(callbacks)} callbacks for {requests} requests")
    return (
        f"under {faults:,} more faults and {restarts} restarts, {sum(actions):,} of {requests:,} "
        f"actions ran, none twice, and {len(callbacks):,} callbacks ran once each"
    )


def _pay_once(request: Received) -> object:
    if request.body["messages"][-1]["role"] == "user" and request.last_text.isdigit():
        return completion(calls=[("pay", {"number": int(request.last_text)})])
    asked = [m["content"] for m in request.body["messages"] if m["role"] == "user"][-1]
    return completion("Still here." if asked == "Anyone there?" else f"Fine, {asked}.")


def _cpu_while_cut_off(trial: Trial, rig: Rig) -> float:
    """Return the larger share of a core used against a server that hangs up, or that is down."""
    seconds = trial.size(full=5.0, short=1.0)

    def share() -> float:
        before = vitals(rig.pid).cpu_seconds
        time.sleep(seconds)
        return (vitals(rig.pid).cpu_seconds - before) / seconds

    rig.server.rcon_fault = lambda _: Fault(cut_at=5)
    rig.server.player("Steve").chat("!dbwapi status")
    hanging_up = share()
    rig.server.crash()
    most = max(hanging_up, share())
    check(most < _MOST_CPU, f"the daemon spins: {most:.0%} of a core while cut off")
    return most
