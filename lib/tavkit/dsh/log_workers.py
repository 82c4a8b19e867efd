"""Reading many logs on all cores. Results and findings keep the order of the logs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from tavkit.base import limits
from tavkit.base.errors import Finding, Report
from tavkit.base.jsonio import Json
from tavkit.dsh.forks import cores, forked
from tavkit.dsh.logs import Log

Job = Callable[[Log, Report], Json | None]

_WORTH_FORKING_BYTES = limits.MB
_MOST_WORKERS = 8


def map_logs(job: Job, logs: Sequence[Log], report: Report) -> Iterator[Json | None]:
    count = min(cores(), len(logs), _MOST_WORKERS)
    if count < 2 or sum(log.size for log in logs) < _WORTH_FORKING_BYTES:
        yield from (job(log, report) for log in logs)
        return

    def work(share: list[Log]) -> Iterator[tuple[Json | None, list[Any]]]:
        for log in share:
            findings: list[Finding] = []
            yield job(log, findings.append), list(map(tuple, findings))

    shares: list[list[Log]] = [[] for _ in range(count)]
    loads, order = [0] * count, []
    for log in logs:  # Each goes to the worker that has the least to read so far.
        order.append(worker := loads.index(min(loads)))
        shares[worker].append(log)
        loads[worker] += log.size
    with ExitStack() as stack:
        results = [stack.enter_context(forked(work(share))) for share in shares]
        for worker in order:
            result, findings = next(results[worker])
            for finding in findings:
                report(Finding(*finding))
            yield result
