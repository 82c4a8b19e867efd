"""The index on disk: for each scope and term, the positions that hold it, a chunk to a row.

A chunk with few positions lists them, and one with many is a bitmap. Either has a bounded size,
so adding an item costs the same however large the scope is.
"""

import struct
from collections.abc import Collection, Iterable, Mapping
from itertools import groupby
from sqlite3 import Connection

from tavkit.base import jsonio
from tavkit.recall import bits

CHUNK = 1 << 16
_MOST_LISTED = 256
_TERMS = "term IN (SELECT value FROM json_each(?))"


def holding(db: Connection, scope: int, terms: Collection[str], size: int) -> int:
    """The positions that hold any of the terms."""
    query = f"SELECT chunk, count, data FROM postings WHERE scope = ? AND {_TERMS}"
    found = bytearray(size // 8 + 1)
    for chunk, count, data in db.execute(query, (scope, as_list(terms))):
        part = memoryview(found)[chunk * CHUNK // 8 :]
        if count <= _MOST_LISTED:
            bits.set_in(part, _listed(data))
        else:
            if len(terms) > 1:
                both = int.from_bytes(part[: len(data)], "little") | int.from_bytes(data, "little")
                data = both.to_bytes(len(data), "little")
            part[: len(data)] = data
    return int.from_bytes(found, "little")


def counts(db: Connection, scope: int, terms: Collection[str]) -> dict[str, int]:
    query = f"SELECT term, sum(count) FROM postings WHERE scope = ? AND {_TERMS} GROUP BY term"
    return dict(db.execute(query, (scope, as_list(terms))))


def labels(db: Connection, scope: int, prefix: str) -> list[str]:
    """What follows a prefix, which ends in a colon, in the terms that have it."""
    query = "SELECT DISTINCT term FROM postings WHERE scope = ? AND term > ? AND term < ?"
    rows = db.execute(query, (scope, prefix, prefix[:-1] + ";"))
    return [term[len(prefix) :] for (term,) in rows]


def change(
    db: Connection, scope: int, chunk: int, terms: Mapping[str, list[int]], *, add: bool
) -> None:
    """Add or remove places within one chunk, for each term."""
    query = f"""SELECT term, rowid, count, data FROM postings
        WHERE scope = ? AND chunk = ? AND {_TERMS}"""
    ordered, rows, replaced = sorted(terms), [], []
    stored = {row[0]: row[1:] for row in db.execute(query, (scope, chunk, as_list(ordered)))}
    for term in ordered:
        rowid, count, data = stored.get(term, (None, 0, b""))
        count, data = _changed(count, data, terms[term], add)
        if count:
            rows.append((term, count, data))
        if rowid:
            replaced.append((rowid,))
    db.executemany("DELETE FROM postings WHERE rowid = ?", replaced)
    db.executemany(f"INSERT INTO postings VALUES ({scope:d}, ?, {chunk:d}, ?, ?)", rows)


def sweep(db: Connection, scope: int, positions: Iterable[int]) -> None:
    """Remove positions from every term that has them."""
    query = "SELECT term, count, data FROM postings WHERE scope = ? AND chunk = ?"
    for chunk, some in groupby(sorted(positions), lambda position: position // CHUNK):
        places = {position % CHUNK for position in some}
        as_bits, terms = bits.from_positions(places, CHUNK), {}
        for term, count, data in db.execute(query, (scope, chunk)):
            if count <= _MOST_LISTED:
                held = list(places.intersection(_listed(data)))
            else:
                held = bits.oldest_first(int.from_bytes(data, "little") & as_bits)
            if held:
                terms[term] = held
        change(db, scope, chunk, terms, add=False)


def as_list(values: Iterable[object]) -> str:
    """Values as one parameter, for SQLite's `json_each`."""
    return jsonio.dumps(list(values)).decode()


def _changed(count: int, data: bytes, places: list[int], add: bool) -> tuple[int, bytes]:
    if add and not count and len(places) <= _MOST_LISTED:  # Most terms are rare.
        return _as_listed({*places})
    if count > _MOST_LISTED:
        old = int.from_bytes(data, "little")
    elif not add:
        return _as_listed(set(_listed(data)).difference(places))
    elif count + len(places) <= _MOST_LISTED:
        return _as_listed({*_listed(data), *places})
    else:
        old, places = 0, [*_listed(data), *places]
    given = bits.from_positions(places, CHUNK)
    new = old | given if add else bits.without(old, given)
    if (count := new.bit_count()) <= _MOST_LISTED:
        return _as_listed(bits.oldest_first(new))
    return count, new.to_bytes((new.bit_length() + 7) // 8, "little")


def _listed(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // 2}H", data)


def _as_listed(places: Collection[int]) -> tuple[int, bytes]:
    return len(places), struct.pack(f"<{len(places)}H", *places)
