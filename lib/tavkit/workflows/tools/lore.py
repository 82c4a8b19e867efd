"""The tools that read a story's lore and change its world state."""

from collections.abc import Sequence

from tavkit.base.errors import TavError, naming
from tavkit.base.jsonio import Json
from tavkit.story import world
from tavkit.workflows.tools.tool import Caller, Tool, integer, picked, string, strings


def _read(caller: Caller, query: str = "", ref: str = "", book: str = "", k: int = 6) -> Json:
    from tavkit.lore.lookup import look_up
    from tavkit.workflows.stories import facts

    with caller.session() as session:
        books = facts.current_books(session)
    uid = None
    if ref:
        book, entry = world.find_entry(books, ref)
        uid = entry["uid"]
    elif book and book not in (names := [one.name for one in books]):
        raise TavError(f"there is no book {book!r:.80}", hint=f"The books are {names}")
    found = look_up(books, uid=uid, query=query, book=book, limit=k)
    return {"entries": [{"ref": f"{entry['book']}.{entry['uid']}"} | entry for entry in found]}


def _change(
    caller: Caller,
    type: str,
    text: str = "",
    ref: str | None = None,
    keys: Sequence[str] = (),
    expires: str = "",
) -> Json:
    from tavkit.workflows.stories import facts

    if type == "add" and ref:
        raise TavError("add takes no ref", hint="To replace a fact or an entry, use type update")
    if type != "add" and not ref:
        raise TavError(f"{type} needs a ref", hint="lore_read gives the ref of each entry and fact")
    with naming(place="/expires"):
        until = facts.expiry(expires, caller.now) if expires else None
    with caller.session(write=True) as session:
        made = facts.change(session, type, text, ref or None, keys=keys, expires=until)
    return picked(made, "id", "type", "keys", "ref", "expires")


_REF = "An entry or fact as BOOK.UID, from lore_read."

TOOLS = (
    Tool(
        "lore_read",
        "Read the story's lorebooks and, in the book 'world', the facts added during play. With"
        " neither query nor ref, list them all in brief.",
        _read,
        {
            "query": string("A name or some words to look for."),
            "ref": string(_REF),
            "book": string("Only this book."),
            "k": integer("How many entries for a query, 6 by default.", 1, 20),
        },
        budget=2500,
        in_turns=True,
    ),
    Tool(
        "worldstate_update",
        "Record a change in the story's world: add a fact, update a fact or lore entry with new"
        " text, or invalidate one that no longer holds.",
        _change,
        {
            "type": string("The kind of change.", enum=list(world.TYPES)),
            "text": string("What is true now. For invalidate, an optional reason."),
            "ref": string(f"{_REF} Needed to update or invalidate."),
            "keys": strings("Words that bring the fact up. With none, a new one is always shown."),
            "expires": string("When it lapses, in real time: ISO 8601, or a span such as 3d."),
        },
        required=("type",),
        writes=True,
        in_turns=True,
    ),
)
