"""The work that waits for cron. Each step keeps what it finishes, and the next run goes on."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime
from time import monotonic
from typing import NamedTuple

from tavkit import files
from tavkit.base.errors import Finding, Report, surviving
from tavkit.base.jsonio import Json
from tavkit.config import EMBED_MODEL, Config
from tavkit.recall.items import Scope
from tavkit.store.database import open_store
from tavkit.workflows.memory import open_memory

LOCK = "upkeep.lock"

_ROUTINE = ("retry", "torn-line")  # A failure is reported anyway, and a live log may be torn.


class Run(NamedTuple):
    """dsh's turns go to the user and agent of `scope`, and each to its session's workspace."""

    config: Config
    report: Report
    scope: Scope
    now: datetime
    bridges: Sequence[str] = ()


def upkeep(run: Run, seconds: float, skip: Collection[str] = ()) -> Iterator[Json]:
    """A record of counts for each step that did something. While one run works, others do not."""
    end, run = monotonic() + seconds, run._replace(report=_sparing(run.report))
    due = [name for name in STEPS if name not in skip]
    if "embed" in due and not run.config.get(EMBED_MODEL):
        due.remove("embed")
    with ExitStack() as stack:
        try:
            stack.enter_context(files.locked(run.config.folder() / LOCK, wait=0))
        except files.Busy:
            return
        for done, name in enumerate(due):
            # An even share of what is left, so that a channel that hangs starves no later step.
            deadline = monotonic() + (end - monotonic()) / (len(due) - done)
            with surviving(run.report):
                if counts := {key: n for key, n in STEPS[name](run, deadline).items() if n}:
                    yield {"step": name, **counts}
            if monotonic() >= deadline:
                run.report(Finding("late", f"{name} ran out of time; the next run goes on"))


def _ingest(run: Run, deadline: float) -> Json:
    from tavkit.workflows.memory_logs import ingest_logs

    with open_memory(run.config, run.scope, write=True) as memory:
        counts = ingest_logs(memory, run.config, run.report, deadline=deadline)
    return {"added": counts["added"], "updated": counts["updated"]}


def _compress(run: Run, deadline: float) -> Json:
    from tavkit.workflows.memory_compress import compress

    with open_store(run.config, write=True) as db:
        made = compress(db, run.config, run.report, now=run.now, deadline=deadline)
        return {"summaries": sum(1 for _ in made)}


def _embed(run: Run, deadline: float) -> Json:
    from tavkit.workflows.memory_embed import embed

    with open_store(run.config, write=True) as db:
        done = embed(db, run.config, run.report, now=run.now, deadline=deadline)
    return {"embedded": done["embedded"]}


def _dream(run: Run, deadline: float) -> Json:
    from tavkit.workflows import dream_reflection
    from tavkit.workflows.sessions import Selection

    dreamer = dream_reflection.Dreamer(deadline=deadline)
    night = dream_reflection.run(
        run.config, Selection(), dreamer, run.report, now=run.now, bridges=run.bridges
    )
    done = list(night)
    bridged = [record["path"] for record in done if "path" in record]
    return {"dreams": len(done) - len(bridged), "bridged": bridged}


def _sparing(report: Report) -> Report:
    """cron mails whatever is printed, so say each thing once and nothing that is routine."""
    said: set[str] = set()

    def spare(finding: Finding) -> None:
        if finding.code not in _ROUTINE and str(finding) not in said:
            said.add(str(finding))
            report(finding)

    return spare


STEPS: dict[str, Callable[[Run, float], Json]] = {
    "ingest": _ingest,
    "compress": _compress,
    "embed": _embed,
    "dream": _dream,
}
