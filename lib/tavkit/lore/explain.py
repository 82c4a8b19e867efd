"""A verdict for every entry.

The scan gave one to each entry that it judged. The rest matched no key, and for them the same
text is searched again with one rule at a time lifted, to name the rule that stood in the way.
"""

from typing import TYPE_CHECKING

from tavkit.base import javascript, limits
from tavkit.base.jsonio import Json
from tavkit.lore import placement
from tavkit.lore.entries import Entry
from tavkit.lore.matching import Lens, Piece
from tavkit.lore.verdicts import Verdict

if TYPE_CHECKING:
    from tavkit.lore.scan import Activation, Scan

# These verdicts were given before any key was tried, so they stand only if one would have matched.
_WAITING = ("delayed-until-recursion", "excluded-from-recursion")


def explanation(scan: "Scan", activation: "Activation") -> list[Json]:
    """A row for each entry: those that fired, in that order, then the rest in the scan's order."""
    _settle(scan)
    rows = []
    for entry in dict.fromkeys([*scan.fired.values(), *scan.library.entries]):
        row = activation.reference(entry) | scan.verdicts[entry].to_json()
        if row["fired"] and not row["position"] and not entry.fact:
            fault = placement.homeless(entry) or "its text is empty"
            row["why"] += f", but nothing is sent: {fault}"
        rows.append(row)
    return rows


def _settle(scan: "Scan") -> None:
    haystack, verdicts = scan.haystack, scan.verdicts
    haystack.recursion = True
    haystack.read_messages(limits.SCAN_MESSAGES)
    unread = [entry for entry in scan.fired.values() if entry not in haystack.entries]
    haystack.add_entries((entry, scan.contents[entry]) for entry in unread)
    hopeful = {*haystack.woken, *scan.library.restless, *scan.met}
    unsettled = []
    for entry in scan.library.entries:
        verdict = verdicts.get(entry)
        if entry.id in scan.fired and scan.fired[entry.id] is not entry:
            verdicts[entry] = Verdict("duplicate-uid")
        elif verdict and (verdict.reason not in _WAITING or scan.judge.unconditional(entry)):
            continue
        elif barred := scan.judge.barred(entry):
            verdicts[entry] = barred
        elif entry.keys and entry in hopeful:
            unsettled.append(entry)
        else:
            verdicts[entry] = Verdict("no-key" if entry.keys else "keyless")
    haystack.prepare(unsettled)
    haystack.prepare(unsettled, depth=limits.SCAN_MESSAGES)
    for entry in unsettled:
        verdicts[entry] = _near_miss(scan, entry)


def _near_miss(scan: "Scan", entry: Entry) -> Verdict:
    lens = scan.haystack.lens(entry)
    lifted = {
        "not-recursed": lens,
        "out-of-depth": lens._replace(depth=limits.SCAN_MESSAGES),
        "whole-word": lens._replace(whole_words=False),
        "case": lens._replace(case_sensitive=False),
    }
    found = (_search(scan, entry, reason, loose) for reason, loose in lifted.items())
    verdict = next(filter(None, found), Verdict("no-key"))
    if verdict.reason == "not-recursed":
        waited = scan.verdicts.get(entry) or scan.judge.waiting(entry, scan.level)
        if unread := _why_unread(scan, verdict.piece):
            verdict.overrule("not-recursed", unread)
        elif waited:
            verdict.overrule(waited.reason, waited.detail)
        elif scan.out_of_steps:
            verdict.overrule("step-limit", scan.step)
        else:
            verdict.overrule("not-recursed", "a spent budget ends recursion")
    elif verdict.reason == "out-of-depth":
        verdict.detail = lens.depth
    return verdict


def _search(scan: "Scan", entry: Entry, reason: str, lens: Lens) -> Verdict | None:
    for key in entry.keys:
        text = scan.judge.spelled.get(key, key)
        if text and (piece := scan.haystack.find(javascript.trim(text), entry, lens)):
            return Verdict(reason, key=key, piece=piece)
    return None


def _why_unread(scan: "Scan", piece: Piece | None) -> str:
    """Why no step could read an entry's text, if that is where the key is."""
    if not (piece and isinstance(piece.origin, Entry)):
        return ""
    if piece.origin.data.get("preventRecursion"):
        return "that entry prevents recursion"
    return "" if scan.settings.recursive else "recursion is off"
