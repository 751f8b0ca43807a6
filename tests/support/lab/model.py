"""A model's service on loopback, which answers as a script says and keeps every request."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.lab.protocols import BY_PATH, Refusal, Reply

_RESULTS = ("tool_result", "function_call_output", "custom_tool_call_output")


def _within(value):
    """The value and all that it holds, at any depth."""
    yield value
    if isinstance(value, (list, dict)):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _within(each)


def _text(value):
    return "\n".join(each for each in _within(value) if isinstance(each, str))


class Request:
    """`text` is all that the model is told, and `results` what its calls returned."""

    def __init__(self, path, body):
        turns = body.get("messages") or body.get("input") or body.get("contents") or []
        objects = [each for each in _within(turns) if isinstance(each, dict)]
        self.model = body.get("model") or path
        self.is_streamed = bool(body.get("stream")) or "stream" in path
        self.text = _text([body.get("system"), body.get("instructions"), body.get("systemInstruction"), turns])
        # A CLI also asks for titles and summaries, but offers no tools then.
        self.is_turn = "name" in json.dumps([body.get("tools"), *(each.get("tools") for each in objects)])
        self.results = [
            _text(each)
            for each in objects
            if "functionResponse" in each or each.get("role") == "tool" or each.get("type") in _RESULTS
        ]


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.turns = []
        self.script = lambda request: Reply("OK")
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(404, {})

    do_HEAD = do_GET

    def do_POST(self):
        body, path = self.rfile.read(int(self.headers.get("content-length") or 0)), self.path.partition("?")[0]
        if path.endswith(("count_tokens", ":countTokens")):
            return self._send(200, {"input_tokens": 100, "totalTokens": 100})
        protocol = next((protocol for ending, protocol in BY_PATH.items() if path.endswith(ending)), None)
        if not protocol:
            return self._send(404, {})
        request = Request(path, json.loads(body))
        if request.is_turn:
            self.server.turns.append(request)
        reply = self.server.script(request)
        if isinstance(reply, Refusal):
            return self._send(reply.status, reply.body, reply.headers)
        return self._send(200, protocol(reply, request))

    def _send(self, status, content, headers=None):
        is_stream = isinstance(content, list)
        data = ("".join(map(_event, content)) if is_stream else json.dumps(content)).encode()
        kind = "text/event-stream" if is_stream else "application/json"
        with contextlib.suppress(OSError):  # the CLI may have been ended
            self.send_response(status)
            for name, value in {"content-type": kind, "content-length": len(data), **(headers or {})}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)


def _event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
