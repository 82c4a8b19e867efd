"""The choices made outside tav: those in dsh's logs, and a default that someone else has changed.

A note in tav's home says how far we have looked. Without it the logs are only read again.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from tavkit import files
from tavkit.base import jsonio, shapes
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.base.times import from_millis
from tavkit.config import Config
from tavkit.prefs.remembered import Choice
from tavkit.workflows.sessions import model_choices

_NOTE = "prefs-seen.json"
_NOTE_SHAPE = {"dsh_home": str, "newest": int, "default": list}


class History:
    """Make it before taking the locks: reading logs can take longer than dsh waits for one.

    Unless `whole`, it holds only what is new, and a damaged log is just a warning.
    """

    def __init__(self, config: Config, report: Report, *, whole: bool = False) -> None:
        self.config = config
        note = self._note()
        self.last_default = note.get("default")
        self.newest: int = note.get("newest") or 0

        def gently(finding: Finding) -> None:
            if finding.severity == "error":
                report(finding._replace(severity="warning"))

        since = from_millis(self.newest) if self.newest and not whole else None
        logged = model_choices(config, report if whole else gently, since=since)
        self.logged = [
            (each.time, Choice(each.provider, each.model, each.effort)) for each in logged
        ]

    def choices(self, default: Choice | None, source: Path) -> list[tuple[int, Choice]]:
        """Each choice with its time in milliseconds, oldest first. `source` holds the default."""
        changed = []
        if default and self.last_default not in (None, list(default)):
            changed = [(int(os.path.getmtime(source) * 1000), default)]
        return sorted(self.logged + changed, key=lambda timed: timed[0])

    def save(self, default: Choice | None) -> None:
        newest = max([self.newest, *(millis for millis, _ in self.logged)])
        note = {
            "dsh_home": str(self.config.dsh_home),
            "newest": min(newest, int(time.time() * 1000)),
            "default": list(default or ()),
        }
        with suppress(TavError):  # The change itself has been made.
            files.write_bytes(self.config.folder() / _NOTE, jsonio.dumps(note), replace=True)

    def _note(self) -> Json:
        with suppress(TavError):
            note: Json = jsonio.loads(files.read_bytes(self.config.home / _NOTE))
            shapes.check(note, _NOTE_SHAPE)
            if note.get("dsh_home") == str(self.config.dsh_home):
                return note
        return {}
