"""A channel's `retryPolicy`: what it is called, how it is set, and how long each wait is."""

from typing import Any

from tavkit.base.jsonio import Json
from tavkit.prefs.channels import mapping

DEFAULT_RETRIES = 5
DEFAULT_BACKOFF = {"initialDelayMs": 500, "maxDelayMs": 10_000, "jitterRatio": 0.1}
PASSING_FAULTS = ("EMPTY_RESPONSE", "RATE_LIMIT", "SERVER", "TIMEOUT", "TRANSPORT")

Retries = int | str  # A count, "default" or "unlimited".


def describe(policy: Json) -> Any:
    """The `Retries` of a policy. None if its count is computed by dsh, or is no number."""
    if policy.get("mode") == "always":
        return "unlimited"
    count = policy.get("maxRetries")
    return "default" if count is None else count if type(count) in (int, float) else None


def with_retries(policy: Json, retries: Retries) -> Json:
    """The policy with another number of retries, and its backoff and codes as they were."""
    count = {"maxRetries": retries} if isinstance(retries, int) else {}
    rest = {key: value for key, value in policy.items() if key not in ("mode", "maxRetries")}
    return {"mode": "always" if retries == "unlimited" else "normal", **count, **rest}


def allows(policy: Json, code: str, retry: int) -> bool:
    """Whether a fault earns retry number `retry`, counted from 1.

    Under `always` dsh retries even a wrong key. We do not, since it would never end.
    """
    retries = describe(policy)
    if retries == "unlimited":
        return code in PASSING_FAULTS
    most = DEFAULT_RETRIES if retries == "default" else retries
    return retry <= most and code in (policy.get("retryableCodes") or PASSING_FAULTS)


def backoff(policy: Json) -> Json:
    given = mapping(policy, "backoff")
    return DEFAULT_BACKOFF | {key: value for key, value in given.items() if value is not None}


def delay_seconds(policy: Json, retry: int, chance: float) -> float:
    """The wait before a retry. `chance`, from 0 to 1, places it within the jitter."""
    plan = backoff(policy)
    doubled = min(plan["initialDelayMs"] * 2 ** min(retry - 1, 64), plan["maxDelayMs"])
    jittered = doubled * (1 + plan["jitterRatio"] * (2 * chance - 1))
    return float(min(jittered, plan["maxDelayMs"]) / 1000)
