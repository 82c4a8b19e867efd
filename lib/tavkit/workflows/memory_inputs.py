"""Where turns come from: files of records, SillyTavern chats and dsh's logs."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from tavkit import files
from tavkit.base import jsonio
from tavkit.base.errors import Finding, Report, TavError, in_file, surviving
from tavkit.base.times import parse_time
from tavkit.config import Config
from tavkit.formats.chats import is_chat_row, read_chat
from tavkit.recall.records import chat_turn
from tavkit.workflows.memory_ingest import Rows


def read_inputs(
    paths: Sequence[str], config: Config, report: Report
) -> Iterator[tuple[str, Iterator[tuple[str, Any]]]]:
    """The name and the rows of each file of records, SillyTavern chat, or dsh log in a folder."""
    for path in paths:
        if path != "-" and (os.path.isdir(path) or os.path.basename(path).startswith("session.")):
            yield path, _log_rows(path, config, report)
        else:
            yield files.display_name(path), _file_rows(path, report)


def _log_rows(path: str, config: Config, report: Report) -> Iterator[tuple[str, Any]]:
    from tavkit.dsh.logs import logs_at
    from tavkit.workflows.sessions import session_turns

    with surviving(report, path):
        logs = logs_at(path)
        if not logs and os.path.isdir(path):
            raise TavError("is a folder with no dsh logs", hint="Name the files to take in")
        if not logs:
            yield from _file_rows(path, report)
        for log in logs:
            with surviving(report, log.path):
                turns = () if log.header.subagent else session_turns(config, log, report)
                yield from ((log.name, turn) for turn in turns)


def _file_rows(path: str, report: Report) -> Iterator[tuple[str, Any]]:
    named = in_file(report, files.display_name(path))
    with surviving(report), files.reading(path) as stream:
        rows = jsonio.records(stream, named)
        if first := next(rows, None):
            rows = chain([first], rows)
            is_chat = is_chat_row(first[1]) and "text" not in first[1]
            yield from _chat_rows(path, rows, named) if is_chat else rows


def _chat_rows(path: str, rows: Rows, report: Report) -> Iterator[tuple[str, Any]]:
    session = "" if path == "-" else os.path.splitext(os.path.basename(path))[0]
    hidden = 0
    for number, message in enumerate(read_chat(rows, report), 1):
        if path == "-" and ("_chat" in message or not session):
            session = f"{message.get('name')} {message.get('send_date')}"
        if message.get("is_system"):  # Hidden from the model, so it must not be recalled to one.
            hidden += 1
            continue
        place = f"message {number}"
        try:
            parse_time(message.get("send_date") or 0)
        except TavError as error:
            report(Finding("no-time", f"{error.cause}; the message is kept", pointer=place))
            message["send_date"] = None
        yield place, chat_turn(message, session)
    if hidden:
        report(
            Finding("hidden", f"messages that are hidden from the model were left out: {hidden}")
        )
