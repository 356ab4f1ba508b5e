"""Any OpenAI-compatible server, through the openai package."""

import json
import os
from typing import TYPE_CHECKING, Any, Self

from turnkeep.errors import InputError, ModelError
from turnkeep.messages import Json, well_formed
from turnkeep.models.address import is_loopback, is_openai_default, key_variable, read_base_url
from turnkeep.models.chat_model import Call, ChatModel
from turnkeep.models.faults import is_too_long, refusal
from turnkeep.models.local import LocalModel
from turnkeep.settings import Settings

if TYPE_CHECKING:
    import httpx2
    import openai

_CONNECT_SECONDS = 10.0
_LIMITS = ("max_tokens", "max_completion_tokens")
"""Servers that take only the first may ignore the second in silence, while those that take only the second say so."""
_OPTIONAL = ("stream_options", "temperature", "tool_choice")
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}
_refused: dict[tuple[str, str], frozenset[str]] = {}
"""The fields that each server and model has turned out not to take."""


class Endpoint(ChatModel):
    """`timeout` is the longest silence, in seconds. `window` sizes the chunks of a summary; replies ignore it."""

    def __init__(
        self, base_url: str, model: str, key: str | None = None, *, timeout: float = 120.0, window: int = 8000
    ) -> None:
        self._url = read_base_url(base_url)
        self.base_url, self.name = self._url.geturl(), model.strip()
        self._key = (key or "").strip() or os.environ.get(key_variable(base_url) or "", "").strip()
        self._timeout, self._window = timeout, window
        if not self.name:
            raise InputError("Name the model that the endpoint should use.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("The key holds a character that no key has. Paste it again.")

    @property
    def window(self) -> int:
        return self._window

    def sibling(self, name: str) -> Self:
        return type(self)(self.base_url, name, self._key, timeout=self._timeout, window=self._window)

    def fit(self, settings: Settings) -> Settings:
        """Turns with the local model leave its tokenizer in a session's settings, where it suits no other model."""
        left_behind = settings.tokenizer == LocalModel().name != self.name
        return settings.change({"tokenizer": Settings().tokenizer}) if left_behind else settings

    def _produce(self, call: Call) -> None:
        """Errors are raised without their origin, which holds the request's headers."""
        import httpx2
        import openai

        host = self._url.netloc
        try:
            with self._client() as client, self._open(client, call) as stream:
                self._read(stream, call)
            return
        except openai.APIStatusError as error:
            fault = refusal(host, error.status_code, error.response.text, [self._key])
        except (openai.APITimeoutError, httpx2.TimeoutException):
            fault = ModelError(f"{host} timed out: it sent nothing for {self._timeout:g} seconds, or never connected.")
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            if isinstance(error.__cause__, httpx2.ConnectError):
                fault = ModelError(f"Cannot connect to {host}. Check the base URL, and that the server is running.")
            else:
                fault = ModelError(f"The connection to {host} broke off before the reply's end.")
        except openai.APIError as error:
            fault = refusal(host, 200, json.dumps(error.body, ensure_ascii=False), [self._key])
        except ValueError:
            fault = ModelError(f"{host} sent something that is not valid JSON.")
        raise fault

    def _client(self) -> "openai.OpenAI":
        import httpx2
        import openai

        http = httpx2.Client(trust_env=not is_loopback(self._url.hostname), event_hooks={"request": [self._sign]})
        timeout = httpx2.Timeout(self._timeout, connect=min(self._timeout, _CONNECT_SECONDS))
        return openai.OpenAI(base_url=self.base_url, api_key="unused", timeout=timeout, max_retries=0, http_client=http)

    def _sign(self, request: "httpx2.Request") -> None:
        """The openai package adds an organisation, a project and headers from the environment, whatever the host."""
        if not is_openai_default(self._url):
            for name in request.headers.keys() - _PLAIN_HEADERS:
                del request.headers[name]
        request.headers.pop("authorization", None)
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _open(self, client: "openai.OpenAI", call: Call) -> Any:
        """Send the request, and send it again without each field that the server refuses."""
        import openai

        refused = _refused.get((self.base_url, self.name), frozenset())
        guessed_after: openai.APIStatusError | None = None
        swappable: tuple[str, ...] = _LIMITS
        while True:
            body = self._body(call, refused)
            try:
                stream = client.chat.completions.create(**body)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                said = error.response.text
                named = [field for field in (*swappable, *_OPTIONAL) if field in body and field in said]
                if is_too_long(error.status_code, said) or not (named or swappable):
                    raise (guessed_after or error) from None
                guessed_after = guessed_after if named else error
                if named and named[0] in _OPTIONAL:
                    refused |= {named[0]}
                else:
                    refused, swappable = refused ^ {_LIMITS[0]}, ()
            else:
                _refused[self.base_url, self.name] = refused
                return stream

    def _body(self, call: Call, refused: frozenset[str]) -> Json:
        body = {**call.request, "model": self.name, "stream": True, "stream_options": {"include_usage": True}}
        body[_LIMITS[1] if _LIMITS[0] in refused else _LIMITS[0]] = call.max_tokens
        if call.temperature is not None:
            body["temperature"] = call.temperature
        kept = {field: value for field, value in body.items() if field not in refused}
        return dict(json.loads(well_formed(json.dumps(kept, ensure_ascii=False))))

    def _read(self, stream: Any, call: Call) -> None:
        kind = stream.response.headers.get("content-type", "")
        if "html" in kind:
            raise ModelError(f"{self._url.netloc} answered with a web page. Check that the base URL ends in /v1.")
        if kind.startswith("application/json"):
            whole = json.loads(stream.response.read())
            if not isinstance(whole, dict) or not whole.get("choices"):
                raise refusal(self._url.netloc, 200, stream.response.text, [self._key])
            call.emit(whole)
            return
        for chunk in stream:
            if call.abandoned.is_set():
                return
            call.emit(chunk)
