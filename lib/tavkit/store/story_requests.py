"""The requests that were sent for a floor, each packed against those of an earlier floor.

Two turns send mostly the same text, so a request takes up little more than what is new in it.
"""

from sqlite3 import Connection

import zstandard

from tavkit.base import jsonio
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
    packer = zstandard.ZstdCompressor(dict_data=_dictionary(_unpack(chain)))
    row = (floor, base, packer.compress(jsonio.dumps(bodies)))
    db.execute("INSERT INTO story_requests VALUES (?, ?, ?)", row)


def load(db: Connection, floor: int) -> list[Json]:
    """One body for each step of the turn. A floor that no model wrote has none."""
    bodies: list[Json] = jsonio.loads(_unpack(_chain(db, floor)) or b"[]")
    return bodies


def _chain(db: Connection, floor: int | None) -> list[bytes]:
    query = "SELECT base, packed FROM story_requests WHERE floor = ?"
    chain: list[bytes] = []
    while row := db.execute(query, (floor,)).fetchone():
        floor = row[0]
        chain.insert(0, row[1])
    return chain


def _unpack(chain: list[bytes]) -> bytes:
    data = b""
    for packed in chain:
        data = zstandard.ZstdDecompressor(dict_data=_dictionary(data)).decompress(packed)
    return data


def _dictionary(data: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(data, zstandard.DICT_TYPE_RAWCONTENT) if data else None
