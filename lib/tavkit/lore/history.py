"""The chat as a model would be sent it. A long chat is read from its end, only as far as needed."""

import bisect
import copy
from collections.abc import Sequence
from typing import Any

from tavkit.base.jsonio import Json
from tavkit.macros.engine import Macros
from tavkit.scripts.runner import AI_OUTPUT, REASONING, USER_INPUT, Scripts

_FIRST_BATCH = 16  # Messages that go through the regex scripts together. Each batch doubles.
_NO_REASONING = ("", "\u200b")


class _Lazy(Sequence[Json]):
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        at = range(self.length)[index]
        return list(map(self._at, at)) if isinstance(at, range) else self._at(at)

    def _at(self, index: int) -> Json:
        raise NotImplementedError


class Chat(_Lazy):
    """A chat that can be cut and changed without reading, copying or touching the one beneath."""

    def __init__(self, messages: Sequence[Json]) -> None:
        self._messages, self.length = messages, len(messages)
        self._changed: dict[int, Json] = {}
        hidden = getattr(messages, "hidden", None)
        if hidden is None:
            hidden = (at for at, message in enumerate(messages) if message.get("is_system"))
        self.hidden: list[int] = sorted(hidden)

    def first(self, count: int) -> "Chat":
        cut = copy.copy(self)
        cut.length = min(count, self.length)
        cut.hidden = self.hidden[: bisect.bisect_left(self.hidden, count)]
        cut._changed = dict(self._changed)
        return cut

    def put(self, index: int, message: Json) -> None:
        """Replace a message, or add one at the end."""
        self._changed[index] = message
        self.length = max(self.length, index + 1)

    def _at(self, index: int) -> Json:
        return self._changed.get(index) or self._messages[index]


class History(_Lazy):
    """The visible messages, oldest first. Each has its `index` in the chat and its final `mes`."""

    def __init__(self, chat: Chat, macros: Macros, scripts: Scripts) -> None:
        self._macros, kind = macros, macros.scene.type
        self._chat, self._scripts, self._continuing = chat, scripts, kind == "continue"
        self.length = max(0, len(chat) - len(chat.hidden) - (kind == "swipe"))
        self._newest_first: list[Json] = []
        if scripts.writes:  # Then they have to see every message, and the oldest first.
            self._read(self.length)

    def add_reasoning(self, settings: Json) -> None:
        """Put their reasoning before the newest messages, and before one that is continued."""
        room = settings["max_additions"] if settings["add_to_prompts"] else 0
        for at in reversed(range(self.length)):
            is_continued = self._continuing and at == self.length - 1
            if room <= 0 and not is_continued:
                return
            message = self._at(at)
            thought = str((message.get("extra") or {}).get("reasoning") or "")
            thought = self._scripts.apply(thought, REASONING, depth=self._depth(at), is_prompt=True)
            if thought not in _NO_REASONING:
                room -= 1
                names = ("prefix", "separator", "suffix")
                prefix, separator, suffix = (self._macros.expand(settings[n]) for n in names)
                unfinished = is_continued and not message["mes"]
                rest = "" if unfinished else suffix + separator + message["mes"]
                message["mes"] = prefix + thought + rest

    def _at(self, index: int) -> Json:
        back = self.length - 1 - index
        if back >= len(self._newest_first):
            self._read(max(back + 1, 2 * len(self._newest_first), _FIRST_BATCH))
        return self._newest_first[back]

    def _read(self, count: int) -> None:
        """Have the newest `count` messages ready."""
        places = range(max(0, self.length - count), self.length - len(self._newest_first))
        messages = [self._chat[index] | {"index": index} for index in map(self._index, places)]
        passages = [
            (m.get("mes") or "", USER_INPUT if m.get("is_user") else AI_OUTPUT, self._depth(at))
            for at, m in zip(places, messages, strict=True)
        ]
        texts = self._scripts.apply_all(passages, is_prompt=True)
        for message, text in zip(messages, texts, strict=True):
            extra = message.get("extra")
            message["mes"] = _with_attachments(text, extra) if extra else text
        self._newest_first += reversed(messages)

    def _index(self, at: int) -> int:
        hidden = self._chat.hidden
        return at + bisect.bisect(range(len(hidden)), at, key=lambda n: hidden[n] - n)

    def _depth(self, at: int) -> int:
        return self.length - 1 - at - self._continuing


def _with_attachments(text: str, extra: Json) -> str:
    """The text of attached files goes before a message, and titles that ask for it go after."""

    def listed(field: str) -> list[Json]:
        items = extra.get(field)
        return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []

    if files := listed("files"):
        text = "\n\n".join(str(file["text"]) for file in files if file.get("text")) + "\n\n" + text
    titled = (item for item in (extra, *listed("media")) if item.get("append_title"))
    return "\n\n".join([text, *(str(item["title"]) for item in titled if item.get("title"))])
