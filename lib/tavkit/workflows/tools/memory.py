"""The tools that search and write the caller's memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tavkit.base import limits
from tavkit.base.errors import TavError, naming
from tavkit.base.jsonio import Json
from tavkit.base.times import parse_since
from tavkit.recall.items import NO_FILTERS, Filters
from tavkit.workflows import memory as notes
from tavkit.workflows.memory_search import search
from tavkit.workflows.tools import budget
from tavkit.workflows.tools.tool import Caller, Tool, integer, picked, string, strings

_EXPAND_TOKENS, _NOTICE_TOKENS = 2500, 10


def _search(caller: Caller, query: str, k: int = 5, filters: Filters = NO_FILTERS) -> Json:
    config, report = caller.config, caller.report
    with caller.memory() as memory:
        hits = search(memory, config, query, now=caller.now, report=report, k=k, filters=filters)
    return {"hits": [_shown(hit) for hit in hits]}


def _search_raw(caller: Caller, query: str, k: int = 5, speaker: str = "", **span: str) -> Json:
    times = {}
    for name, text in span.items():
        with naming(place=f"/{name}"):
            times[name] = parse_since(text, caller.now)
    speakers = (speaker,) if speaker else ()
    filters = Filters(("turn",), speakers, since=times.get("since"), until=times.get("until"))
    return _search(caller, query, k, filters)


def _write(caller: Caller, text: str, tags: Sequence[str] = (), keys: Sequence[str] = ()) -> Json:
    with caller.memory(write=True) as memory:
        note = notes.add_note(memory, caller.config, text, now=caller.now, tags=tags, keys=keys)
    if note["status"] == "duplicate":
        hint = "Nothing was stored. If the fact has changed, call memory_update with this id."
        return {"status": "duplicate", "id": note["id"], "text": note["text"], "hint": hint}
    return {"status": note["status"], "id": note["id"]}


def _update(
    caller: Caller,
    id: str,
    text: str | None = None,
    tags: Sequence[str] = (),
    keys: Sequence[str] = (),
) -> Json:
    if not (text or tags or keys):
        raise TavError("there is nothing to change", hint="Give text, tags or keys")
    with caller.memory(write=True) as memory, _finding():
        config, now = caller.config, caller.now
        return _shown(
            notes.update_note(memory, config, id, now=now, text=text, tags=tags, keys=keys)
        )


def _expand(caller: Caller, id: str, around: int = 2) -> Json:
    """A reply is cut from its end, so here a turn's neighbours give way before the turn does."""
    with caller.memory() as memory, _finding():
        for reach in range(around, -1, -1):
            reply = {"ok": True, "items": list(map(_shown, notes.expand(memory, id, reach)))}
            if budget.fits(reply, _EXPAND_TOKENS - _NOTICE_TOKENS, caller.config):
                break
    return reply | ({"truncated": True} if reach < around else {})


@contextmanager
def _finding() -> Iterator[None]:
    """Point a model that gave an unknown id to a tool, not to a command."""
    try:
        yield
    except TavError as error:
        if "tav memory list" in error.hint:
            error.hint = "memory_search gives the ids"
        raise


def _shown(item: Json) -> Json:
    return picked(item, "id", "kind", "speaker", "time", "text", "tags", "keys")


_QUERY = {
    "query": string("Words that the memory is likely to hold."),
    "k": integer("How many hits, 5 by default.", 1, 20),
}
_LABELS = {
    "tags": strings("Categories."),
    "keys": strings("Names and other words to find it by."),
}
_FACT = string(
    "The fact, in a sentence or two that stand alone.", maxLength=limits.TOOL_NOTE_CHARACTERS
)
_TIME = "an ISO 8601 time, or an age such as 7d."

TOOLS = (
    Tool(
        "memory_search",
        "Search long-term memory: notes, summaries and earlier messages. Use it for what was"
        " said or decided before and is no longer in view.",
        _search,
        _QUERY,
        required=("query",),
        in_turns=True,
    ),
    Tool(
        "memory_write",
        "Remember one lasting fact. A fact that is already known is reported, not stored again.",
        _write,
        {"text": _FACT, **_LABELS},
        required=("text",),
        writes=True,
        in_turns=True,
    ),
    Tool(
        "memory_update",
        "Correct a note. New text replaces the old; tags and keys are added.",
        _update,
        {"id": string("The note's id, from memory_search."), "text": _FACT} | _LABELS,
        required=("id",),
        writes=True,
        in_turns=True,
    ),
    Tool(
        "memory_expand",
        "Open a hit: the sources of a summary, or a message with those around it.",
        _expand,
        {
            "id": string("The hit's id."),
            "around": integer("Messages on each side, 2 by default.", 0, 10),
        },
        required=("id",),
        budget=_EXPAND_TOKENS,
    ),
    Tool(
        "memory_search_raw",
        "Search only the messages themselves, for exact wording, names and numbers.",
        _search_raw,
        _QUERY
        | {
            "speaker": string("Only this speaker, such as user or assistant."),
            "since": string(f"Only from then on: {_TIME}"),
            "until": string(f"Only up to then: {_TIME}"),
        },
        required=("query",),
        budget=2500,
    ),
)
