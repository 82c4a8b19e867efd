"""Forgetting: a text goes from the disk with all that was made from it, and stays away."""

from collections.abc import Iterator, Sequence

from tavkit.base.errors import Report, surviving
from tavkit.base.jsonio import Json
from tavkit.recall.items import Item, key_of
from tavkit.recall.rank import text_of
from tavkit.store import memory_writes, story_forgetting
from tavkit.store.database import scrub, transaction
from tavkit.store.memory import Memory, Shelf
from tavkit.workflows.memory import find

_OURS = ("model", "sources", "boundary")  # Fields that hold no one's words.


def forget(
    memory: Memory,
    report: Report,
    ids: Sequence[str] = (),
    *,
    story: str = "",
    session: str | None = None,
    containing: str | None = None,
    everything: bool = False,
    dry_run: bool = False,
) -> list[Json]:
    """Forget items by id, session or words, and say which went. Not inside a transaction.

    `story` names the story whose memory it is, so that all of its branches are reached.
    """
    with transaction(memory.db):
        shelf = Shelf(memory)
        named = _named(shelf, ids, report)
        if everything or session or containing:
            named += _matching(shelf, story, session, (containing or "").casefold())
        keys = {item.key for item in named}
        gone = [*shelf.versions(keys), *shelf.derived(keys)]
        if gone and not dry_run:
            memory_writes.purge(shelf, gone)
            if memory.scope.story:
                floors = {item.layer for item in gone if item.kind == "turn" and item.layer}
                texts = [item.text for item in gone]
                story_forgetting.forget_texts(memory.db, memory.scope.story, texts, floors)
    if not dry_run:
        scrub(memory.db)
    return [
        {"id": item.id, "ref": item.ref, "kind": item.kind, "derived": item.key not in keys}
        for item in {item.key: item for item in gone}.values()
    ]


def _named(shelf: Shelf, ids: Sequence[str], report: Report) -> list[Item]:
    """An id that was forgotten before is no error: a run that was cut short can be repeated."""
    items = []
    for id in ids:
        if (key := key_of(id)) is None or not shelf.forgotten([key]):
            with surviving(report):
                items.append(find(shelf, id))
    return items


def _matching(shelf: Shelf, story: str, session: str | None, words: str) -> Iterator[Item]:
    """In a story, also what was rolled back or has since been reworded."""
    layers = story_forgetting.all_layers(shelf.db, story) if story else None
    for item in shelf.each(shelf.visible) if layers is None else shelf.of_layers(layers):
        if not session or session == str(item.session):
            own = {name: value for name, value in item.fields.items() if name not in _OURS}
            if words in item.text.casefold() or (own and words in text_of(own).casefold()):
                yield item
