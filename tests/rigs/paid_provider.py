"""A provider that keeps the real bill, to compare with what the bridge has charged."""

import json
import time

from tests.harness import KEY
from tests.mock_provider import completion, event

PRICE = {"input": 3, "output": 15}

_BYTES_PER_TOKEN = 4


def paid_key(url, budget, models=("m",), **entry):
    """Return a key name's entry with this monthly budget, and models at `PRICE`."""
    entries = [{"name": name, "price": PRICE, **entry} for name in models]
    return {"apiUrl": url, "apiKey": KEY, "monthlyBudgetUsd": budget, "models": entries}


class PaidModel:
    """A mock's behaviour that bills the prompt, and each token as it is sent.

    Its answers have `tokens` tokens and take `seconds`. The first comes after a tenth of that.
    Call it for a simulated provider, and call `in_real_time` for one on a socket.
    """

    def __init__(
        self,
        tokens=100,
        seconds=0.0,
        *,
        streams=True,
        keeps_to_cap=True,
        token="Fine ",
        tokens_per_event=1,
    ):
        self.tokens, self.seconds, self.token = tokens, seconds, token
        self._streams, self._keeps_to_cap = streams, keeps_to_cap
        self._tokens_per_event = tokens_per_event
        self._bills = []

    @property
    def usd(self):
        return sum(self._bills) / 1e6

    def __call__(self, request):
        return 200, {}, self._pieces(request.body)

    def in_real_time(self, request):
        def paced():
            for piece in self._pieces(request.body):
                if isinstance(piece, bytes):
                    yield piece
                else:
                    time.sleep(piece)

        if request.body.get("stream") and self._streams:
            return 200, {"content-type": "text/event-stream"}, paced()
        return 200, {}, b"".join(paced())

    def _pieces(self, body):
        """Yield a reply's bytes, and the seconds to pause between them."""
        prompt = len(json.dumps(body["messages"])) // _BYTES_PER_TOKEN
        cap = body.get("max_tokens", self.tokens) if self._keeps_to_cap else self.tokens
        length, choices = min(self.tokens, cap), body.get("n", 1)
        finish = "stop" if length == self.tokens else "length"
        usage = {"prompt_tokens": prompt, "completion_tokens": length * choices}
        self._bills.append(prompt * PRICE["input"])
        if not (body.get("stream") and self._streams):
            self._bills.append(length * choices * PRICE["output"])
            yield self.seconds
            reply = completion(self.token * length)[2] | {"usage": usage}
            reply["choices"][0]["finish_reason"] = finish
            yield json.dumps(reply).encode()
            return
        yield self.seconds / 10
        for start in range(0, length, self._tokens_per_event):
            count = min(self._tokens_per_event, length - start)
            for index in range(choices):
                self._bills.append(count * PRICE["output"])
                text = "Other " * count if index else self.token * count
                chunk = {"choices": [{"index": index, "delta": {"content": text}}]}
                yield b"data: %b\n\n" % json.dumps(chunk).encode()
            yield 0.9 * self.seconds * count / self.tokens
        yield event(finish, usage) + b"data: [DONE]\n\n"
