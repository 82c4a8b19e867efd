"""Forgetting: a text goes from the disk with all that was made from it, and stays away."""

from collections.abc import Sequence

from tavkit.base.errors import Finding, Report, surviving
from tavkit.base.jsonio import Json
from tavkit.recall.items import Item, key_of
from tavkit.store import memory_writes
from tavkit.store.database import scrub, transaction
from tavkit.store.memory import Memory, Shelf
from tavkit.workflows.memory import find


def forget(
    memory: Memory,
    report: Report,
    ids: Sequence[str] = (),
    *,
    session: str | None = None,
    containing: str | None = None,
    everything: bool = False,
    dry_run: bool = False,
) -> list[Json]:
    """Forget items by id, session or words, and say which went. Not inside a transaction."""
    with transaction(memory.db):
        shelf = Shelf(memory)
        named = _named(shelf, ids, report)
        if everything or session or containing:
            named += (
                item
                for item in shelf.each(shelf.visible)
                if (not session or session == str(item.session))
                and (containing or "").casefold() in item.text.casefold()
            )
        keys = {item.key for item in named}
        gone = {item.position: item for item in (*shelf.versions(keys), *shelf.derived(keys))}
        if keys and not dry_run:
            memory_writes.erase(shelf, gone.values())
            memory_writes.bar(memory, keys)
    if not dry_run:
        scrub(memory.db)
    if memory.scope.story and any(item.kind == "turn" for item in named):
        report(Finding("floor-kept", "the story keeps its own messages; only memory forgot them"))
    once = {item.key: item for item in gone.values()}.values()
    return [
        {"id": item.id, "ref": item.ref, "kind": item.kind, "derived": item.key not in keys}
        for item in once
    ]


def _named(shelf: Shelf, ids: Sequence[str], report: Report) -> list[Item]:
    """An id that was forgotten before is no error: a run that was cut short can be repeated."""
    items, forgotten = [], shelf.forgotten()
    for id in ids:
        if key_of(id) not in forgotten:
            with surviving(report):
                items.append(find(shelf, id))
    return items
