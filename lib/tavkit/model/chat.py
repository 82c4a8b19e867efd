"""The one chat client. A call gives a whole answer or an error, under the channel's retries."""

import itertools
import random
import time
from collections.abc import Sequence
from contextlib import closing

from tavkit.base import limits
from tavkit.base.errors import Finding, Report
from tavkit.base.jsonio import Json
from tavkit.model.endpoint import DONE, Endpoint
from tavkit.model.errors import ModelError
from tavkit.model.reply import Assembly, Listener, Reply
from tavkit.prefs import request, retries
from tavkit.prefs.channels import Channel
from tavkit.prefs.remembered import Choice


class Client:
    """One model of one channel. Unless fixed, its effort yields to a `reasoning_effort` param."""

    def __init__(
        self,
        channel: Channel,
        choice: Choice,
        endpoint: Endpoint,
        report: Report,
        *,
        effort_is_fixed: bool = False,
    ) -> None:
        self.effort_is_fixed = effort_is_fixed
        self.channel, self.endpoint, self.report = channel, endpoint, report
        self.provider, self.model, self.effort = choice
        self.context_window = channel.size(self.model, "contextWindow")

    def body(
        self, messages: Sequence[Json], *, tools: Sequence[Json] = (), params: Json | None = None
    ) -> Json:
        """What `send` posts."""
        effort, fields = self.effort, dict(params or {})
        # With tiers, an effort goes through the channel's mapping or is not sent.
        if self.channel.tiers(self.model) or self.effort_is_fixed:
            asked = str(fields.pop("reasoning_effort", ""))
            if not self.effort_is_fixed and self.channel.offers(self.model, asked):
                effort = asked
        return request.chat_body(self.channel, self.model, effort, messages, tools, fields)

    def send(
        self,
        messages: Sequence[Json],
        *,
        tools: Sequence[Json] = (),
        params: Json | None = None,
        deadline: float | None = None,
        on_text: Listener | None = None,
        on_reasoning: Listener | None = None,
        allow_cut: bool = False,
    ) -> Reply:
        """Ask the model. `deadline` is a `time.monotonic()` value, and covers all retries.

        Each retry is reported, and the listeners then hear the answer from its start again.
        An answer that reached the token limit or a filter is an error unless `allow_cut`.
        """
        body = self.body(messages, tools=tools, params=params)
        attempts = itertools.count(1)
        while True:
            try:
                with self.endpoint.discreet(f"{self.provider}/{self.model}"):
                    reply = self._attempt(body, Assembly(on_text, on_reasoning), deadline)
                    if reply.is_cut and not allow_cut:
                        cause = f"the answer was cut off ({reply.finish_reason})"
                        raise ModelError("CUT_OFF", cause)
                    return reply
            except ModelError as error:
                if error.code == "AUTH":
                    error.hint = self._key_hint()
                self._wait_or_give_up(error, next(attempts), deadline)

    def _key_hint(self) -> str:
        if self.channel.key_env:
            return f"Check the key in {self.channel.key_env}"
        return f"Name the key's variable: tav prefs add {self.provider} --key-env VARIABLE"

    def _attempt(self, body: Json, assembly: Assembly, deadline: float | None) -> Reply:
        gives_reason = self.channel.compat(self.model).get("supportsFinishReason") is not False
        try:
            with closing(self.endpoint.post("/chat/completions", body, deadline)) as events:
                for event in events:
                    if event is not DONE:
                        assembly.add(event)
                    elif not gives_reason:
                        assembly.finish_reason = assembly.finish_reason or "stop"
        except ModelError as error:
            # After the finish reason, a lost connection costs only the usage.
            if not assembly.finish_reason or error.code not in ("TRANSPORT", "TIMEOUT", "DEADLINE"):
                raise
        return assembly.reply()

    def _wait_or_give_up(self, error: ModelError, retry: int, deadline: float | None) -> None:
        policy = self.channel.policy
        if not retries.allows(policy, error.code, retry):
            raise error
        longest = max(limits.RETRY_AFTER_SECONDS, retries.backoff(policy)["maxDelayMs"] / 1000)
        asked = error.retry_after or 0
        if retries.describe(policy) == "unlimited":
            longest = max(longest, limits.UNLIMITED_RETRY_AFTER_SECONDS)
        elif asked > longest:
            error.hint = f"The server asks for a wait of {asked:.0f} s"
            raise error
        wait = max(min(asked, longest), retries.delay_seconds(policy, retry, random.random()))
        if deadline is not None and time.monotonic() + wait >= deadline:
            error.code, error.hint = "DEADLINE", "No time is left for another try"
            raise error
        self.report(
            Finding("retry", f"{error.cause}. Retry {retry} in {wait:.1f} s", file=error.file)
        )
        time.sleep(wait)
