"""Stories from outside. What a file holds is told by its content."""

import os
from collections.abc import Iterator
from datetime import datetime

from tavkit import files
from tavkit.base import jsonio
from tavkit.base.errors import Report, TavError, fail_on_errors, in_file
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.formats.chats import read_chat
from tavkit.workflows.stories import archives, chats
from tavkit.workflows.stories.liketavern import source
from tavkit.workflows.stories.liketavern.stories import Importer
from tavkit.workflows.stories.setup import Changes

_STORY = {"kind": "story"}
_CARD_MAGIC = (b"\x89PNG", b"PK\x03\x04", b"RIFF", b"\xff\xd8\xff")


def import_(
    path: str,
    changes: Changes,
    config: Config,
    report: Report,
    *,
    now: datetime,
    name: str | None = None,
) -> Iterator[Json]:
    """Import an archive, a SillyTavern chat, or an export or the folder of dsh-liketavern.

    `changes` say what a chat is played with.
    """
    file = files.display_name(path)
    strict = fail_on_errors(report := in_file(report, file))

    def from_plugin(held: source.Source) -> Iterator[Json]:
        _refuse(changes)
        return Importer(held, config, report, now).run(name)

    if os.path.isdir(path):
        yield from from_plugin(source.of_folder(path, config, report))
        return
    with files.reading(path) as stream:
        start = stream.peek(4)  # type: ignore[attr-defined]
        if start.startswith(_CARD_MAGIC):
            raise TavError("holds no story", hint="To play a card, use `tav story new --card`")
        if start.startswith(archives.MAGIC):
            _refuse(changes)
            yield _STORY | archives.import_(stream, config, report, now=now, name=name)
            return
        rows = list(jsonio.records(stream, strict))
        first = rows[0][1] if rows else None
        if isinstance(first, dict) and first.get("format") == source.EXPORT_FORMAT:
            yield from from_plugin(source.of_export(file, first, strict))
        elif rows or path != "-":
            chat = list(read_chat(rows, strict))
            yield _STORY | chats.import_(chat, changes, config, report, now=now, name=name)


def _refuse(changes: Changes) -> None:
    if changes != Changes():
        hint = "Import it as it is, then use `tav story set`"
        raise TavError("brings its own card and settings", hint=hint)
