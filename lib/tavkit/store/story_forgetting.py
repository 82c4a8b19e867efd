"""What `memory forget` must also take out of a story: the one case in which floors change.

The caller holds the transaction.
"""

import re
from collections.abc import Collection, Iterable
from sqlite3 import Connection

from tavkit.base import jsonio
from tavkit.store import story as stories
from tavkit.store import story_floors, story_requests

_KEPT = ("name", "is_user", "send_date")
_SHORTEST_MARK, _LONGEST_MARK = 12, 32


def all_layers(db: Connection, story_id: str) -> set[int]:
    """Every floor and layer on any branch of a story."""
    story = stories.get(db, story_id)
    floors, pins = story_floors.parents(db, story), stories.all_pins(db, story)
    return {*floors, *(layer for floor in floors for layer, _ in pins.get(floor, ()))}


def forget_texts(db: Connection, tree: str, texts: Iterable[str], floors: Collection[int]) -> None:
    """Blank some floors, and delete the requests that quote one of them or one of the texts."""
    blanked = list(story_floors.each(db, list(floors)))
    for floor in blanked:
        message = {key: floor.message[key] for key in _KEPT if key in floor.message}
        data = jsonio.dumps(message | {"is_system": True, "mes": "", "extra": {}})
        db.execute("UPDATE story_messages SET message = ? WHERE floor = ?", (data, floor.id))
        db.execute("UPDATE story_floors SET hidden = 1 WHERE id = ?", (floor.id,))
    marks = {mark for text in (*texts, *(one.text for one in blanked)) for mark in _marks(text)}
    story_requests.discard(db, tree, lambda data: any(mark in data for mark in marks))


def _marks(text: str) -> list[bytes]:
    """Stretches that a request holds as they are, though it escape, expand or clip the text."""
    runs = re.split(r'\{\{.*?\}\}|\[.*?\]|["\\\x00-\x1f\ud800-\udfff]', text)
    pieces = [run.strip().encode()[:_LONGEST_MARK] for run in runs if run.strip()]
    long = [piece for piece in pieces if len(piece) >= _SHORTEST_MARK]
    return long or sorted(pieces, key=len)[-1:] or [jsonio.dumps(text)[1:-1]]
