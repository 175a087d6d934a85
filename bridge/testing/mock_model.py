"""Answers chat requests with what a test has lined up."""

from collections import deque
from typing import Any

from aiohttp import web

from bridge.ai.tools import as_text


class MockModel:
    def __init__(self) -> None:
        self.answers: deque[object] = deque()
        self.requests: list[dict[str, Any]] = []

    async def respond(self, request: web.BaseRequest) -> web.Response:
        if request.method != "POST":  # For prices.
            return web.json_response({"data": []})
        self.requests.append(body := await request.json())
        answer = self.answers.popleft() if self.answers else body["messages"][-1]["content"]
        if answer is None:
            return web.json_response({"error": {"message": "The test has it down."}}, status=500)
        message = {"role": "assistant", "content": as_text(answer)}
        return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}]})
