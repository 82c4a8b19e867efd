"""Writes small session logs as dsh does: a header, then one compressed frame for each batch.

Whatever a reader must keep to itself holds the word in `HIDDEN`.
"""

import json
import os
import uuid
from pathlib import Path

import zstandard

from tavkit.dsh.logs import project_name

HIDDEN = "UNSAID"
START = 1_767_261_600_000  # 2026-01-01T10:00:00Z


def text_blocks(text):
    return [{"type": "text", "text": text}]


def encode(rows):
    lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
    return "".join(lines).encode("utf-8", "backslashreplace")


class SessionLog:
    """Each call appends to the file. A row takes one second, and the file's mtime follows."""

    def __init__(
        self,
        home,
        id="session-1",
        cwd="/home/user/project",
        *,
        version=3,
        provider="mock",
        model="chat",
        plain=False,
        start=START,
        parent=None,
        subagent=False,
        seed=(),
    ):
        self.home, self.id, self.cwd, self.version = Path(home), id, cwd and str(cwd), version
        self.plain, self.time, self.rows, self.turns = plain, start, [], 0
        self.config = {"provider": provider, "model": model}
        self.header = {"type": "session", "version": version, "id": id, "createdAt": start}
        self.header |= {"cwd": self.cwd} if cwd else {}
        self.header |= {"parentSession": parent} if parent else {}
        self.header |= {"origin": "subagent", "delegationDepth": 1} if subagent else {}
        if seed:
            self.header |= {"seedLength": len(seed)} if version < 2 else {"isSeeded": True}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.append(encode([self.header]))
        if seed:
            self.rows = list(seed)
            self.append(encode(seed))
            self.write(("session/end-seed", {"inherited": True} if version >= 2 else {}))

    @property
    def path(self):
        name = "session" + f".v{self.version}" * bool(self.version) + ".jsonl"
        project = project_name(self.cwd) if self.cwd else "_no-cwd"
        return self.home / "sessions" / project / self.id / (name + ".zstd" * (not self.plain))

    def append(self, data, *, keep=1.0):
        """Add bytes as one batch, or only the share `keep` of it, as a crash would."""
        if not self.plain:
            data = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False).compress(
                data
            )
        with self.path.open("ab") as file:
            file.write(data[: int(len(data) * keep)])
        os.utime(self.path, (self.time / 1000 + 1,) * 2)
        return self

    def write(self, *events):
        """Add rows, each given as (type, data) or (type, data, more keys)."""
        first = len(self.rows)
        for kind, data, *more in events:
            self.time += 1000
            row = {"type": kind, "seq": len(self.rows), "time": self.time, "data": data}
            self.rows.append(row | dict(*more))
        return self.append(encode(self.rows[first:]))

    def turn(self, question, answer=None, *, tools=(), result=HIDDEN):
        """A turn with all that dsh logs around it. Without an answer it is left open."""
        self.turns += 1
        where = {"turn": self.turns, "step": 1}
        events = [
            ("turn/start", {"turn": self.turns}),
            ("system/message", where | {"message": {"content": text_blocks(HIDDEN)}}),
            self.user(question),
            self.user(HIDDEN, {"kind": "plugin", "plugin": "tav-recall"}),
            ("request/header", {"header": {"config": self.config, "tools": [{"name": HIDDEN}]}}),
        ]
        for name in tools:
            events += [
                ("tool/call", where | {"callId": "c", "name": name, "arguments": HIDDEN}),
                ("tool/result", where | {"message": {"content": text_blocks(result)}}),
            ]
        if answer is not None:
            ending = {"turn": self.turns, "reason": {"kind": "completed"}}
            events += [self.assistant(answer), ("turn/end", ending)]
        return self.write(*events)

    def user(self, text, source=None):
        source = source or {"kind": "user"}
        name = self._message_id(f"user {text}")
        return "user/message", {"content": text_blocks(text), "source": source, "id": name}

    def assistant(self, text):
        content = [{"type": "reasoning", "text": HIDDEN}, *text_blocks(text)]
        message = {"role": "assistant", "content": content, "id": self._message_id(text)}
        stream = [{"type": "text-chunks", "texts": [HIDDEN]}]
        return "assistant/message", {"turn": self.turns, "message": message, "stream": stream}

    def use(self, provider, model, effort=None):
        """Choose the model of the turns to come."""
        self.config = {"provider": provider, "model": model}
        self.config |= {"reasoningEffort": effort} if effort else {}
        return self

    def title(self, title):
        return self.write(("session/title", {"title": title, "source": {"kind": "fallback"}}))

    def compact(self):
        """Replace everything so far with a summary."""
        ends = ("startSeq", "endSeq") if self.version else ("start", "end")
        change = {"op": "replace", ends[0]: 0, ends[1]: len(self.rows) - 1}
        source = {"kind": "plugin", "plugin": "compact"}
        return self.write(
            ("compaction/start", {}),
            ("compaction/summary", {"summary": text_blocks(HIDDEN)}),
            (
                *self.user(HIDDEN, source if self.version < 4 else {"kind": "compact-checkpoint"}),
                {"surfaceOp": change},
            ),
            ("compaction/end", {}),
        )

    def fork(self, id):
        options = {"version": self.version, "plain": self.plain, "start": self.time + 1000}
        child = SessionLog(self.home, id, self.cwd, parent=self.id, seed=self.rows, **options)
        child.turns, child.config = self.turns, self.config
        return child

    def upgrade(self, version):
        """Write the whole history to a newer file, and leave the old one."""
        self.version = self.header["version"] = version
        return self.append(encode([self.header])).append(encode(self.rows))

    def _message_id(self, text):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.id} {len(self.rows)} {text!a}"))
