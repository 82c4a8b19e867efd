"""Secrets become `[masked·type]`. Masked text masks to itself, and is clipped only afterwards."""

import re
from collections.abc import Callable, Iterable

from tavkit.base.text import clip
from tavkit.masking.kinds import KINDS, LONGEST_QUOTE, MARK, Kind

Mask = Callable[[str], str]

# Most kinds need a long run of a key's characters, which bytes.translate finds far sooner than re.
_KEY_CHARACTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/_-"
_AS_X = bytes.maketrans(_KEY_CHARACTERS, b"x" * len(_KEY_CHARACTERS))
_LONG_RUN = b"x" * 15
_MOST_PASSES = 4  # A mark may uncover a secret that was glued to another. The time stays linear.


def _masking(kinds: Iterable[Kind]) -> Mask:
    every = [(cue, kind) for kind in kinds for cue in kind.cues]
    short = [(cue, kind) for cue, kind in every if not kind.long]
    cues = {cue for cue, _ in short}  # Most text has none, which the shortest of them can tell.
    shortest = [cue for cue in cues if sum(other in cue for other in cues) == 1]

    def apply(text: str) -> str:
        for _ in range(_MOST_PASSES):
            before, lowered, tried = text, text.lower(), None
            has_run = _LONG_RUN in text.encode("ascii", "replace").translate(_AS_X)
            if not has_run and not any(map(lowered.__contains__, shortest)):
                break
            for cue, kind in every if has_run else short:
                if cue in lowered and kind is not tried:
                    text, tried = kind.replace(text), kind
            if text == before:
                break
        return text

    return apply


mask = _masking(KINDS)
mask_credentials = _masking(kind for kind in KINDS if kind.certain)


def masker(enabled: bool, *, story: bool = False) -> Mask:
    """The mask for a setting. In a story "the password is swordfish" may be plot, and stays."""
    if not enabled:
        return str
    return mask_credentials if story else mask


def mask_and_clip(text: str, width: int, hide: Mask) -> str:
    """Of a long text only so much is masked that no secret can reach from the clip to its end."""
    margin = width + LONGEST_QUOTE
    start = hide(text[: 2 * margin]).strip()
    if len(start) < margin and len(text) > 2 * margin:
        start = hide(text).strip()
    return clip(start, width)


def mask_opening(opening: str, whole: str, hide: Mask) -> str:
    """Mask text that someone else may have cut from `whole`, in mid-secret."""
    whole = whole[: 2 * LONGEST_QUOTE]
    shown, safe = hide(opening), hide(whole)
    if safe == whole:
        return shown
    safe = " ".join(safe.split())
    agreed = next(
        (at for at, letter in enumerate(shown) if letter != safe[at : at + 1]), len(shown)
    )
    mark, stump = re.match(MARK, safe[agreed:]), shown[agreed:].split()[:1]
    if mark and stump and stump[0] in whole:
        return shown[:agreed] + mark[0]

    def unless_hidden(word: re.Match[str]) -> str:
        return "[masked·secret]" if word[0] in whole and word[0] not in safe else word[0]

    return re.sub(r"(?a)\w[!-~]{2,}\w", unless_hidden, shown)
