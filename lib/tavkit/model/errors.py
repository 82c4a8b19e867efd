"""Why a call to a model failed, in dsh's codes, so that a channel's `retryableCodes` apply."""

import re
from typing import Any

from tavkit.base import jsonio
from tavkit.base.errors import TavError

_STATUS_CODES = {401: "AUTH", 402: "QUOTA", 403: "AUTH", 408: "TIMEOUT", 429: "RATE_LIMIT"}
_WRAPPERS = ("error", "message", "detail")
# A spent account also answers 429, and waiting does not mend it.
_SPENT = r"insufficient[ _-](quota|balance|credit)|(balance|credits?) (exhausted|depleted)"


class ModelError(TavError):
    """`retry_after` is the wait in seconds that the server asked for."""

    def __init__(
        self, code: str, cause: str, *, hint: str = "", retry_after: float | None = None
    ) -> None:
        super().__init__(cause, hint=hint)
        self.code, self.retry_after = code, retry_after


def refusal(status: int, body: Any) -> ModelError:
    """The error for an HTTP status and the JSON or text that came with it."""
    code = _STATUS_CODES.get(status, "SERVER" if status >= 500 else "INVALID_REQUEST")
    if code != "AUTH" and re.search(_SPENT, str(body), re.IGNORECASE):
        code = "QUOTA"
    while isinstance(body, dict) and (inner := next(filter(None, map(body.get, _WRAPPERS)), None)):
        body = inner
    detail = body if isinstance(body, str) else jsonio.dumps(body).decode()
    return ModelError(code, f"HTTP {status}: {detail}" if detail.strip() else f"HTTP {status}")
