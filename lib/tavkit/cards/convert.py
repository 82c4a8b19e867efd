"""Any JSON dialect of a card becomes V3. No key is lost, and the document is left unchanged.

A value is filled in only where SillyTavern treats it and its absence alike.
"""

from typing import Any

from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.cards import fields
from tavkit.cards.fields import at
from tavkit.cards.repair import repaired

# A field of `data`: its names in flat cards (V1, Gradio, text-generation-webui, Agnai), best first.
FLAT_NAMES = {
    "name": ("name", "char_name"),
    "description": ("description", "char_persona", "context"),
    "personality": ("personality",),
    "scenario": ("scenario", "world_scenario"),
    "first_mes": ("first_mes", "char_greeting", "greeting"),
    "mes_example": ("mes_example", "example_dialogue", "sampleChat"),
    "creator_notes": ("creatorcomment", "creator_notes"),
    "creator": ("creator",),
    "tags": ("tags",),
}
FLAT_EXTENSIONS = ("talkativeness", "fav")
# Later fields, which some sites put in flat cards too.
LATER_NAMES = {
    "system_prompt": ("system_prompt", "systemPrompt"),
    "post_history_instructions": ("post_history_instructions", "postHistoryInstructions"),
    "alternate_greetings": ("alternate_greetings", "alternateGreetings"),
    "character_version": ("character_version", "characterVersion"),
    "character_book": ("character_book", "characterBook"),
    "extensions": ("extensions",),
    "group_only_greetings": ("group_only_greetings",),
    "nickname": ("nickname",),
}
# A key that gives away another kind of file, even one with a `name`.
_OTHER_KINDS = {
    "entries": "a lorebook",
    "prompts": "a preset",
    "input_sequence": "an instruct template",
    "story_string": "a context template",
    "findRegex": "a regex script",
    "mes": "a chat",
    "chat_metadata": "a chat",
    "qrList": "a set of Quick Replies",
    "blur_strength": "a theme",
    # What lies beside the cards in an author's repository.
    "jobs": "a CI workflow",
    **dict.fromkeys(("dependencies", "devDependencies"), "a package manifest"),
}
_SPECS = (fields.V2["spec"], fields.V3["spec"])


class NotACard(TavError):
    """A sound file or document of some other kind."""


def is_card(document: Any) -> bool:
    return not _objection(document)


def spec_of(document: Json) -> str:
    """A card's own `spec`, or "v1" for a flat card."""
    if not _is_nested(document):
        return "v1"
    return str(document["spec"] if document.get("spec") in _SPECS else fields.V2["spec"])


def to_v3(document: Any, report: Report) -> Json:
    if objection := _objection(document):
        raise NotACard(objection)
    nested = _is_nested(document)
    if document.get("spec") not in (_SPECS if nested else (None,)):
        shape = "V2" if nested else "flat"
        message = f"is {document.get('spec') or 'missing'!s:.40}; read as a {shape} card"
        report(Finding("wrong-spec", message, pointer="/spec"))
    card = _from_nested(document, report) if nested else _from_flat(document, report)
    if document.get("spec") == fields.V3["spec"] and _is_later(document.get("spec_version")):
        card["spec_version"] = document["spec_version"]
    return card


def _is_nested(document: Json) -> bool:
    data = document.get("data")
    return isinstance(data, dict) and (document.get("spec") in _SPECS or "name" in data)


def _is_later(version: Any) -> bool:
    return isinstance(version, str) and version.startswith("3.")


def _objection(document: Any) -> str:
    if not isinstance(document, dict):
        return "is not a card: a card is an object with named fields"
    if document.get("spec") == "lorebook_v3":
        return "is a lorebook, not a card"
    if _is_nested(document):
        return ""
    for key, kind in _OTHER_KINDS.items():
        if key in document and "first_mes" not in document:
            return f"is {kind}, not a card"
    if "name" in document or "char_name" in document:
        return ""
    return f"is not a card: it has no {'`data` object' if 'spec' in document else '`name`'}"


def _from_nested(document: Json, report: Report) -> Json:
    data = dict(document["data"])
    # SillyTavern falls back on the root for these, when `data` lacks them altogether.
    for key in (*fields.V1_TEXTS, "tags", "creatorcomment"):
        if key in document:
            data.setdefault(fields.COPIES[key][0], document[key])
    card = document | fields.V3 | {"data": repaired(data, report)}
    # In a record of ours, the copies fall behind whenever a filter changes `data`.
    if "_source" not in card:
        for key in fields.copies(card):
            path = fields.COPIES[key]
            if card[key] != at(data, *path) and card[key] and key not in FLAT_EXTENSIONS:
                message = f"differs from /data/{'/'.join(path)}, which wins"
                report(Finding("stale-copy", message, pointer=f"/{key}"))
    return card


def _from_flat(document: Json, report: Report) -> Json:
    rest = fields.without(document, fields.V3)
    is_agnai = rest.get("kind") == "character"
    data = _take_agnai(rest) if is_agnai else {}
    for field, names in (FLAT_NAMES | LATER_NAMES).items():
        present = [name for name in names if name in rest]
        if present and field not in data:
            data[field] = rest.pop(next((name for name in present if rest[name]), present[0]))
            if field in LATER_NAMES and data[field] and not is_agnai:
                message = "SillyTavern ignores this in a flat card; it was moved into `data`"
                report(Finding("flat-field", message, pointer=f"/{present[0]}"))
    data = repaired(data, report)
    taken = {key: rest.pop(key) for key in FLAT_EXTENSIONS if key in rest}
    data["extensions"] = taken | data["extensions"]
    # Some files say everything twice, in two dialects. Only what is new needs keeping.
    said = [data[field] for field in FLAT_NAMES]
    echoes = [name for names in FLAT_NAMES.values() for name in names if rest.get(name) in said]
    if "data" in rest:
        rest["x_data"] = rest.pop("data")
    return fields.V3 | {"data": data} | fields.without(rest, echoes)


def _take_agnai(rest: Json) -> Json:
    """Agnai's `persona` is the description, and its `description` is a note for people."""
    del rest["kind"]
    attributes = at(rest, "persona", "attributes")
    if not isinstance(attributes, dict):
        return {}
    texts = {
        name: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in attributes.items()
    }
    if list(texts) == ["text"]:
        del rest["persona"]
    lines = (text if name == "text" else f"{name}: {text}" for name, text in texts.items())
    notes = {"creator_notes": rest.pop("description")} if "description" in rest else {}
    return {"description": "\n".join(lines)} | notes
