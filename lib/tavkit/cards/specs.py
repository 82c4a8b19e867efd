"""A V3 card as the document of a spec. What the spec has no place for is reported."""

from tavkit.base.errors import Finding, Report, TavError, ignore
from tavkit.base.jsonio import Json
from tavkit.cards import fields
from tavkit.cards.convert import FLAT_EXTENSIONS, FLAT_NAMES, spec_of, to_v3


def as_spec(card: Json, spec: str, report: Report) -> Json:
    """`spec` is v1, v2 or v3."""
    document = fields.with_copies(fields.without(card, ["_source"]), fields.copies(card))
    if spec == "v3":
        return document
    if spec == "v2":
        kept = _as_v2(document, {})
        lost = [key for key in fields.V3_ONLY if document["data"].get(key)]
        kept["data"] = fields.without(kept["data"], fields.V3_ONLY)
        if any(entry["content"].startswith("@@") for entry in fields.entries(card)):
            message = "decorators (@@) were kept; an app that knows only V2 takes them for text"
            report(Finding("decorators", message, pointer=fields.ENTRIES))
    else:
        kept = _as_flat(document, dict.fromkeys(fields.V1_TEXTS))
        rest = fields.without(document["data"], (*FLAT_NAMES, "extensions"))
        extensions = fields.without(document["data"]["extensions"], FLAT_EXTENSIONS)
        lost = _filled(rest) + [f"extensions/{key}" for key in _filled(extensions)]
    if lost:
        listed = ", ".join(f"/data/{key}" for key in lost)
        report(Finding("not-held", f"{spec.upper()} cannot hold {listed}"))
    return kept


def as_written(card: Json, original: Json, report: Report) -> Json:
    """The card in the dialect of the document that it came from, or V3 if that would lose data."""
    document = as_spec(card, "v3", report)
    spec = spec_of(original)
    if spec != "v1":
        return _as_v2(document, original) if spec == fields.V2["spec"] else document
    flat = _as_flat(document, original)
    try:
        if to_v3(flat, ignore) == document:
            return flat
    except TavError:
        pass
    report(Finding("upgraded", "was written as V3, because a flat card cannot hold all of it"))
    return document


def _filled(value: Json) -> list[str]:
    return [key for key, item in value.items() if item]


def _as_v2(document: Json, like: Json) -> Json:
    """Labelled V2, and without the values that reading fills in for V3, unless `like` has them."""
    data = dict(document["data"])
    if not data["group_only_greetings"] and fields.at(like, "data", "group_only_greetings") is None:
        del data["group_only_greetings"]
    old_entries = fields.objects(fields.entries(like))
    if "character_book" in data and not any(e.get("use_regex") is False for e in old_entries):
        entries = [
            fields.without(entry, ["use_regex"]) if entry["use_regex"] is False else entry
            for entry in fields.entries(document)
        ]
        data["character_book"] = data["character_book"] | {"entries": entries}
    return document | fields.V2 | {"data": data}


def _as_flat(document: Json, like: Json) -> Json:
    """A flat card that uses the names, and the order, of `like`."""
    data = document["data"]
    rest = fields.without(fields.bare(document), ("data", *fields.V3))
    flat: Json = {}
    for field, names in FLAT_NAMES.items():
        known = [name for name in names if name in like and name not in rest]
        # A second name for a field is an echo in another dialect, which has to follow it.
        echoes = [name for name in known[1:] if like[name] == like[known[0]]]
        if known or data[field]:
            flat |= dict.fromkeys([(known or names)[0], *echoes], data[field])
    flat |= {key: data["extensions"][key] for key in FLAT_EXTENSIONS if key in data["extensions"]}
    flat = rest | flat
    return {key: flat[key] for key in like | flat if key in flat}
