"""SillyTavern and TavernAI chats: a header line, then a message a line."""

from collections.abc import Iterable, Iterator
from typing import Any

from tavkit.base import shapes
from tavkit.base.errors import Report, TavError, surviving
from tavkit.base.jsonio import Json

MESSAGE_SHAPE = {"mes": str, "name": str, "extra": dict, "swipes": list, "_chat": dict}
_HEADER_KEYS = ("chat_metadata", "user_name", "character_name", "character_names")


def is_chat_row(record: Any) -> bool:
    return isinstance(record, dict) and any(key in record for key in ("mes", *_HEADER_KEYS))


def read_chat(rows: Iterable[tuple[str, Any]], report: Report) -> Iterator[Json]:
    """Yield the messages of (place, record) rows. A header rides on the next one as `_chat`."""
    header: Json = {}
    for index, (place, row) in enumerate(rows):
        if not index and not is_chat_row(row):
            raise TavError("is not a chat: it starts with neither a header nor a message")
        with surviving(report, place=place):
            shapes.check(row, MESSAGE_SHAPE)
            if row.get("mes") is not None:
                yield row | header
                header = {}
            elif "mes" not in row and is_chat_row(row):
                header = {"_chat": row}
            else:
                raise TavError("the message has no text in `mes`")


def scene_fields(chat: list[Json]) -> Json:
    """What a chat's header says about a scene: its metadata, variables, note and persona."""
    header = (chat[0].get("_chat") if chat else None) or {}
    shapes.check(header, {"chat_metadata": {"variables": dict}, "user_name": str})
    metadata = header.get("chat_metadata") or {}
    spoken_as = (message.get("name") for message in reversed(chat) if message.get("is_user"))
    user = next(spoken_as, None) or header.get("user_name")
    return {
        "chat_metadata": metadata,
        "variables": {"local": metadata.get("variables") or {}},
        "authors_note": {key: value for key, value in metadata.items() if key.startswith("note_")},
        "persona": {"name": user} if user and user != "unused" else {},
    }
