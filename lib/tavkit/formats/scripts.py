"""Regex scripts: SillyTavern's own, Risu's, and those inside a card or preset."""

from typing import Any

from tavkit.base import shapes
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json

SCRIPT_SHAPE = {
    "scriptName": str,
    "findRegex": str,
    "replaceString": str,
    "trimStrings": [str],
    "placement": list,  # SillyTavern passes over what is no number here.
}

_RISU_SHAPE = {"in": str, "out": str, "comment": str, "type": str, "flag": str}
# Risu's type: the same moment in SillyTavern's terms.
_RISU_TYPES: dict[str, Json] = {
    "editinput": {"placement": [1]},
    "editoutput": {"placement": [2]},
    "editprocess": {"placement": [1, 2], "promptOnly": True},
    "editdisplay": {"placement": [1, 2], "markdownOnly": True},
}


def read_scripts(document: Any, report: Report) -> list[Json]:
    """The scripts of one JSON object."""
    shapes.check(document, dict)
    if "findRegex" in document:
        shapes.check(document, SCRIPT_SHAPE)
        for place in document.get("placement") or []:
            if type(place) not in shapes.NUMBER:
                message = f"{place!r} is not a number, so the script does not run there"
                report(Finding("unknown-placement", message, pointer="/placement"))
        return [document]
    if "in" in document and "out" in document:
        return [_from_risu(document, report)]
    if document.get("type") == "regex":
        shapes.check(document.get("data"), [dict], "data")
        return [_from_risu(row, report) for row in document["data"]]
    if "spec" in document or "prompts" in document:
        return embedded_scripts(document.get("data") or document)
    raise TavError("is not a regex script: it has no `findRegex`")


def embedded_scripts(holder: Json) -> list[Json]:
    """The scripts of a preset, or of a card's `data`."""
    shapes.check(holder, {"extensions": {"regex_scripts": [SCRIPT_SHAPE]}})
    return (holder.get("extensions") or {}).get("regex_scripts") or []


def _from_risu(row: Json, report: Report) -> Json:
    shapes.check(row, _RISU_SHAPE)
    name = row.get("comment") or ""
    # Risu's own switches stand in angle brackets among the flags.
    asked = (row.get("flag") or "") if row.get("ableFlag") else ""
    letters = "".join(part.rpartition(">")[2] for part in asked.split("<"))
    flags = "".join(flag for flag in "gimsu" if flag in letters) or "g"
    moment = _RISU_TYPES.get(row.get("type") or "")
    if moment is None:
        message = f"script {name!r} has the Risu type {row.get('type')!r}, so it is disabled"
        report(Finding("unknown-script-type", message))
    return {
        "scriptName": name,
        "findRegex": f"/{row.get('in') or ''}/{flags}",
        "replaceString": (row.get("out") or "").replace("$&", "{{match}}").replace("$n", "\n"),
        "trimStrings": [],
        "placement": [],
        "disabled": moment is None,
        "markdownOnly": False,
        "promptOnly": False,
        "runOnEdit": True,
        "substituteRegex": 0,
        "minDepth": None,
        "maxDepth": None,
        **(moment or {}),
        "risu": row,
    }
