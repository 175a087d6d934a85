"""An OpenAI-style provider on a loopback socket, which a test tells how to behave."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.ports import free_port


@dataclass
class Received:
    path: str
    headers: dict
    body: dict

    @property
    def last_text(self):
        return self.body["messages"][-1]["content"]

    @property
    def prompt(self):
        """The system prompt and the last message, which hold the facts between them."""
        return f"{self.body['messages'][0]['content']}\n\n{self.last_text}"


def completion(text=None, *, calls=(), tokens=10):
    """Return a 200 with this text, or with these `(name, arguments)` tool calls."""
    message = {"role": "assistant", "content": text}
    if calls:
        message["tool_calls"] = [
            {
                "id": f"c{n}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(args)},
            }
            for n, (name, args) in enumerate(calls)
        ]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": tokens - 1, "completion_tokens": 1, "total_tokens": tokens}
    return 200, {}, {"choices": [choice], "usage": usage}


def event(finish=None, usage=None, **delta):
    chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": usage}
    return b"data: %b\n\n" % json.dumps(chunk).encode()


def streamed(*steps, finish="stop", tokens=10):
    """Return a streamed 200. A step is some text, an event's bytes, or something to call, such as
    a wait. With no `finish` the stream breaks off."""

    def events():
        yield event(role="assistant")
        for step in steps:
            if callable(step):
                step()
            else:
                yield event(content=step) if isinstance(step, str) else step
        if finish:
            yield event(finish, completion(tokens=tokens)[2]["usage"]) + b"data: [DONE]\n\n"

    return 200, {"content-type": "text/event-stream"}, events()


def failure(status, message="Something went wrong", **headers):
    named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return status, named, {"error": {"message": message}}


def dead_url():
    """Return a provider's URL at which nothing listens, now or later."""
    return f"http://127.0.0.1:{free_port()}/v1"


class MockProvider:
    """`behaviour` takes a Received and returns `(status, headers, body)`. A body is JSON, bytes,
    or an iterator of bytes to be sent one after another."""

    def __init__(self, tls=None):
        self.requests = []
        self.behaviour = lambda request: completion(f"You said: {request.last_text}")
        self._is_open = threading.Event()
        self._is_open.set()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def replies(self, *replies):
        """Give these replies in turn, and the last from then on. A string is an answer."""
        left = [completion(reply) if isinstance(reply, str) else reply for reply in replies]
        self.behaviour = lambda _: left.pop(0) if len(left) > 1 else left[0]

    def hold(self):
        """Take requests, but answer none until `release`."""
        self._is_open.clear()

    def release(self):
        self._is_open.set()

    def close(self):
        self.release()
        self._server.shutdown()
        self._server.server_close()

    def respond(self, request):
        self.requests.append(request)
        self._is_open.wait()
        return self.behaviour(request)


class MockWebhook(MockProvider):
    """Refuses what Discord would."""

    TOKEN = "Zx9-planted-webhook-token-0123456789"

    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}/api/webhooks/1/{self.TOKEN}"
        self.taken = []
        self.behaviour = self.take

    @property
    def events(self):
        return [body["event"] for body in self.taken]

    def take(self, request):
        if not (request.path.endswith(self.TOKEN) and 0 < len(request.body["content"]) <= 2000):
            return 400, {}, {"code": 50035}
        self.taken.append(request.body)
        return 204, {}, b""


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """A client that hangs up is what several tests are about."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        received = Received(self.path, headers, json.loads(data or "{}"))
        status, reply_headers, body = self.server.mock.respond(received)
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
        is_whole = isinstance(body, bytes)
        framing = {"Content-Length": len(body)} if is_whole else {"Connection": "close"}
        self.close_connection = not is_whole
        all_headers = {"content-type": "application/json", **reply_headers, **framing}
        head = f"HTTP/1.1 {status} -\r\n" + "".join(f"{k}: {v}\r\n" for k, v in all_headers.items())
        self.wfile.write(f"{head}\r\n".encode() + (body if is_whole else b""))
        for piece in () if is_whole else body:
            self.wfile.write(piece)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass
