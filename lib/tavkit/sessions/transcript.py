"""A session as its people saw it: their words, the names of the tools, the title and the model.

Rows are read by a list of what may get out. Prompts, reasoning, tool data, injected context and
failed attempts are not on it, and neither is any type that dsh may add.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tavkit.base import jsonio
from tavkit.base.errors import Report, TavError, ignore
from tavkit.base.jsonio import Json
from tavkit.base.text import well_formed
from tavkit.masking import Mask, mask_opening
from tavkit.sessions.rows import Batches, RowReader, damaged_row

NEWEST_VERSION = 4
_LAST_MILLIS = 253_402_300_800_000  # The end of the year 9999.


class Header(NamedTuple):
    id: str
    cwd: str | None
    created: int
    parent: str | None
    subagent: bool
    # A fork starts with a copy of its parent: this many events (v0, v1), or up to a marker.
    seed_length: int
    seeded: bool


class Message(NamedTuple):
    """`id` is dsh's own, and outlasts upgrades. `boundary` marks the first after a compaction."""

    id: str
    speaker: str
    time: int
    text: str
    seq: int
    inherited: bool
    boundary: bool


class Choice(NamedTuple):
    time: int
    provider: str
    model: str
    effort: str | None


def check_version(version: int) -> None:
    if version > NEWEST_VERSION:
        cause = f"is a version {version} log, and the newest known is {NEWEST_VERSION}"
        raise TavError(cause, hint="Upgrade tavkit")


def read_header(line: bytes) -> Header:
    try:
        row = jsonio.loads_fast(line)
        if row["type"] != "session":
            raise ValueError(row)
        version = _typed(row.get("version", 0), int)
        header = Header(
            id=well_formed(_typed(row["id"], str)),
            cwd=well_formed(_typed(row.get("cwd") or "", str)).replace("\0", "") or None,
            created=_millis(row.get("createdAt", 0)),
            parent=_typed(row.get("parentSession") or "", str) or None,
            subagent=row.get("origin") == "subagent",
            seed_length=_typed(row.get("seedLength") or 0, int),
            seeded=row.get("isSeeded") is True and not row.get("seedLength"),
        )
    except (TavError, KeyError, TypeError, ValueError):
        raise TavError("is not the header of a dsh log", place="line 1") from None
    check_version(version)
    return header


class Transcript:
    """One pass over a log. The attributes tell of the rows that have been read so far.

    `turns`, `tools` and `choices` are of the session's own rows; the rest take in a fork's copy.
    `recalled` gathers the injected messages that hold `watch`, so that a hook can know its own.
    `ahead` may move the first half of the work to another core.
    """

    def __init__(
        self,
        header: Header,
        chunks: Callable[[], Iterable[bytes]],
        report: Report,
        *,
        watch: str = "",
        ahead: Callable[[Batches], Batches] = iter,
    ) -> None:
        self.header, self._chunks, self._report = header, chunks, report
        self._watch, self._ahead = watch, ahead
        self.recalled: list[tuple[int, str]] = []  # (seq, text)
        self.turns = 0
        self.tools: dict[str, int] = {}
        self.choices: dict[tuple[str, str], Choice] = {}
        self.route: tuple[str, str] | None = None  # The provider and model last asked.
        self.compacted = -1  # A summary has replaced the events up to this `seq`.
        self.ended = header.created
        self._title = self._first_prompt = ""
        self._children: set[str] = set()
        self._inherited = self._boundary = False

    def messages(self, *, inherited: bool = False) -> Iterator[Message]:
        """What the human and the assistant said; with `inherited`, in a fork's copy too."""
        seed_length, seed_end = self.header.seed_length, self._seed_end()
        for number, row in _ROWS.parse(self._ahead(_ROWS.sift(self._chunks())), self._report):
            try:
                self._inherited = row.get("seq", 0) < seed_length or number < seed_end
                if "time" in row and not self._inherited:
                    self.ended = _millis(row["time"])
                message = _READERS[row["type"]](self, row, row["data"])
            except (AttributeError, KeyError, TypeError, ValueError):
                self._report(damaged_row(number))
                continue
            if message and (inherited or not message.inherited):
                yield message

    def title(self, hide: Mask) -> str | None:
        """dsh makes a title by cutting the first prompt short, which may cut a secret."""
        return mask_opening(self._title, self._first_prompt, hide) if self._title else None

    def model(self) -> Json | None:
        return {"provider": self.route[0], "model": self.route[1]} if self.route else None

    def _seed_end(self) -> float:
        """The line on which a fork's own rows start. A fork of a fork has several markers."""
        if not self.header.seeded:
            return 0
        end = float("inf")
        for number, row in _SEED_ROWS.parse(_SEED_ROWS.sift(self._chunks()), ignore):
            if isinstance(row.get("data"), dict) and row["data"].get("inherited") is True:
                end = number
        return end

    def _said(self, speaker: str, row: Json, message: Json) -> Message | None:
        text = _text(message)
        if not text or text.isspace():
            return None
        if speaker == "user":
            self._first_prompt = self._first_prompt or text
        boundary, self._boundary = self._boundary, False
        name = _typed(message.get("id") or "", str)
        return Message(
            name, speaker, self.ended, text, row.get("seq", 0), self._inherited, boundary
        )

    def _user(self, row: Json, data: Json) -> Message | None:
        if data["source"]["kind"] == "user":
            return self._said("user", row, data)
        change = row.get("surfaceOp")
        if isinstance(change, dict) and change.get("op") == "replace" and _is_summary(data):
            self.compacted = _typed(change.get("endSeq", change.get("end")), int)
            self._boundary = True
        elif self._watch and self._watch in (text := _text(data)):
            self.recalled.append((row.get("seq", 0), text))
        return None

    def _assistant(self, row: Json, data: Json) -> Message | None:
        return self._said("assistant", row, data["message"])

    def _turn_start(self, row: Json, data: Json) -> None:
        self.turns += not self._inherited

    def _turn_end(self, row: Json, data: Json) -> None:
        self._children.clear()

    def _tool(self, row: Json, data: Json) -> None:
        if not self._inherited:
            name = _typed(data["name"], str)
            self.tools[name] = self.tools.get(name, 0) + 1

    def _child_tool(self, row: Json, data: Json) -> None:
        """A call made by the model's code has a row for its start and one for its end."""
        if data["subCallId"] not in self._children:
            self._children.add(data["subCallId"])
            self._tool(row, data)

    def _new_title(self, row: Json, data: Json) -> None:
        self._title = well_formed(_typed(data["title"], str))

    def _request(self, row: Json, data: Json) -> None:
        config = data["header"]["config"]
        if (data["header"].get("adapterDefaults") or {}).get("reasoningEffort"):
            config["reasoningEffort"] = None  # dsh filled it in; nobody chose it.
        self.route = self._choose(config)

    def _selection(self, row: Json, data: Json) -> None:
        self._choose(data)

    def _choose(self, config: Json) -> tuple[str, str]:
        route = _typed(config["provider"], str), _typed(config["model"], str)
        if not self._inherited:
            effort = _typed(config.get("reasoningEffort") or "", str) or None
            self.choices.pop(route, None)  # Keeps them in the order of their times.
            self.choices[route] = Choice(self.ended, *route, effort)
        return route


_READERS: dict[str, Callable[[Transcript, Json, Json], Message | None]] = {
    "user/message": Transcript._user,
    "assistant/message": Transcript._assistant,
    "turn/start": Transcript._turn_start,
    "turn/end": Transcript._turn_end,
    "tool/call": Transcript._tool,
    "tool/code-dispatch-start": Transcript._child_tool,
    "tool/code-dispatch": Transcript._child_tool,
    "tool/ptc-dispatch-start": Transcript._child_tool,
    "tool/ptc-dispatch": Transcript._child_tool,
    "session/title": Transcript._new_title,
    "request/header": Transcript._request,
    "model/selection": Transcript._selection,
}
_ROWS = RowReader(_READERS)
_SEED_ROWS = RowReader({"session/end-seed"})


def _text(message: Json) -> str:
    blocks = _typed(message["content"], list)
    return well_formed("\n".join([b["text"] for b in blocks if b.get("type") == "text"]))


def _is_summary(data: Json) -> bool:
    source = data["source"]
    return bool(source["kind"] == "compact-checkpoint" or source.get("plugin") == "compact")


def _typed(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError(value)
    return value


def _millis(value: Any) -> int:
    if not 0 <= value < _LAST_MILLIS:
        raise ValueError(value)
    return int(value)
