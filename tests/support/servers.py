"""OpenAI-compatible servers on loopback: a real one with a small model, and one that follows a script."""

import contextlib
import json
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


@contextlib.contextmanager
def listening(command, port, **options):
    """A process that is running, from when it accepts connections on the port."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)

        def accepts():
            if process.poll() is not None:
                log.seek(0)
                raise AssertionError(f"{command} ended:\n{log.read().decode(errors='replace')}")
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_for(accepts, 300)
            yield process
        finally:
            process.kill()
            process.wait()


@contextlib.contextmanager
def real_server():
    """`transformers serve` with SMALL_MODEL. Yields its base URL."""
    port = free_port()
    program = Path(sys.executable).with_name("transformers")
    with listening(
        [program, "serve", SMALL_MODEL, "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"], port
    ):
        yield f"http://127.0.0.1:{port}/v1"


@dataclass
class Raw:
    """An answer, byte for byte. A piece that is a `threading.Event` is waited for; `cut` drops the connection."""

    pieces: list
    status: int = 200
    content_type: str = "application/json"
    headers: dict = field(default_factory=dict)
    cut: bool = False


@dataclass
class Say:
    """A proper reply, streamed if the request asks for that. `calls` are (name, arguments as JSON text)."""

    text: str = ""
    calls: tuple = ()
    finish_reason: str | None = None
    prompt_tokens: int = 11
    hold: threading.Event | None = None
    """A stream waits for this after its first word."""

    def raw(self, request):
        calls = [
            {"index": index, "id": f"call_{index}", "type": "function", "function": {"name": name, "arguments": text}}
            for index, (name, text) in enumerate(self.calls)
        ]
        reason = self.finish_reason or ("tool_calls" if calls else "stop")
        usage = {"prompt_tokens": self.prompt_tokens, "completion_tokens": 5, "total_tokens": self.prompt_tokens + 5}
        if not request.get("stream"):
            message = {"role": "assistant", "content": self.text or None, **({"tool_calls": calls} if calls else {})}
            choice = {"index": 0, "message": message, "finish_reason": reason}
            return Raw([json.dumps(_envelope("chat.completion", [choice]) | {"usage": usage}).encode()])
        first, *rest = self.text.split(" ")
        pieces = [chunk({"role": "assistant", "content": first}), *([self.hold] if self.hold else [])]
        pieces += [chunk({"content": f" {word}"}) for word in rest] + [chunk({"tool_calls": [call]}) for call in calls]
        pieces += [chunk({}, reason), event(_envelope("chat.completion.chunk", []) | {"usage": usage})]
        return Raw([*pieces, b"data: [DONE]\n\n"], content_type="text/event-stream")


def _envelope(kind, choices):
    return {"id": "chatcmpl-1", "object": kind, "created": 1767225600, "model": "scripted", "choices": choices}


def event(data):
    return f"data: {json.dumps(data)}\n\n".encode()


def chunk(delta, finish_reason=None):
    return event(_envelope("chat.completion.chunk", [{"index": 0, "delta": delta, "finish_reason": finish_reason}]))


def refuse(status, message="No.", code=None):
    return Raw([json.dumps({"error": {"message": message, "code": code}}).encode()], status)


def too_long():
    return refuse(400, "This model's maximum context length is 4096 tokens.", "context_length_exceeded")


def web_page():
    return Raw([b"<!doctype html><title>Sign in</title>"], content_type="text/html")


def cut_stream(*, cleanly=True):
    return Raw([chunk({"content": "Half a"})], content_type="text/event-stream", cut=not cleanly)


def silence():
    return Raw([threading.Event()], content_type="text/event-stream")


def echo(request):
    return Say(f"You said: {request['messages'][-1]['content'][-200:]}")


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class ScriptedServer(ThreadingHTTPServer):
    """A context manager. Each request takes the next answer of `script`, and then `default`.

    An answer is a text, a `Say`, a `Raw`, or a function from the request's JSON to one of those.
    """

    request_queue_size = 256

    def __init__(self, *script, default=echo):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.default = deque(script), default
        self.seen = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)

    def answer(self, seen):
        self.seen.append(seen)
        answer = self.script.popleft() if self.script else self.default
        answer = answer(seen.json) if callable(answer) else answer
        answer = Say(answer) if isinstance(answer, str) else answer
        return answer.raw(seen.json) if isinstance(answer, Say) else answer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        length = int(self.headers.get("content-length", 0))
        if len(body := self.rfile.read(length)) < length:
            raise ConnectionAbortedError
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.server.answer(Seen(self.command, self.path, headers, body))
        streamed = raw.cut or "event-stream" in raw.content_type
        size = sum(len(piece) for piece in raw.pieces if isinstance(piece, bytes))
        framing = {"transfer-encoding": "chunked"} if streamed else {"content-length": size}
        self.send_response(raw.status)
        for name, value in {"content-type": raw.content_type, **framing, **raw.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in raw.pieces if raw.cut else [*raw.pieces, b""]:
            if isinstance(piece, bytes):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece) if streamed else piece)
            else:
                while not (piece.wait(0.05) or self.server.closing.is_set()):
                    pass
        self.close_connection = raw.cut

    do_GET = do_POST = do_DELETE = respond

    def log_message(self, *_):
        pass
