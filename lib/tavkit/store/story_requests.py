"""The requests that were sent for a floor, each packed against those of an earlier floor.

Two turns send mostly the same text, so a request takes up little more than what is new in it.
"""

from collections.abc import Callable
from sqlite3 import Connection

import zstandard

from tavkit.base import jsonio
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json

_LONGEST_CHAIN = 32  # Reading one request unpacks at most this many.


def save(db: Connection, floor: int, bodies: list[Json]) -> None:
    """The base is an ancestor, since a removal never deletes one of those and keeps the floor."""
    query = """WITH RECURSIVE line(id, steps) AS (
        VALUES (?, 0) UNION ALL
        SELECT parent, steps + 1 FROM story_floors JOIN line USING (id) WHERE steps < 8
    ) SELECT max(floor) FROM line JOIN story_requests ON floor = id"""
    (base,) = db.execute(query, (floor,)).fetchone()
    chain = _chain(db, base)
    if len(chain) >= _LONGEST_CHAIN:
        base, chain = None, []
    save_packed(db, floor, base, _pack(jsonio.dumps(bodies), _unpack(chain)))


def save_packed(db: Connection, floor: int, base: int | None, packed: bytes) -> None:
    db.execute("INSERT INTO story_requests VALUES (?, ?, ?)", (floor, base, packed))


def load_packed(db: Connection, floor: int | None) -> tuple[int | None, bytes] | None:
    query = "SELECT base, packed FROM story_requests WHERE floor = ?"
    row: tuple[int | None, bytes] | None = db.execute(query, (floor,)).fetchone()
    return row


def load(db: Connection, floor: int) -> list[Json]:
    """One body for each step of the turn. A floor that no model wrote has none."""
    bodies: list[Json] = jsonio.loads(_unpack(_chain(db, floor)) or b"[]")
    return bodies


def discard(db: Connection, tree: str, is_unwanted: Callable[[bytes], bool]) -> None:
    """Delete some requests of a tree. Those that were packed against them then stand alone."""
    query = """SELECT floor, base FROM story_requests JOIN story_floors ON id = floor
        WHERE tree = ? ORDER BY floor"""
    rows = db.execute(query, (tree,)).fetchall()
    gone = {floor for floor, _ in rows if is_unwanted(_unpack(_chain(db, floor)))}
    for floor, base in rows:
        if base in gone and floor not in gone:
            change = "UPDATE story_requests SET base = NULL, packed = ? WHERE floor = ?"
            db.execute(change, (_pack(_unpack(_chain(db, floor))), floor))
    db.executemany("DELETE FROM story_requests WHERE floor = ?", [(floor,) for floor in gone])


def _chain(db: Connection, floor: int | None) -> list[bytes]:
    chain: list[bytes] = []
    while row := load_packed(db, floor):
        floor = row[0]
        chain.insert(0, row[1])
    return chain


def _pack(data: bytes, base: bytes = b"") -> bytes:
    return zstandard.ZstdCompressor(dict_data=_dictionary(base)).compress(data)


def _unpack(chain: list[bytes]) -> bytes:
    data = b""
    try:
        for packed in chain:
            jsonio.check_size(zstandard.frame_content_size(packed))  # It may be an archive's.
            data = zstandard.ZstdDecompressor(dict_data=_dictionary(data)).decompress(packed)
    except zstandard.ZstdError as error:
        raise TavError(f"a stored request is damaged: {error}") from None
    return data


def _dictionary(data: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(data, zstandard.DICT_TYPE_RAWCONTENT) if data else None
