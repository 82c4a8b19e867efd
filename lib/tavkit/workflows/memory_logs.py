"""Following dsh's logs. A mark says how far each was read, so one that is unchanged stays shut."""

from collections import Counter
from time import monotonic

from tavkit.base.errors import Report, surviving
from tavkit.config import Config
from tavkit.store import marks
from tavkit.store.database import transaction
from tavkit.store.memory import Memory
from tavkit.workflows.memory_ingest import Intake
from tavkit.workflows.sessions import find_sessions, session_turns

_LEAST_TURNS = 500  # Taken from a log even past a deadline, so that every call gets further.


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

    def progress(name: str) -> tuple[str, int]:
        """A log's stamp when it was last read to its end, and how many turns were taken."""
        stamp, taken = marks.get(db, prefix + ascii(name)) or ("", 0)
        return stamp, taken

    def is_late() -> bool:
        return deadline is not None and monotonic() >= deadline

    for log in find_sessions(
        config, report, workspace=workspace, skip=lambda log: progress(log.name)[0] == log.stamp
    ):
        stamp, taken, turns = "", progress(log.name)[1], []
        with surviving(report, log.path):
            for turn in session_turns(config, log, report, after=taken):
                turns.append((log.name, turn | {"workspace": None} if gather else turn))
                if len(turns) >= _LEAST_TURNS and is_late():
                    break
            else:
                stamp = log.stamp
        with transaction(db):
            intake.take(turns, log.path)
            intake.flush()
            marks.put(db, prefix + ascii(log.name), (stamp, taken + len(turns)))
        if is_late():
            break
    return intake.counts
