"""A mock AI provider, for testing plugins."""

from collections import deque
from typing import Any

from aiohttp import web

from bridge.ai.tools import as_text


class MockModel:
    """Answers chat requests from a test's queue of answers, and records each request."""

    def __init__(self) -> None:
        self.answers: deque[object] = deque()
        self.requests: list[dict[str, Any]] = []

    async def respond(self, request: web.BaseRequest) -> web.Response:
        """Send the next queued answer, or else echo the question. A queued None gives a 500."""
        if request.method != "POST":  # The bridge is asking for the list of prices.
            return web.json_response({"data": []})
        body = await request.json()
        self.requests.append(body)
        answer = self.answers.popleft() if self.answers else body["messages"][-1]["content"]
        if answer is None:
            return web.json_response(
                {"error": {"message": "The test asked for an outage."}}, status=500
            )
        message = {"role": "assistant", "content": as_text(answer)}
        return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}]})
