"""Changes to memory. An item's row, terms, sources and vectors come and go together.

The caller holds the transaction.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from tavkit.base import jsonio
from tavkit.recall.items import Item
from tavkit.recall.words import stem
from tavkit.store import postings
from tavkit.store.memory import LISTED, ROWS_LISTED, Memory, Shelf

_ROW_COLUMNS = {"items": "row", "sources": "summary", "vectors": "row"}


def append(memory: Memory, items: Sequence[Item]) -> range:
    """Add items at the end of a scope, and return their positions."""
    if not items:
        return range(0)
    memory.db.execute(
        """INSERT INTO scopes VALUES (NULL, ?, ?, ?, ?, ?)
        ON CONFLICT (user, agent, workspace, story) DO UPDATE SET size = size + excluded.size""",
        (*memory.scope, len(items)),
    )
    shelf = Shelf(memory)
    positions = range(shelf.size - len(items), shelf.size)
    _insert(shelf, positions, items)
    return positions


def replace(memory: Memory, changes: Sequence[tuple[Item, Item]]) -> None:
    """Put new items in place of old ones. Summaries of a text that changed go with it.

    In a story nothing is deleted: the new item hides the old, wherever its layer is visible.
    """
    shelf = Shelf(memory)
    stale = [shelf.derived([old.key]) if old.text != new.text else [] for old, new in changes]
    if memory.layers is None:
        erase(shelf, [*(old for old, _ in changes), *(item for some in stale for item in some)])
        _insert(shelf, [old.position for old, _ in changes], [new for _, new in changes])
        return
    versions = []
    for (old, new), summaries in zip(changes, stale, strict=True):
        hidden = [item.position for item in (*shelf.versions([old.key]), *summaries)]
        versions.append(new._replace(layer=memory.layer, hides=jsonio.dumps(hidden)))
    append(memory, versions)


def erase(shelf: Shelf, items: Iterable[Item]) -> None:
    placed = {item.position: item for item in items}
    _index(shelf, list(placed), placed.values(), add=False)
    _delete(shelf, placed)


def purge(shelf: Shelf, items: Sequence[Item]) -> None:
    """Erase items for good. The whole index is read: another stemmer may have made their terms."""
    positions = [item.position for item in items]
    postings.sweep(shelf.db, shelf.id, positions)
    _delete(shelf, positions)
    bar(shelf.memory, (item.key for item in items))


def bar(memory: Memory, keys: Iterable[int]) -> None:
    """Keep forgotten keys from coming back."""
    memory.db.execute("INSERT OR IGNORE INTO scopes VALUES (NULL, ?, ?, ?, ?, 0)", memory.scope)
    Shelf(memory).run(f"INSERT OR IGNORE INTO forgotten SELECT :scope, value FROM {LISTED}", keys)


def _delete(shelf: Shelf, positions: Collection[int]) -> None:
    for table, column in _ROW_COLUMNS.items():
        shelf.run(f"DELETE FROM {table} WHERE {column} IN {ROWS_LISTED}", positions)


def _insert(shelf: Shelf, positions: Sequence[int], items: Sequence[Item]) -> None:
    if not items:
        return
    rows = [shelf.first + position for position in positions]
    # Python is slow to bind a null, so a column that holds only nulls is left out.
    columns = zip(Item._fields[:-1], zip(*items, strict=True), strict=False)
    used = {name: values for name, values in columns if values.count(None) < len(values)}
    shelf.db.executemany(
        f"INSERT INTO items (row, {', '.join(used)}) VALUES (?{', ?' * len(used)})",
        zip(rows, *used.values(), strict=True),
    )
    summaries = (pair for pair in zip(rows, items, strict=True) if pair[1].kind != "turn")
    sources = [(row, key) for row, item in summaries for key in item.sources]
    shelf.db.executemany("INSERT OR IGNORE INTO sources VALUES (?, ?)", sources)
    _index(shelf, positions, items, add=True)


def _index(shelf: Shelf, positions: Sequence[int], items: Iterable[Item], *, add: bool) -> None:
    chunks: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, item in zip(positions, items, strict=True):
        chunk, place = divmod(position, postings.CHUNK)
        by_word = chunks[chunk]
        for word in item.index_words():
            by_word[word].append(place)
    for chunk, by_term in chunks.items():
        # A word is stemmed once, not at every use.
        changed = [(word, stem(word)) for word in by_term if word.isascii() and ":" not in word]
        moved = [(term, by_term.pop(word)) for word, term in changed if term != word]
        for term, places in moved:
            by_term[term] += places
        postings.change(shelf.db, shelf.id, chunk, by_term, add=add)
