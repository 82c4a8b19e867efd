"""Editing that loses nothing. The editor works on a draft, which goes only once it has been saved.

A draft remembers the text that it began from. If the original has changed since, it is not
overwritten: the next edit starts from a merge of the two.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from difflib import SequenceMatcher
from pathlib import Path

from tavkit import files
from tavkit.base.errors import TavError, naming
from tavkit.base.text import decode
from tavkit.config import Config

Guard = Callable[[], AbstractContextManager[object]]

_OURS, _BETWEEN, _THEIRS = "<<<<<<< your draft\n", "=======\n", ">>>>>>> changed meanwhile\n"


class Draft:
    def __init__(self, folder: Path, key: str, suffix: str) -> None:
        hint = re.sub(r"\W+", "-", os.path.basename(key), flags=re.ASCII)[:40].strip("-")
        stem = f"{hint}-{hashlib.sha256(os.fsencode(key)).hexdigest()[:12]}"
        self.path, self.base, self.lock = (folder / (stem + e) for e in (suffix, ".base", ".lock"))

    def is_waiting(self) -> bool:
        """Whether an earlier edit left changes behind."""
        if not (self.path.exists() and self.base.exists()):
            return False
        return files.read_bytes(self.path) != files.read_bytes(self.base)

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
        self.base.unlink(missing_ok=True)

    def edit(
        self,
        read: Callable[[], str],
        editor: Callable[[Path], None],
        save: Callable[[str], object],
        guard: Guard = nullcontext,
    ) -> bool:
        """Edit what `read` gives, and `save` it while holding `guard`. True if it changed."""
        original = read()
        self._begin(original)
        try:
            editor(self.path)
            if not self.is_waiting():
                self.discard()
                return False
            text = _read(self.path, like=original)
            if _OURS in text:
                raise TavError("the draft still has conflict marks", file=self.path)
            with guard(), naming(self.path):
                if read() != original:
                    cause = "the original was changed meanwhile, and was not overwritten"
                    raise TavError(cause, hint="Edit it again to merge your draft into it")
                save(text)
        except TavError as error:
            if self.is_waiting() and not error.hint:
                where = "" if error.file == str(self.path) else f" in {self.path}"
                error.hint = f"The draft is kept{where}: edit again to go on with it"
            raise
        self.discard()
        return True

    def _begin(self, original: str) -> None:
        if not self.is_waiting():
            self.discard()
            self._write(self.base, original)
            self._write(self.path, original)
        elif (base := _read(self.base)) != original:
            self._write(self.path, merged(base, _read(self.path, like=base), original))
            self._write(self.base, original)

    @staticmethod
    def _write(path: Path, text: str) -> None:
        files.write_bytes(path, text.encode("utf-8", "surrogatepass"), replace=True, mode=0o600)


@contextmanager
def draft_of(config: Config, key: str, suffix: str) -> Iterator[Draft]:
    """The draft for the thing that `key` names, for one process at a time."""
    draft = Draft(config.folder("drafts"), key, suffix)
    with files.locked(draft.lock, wait=0):
        yield draft


def merged(base: str, ours: str, theirs: str) -> str:
    """Both sets of changes to `base`, by lines. Where they clash, both stand between marks."""
    old, mine, other = (re.findall(".*\n|.+", text) for text in (base, ours, theirs))
    in_mine, in_other = _kept(old, mine), _kept(old, other)
    fixed = [(at, in_mine[at], in_other[at]) for at in in_mine if at in in_other]
    parts, starts = [], (0, 0, 0)
    for ends in (*fixed, (len(old), len(mine), len(other))):
        sides = zip((old, mine, other), starts, ends, strict=True)
        parts.append(_settled(*("".join(lines[start:end]) for lines, start, end in sides)))
        parts += old[ends[0] : ends[0] + 1]
        starts = ends[0] + 1, ends[1] + 1, ends[2] + 1
    return "".join(parts)


def _kept(old: list[str], new: list[str]) -> dict[int, int]:
    blocks = SequenceMatcher(None, old, new).get_matching_blocks()
    return {at + step: to + step for at, to, size in blocks for step in range(size)}


def _settled(old: str, mine: str, other: str) -> str:
    if other in (old, mine):
        return mine
    if mine == old:
        return other
    lines = [text.splitlines(keepends=True) for text in (old, mine, other)]
    if len(set(map(len, lines))) == 1 and len(lines[0]) > 1:  # Neighbours, changed one by each.
        return "".join(map(_settled, *lines))
    mine, other = (text.removesuffix("\n") + "\n" * bool(text) for text in (mine, other))
    return _OURS + mine + _BETWEEN + other + _THEIRS


def _read(path: Path, like: str = "\r") -> str:
    """An editor's CRLF is undone, unless the text had such line ends of its own."""
    with naming(path):
        text = decode(files.read_bytes(path))
    return text if "\r" in like else text.replace("\r\n", "\n")
