"""Reflecting on digests, and a whole night's dream.

No request mixes workspaces, and a session goes to the channel that has already seen it unless
the user names another. Only a saved dream makes a session old.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from tavkit.base.errors import Finding, Report, TavError, ignore, in_file, surviving
from tavkit.base.jsonio import Json
from tavkit.config import (
    DREAM_BUDGET,
    DREAM_MODEL,
    DREAM_PROVIDER,
    MASK,
    TOKENIZER,
    Config,
    workspace_of,
)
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


_LEAST_BUDGET = 100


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
    for place, group in _by_workspace(given, workspace).items():
        if dream := _dream_of(config, place, group, dreamer, report):
            yield dream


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

    A workspace at which another run is at work is left to that run.
    """
    journal = journal_of(config)
    before, new = coverage(journal.rows(ignore)), []
    for digest in digests(config, selection, report, new=True):
        new.append(digest)
        if dreamer.is_late():
            break
    for place, group in _by_workspace(new, "").items():
        with ExitStack() as stack:
            try:
                stack.enter_context(
                    journal.locked(f"run-{crc32(ascii(place).encode()):08x}", wait=0)
                )
            except Busy:
                continue
            covered = coverage(journal.rows(ignore))  # Another run may have finished meanwhile.
            group = [one for one in group if covered.get(one["id"]) == before.get(one["id"])]
            if dream := _dream_of(config, place, group, dreamer, report):
                yield save(config, dream, workspace=place, now=now)
    # Also with nothing new, since the last run may have been killed before this step.
    for path in bridges:
        with surviving(report), suppress(NoLessons), journal.locked("bridge"):
            workspace = bridge_workspace(config, path, selection.workspace)
            if (done := bridge(config, path, workspace, ignore))["action"] != "unchanged":
                yield done


def plan(config: Config, selection: Selection, dreamer: Dreamer, report: Report) -> Iterator[Json]:
    """Which sessions wait to be sent where. Nothing is sent or written."""
    for place, group in _by_workspace(digests(config, selection, report, new=True), "").items():
        for provider, held in _by_channel(config, group, dreamer).items():
            yield {"workspace": place, "provider": provider, "sessions": [d["id"] for d in held]}


def _by_workspace(given: Iterable[Json], default: str) -> dict[str, list[Json]]:
    groups, resolve = defaultdict(list), cache(workspace_of)
    for digest in given:
        place = resolve(digest.get("workspace") or digest.get("cwd") or "") or default
        groups[place].append(digest)
    return groups


def _by_channel(
    config: Config, given: list[Json], dreamer: Dreamer
) -> dict[str | None, list[Json]]:
    """None stands for dsh's default channel."""
    groups, named = defaultdict(list), config.get(DREAM_PROVIDER, dreamer.provider)
    for digest in given:
        groups[named or (digest.get("model") or {}).get("provider")].append(digest)
    return groups


def _dream_of(
    config: Config, place: str, group: list[Json], dreamer: Dreamer, report: Report
) -> Json | None:
    """One request to each channel. The sessions of a channel that fails are not covered."""
    dreams, report = [], in_file(report, place)
    for provider, held in _by_channel(config, group, dreamer).items():
        if dreamer.is_late():
            report(Finding("late", "time ran out, and its sessions stay new"))
            break
        with surviving(report, place):
            dreams.append(_ask(config, held, dreamer._replace(provider=provider), report))
    return reflection.merged(dreams) | {"workspace": place} if dreams else None


def _ask(config: Config, group: list[Json], dreamer: Dreamer, report: Report) -> Json:
    client = _client(config, group[0].get("model") or {}, dreamer, report)
    budget = config.get(DREAM_BUDGET, dreamer.budget)
    if budget < _LEAST_BUDGET:
        raise TavError(
            f"a budget of {budget} tokens holds no digest", hint=f"Give {_LEAST_BUDGET} or more"
        )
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
    is_its_own = dreamer.provider and dreamer.provider == held_on.get("provider")
    if is_its_own and not model:
        with suppress(TavError):  # The channel may have dropped that model since.
            return open_model(
                config, report, dreamer.provider, held_on.get("model"), dreamer.effort
            )
    try:
        return open_model(config, report, dreamer.provider, model, dreamer.effort)
    except TavError as error:
        if is_its_own:
            way_out = f"To use another channel, give --provider or set {DREAM_PROVIDER.name}"
            error.hint = ". ".join(filter(None, (error.hint, way_out)))
        raise
