"""Finding entries by uid or by words, for a reader: no scan, and disabled entries count too."""

from collections.abc import Iterable

from tavkit.base.jsonio import Json
from tavkit.base.text import one_line
from tavkit.lore.entries import Entry, read_entries
from tavkit.scene import ScopedBook

_PREVIEW_WIDTH = 80


def look_up(
    books: Iterable[ScopedBook],
    *,
    uid: int | str | None = None,
    query: str = "",
    book: str = "",
    limit: int = 6,
) -> list[Json]:
    """The best entries, with their content. With neither uid nor query: all, with previews.

    `book` is the name or the scope of the books to look in.
    """
    chosen = (one for one in books if book in ("", one.name, one.scope))
    entries = [entry for one in chosen for entry in read_entries(*one)]
    if uid is not None:
        found = [entry for entry in entries if str(entry.uid) == str(uid)]
    elif query.strip():
        found = _ranked(entries, query)
    else:
        return [_record(e) | {"preview": one_line(e.content, _PREVIEW_WIDTH)} for e in entries]
    return [_record(entry) | {"content": entry.content} for entry in found[:limit]]


def _ranked(entries: list[Entry], query: str) -> list[Entry]:
    """By where the whole query occurs, then by BM25, which also finds its single words."""
    from tavkit.recall.rank import rank

    texts = [" ".join([entry.title, *entry.keys, entry.content]) for entry in entries]
    scores = dict(rank(query, texts))
    wanted = query.strip().casefold()
    ranked = []
    for index, entry in enumerate(entries):
        keys = [key.strip().casefold() for key in entry.keys]
        closeness = (
            wanted == str(entry.uid).casefold(),
            wanted in keys,
            any(wanted in key for key in keys),
            any(wanted in key.casefold() for key in entry.data.get("keysecondary") or []),
            wanted in str(entry.data.get("comment") or "").casefold(),
            wanted in entry.content.casefold(),
            index in scores,
        )
        if any(closeness):
            ranked.append((closeness.index(True), -scores.get(index, 0), index))
    return [entries[index] for _, _, index in sorted(ranked)]


def _record(entry: Entry) -> Json:
    state = {"keys": entry.keys, "constant": entry.constant, "disabled": entry.disabled}
    return entry.reference() | {"scope": entry.scope} | state
