"""JSON-RPC 2.0, a line at a time. Whatever a line holds, the next one is served."""

from __future__ import annotations

import json
from collections.abc import Callable

from assist.errors import describe
from assist.hints import Any
from assist.system.files import MIB

Object = dict[str, Any]
Dispatch = Callable[[str, Object], Object]

LONGEST_LINE = MIB

NOT_JSON = -32700
INVALID_REQUEST = -32600
NO_SUCH_METHOD = -32601
INVALID_PARAMS = -32602
INTERNAL = -32603


class Fault(Exception):
    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self._error = {"code": code, "message": message, **({} if data is None else {"data": data})}

    def response(self, request_id: object = None) -> Object:
        """Unlike JSON-RPC, MCP's schema has no null id: one that cannot be read is left out."""
        return {"jsonrpc": "2.0", **({} if request_id is None else {"id": request_id}), "error": self._error}


def whole(value: object) -> object:
    """JSON Schema counts 5.0 as an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def reply(line: bytes, dispatch: Dispatch) -> bytes:
    """The line to send back, or b"" if none is due."""
    response = _respond_to_line(line, dispatch)
    return json.dumps(response, ensure_ascii=False).encode(errors="replace") + b"\n" if response else b""


def _respond_to_line(line: bytes, dispatch: Dispatch) -> Object | list[Object] | None:
    if len(line) > LONGEST_LINE:
        return Fault(INVALID_REQUEST, "the line is longer than 1 MiB").response()
    if not line.strip():
        return None
    try:
        message = json.loads(line.decode())
    except (ValueError, RecursionError) as error:
        return Fault(NOT_JSON, f"the line is not JSON in UTF-8: {error}").response()
    if isinstance(message, list) and message:  # a batch, which 2025-03-26 allows
        return [response for each in message if (response := _respond(each, dispatch))]
    return _respond(message, dispatch)


def _respond(message: object, dispatch: Dispatch) -> Object | None:
    if not isinstance(message, dict):
        return Fault(INVALID_REQUEST, "a request must be an object").response()
    method, request_id, params = message.get("method"), whole(message.get("id")), message.get("params")
    is_notification = isinstance(method, str) and "id" not in message
    is_response = method is None and ("result" in message or "error" in message)
    if is_notification or is_response:
        return None
    if type(request_id) not in (str, int):
        return Fault(INVALID_REQUEST, "id must be a string or a whole number").response()
    try:
        if message.get("jsonrpc") != "2.0" or not isinstance(method, str):
            raise Fault(INVALID_REQUEST, 'a request must have "jsonrpc": "2.0" and a method')
        if params is not None and not isinstance(params, dict):
            raise Fault(INVALID_PARAMS, "params must be an object")
        return {"jsonrpc": "2.0", "id": request_id, "result": dispatch(method, params or {})}
    except Fault as fault:
        return fault.response(request_id)
    except Exception as error:
        return Fault(INTERNAL, describe(error)).response(request_id)
