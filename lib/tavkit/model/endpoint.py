"""One POST to an OpenAI-compatible server. Whatever goes wrong is a `ModelError` without the key.

Redirects are not followed, so the key goes to the configured host and to no other.
"""

import socket
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

import httpx

from tavkit import __version__
from tavkit.base import jsonio, limits
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.base.text import one_line
from tavkit.model.errors import ModelError, refusal

DONE = object()  # The event that closes a stream.
_MESSAGE_WIDTH = 400
_SHORTEST_SECRET = 4  # Hiding a stand-in key such as "x" would garble the message.


class Endpoint:
    def __init__(
        self,
        base_url: str,
        key: str | None = None,
        headers: Mapping[str, str] | None = None,
        idle_seconds: float | None = None,
    ) -> None:
        try:
            self.url = httpx.URL(base_url)
        except (httpx.InvalidURL, UnicodeError):
            self.url = httpx.URL()
        if self.url.scheme not in ("http", "https") or not self.url.host:
            raise TavError("the base URL must be of the form https://host/path")
        self.idle_seconds = idle_seconds or limits.MODEL_IDLE_SECONDS
        given = ({"Authorization": f"Bearer {key}"} if key else {}) | dict(headers or {})
        if not all(part.isascii() and part.isprintable() for row in given.items() for part in row):
            raise TavError("the key or a header holds a character that HTTP cannot carry")
        self.headers = httpx.Headers({"User-Agent": f"tavkit/{__version__}"})
        self.headers.update({name: value.strip() for name, value in given.items()})
        self.headers["Content-Type"] = "application/json"
        words = [key or "", self.url.password, *self.url.params.values()]
        self._secrets = words + [value.strip().rpartition(" ")[2] for value in given.values()]

    def post(self, path: str, body: Json, deadline: float | None) -> Generator[Any, None, None]:
        """Yield the JSON of each event of a stream, or of the one document that came instead."""
        url = self.url.copy_with(path=self.url.path.rstrip("/") + path)
        wait = self.idle_seconds if deadline is None else min(self.idle_seconds, _left(deadline))
        timeout = httpx.Timeout(wait, connect=min(wait, limits.CONNECT_SECONDS))
        try:
            with (
                self._client.stream(
                    "POST", url, content=jsonio.dumps(body), timeout=timeout
                ) as response,
                _ending_at(deadline, response),
            ):
                if not response.is_success:
                    raise _refusal(response)
                yield from _events(_bounded(response.iter_bytes()))
        except httpx.RequestError as error:
            _left(deadline)
            if isinstance(error, httpx.TimeoutException):
                raise ModelError("TIMEOUT", f"{url.netloc.decode()} timed out") from None
            cause = f"the connection to {url.netloc.decode()} failed: {error}"
            raise ModelError("TRANSPORT", cause) from None
        _left(deadline)

    @contextmanager
    def discreet(self, label: str) -> Iterator[None]:
        """Make the block's errors fit to show. Servers like to quote the key that they refuse."""
        try:
            yield
        except ModelError as error:
            for secret in sorted(self._secrets, key=len, reverse=True):
                if len(secret) >= _SHORTEST_SECRET:
                    error.cause = error.cause.replace(secret, "[key]")
            error.cause = one_line(error.cause, _MESSAGE_WIDTH).rstrip(".")
            error.args, error.file = (error.cause,), label
            raise

    @cached_property
    def _client(self) -> httpx.Client:
        # A server on this machine needs no proxy, nor the slow loading of certificates.
        local = self.url.scheme == "http" and self.url.host in ("localhost", "127.0.0.1", "::1")
        # Each call has its own connection, so a client holds nothing that needs closing.
        pool = httpx.Limits(max_keepalive_connections=0)
        try:
            return httpx.Client(
                headers=self.headers, trust_env=not local, verify=not local, limits=pool
            )
        except (ImportError, ValueError, httpx.InvalidURL):
            hint = "Set HTTPS_PROXY to an http:// proxy, and unset ALL_PROXY"
            raise TavError("the proxy in the environment cannot be used", hint=hint) from None


def _left(deadline: float | None) -> float:
    """The seconds that remain, which must be more than none."""
    left = float("inf") if deadline is None else deadline - time.monotonic()
    if not left > 0:
        raise ModelError("DEADLINE", "no whole answer in the time allowed")
    return left


@contextmanager
def _ending_at(deadline: float | None, response: httpx.Response) -> Iterator[None]:
    """Hang up at the deadline: time-outs alone would let a slow drip go on for ever."""
    if deadline is None:
        yield
        return

    def hang_up() -> None:
        with suppress(OSError):
            response.extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RD)

    timer = threading.Timer(min(_left(deadline), threading.TIMEOUT_MAX), hang_up)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _bounded(blocks: Iterable[bytes]) -> Iterator[bytes]:
    size = 0
    for block in blocks:
        if (size := size + len(block)) > limits.DOCUMENT_BYTES:
            megabytes = limits.DOCUMENT_BYTES // limits.MB
            raise ModelError("CUT_OFF", f"the answer is larger than the limit of {megabytes} MB")
        yield block


def _lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """httpx's own lines also end at U+2028, which a model may write."""
    begun: list[bytes] = []
    for block in blocks:
        *ended, rest = block.split(b"\n")
        for line in ended:
            yield b"".join([*begun, line]).rstrip(b"\r")
            begun = []
        begun.append(rest)
    yield b"".join(begun)


def _events(blocks: Iterable[bytes]) -> Iterator[Any]:
    data, document = b"", []
    for line in _lines(blocks):
        line = line.removeprefix(b"\xef\xbb\xbf")
        if line.startswith(b"data:"):
            data += line[5:]
            if data.strip() == b"[DONE]":
                yield DONE
                return
            # An event may span lines, and some servers leave out the blank line that ends it.
            try:
                event = jsonio.loads_fast(data)
            except TavError:
                continue
            data = b""
            yield event
        elif line and not line.startswith((b":", b"event:", b"id:", b"retry:")):
            document.append(line)
        elif not line and data.strip():
            break
    if data.strip():
        raise ModelError("TRANSPORT", "the stream holds a broken event")
    if document:
        if isinstance(value := _json_or_text(b"\n".join(document)), str):
            cause = f"the answer is not JSON: {value}"
            raise ModelError("INVALID_REQUEST", cause, hint="Check the base URL")
        yield value


def _json_or_text(data: bytes) -> Any:
    try:
        return jsonio.loads_fast(data)
    except TavError:
        return data.decode(errors="replace")


def _refusal(response: httpx.Response) -> ModelError:
    body = b""
    with suppress(httpx.RequestError):  # The status says enough.
        body = b"".join(_bounded(response.iter_bytes()))
    error = refusal(response.status_code, _json_or_text(body))
    error.retry_after = _seconds(response.headers.get("Retry-After", ""))
    if response.is_redirect or response.status_code == httpx.codes.NOT_FOUND:
        error.hint = "Check the model's name and the base URL, which often ends in /v1"
    return error


def _seconds(retry_after: str) -> float | None:
    """The header is a number of seconds or a date."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
