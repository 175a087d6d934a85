"""The messages that one player has been sent, for a test to wait on."""

import re
import threading

from .message import Message


class Inbox:
    set_aside: re.Pattern[str] | None = None
    """What matches goes to `aside`, where no wait stumbles on it."""

    def __init__(self, owner: str) -> None:
        self.messages: list[Message] = []
        self.aside: list[Message] = []
        self._owner = owner
        self._consumed = 0
        self._arrival = threading.Condition()

    def add(self, message: Message) -> None:
        with self._arrival:
            is_aside = self.set_aside and self.set_aside.search(message.text)
            (self.aside if is_aside else self.messages).append(message)
            self._arrival.notify_all()

    def wait_for(self, wanted: str | re.Pattern[str], timeout: float) -> Message:
        __tracebackhide__ = True

        def take_match() -> Message | None:
            for index in range(self._consumed, len(self.messages)):
                text = self.messages[index].text
                if wanted in text if isinstance(wanted, str) else wanted.search(text):
                    self._consumed = index + 1
                    return self.messages[index]
            return None

        with self._arrival:
            if message := self._arrival.wait_for(take_match, timeout):
                return message
            arrived = "".join(
                f"\n  {message.text!r}{' (already consumed)' if index < self._consumed else ''}"
                for index, message in enumerate(self.messages)
            )
        raise AssertionError(
            f"{self._owner} got no message matching {wanted!r} within {timeout} s. "
            f"What did arrive:{arrived or ' nothing'}"
        )
