"""Secrets become `[masked·type]`. Masked text masks to itself, and is clipped only afterwards."""

import re
from collections.abc import Callable, Iterable

from tavkit.masking.kinds import KINDS, MARK, Kind

Mask = Callable[[str], str]

# Most kinds need a long run of a key's characters, which bytes.translate finds far sooner than re.
_KEY_CHARACTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/_-"
_AS_X = bytes.maketrans(_KEY_CHARACTERS, b"x" * len(_KEY_CHARACTERS))
_LONG_RUN = b"x" * 15


def _masking(kinds: Iterable[Kind]) -> Mask:
    every = [(cue, kind) for kind in kinds for cue in kind.cues]
    short = [(cue, kind) for cue, kind in every if not kind.long]

    def apply(text: str) -> str:
        while True:
            lowered, masked = text.lower(), text
            has_run = _LONG_RUN in text.encode("ascii", "replace").translate(_AS_X)
            for cue, kind in every if has_run else short:
                if cue in lowered:
                    masked = kind.replace(masked)
            if masked == text:
                return text
            text = masked  # A mark may uncover the start of a secret that was glued to another.

    return apply


mask = _masking(KINDS)
mask_credentials = _masking(kind for kind in KINDS if kind.certain)


def masker(enabled: bool, *, story: bool = False) -> Mask:
    """The mask for a setting. In a story "the password is swordfish" may be plot, and stays."""
    if not enabled:
        return str
    return mask_credentials if story else mask


def mask_opening(opening: str, whole: str, hide: Mask) -> str:
    """Mask text that someone else may have cut from the start of `whole`, in mid-secret."""
    shown, safe = hide(opening), hide(whole)
    if safe == whole:
        return shown
    safe = " ".join(safe.split())
    agreed = next(
        (at for at, letter in enumerate(shown) if letter != safe[at : at + 1]), len(shown)
    )
    mark, stump = re.match(MARK, safe[agreed:]), shown[agreed:].split()[:1]
    return shown[:agreed] + mark[0] if mark and stump and stump[0] in whole else shown
