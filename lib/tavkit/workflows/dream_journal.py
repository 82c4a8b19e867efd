"""Saving dreams and using them. A workspace sees its own dreams and those that name none."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

from tavkit import files
from tavkit.base.errors import Finding, Report, TavError, ignore, naming
from tavkit.base.jsonio import Json
from tavkit.config import MASK, WORKSPACE, Config, workspace_of
from tavkit.dream.bridge import block, with_block
from tavkit.dream.journal import checked_dream, new_entry, shown_entry, workspace_of_entry
from tavkit.masking import masker
from tavkit.workflows.dream_digests import digests, journal_of
from tavkit.workflows.sessions import Selection, sessions_folder

TOP_LESSONS = 10


class NoLessons(TavError):
    """There is nothing to bridge yet."""


def each(
    records: Iterable[tuple[str, str, Any]], use: Callable[[Any], Json], report: Report
) -> Iterator[Json]:
    """What `use` makes of each (file, place, record) from outside, going on past a bad one."""
    for file, place, record in records:
        try:
            yield use(record)
        except TavError as error:
            if not error.file:  # The fault is the record's.
                error.file, error.place = file, " ".join(filter(None, (place, error.place)))
            report(error.finding())


def save(
    config: Config,
    record: Any,
    *,
    workspace: str,
    now: datetime,
    seed: int | None = None,
    dry_run: bool = False,
) -> Json:
    """Add a dream to the journal, in `workspace` unless it names its own. Returns its entry.

    A dream that covers sessions is saved once, so a pipeline can be run again after a crash.
    """
    hide, journal = masker(config.get(MASK)), journal_of(config)
    dream = checked_dream(record, hide)
    dream["workspace"] = workspace_of(dream["workspace"]) if dream["workspace"] else workspace
    entry = new_entry(dream, now, os.urandom(8).hex() if seed is None else str(seed))
    if dry_run:
        return entry
    with journal.locked("save"):
        for row in journal.rows(ignore) if dream["covers"] else ():
            if all(row.get(key) == value for key, value in dream.items()):
                return shown_entry(row, hide)
        journal.append(entry)
    return entry


def entries(config: Config, workspace: str | None, report: Report) -> list[Json]:
    """The dreams of a workspace, or with None of all, newest first."""
    hide = masker(config.get(MASK))
    return [
        shown_entry(row, hide)
        for row in reversed(journal_of(config).rows(report))
        if workspace is None or workspace_of_entry(row) in (None, workspace)
    ]


def statistics(dreams: list[Json]) -> Json:
    from tavkit.dream.lessons import top_lessons

    moods = dict(Counter(dream["mood"] for dream in dreams).most_common())
    return {"count": len(dreams), "moods": moods, "top_lessons": top_lessons(dreams, TOP_LESSONS)}


def recall(dreams: list[Json], query: str, k: int) -> list[Json]:
    """The best matches by BM25, then those that hold the query only as a part of a word."""
    from tavkit.recall.rank import rank

    texts = ["\n".join([dream["reflection"], *dream["lessons"]]) for dream in dreams]
    scores = dict(rank(query, texts))
    if part := query.strip().casefold():
        scores |= {
            i: 0.0 for i, text in enumerate(texts) if i not in scores and part in text.casefold()
        }
    return [dreams[index] | {"score": round(score, 4)} for index, score in scores.items()][:k]


def bridge_workspace(config: Config, path: str, option: str | None) -> str:
    """Whose lessons go into a file: the named workspace's, else those of the project it is in.

    A file that is in no project gets the current one's.
    """
    if not config.get(WORKSPACE, option):
        project = workspace_of(os.path.dirname(os.path.abspath(path)))
        known = map(workspace_of_entry, journal_of(config).rows(ignore))
        if os.path.exists(os.path.join(project, ".git")) or project in known:
            return project
    return config.workspace(option)


def bridge(
    config: Config,
    path: str,
    workspace: str | None,
    report: Report,
    *,
    limit: int = TOP_LESSONS,
    dry_run: bool = False,
) -> Json:
    """Write the most frequent lessons into a file's block: {path, action, lessons, block}."""
    from tavkit.dream.lessons import top_lessons

    lessons = top_lessons(entries(config, workspace, report), limit)
    if not lessons:
        elsewhere = any(dream["lessons"] for dream in entries(config, None, ignore))
        hint = (
            "Others have some: use --workspace or --all-workspaces"
            if elsewhere
            else "Save a dream first"
        )
        raise NoLessons(f"{workspace or 'the journal'} has no lessons yet", hint=hint)
    with naming(path):
        exists = os.path.exists(path)
        if path == "-" or (exists and not os.path.isfile(path)):
            raise TavError("is not a regular file")
        document, action = with_block(files.read_bytes(path) if exists else b"", block(lessons))
    if action != "unchanged" and not dry_run:
        files.write_bytes(path, document, replace=True)
    action = action if exists else "created"
    done = {"path": path, "action": action, "lessons": lessons, "block": block(lessons)}
    return done | {"dry_run": True} if dry_run else done


def health(config: Config, workspace: str | None) -> Json:
    """Whether dreaming can work, and how much waits for it. Reads the logs that are new."""
    findings: list[Finding] = []
    folder, journal = sessions_folder(config), journal_of(config).path
    if not os.path.isdir(folder):
        findings.append(Finding("no-logs", "does not exist. Set DSH_HOME, or run dsh", file=folder))
    nearest = next(path for path in (journal, *journal.parents) if os.path.exists(path))
    if not os.access(nearest, os.W_OK):
        findings.append(Finding("read-only", "cannot be written", "error", file=str(nearest)))
    selection, dreams, waiting = Selection(workspace), [], 0
    try:
        dreams = entries(config, workspace, findings.append)
        waiting = sum(
            1 for _ in digests(config, selection, findings.append, mode="brief", new=True)
        )
    except TavError as error:
        findings.append(error.finding())
    logs = selection.candidates(config, ignore, None)
    versions = Counter(f"v{log.version}" for log in logs if selection.admits(log, ignore))
    return {
        "ok": all(finding.severity != "error" for finding in findings),
        "sessions_dir": folder,
        "sessions": versions.total(),
        "versions": dict(sorted(versions.items())),
        "new_sessions": waiting,
        "journal": str(journal),
        "dreams": len(dreams),
        "last_dream_at": dreams[0]["at"] if dreams else None,
        "masking": config.get(MASK),
        "findings": [finding.to_json() for finding in findings],
    }
