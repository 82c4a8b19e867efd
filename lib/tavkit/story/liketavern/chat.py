"""A session's messages as a SillyTavern chat, with the swipes and variables kept beside the log."""

from collections.abc import Iterable
from itertools import groupby

from tavkit.base.jsonio import Json
from tavkit.base.times import from_millis, iso
from tavkit.sessions.transcript import Message
from tavkit.story.floors import new_message
from tavkit.story.liketavern.state import Variables

# How the plugin's own instructions start. Early versions logged them as the user's.
_NOT_SAID = ("【Tavern ", "Current runtime context.", "Current runtime context:")


def messages(logged: Iterable[Message], names: dict[str, str]) -> list[Json]:
    """The steps and continuations of one reply become one message. `id` is that of the last."""
    said = (one for one in logged if one.speaker != "user" or not one.text.startswith(_NOT_SAID))
    found = []
    for role, run in groupby(said, lambda message: message.speaker):
        steps = list(run)
        for parts in [steps] if role == "assistant" else [[step] for step in steps]:
            text, time = "\n\n".join(part.text for part in parts), from_millis(parts[-1].time)
            found.append(new_message(role, names[role], text, iso(time)) | {"id": parts[-1].id})
    return found


def with_greetings(chat: list[Json], card: Json, chosen: int, now: str) -> list[Json]:
    """The card's other greetings become swipes of the one that was played."""
    texts = [card.get("first_mes") or "", *(card.get("alternate_greetings") or [])]
    chosen = chosen if 0 <= chosen < len(texts) else 0
    first, *rest = chat or [new_message("assistant", card["name"], texts[chosen], now)]
    if first["is_user"]:
        return [first, *rest]
    before, after = ([*filter(None, part)] for part in (texts[:chosen], texts[chosen + 1 :]))
    return [first | {"swipes": [*before, first["mes"], *after], "swipe_id": len(before)}, *rest]


def with_variables(chat: list[Json], held: Variables) -> list[Json]:
    """Give each message its pages as swipes, and its variables."""
    done: list[Json] = []
    for message in chat:
        name = message.get("id", "")
        pages = held.swipes.get(name, {}).get("pages") or []
        if pages:
            texts = [page.get("message") or "" for page in pages]
            message = message | {"swipes": texts, "swipe_id": held.swipes[name].get("active") or 0}
        scopes = {str(index): page.get("data") for index, page in enumerate(pages)}
        own = held.by_message.get(name, {})
        if len(done) == len(chat) - 1:
            own = held.latest | own
        done.append(message | {"variables": scopes | {str(message.get("swipe_id", 0)): own}})
    return done
