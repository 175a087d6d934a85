import asyncio

from bridge.common.errors import BridgeError
from bridge.common.tasks import Tasks
from bridge.events import ConfigChanged, EventBus, ModelDisabled


def fail(event):
    raise BridgeError("It broke.")


async def test_a_listener_hears_its_own_kind_until_it_unsubscribes():
    bus, heard = EventBus(Tasks()), []
    unsubscribe = bus.on(ModelDisabled, heard.append)

    bus.emit(ConfigChanged())
    bus.emit(ModelDisabled("a.m", "bad key"))
    unsubscribe()
    bus.emit(ModelDisabled("b.m", "bad key"))

    assert heard == [("a.m", "bad key")]


async def test_a_listener_that_fails_or_waits_holds_up_no_other(caplog):
    tasks, heard = Tasks(), []
    bus = EventBus(tasks)
    for listener in (fail, lambda _: asyncio.Event().wait(), heard.append):
        bus.on(ConfigChanged, listener)

    bus.emit(ConfigChanged())

    assert (len(heard), caplog.messages) == (1, ["It broke."])
    await asyncio.sleep(0)
    await tasks.cancel()


async def test_an_event_that_is_waited_for_goes_in_order_past_a_failure(caplog):
    bus, heard = EventBus(Tasks()), []

    async def slow(event):
        await asyncio.sleep(0)
        heard.append("first")

    for listener in (slow, fail, lambda _: heard.append("second")):
        bus.on(ConfigChanged, listener)

    await bus.emit_and_wait(ConfigChanged())

    assert (heard, caplog.messages) == (["first", "second"], ["It broke."])
