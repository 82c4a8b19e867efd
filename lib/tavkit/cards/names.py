"""File names from text that anyone may have written. None of them can leave its folder."""

import posixpath
import re
import unicodedata

_UNFIT = '[\x00-\x1f\x7f<>:"/\\\\|?*\ud800-\udfff]'
_UNFIT_MEMBER = r"(?i)(^|/)\.\.(/|$)|^[a-z]:|^card\.json(/|$)|^$|[\x00-\x1f\\\ud800-\udfff]"
_DEVICES = r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?"
_LONGEST_PART = 200  # In bytes, which leaves room for a number.
_DEEPEST = 4  # Four of the longest parts fit any system's limit for a path.


def safe_part(text: str) -> str:
    """One part of a path, fit for every common file system, and neither hidden nor special."""
    part = re.sub(_UNFIT, "_", text)
    if len(encoded := part.encode()) > _LONGEST_PART:
        extension = re.search(r"(\.[0-9A-Za-z]{1,8})?\Z", part[-9:])
        ending = extension[0] if extension else ""
        part = encoded[: _LONGEST_PART - len(ending)].decode(errors="ignore") + ending
    part = part.strip(" .")
    return f"_{part}" if not part or re.fullmatch(_DEVICES, part) else part


def fits_archive(name: str) -> bool:
    """Whether a member can keep its name, which apps may look for: it leads nowhere else."""
    return not re.search(_UNFIT_MEMBER, name)


def slug(text: str) -> str:
    return safe_part("-".join(re.findall(r"\w+", text[:200].lower()))[:40].strip("-"))


class Names:
    """Hands out paths that differ from each other even where case is ignored."""

    def __init__(self, *taken: str) -> None:
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.numbers: dict[str, int] = {}
        for path in taken:
            self.claim(path)

    def claim(self, wanted: str) -> str:
        """`wanted` if it is safe and free, else a path like it."""
        parts = [safe_part(part) for part in wanted.split("/") if part != ".."] or ["_"]
        if len("/".join(parts).encode()) > _DEEPEST * _LONGEST_PART:
            parts = parts[-_DEEPEST:]
        if not self.files.isdisjoint(_folders(parts)):
            parts = parts[-1:]
        path = first = "/".join(parts)
        while _key(path) in self.files or _key(path) in self.folders:
            number = self.numbers[first] = self.numbers.get(first, 1) + 1
            stem, extension = posixpath.splitext(first)
            path = f"{stem}-{number}{extension}"
        self.files.add(_key(path))
        self.folders.update(_folders(parts))
        return path


def _folders(parts: list[str]) -> list[str]:
    return [_key("/".join(parts[:end])) for end in range(1, len(parts))]


def _key(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
