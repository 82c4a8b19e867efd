"""The plugin's files by their paths in its data folder, wherever they come from. Only read."""

import base64
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from tavkit import files
from tavkit.base import jsonio, shapes
from tavkit.base.errors import Finding, Report, TavError, naming
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.dsh.logs import find_logs
from tavkit.sessions.transcript import Header, Message, Transcript
from tavkit.workflows.sessions import sessions_folder

EXPORT_FORMAT = "dsh-tavern-session"

# With this header a fork's copy of its parent counts as its own, and keeps its times.
_WHOLE = Header("", None, 0, None, False, 0, False)
_EXPORT_SHAPE = {
    "binding": dict.fromkeys(("sessionId", "cardId", "storyId"), str),
    "session": {"events": [dict]},
    "files": [dict.fromkeys(("area", "path", "sha256", "data"), str)],
    "attachments": list,
}
# Files that the plugin can make again, or that say nothing of a story.
_OF_NO_USE = r"(index|story|\.archive)\.json|\.DS_Store|Thumbs\.db|desktop\.ini"
# What the name of a file that was not read starts with, or holds: why it stays behind.
_LEFT = {
    "state/wal/": "the undo log; each fact goes to the floor at which it was written",
    "state/wi-timers": "lore timers, which start afresh",
    "memory/aliases.json": "the search aliases of memories",
    "chat-lorebook.json": "the chat book that a character's new stories start with",
    "siblings.json": "the links between forks; each fork is a story of its own",
    "helper-scripts.json": "Tavern Helper scripts, which need a browser",
    "editor-drafts/": "unsaved editor drafts",
    "personas/": "a persona's picture",
    "assets/regex-scripts.json": "the switches of the card's scripts; those in the card apply",
}


class Source:
    """`messages` gives those of a session, or None where its log cannot be found."""

    def __init__(
        self,
        name: str,
        readers: dict[str, Callable[[], bytes]],
        messages: Callable[[str], list[Message] | None],
    ) -> None:
        self.name, self._readers, self.messages = name, readers, messages
        self._unread = set(readers)

    def __contains__(self, path: str) -> bool:
        return path in self._readers

    def where(self, path: str) -> str:
        return f"{self.name}/{path}"

    def matching(self, folder: str, pattern: str) -> Iterator[tuple[str, str]]:
        """(path, first group) of the files in a folder that match."""
        for path in self._readers:
            if path.startswith(folder) and (found := re.fullmatch(pattern, path[len(folder) :])):
                yield path, found[1]

    def read(self, path: str) -> bytes:
        if path not in self._readers:
            raise TavError("is missing", file=self.where(path))
        self._unread.discard(path)
        return self._readers[path]()

    def json(self, path: str, default: Any = None) -> Any:
        with naming(self.where(path)):
            return jsonio.loads(self.read(path)) if path in self else default

    def pass_over(self, folder: str) -> None:
        """Count a folder's files as dealt with."""
        self._unread = {path for path in self._unread if not path.startswith(folder)}

    def left_behind(self) -> Iterator[Finding]:
        """One finding for each kind of file that nothing has read."""
        kinds: dict[str, list[str]] = {}
        for path in sorted(self._unread):
            if not re.fullmatch(_OF_NO_USE, path.rpartition("/")[2]):
                why = next((why for part, why in _LEFT.items() if part in path), "not understood")
                kinds.setdefault(why, []).append(path)
        for why, paths in kinds.items():
            more = f" with {len(paths) - 1} more" if len(paths) > 1 else ""
            yield Finding("not-imported", f"left behind{more}: {why}", file=self.where(paths[0]))


def of_folder(folder: str, config: Config, report: Report) -> Source:
    """The data folder, or the dsh home that holds it. Chats are in dsh's own logs."""
    if os.path.isdir(inner := os.path.join(folder, "dsh-tavern")):
        folder = inner
    if not any(os.path.isdir(os.path.join(folder, part)) for part in ("characters", "library")):
        raise TavError("is not a data folder of dsh-liketavern: it has no characters or library")
    paths = sorted(os.path.join(at, name) for at, _, names in os.walk(folder) for name in names)
    readers: dict[str, Callable[[], bytes]] = {
        os.path.relpath(path, folder): partial(files.read_bytes, path)
        for path in paths
        if os.path.isfile(path) and not os.path.islink(path)
    }
    beside = os.path.join(os.path.dirname(os.path.abspath(folder)), "sessions")
    roots = dict.fromkeys((sessions_folder(config), beside))
    logs = {log.name: log for root in roots for log in find_logs(root, report)}

    def messages(session: str) -> list[Message] | None:
        if not (log := logs.get(session)):
            return None
        with naming(log.path):
            transcript = log.transcript(report)
            transcript.header = _WHOLE
            return list(transcript.messages())

    return Source(folder.rstrip("/"), readers, messages)


def of_export(name: str, document: Json, report: Report) -> Source:
    if document.get("version") != 1:
        raise TavError(f"is an export of version {document.get('version')!r:.20}, not 1")
    shapes.check(document, _EXPORT_SHAPE)
    binding = {"sessionId": "session", "cardId": "card", "storyId": "story"}
    binding |= shapes.without_nulls(document.get("binding") or {})
    card = f"characters/{binding['cardId']}/"
    areas = {"global": "", "card": card, "story": f"{card}stories/{binding['storyId']}/"}
    held = {f"sessions/{binding['sessionId']}.json": jsonio.dumps(binding)}
    for index, file in enumerate(document.get("files") or ()):
        with naming(place=f"/files/{index}"):
            held[areas.get(file.get("area"), "other/") + str(file.get("path"))] = _data(file)
    if count := len(document.get("attachments") or ()):
        report(Finding("not-imported", f"left behind: {count} attachments of messages", file=name))
    events = (document.get("session") or {}).get("events") or ()
    rows = [jsonio.dumps(event) + b"\n" for event in events]
    transcript = Transcript(_WHOLE, lambda: rows, report)
    messages = list(transcript.messages())
    readers: dict[str, Callable[[], bytes]] = {path: partial(bytes, held[path]) for path in held}
    return Source(name, readers, lambda _: messages)


def _data(file: Json) -> bytes:
    try:
        data = base64.b64decode(file.get("data") or "")
    except ValueError:
        raise TavError("the data is not Base64") from None
    digest = hashlib.sha256(data).hexdigest()
    if file.get("sha256", digest) != digest:
        raise TavError(f"{file.get('path')} does not match its checksum", hint="Export it again")
    return data
