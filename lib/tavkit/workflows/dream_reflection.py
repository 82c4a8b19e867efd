"""Reflecting on digests, and a whole night's dream.

No request mixes workspaces, and a session goes to the channel that has already seen it unless
the user names another. Only a saved dream makes a session old.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from tavkit.base.errors import Finding, Report, TavError, ignore, surviving
from tavkit.base.jsonio import Json
from tavkit.config import MASK, TOKENIZER, Config, Setting, workspace_of
from tavkit.dream import reflection
from tavkit.dream.journal import coverage
from tavkit.engines.tokens import tokenizer_for
from tavkit.files import Busy
from tavkit.masking import masker
from tavkit.workflows.dream_digests import digests, journal_of
from tavkit.workflows.dream_journal import NoLessons, bridge, bridge_workspace, each, save
from tavkit.workflows.sessions import Selection

if TYPE_CHECKING:
    from tavkit.model.chat import Client

DREAM_PROVIDER = Setting("dream_provider", "", "The channel that reflects on every session.")
DREAM_MODEL = Setting("dream_model", "", "The model that reflects, in place of a session's own.")
DREAM_BUDGET = Setting("dream_budget", 24_000, "Tokens of digests in one request to reflect.")


class Dreamer(NamedTuple):
    """Who reflects, on how many tokens, and until what `time.monotonic()`. None is the default."""

    provider: str | None = None
    model: str | None = None
    effort: str | None = None
    budget: int | None = None
    deadline: float | None = None

    def is_late(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline


def read_digests(
    config: Config, records: Iterable[tuple[str, str, Any]], report: Report
) -> Iterator[Json]:
    """The digests among (file, place, record) from outside."""
    hide = masker(config.get(MASK))
    return each(records, lambda record: reflection.checked_digest(record, hide), report)


def reflect(
    config: Config, given: Iterable[Json], dreamer: Dreamer, report: Report, *, workspace: str
) -> Iterator[Json]:
    """A dream for each workspace. `workspace` is that of the digests that tell of none."""
    named = config.get(DREAM_PROVIDER, dreamer.provider)
    groups: dict[str, dict[str | None, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for digest in given:
        place = digest.get("workspace") or workspace_of(digest.get("cwd") or "") or workspace
        groups[place][named or (digest.get("model") or {}).get("provider")].append(digest)
    for place, channels in groups.items():
        dreams = []
        for provider, group in channels.items():
            if dreamer.is_late():
                report(Finding("late", "time ran out, and its sessions stay new", file=place))
                break
            with surviving(report, place):
                dreams.append(_ask(config, group, dreamer._replace(provider=provider), report))
        if dreams:
            yield reflection.merged(dreams) | {"workspace": place}


def run(
    config: Config,
    selection: Selection,
    dreamer: Dreamer,
    report: Report,
    *,
    now: datetime,
    bridges: Iterable[str] = (),
) -> Iterator[Json]:
    """Digest what is new, reflect, save and bridge. Yields the entries and the changed files.

    While another run is at work, this one leaves the work to it.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(journal_of(config).locked("run", wait=0))
        except Busy:
            return
        new = []
        for digest in digests(config, selection, report, new=True):
            new.append(digest)
            if dreamer.is_late():
                break
        for dream in reflect(config, new, dreamer, report, workspace=""):
            yield save(config, dream, workspace="", now=now)
        # Also with nothing new, since the last run may have been killed before this step.
        for path in bridges:
            with surviving(report), suppress(NoLessons):
                workspace = bridge_workspace(config, path, selection.workspace)
                if (done := bridge(config, path, workspace, ignore))["action"] != "unchanged":
                    yield done


def _ask(config: Config, group: list[Json], dreamer: Dreamer, report: Report) -> Json:
    client = _client(config, group[0].get("model") or {}, dreamer, report)
    budget = config.get(DREAM_BUDGET, dreamer.budget)
    if budget < 1:
        raise TavError(f"{DREAM_BUDGET.name} must be above 0")
    if client.context_window:  # The rest is for the instructions and the answer.
        budget = min(budget, client.context_window // 2)
    tokenizer = tokenizer_for(client.model, config.get(TOKENIZER))
    read = reflection.within_budget(group, budget, tokenizer.at_most)
    if read != group:
        read = reflection.within_budget(group, budget, tokenizer.count)
    reply = client.send(reflection.request(read), deadline=dreamer.deadline)
    dream = reflection.read_answer(reply.text, masker(config.get(MASK)))
    if read[0] != group[0]:
        report(Finding("over-budget", f"a digest was clipped to the budget of {budget} tokens"))
    if left := len(group) - len(read):
        message = (
            f"{left} of {len(group)} sessions were past the budget of {budget} tokens, and stay new"
        )
        report(Finding("over-budget", message))
    return dream | {"covers": coverage(read)}


def _client(config: Config, held_on: Json, dreamer: Dreamer, report: Report) -> "Client":
    from tavkit.workflows.model import open_model

    model = config.get(DREAM_MODEL, dreamer.model) or None
    if not model and dreamer.provider and dreamer.provider == held_on.get("provider"):
        with suppress(TavError):  # The channel may have dropped that model since.
            return open_model(
                config, report, dreamer.provider, held_on.get("model"), dreamer.effort
            )
    return open_model(config, report, dreamer.provider, model, dreamer.effort)
