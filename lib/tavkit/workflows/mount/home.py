"""What is mounted in dsh's home. A receipt there says what was before, and which files are ours."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from tavkit import files
from tavkit.base import shapes
from tavkit.base.errors import naming
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.dsh.documents import JsonDocument, YamlDocument
from tavkit.dsh.settings import PATCH
from tavkit.prefs.channels import mapping, text
from tavkit.workflows.mount import rows

SKILL = "skills/tav-dream-protocol/SKILL.md"
FILES = (rows.PLUGIN, SKILL)

_RECEIPT = "tav-mount.json"
# What install made, the digests of the files that it wrote, and the patch file as it was found.
_RECEIPT_SHAPE = {"made": [str], "digests": [str], "original": {"text": str, "stands_for": str}}
_REINSTALL = "Run `tav dsh install`"


class Patch(YamlDocument):
    """Given a `verbatim` text, it is saved as that."""

    verbatim: str | None = None

    def new_text(self) -> str:
        return super().new_text() if self.verbatim is None else self.verbatim


class Home:
    """dsh's home as it was when this was made. To change it, take the patch file's lock first."""

    def __init__(self, config: Config) -> None:
        self.config, self.path = config, config.dsh_home
        self.patch = Patch(self.path / PATCH)
        with naming(self.patch.path):
            self.entries = rows.entries_of(self.patch.value)
        self.was_mounted = bool(rows.ours(self.entries))
        self.receipt = JsonDocument(self.path / _RECEIPT)
        with naming(self.receipt.path):
            shapes.check(self.receipt.value or {}, _RECEIPT_SHAPE)
        self.noted: Json = shapes.without_nulls(self.receipt.value or {})

    def state_of(self, name: str) -> str:
        """One of our files is "missing", "current", "old", or "edited" by someone else."""
        if not os.path.lexists(self.path / name):
            return "missing"
        data = files.read_bytes(self.path / name)
        if data == shipped(name):
            return "current"
        return "old" if digest(data) in self.noted.get("digests", ()) else "edited"

    def status(self) -> Iterator[Json]:
        """A record for each part. `problem` says why it may not work, and `fix` what to do."""
        mounted = rows.ours(self.entries)
        parts = (
            ("tools", rows.TOOLS, ""),
            ("recall", rows.RECALL, rows.PLUGIN),
            ("skill", "", SKILL),
        )
        for part, id, name in parts:
            state = self.state_of(name) if name else "current"
            is_there = id in mounted if id else state != "missing"
            trouble = self._row_trouble(mounted[id]) if id in mounted else None
            if mounted and (not is_there or state == "missing"):
                trouble = "is missing, though other parts are mounted", _REINSTALL
            elif state == "old":
                trouble = trouble or ("is from another version of tavkit", _REINSTALL)
            problem, fix = trouble or (None, None)
            yield {
                "part": part,
                "mounted": is_there and state != "missing",
                "path": str(self.path / (name or PATCH)),
                "problem": problem,
                "fix": fix,
            }

    def _row_trouble(self, row: Json) -> tuple[str, str] | None:
        config = mapping(row, "config")
        command, home = text(config, "command"), text(mapping(config, "env"), "TAV_HOME")
        if rows.is_disabled(self.entries, row["id"]):
            return "is disabled", f"Remove `disabled` from the row {row['id']}"
        if command and not shutil.which(command):
            return f"runs {command}, which is not there", _REINSTALL
        if home and os.path.realpath(home) != os.path.realpath(self.config.home):
            return f"uses the data in {home}, not in {self.config.home}", _REINSTALL
        return None


def shipped(name: str) -> bytes:
    return Path(__file__).with_name(os.path.basename(name)).read_bytes()


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
