"""Following dsh's logs. A mark says how far each was read, so one that is unchanged stays shut."""

from collections import Counter
from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

from tavkit.base.errors import Report, surviving
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.dsh.logs import Log
from tavkit.store import marks
from tavkit.store.database import transaction
from tavkit.store.memory import Memory
from tavkit.workflows.memory_ingest import Intake
from tavkit.workflows.sessions import find_sessions, session_turns

_LEAST_TURNS = 500  # Taken from a log even past a deadline, so that every call gets further.
_BATCH_TURNS = 2000  # Small logs are written together, since each write rewrites its terms' rows.


class _Progress(NamedTuple):
    """A log's stamp if it was read to its end, how many turns were taken, and the last one's id."""

    stamp: str = ""
    taken: int = 0
    last: str = ""


def ingest_logs(
    memory: Memory,
    config: Config,
    report: Report,
    *,
    workspace: str | None = None,
    gather: bool = False,
    deadline: float | None = None,
) -> Counter[str]:
    """Take in what is new in dsh's logs, or in one workspace's, newest first.

    Turns go to the memory's user and agent, in their session's workspace or, with `gather`, in
    the memory's. At the deadline, a value of `time.monotonic()`, the work stops; the next call
    goes on from there.
    """
    db, intake = memory.db, Intake(memory, config, report)
    prefix = f"log {memory.scope[: 3 if gather else 2]!a} "

    def progress(log: Log) -> _Progress:
        return _Progress(*marks.get(db, prefix + ascii(log.name)) or ())

    def is_late() -> bool:
        return deadline is not None and monotonic() >= deadline

    def write() -> None:
        with transaction(db):
            for log, turns, reached in waiting:
                intake.take(turns, log.path)
                marks.put(db, prefix + ascii(log.name), list(reached))
            intake.flush()
        waiting.clear()

    waiting: list[tuple[Log, list[tuple[str, Json]], _Progress]] = []
    for log in find_sessions(
        config, report, workspace=workspace, skip=lambda log: progress(log).stamp == log.stamp
    ):
        before, turns = progress(log), []
        stamp, taken, last = before._replace(stamp=log.stamp)  # Damage is reported once.
        with surviving(report, log.path):
            for number, turn in _unread(config, log, report, before):
                turns.append((log.name, turn | {"workspace": None} if gather else turn))
                taken, last = number, turn["id"]
                if len(turns) >= _LEAST_TURNS and is_late():
                    stamp = ""
                    break
        waiting.append((log, turns, _Progress(stamp, taken, last)))
        if is_late():
            break
        if sum(len(turns) + 1 for _, turns, _ in waiting) >= _BATCH_TURNS:
            write()
    if waiting:
        write()
    return intake.counts


def _unread(
    config: Config, log: Log, report: Report, before: _Progress
) -> Iterator[tuple[int, Json]]:
    """The turns after those taken, numbered; or all, if the log is not the one that was read."""
    turns = session_turns(config, log, report, after=max(0, before.taken - 1))
    if before.taken and next(turns, {}).get("id") != before.last:
        return enumerate(session_turns(config, log, report), 1)
    return enumerate(turns, before.taken + 1)
