"""A loopback server that speaks OpenAI's, Anthropic's and Mistral's protocols."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from anthropic import types as claude
from openai.types import responses
from openai.types.chat import ChatCompletion

CIPHERTEXT = "gAAAAABCIPHERTEXT"


@dataclass
class Say:
    """A reply, in any protocol."""

    text: str = ""
    thinking: str | None = None
    encrypted: bool = False
    cut_off: bool = False
    refused: bool = False
    finish_reason: str | None = ""
    """The service's own word for the ending, or None for no word, in place of the usual one."""
    details: list[dict] | None = None
    """OpenRouter's `reasoning_details`."""
    tokens: tuple[int, int] = (5, 5)
    """In and out, on the chat route."""
    reasoning_tokens: int | None = None
    """On the chat route."""
    refusal_reason: str | None = None
    """On Anthropic's route."""
    model: str | None = None
    """Another model that the service fell back on."""


@dataclass
class Fail:
    """An HTTP status, `dropped` or `overflow`."""

    how: int | str
    message: str = "The server failed."


def chat_reply(say, model):
    message = {"role": "assistant", "content": None if say.refused else say.text}
    message |= {"refusal": say.text} if say.refused else {}
    message |= {"reasoning_content": say.thinking} if say.thinking else {}
    message |= {"reasoning_details": say.details} if say.details else {}
    reply = ChatCompletion(
        id="chat",
        object="chat.completion",
        created=0,
        model=model,
        choices=[{"index": 0, "message": message, "finish_reason": "length" if say.cut_off else "stop"}],
        usage={
            "prompt_tokens": say.tokens[0],
            "completion_tokens": say.tokens[1],
            "total_tokens": sum(say.tokens),
            "completion_tokens_details": {"reasoning_tokens": say.reasoning_tokens},
        },
    )
    if say.finish_reason != "":
        reply.choices[0].finish_reason = say.finish_reason
    return reply


def responses_reply(say, model):
    items = []
    if say.thinking or say.encrypted:
        summary = [{"type": "summary_text", "text": say.thinking}] if say.thinking else []
        items.append(
            responses.ResponseReasoningItem(
                id="rs", type="reasoning", summary=summary, encrypted_content=CIPHERTEXT
            )
        )
    if say.text:
        part = (
            responses.ResponseOutputRefusal(type="refusal", refusal=say.text)
            if say.refused
            else responses.ResponseOutputText(type="output_text", text=say.text, annotations=[])
        )
        items.append(
            responses.ResponseOutputMessage(
                id="msg", type="message", role="assistant", status="completed", content=[part]
            )
        )
    return responses.Response(
        id="resp",
        object="response",
        created_at=0,
        model=model,
        output=items,
        status=say.finish_reason or ("incomplete" if say.cut_off else "completed"),
        incomplete_details={"reason": "max_output_tokens"} if say.cut_off else None,
        parallel_tool_calls=False,
        tool_choice="auto",
        tools=[],
    )


def claude_reply(say, model):
    blocks = []
    if say.thinking:
        blocks.append(claude.ThinkingBlock(type="thinking", thinking=say.thinking, signature=CIPHERTEXT))
    elif say.encrypted:
        blocks.append(claude.RedactedThinkingBlock(type="redacted_thinking", data=CIPHERTEXT))
    if say.text:
        blocks.append(claude.TextBlock(type="text", text=say.text))
    message = claude.Message(
        id="msg",
        type="message",
        role="assistant",
        model=model,
        content=blocks,
        stop_reason="refusal" if say.refused else "max_tokens" if say.cut_off else "end_turn",
        usage=claude.Usage(input_tokens=5, output_tokens=5),
    )
    if say.refusal_reason:
        message.stop_details = claude.RefusalStopDetails(
            type="refusal", category="bio", explanation=say.refusal_reason
        )
    if say.model:
        message.usage.iterations = [{"type": "fallback_message", "model": say.model}]
    return message


def claude_stream(message):
    opening = message.model_copy(update={"content": [], "stop_reason": None})
    events = [claude.RawMessageStartEvent(type="message_start", message=opening)]
    for index, block in enumerate(message.content):
        events.append(
            claude.RawContentBlockStartEvent(
                type="content_block_start", index=index, content_block=block.model_dump()
            )
        )
        events.append(claude.RawContentBlockStopEvent(type="content_block_stop", index=index))
    events.append(
        claude.RawMessageDeltaEvent(
            type="message_delta",
            delta={"stop_reason": message.stop_reason, "stop_details": message.stop_details},
            usage={"output_tokens": 5},
        )
    )
    events.append(claude.RawMessageStopEvent(type="message_stop"))
    return "".join(f"event: {event.type}\ndata: {event.model_dump_json()}\n\n" for event in events)


def conversation_reply(say, request):
    """Mistral's conversation route gives no reason: only the count of tokens shows a cut-off."""
    used = request["completion_args"]["max_tokens"] if say.cut_off else 5
    return {
        "object": "conversation.response",
        "conversation_id": "conv",
        "outputs": [{"object": "entry", "type": "message.output", "role": "assistant", "content": say.text}],
        "usage": {"prompt_tokens": 5, "completion_tokens": used, "total_tokens": 5 + used},
    }


def text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(
        text_of(part.get("content") or part.get("text") or part.get("output") or "") for part in content
    )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        route = self.path.split("?")[0].rsplit("/", 1)[-1]
        if route in ("count_tokens", "input_tokens"):
            return self.send(200, '{"input_tokens": 5}')
        if "prompt" in request:
            return self.complete(request)
        prompt = text_of(request.get("messages") or request.get("inputs") or request["input"])
        self.server.requests.append(request | {"prompt": prompt})
        outcome = self.server.script(request["model"], prompt)
        if isinstance(outcome, Fail):
            return self.fail(outcome, route)
        say = Say(outcome) if isinstance(outcome, str) else outcome
        if route == "conversations":
            return self.send(200, json.dumps(conversation_reply(say, request)))
        build = {"completions": chat_reply, "responses": responses_reply, "messages": claude_reply}[route]
        reply = build(say, say.model or request["model"])
        if route == "messages" and request.get("stream"):
            return self.send(200, claude_stream(reply), "text/event-stream")
        return self.send(200, json.dumps(reply.model_dump()))  # Pydantic will not write a lone surrogate.

    def complete(self, request):
        """A raw prompt, which the script gets as it was sent."""
        self.server.requests.append(request)
        outcome = self.server.script(request["model"], request["prompt"])
        if isinstance(outcome, Fail):
            return self.fail(outcome, "completions")
        choices = [{"index": 0, "text": outcome, "finish_reason": "stop"}]
        return self.send(200, json.dumps({"id": "raw", "model": request["model"], "choices": choices}))

    def fail(self, failure, route):
        how = failure.how
        if how == "dropped":
            self.close_connection = True
            return
        error = {"type": "api_error", "message": failure.message}
        if how == "overflow":
            message = (
                "prompt is too long: 9 tokens > 8 maximum" if route == "messages" else "Too many tokens: 120."
            )
            error = {"type": "invalid_request_error", "code": "context_length_exceeded", "message": message}
        self.send(400 if how == "overflow" else how, json.dumps({"type": "error", "error": error}))

    def send(self, status, body, kind="application/json"):
        data = body.encode()
        with suppress(ConnectionError):  # The client may have been killed.
            self.send_response(status)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(data)))
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def serve(script):
    """`script(model, prompt)` gives text, a Say or a Fail. The server has `url` and `requests`."""
    server = Server(("127.0.0.1", 0), Handler)
    server.script, server.requests, server.url = script, [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
