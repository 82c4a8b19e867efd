"""The log reader, from a file's bytes to its turns and its digest.

The first byte says how the rest is stored: as a plain log, as a compressed one, or in frames that
are made here, so that the rows behind the checksums are reached too.
"""

import tempfile
from contextlib import suppress
from pathlib import Path

import zstandard

from dsh_logs import SessionLog
from tavkit.base import jsonio
from tavkit.base.errors import TavError, ignore
from tavkit.config import Config
from tavkit.workflows.dream_digests import digests
from tavkit.workflows.sessions import Selection, model_choices, read_turns

PLAIN, COMPRESSED, FRAMED = range(3)

_HOME = tempfile.TemporaryDirectory(prefix="tav-fuzz-logs-")
_CONFIG = Config({"DSH_HOME": _HOME.name, "TAV_HOME": _HOME.name})
_FOLDER = Path(_HOME.name, "sessions", "project", "session")
_FOLDER.mkdir(parents=True)


def run(data: bytes) -> None:
    form, content = (data[0] % 3 if data else PLAIN), data[1:]
    if form == FRAMED:
        pieces = (content[at : at + 700] for at in range(0, len(content), 700))
        content = b"".join(map(zstandard.compress, pieces))
    path = _FOLDER / ("session.v3.jsonl" + ".zstd" * (form != PLAIN))
    path.write_bytes(content)
    try:
        with suppress(TavError):
            everything = Selection(subagents=True)
            for turn in read_turns(_CONFIG, [], everything, ignore):
                turn["text"].encode()
                jsonio.dumps(turn)
            jsonio.dumps(list(digests(_CONFIG, everything, ignore)))
            model_choices(_CONFIG, ignore)
    finally:
        path.unlink()


def _seeds():
    for version, form in ((0, PLAIN), (3, FRAMED), (4, COMPRESSED)):
        with tempfile.TemporaryDirectory() as home:
            log = SessionLog(home, version=version, plain=form != COMPRESSED)
            log.turn("Water the 花园? password=hunter22", "Yes." * 300, tools=["read"])
            log.title("Water the 花园? password=hun").compact()
            log.write(
                ("tool/ptc-dispatch", {"name": "glob", "subCallId": "1", "arguments": "x" * 999}),
                ("model/selection", {"provider": "p", "model": "m", "reasoningEffort": "max"}),
            )
            for one in (log, log.fork("session-2").turn("And \ud83d?", "No.")):
                yield bytes([form]) + one.path.read_bytes()


SEEDS = list(_seeds())
