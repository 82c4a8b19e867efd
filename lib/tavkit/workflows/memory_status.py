"""How much a memory holds and what upkeep has yet to do. No one's words are in it."""

import os
from collections.abc import Iterator
from sqlite3 import Connection

from tavkit.base.errors import Finding, surviving
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.recall.items import KIND, KINDS
from tavkit.store import marks, vectors
from tavkit.store.database import RESTORE, first_fault, open_store, snapshot, store_path, version_of
from tavkit.store.memory import Memory, Shelf, scopes
from tavkit.workflows import memory_compress, memory_embed
from tavkit.workflows.memory import over_capacity

_FAILURES = {"compress": memory_compress.FAILURE, "embed": memory_embed.FAILURE}


def status(memory: Memory, config: Config, story: str = "") -> Json:
    """`story` names the story whose memory it is, since the scope knows only its tree."""
    scope = memory.scope._replace(story=story)
    db, path, model = memory.db, store_path(config), memory_embed.Embedder(config).name
    with memory.reading() as shelf:
        counts = {f"{kind}s": shelf.holding(KIND + kind).bit_count() for kind in KINDS}
        merged = counts["notes"] - shelf.unsummarised("note").bit_count()
        return {
            **{name: value for name, value in scope._asdict().items() if value},
            **counts,
            "notes": counts["notes"] - merged,
            "merged_notes": merged,
            "forgotten": len(shelf.forgotten()),
            "over_capacity": over_capacity(memory, config),
            "embed_model": model or None,
            "backlog": {
                "compress": shelf.unsummarised("turn").bit_count(),
                "embed": vectors.missing(shelf, model).bit_count() if model else 0,
            },
            "last_failure": {command: marks.get(db, mark) for command, mark in _FAILURES.items()},
            "store": {
                "path": str(path),
                "version": version_of(db),
                "bytes": os.path.getsize(path) if os.path.exists(path) else 0,
                "scopes": len(scopes(db)),
            },
        }


def check_store(config: Config, *, deep: bool = True) -> list[Finding]:
    """What is wrong with the store, and how to mend it. `deep` reads every page."""
    path = str(store_path(config))
    findings: list[Finding] = []
    with surviving(findings.append, path), open_store(config) as db, snapshot(db):
        findings += _damage(db) if deep else ()
        for command, mark in _FAILURES.items():
            if failure := marks.get(db, mark):
                message = f"{command} last failed at {failure['time']} with {failure['code']}"
                hint = f"Run 'tav memory {command}' to see why"
                findings.append(Finding(f"{command}-failed", f"{message}. {hint}"))
    if os.path.exists(f"{path}.backup"):
        message = "an upgrade left store.db.backup. The next write removes it if the store is sound"
        findings.append(Finding("backup-left", message))
    return [finding._replace(file=path) for finding in findings]


def _damage(db: Connection) -> Iterator[Finding]:
    if fault := first_fault(db):
        yield Finding("damaged", f"is damaged: {fault}. {RESTORE}", "error")
    elif not all(Shelf(Memory(db, scope)).is_indexed() for scope in scopes(db)):
        yield Finding("damaged", f"its index does not match its items. {RESTORE}", "error")
