"""Answering a prompt-submit hook: take in what is new, then recall what the model cannot see.

The prompt is not stored here. It comes in later from dsh's log, in which an injection is marked.
"""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from time import monotonic
from typing import Any, NamedTuple

from tavkit.base import limits, shapes
from tavkit.base.errors import Report, TavError, ignore, naming, surviving
from tavkit.base.jsonio import Json
from tavkit.base.text import well_formed
from tavkit.config import EMBED_MODEL, HOOK_BUDGET, HOOK_HITS, Config, workspace_of
from tavkit.dsh.logs import Log, logs_at
from tavkit.recall.items import Filters, Item, Scope
from tavkit.store.database import open_store
from tavkit.store.memory import Memory
from tavkit.workflows.memory import open_memory
from tavkit.workflows.memory_logs import ingest_logs
from tavkit.workflows.memory_search import Searcher
from tavkit.workflows.sessions import sessions_folder

_EVENT = "UserPromptSubmit"
_OPENING, _CLOSING = "<recalled-memory>", "</recalled-memory>"
_QUOTED_ID = r"(?m)^> \[\w+ ([0-9a-f]{16})\b"


class Event(NamedTuple):
    prompt: str
    session: str
    folder: str


def read_event(record: Any) -> Event:
    shapes.check(record, {"prompt": str, "session_id": str, "cwd": str})
    folder = record.get("cwd") or "."
    session = well_formed(record.get("session_id") or "")
    return Event(_query(record.get("prompt") or ""), session, os.path.abspath(folder))


def answers(
    config: Config,
    event: Event,
    scope: Scope,
    report: Report,
    *,
    now: datetime,
    budget: int | None = None,
    k: int | None = None,
) -> Iterator[Json]:
    """Ever better answers, so that a caller who runs out of time has the last one to give."""
    with surviving(report):  # What is stored can be recalled also from a busy or read-only store.
        _take_in(config, event, scope, report)
    if not event.prompt:
        return
    filters = _out_of_sight(config, event.session)
    size = config.get(HOOK_HITS, k), config.get(HOOK_BUDGET, budget)
    with open_memory(config, scope) as memory:
        for hybrid in (False, True) if config.get(EMBED_MODEL) else (False,):
            searcher = Searcher(config, report, now=now, filters=filters, hybrid=hybrid)
            if text := searcher.recall(memory, event.prompt, *size)["text"]:
                yield {"hookSpecificOutput": {"hookEventName": _EVENT, "additionalContext": text}}


def _take_in(config: Config, event: Event, scope: Scope, report: Report) -> None:
    """A workspace with a plain name has no logs of its own, and gathers the session's folder's."""
    if not os.path.isdir(sessions_folder(config)):
        return
    gather = not os.path.isabs(scope.workspace)
    source = workspace_of(event.folder) if gather else scope.workspace
    deadline = monotonic() + limits.HOOK_INGEST_SECONDS
    with open_store(config, write=True, wait=limits.HOOK_LOCK_SECONDS) as db:
        memory = Memory(db, scope)
        ingest_logs(memory, config, report, workspace=source, gather=gather, deadline=deadline)


def _out_of_sight(config: Config, session: str) -> Filters:
    """Leave out the turns and the earlier evidence that the session has had since a compaction."""
    try:
        with naming():
            log = _log_of(config, session)
            if log:
                transcript = log.transcript(ignore, watch=_OPENING)
                messages = list(transcript.messages(inherited=True))
    except TavError:
        log = None
    if not log:
        return Filters(skip_session=(session, 0) if session else None)
    seen = [message for message in messages if message.seq > transcript.compacted]
    blocks = (text for seq, text in transcript.recalled if seq > transcript.compacted)
    quoted = {id for text in blocks for id in re.findall(_QUOTED_ID, text)}
    since = seen[0].time if seen else None

    def is_news(item: Item) -> bool:
        retells = item.kind == "episode" and item.session == session
        return item.id not in quoted and not (retells and since and (item.time or 0) >= since)

    return Filters(skip_refs={message.id for message in seen}, keep=is_news)


def _log_of(config: Config, session: str) -> Log | None:
    if not re.fullmatch(r"\w[\w.-]*", session):
        return None
    with os.scandir(sessions_folder(config)) as projects:
        folders = [os.path.join(project.path, session) for project in projects]
    return next((log for at in folders if os.path.isdir(at) for log in logs_at(at)), None)


def _query(prompt: str) -> str:
    """A prompt less any evidence that a client passed back, and less the middle of a long one."""
    first, *rest = prompt.split(_OPENING)
    text = " ".join([first, *(part.rpartition(_CLOSING)[2] for part in rest)]).strip()
    half = limits.HOOK_PROMPT_CHARACTERS // 2
    return well_formed(text if len(text) <= 2 * half else f"{text[:half]}\n{text[-half:]}")
