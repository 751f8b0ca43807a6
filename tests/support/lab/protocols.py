"""A reply in each service's format. A list is a stream of events."""

import itertools
import json
from dataclasses import dataclass, field

TOKENS_IN, TOKENS_OUT = 1000, 50
TOKENS = TOKENS_IN + TOKENS_OUT
_numbers = itertools.count(1)


@dataclass
class Reply:
    """Words, or a call of a tool. `arguments` are text for a tool that takes no JSON."""

    text: str = ""
    tool: str = ""
    arguments: object = None
    namespace: str = ""


@dataclass
class Refusal:
    status: int
    body: dict
    headers: dict = field(default_factory=dict)


def anthropic(reply, request):
    number = next(_numbers)
    if reply.tool:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": reply.tool, "input": reply.arguments}
        empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block = {"type": "text", "text": reply.text}
        empty, delta = {"text": ""}, {"type": "text_delta", "text": reply.text}
    stop = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request.model, "usage": usage}
    if not request.is_streamed:
        return {**message, **stop, "content": [block]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": {**block, **empty}},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": TOKENS_OUT}},
        {"type": "message_stop"},
    ]


def openai_responses(reply, request):
    number = next(_numbers)
    if reply.tool:
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": reply.tool, "input": reply.arguments}
        item["namespace"] = reply.namespace
    else:
        content = [{"type": "output_text", "text": reply.text}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def openai_chat(reply, request):
    number = next(_numbers)
    message = {"role": "assistant", "content": reply.text or None}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        message["tool_calls"] = [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
    head = {"id": f"chat_{number}", "created": 1, "model": request.model, "object": "chat.completion.chunk"}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT, "total_tokens": TOKENS}
    stop = {"index": 0, "finish_reason": "tool_calls" if reply.tool else "stop"}
    if not request.is_streamed:
        return {**head, "object": "chat.completion", "usage": usage, "choices": [{**stop, "message": message}]}
    return [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "usage": usage, "choices": [{**stop, "delta": {}}]},
        "[DONE]",
    ]


def gemini(reply, request):
    def chunk(part, **more):
        usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT, "totalTokenCount": TOKENS}
        candidate = {"content": {"role": "model", "parts": [part]}, "index": 0, **more}
        return {"candidates": [candidate], "usageMetadata": usage}

    if reply.tool:
        whole = chunk({"functionCall": {"name": reply.tool, "args": reply.arguments}}, finishReason="STOP")
        return [whole] if request.is_streamed else whole
    if not request.is_streamed:
        return chunk({"text": reply.text}, finishReason="STOP")
    # In two pieces, so that the last line has to be joined.
    return [chunk({"text": reply.text[:-3]}), chunk({"text": reply.text[-3:]}, finishReason="STOP")]


BY_PATH = {
    "/messages": anthropic,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
}
