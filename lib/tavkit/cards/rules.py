"""What `card lint` looks for, as a table. A code never changes its meaning.

Reading a card already reports its repairs and the faults of its container. `RULES` add the rest.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from tavkit.base.errors import Finding, Severity
from tavkit.base.jsonio import Json
from tavkit.base.protocols import JavaScript
from tavkit.base.shapes import NUMBER, describe
from tavkit.cards import fields, repair
from tavkit.cards.convert import spec_of
from tavkit.cards.fields import ENTRIES, at, objects
from tavkit.cards.package import Package

Faults = Iterator[tuple[str, str]]  # (pointer, message)

_DATES = ("creation_date", "modification_date")
_SECONDS_UNTIL_YEAR_5000 = 1e11
# The fields whose types reading leaves as they are.
_DATA_TYPES: dict[str, tuple[type, ...]] = {
    "source": (list,),
    "creator_notes_multilingual": (dict,),
    **dict.fromkeys(_DATES, NUMBER),
}
_ENTRY_TYPES: dict[str, tuple[type, ...]] = {
    "insertion_order": NUMBER,
    **dict.fromkeys(("enabled", "constant", "selective"), (bool,)),
}


class Rule(NamedTuple):
    """A rule without `check` stands for a finding of the reader. `fix` changes a card in place."""

    code: str
    severity: Severity
    check: Callable[[Package], Faults] | None = None
    fix: Callable[[Json], None] | None = None


def lint(package: Package, noted: Iterable[Finding], rules: Sequence[Rule]) -> Iterator[Finding]:
    """All findings for a card, given those `noted` while reading it."""
    severities = {rule.code: rule.severity for rule in rules}
    for finding in noted:
        yield finding._replace(severity=severities.get(finding.code, finding.severity))
    for rule in rules:
        for place, message in rule.check(package) if rule.check else ():
            yield Finding(rule.code, message, rule.severity, place)


def script_findings(card: Json, js: JavaScript) -> Iterator[Finding]:
    """The regex scripts that do not compile. Those with macros in their pattern cannot be told."""
    listed = at(card, "data", "extensions", "regex_scripts")
    if not isinstance(listed, list) or not listed:
        return
    from tavkit.scripts import regexes
    from tavkit.scripts.script import Script

    scripts = {n: Script(row) for n, row in enumerate(listed) if isinstance(row, dict)}
    found = {n: one.regex(one.pattern) for n, one in scripts.items() if not one.expands_pattern}
    for index, fault in zip(found, regexes.errors(js, list(found.values())), strict=True):
        if fault:
            place = f"/data/extensions/regex_scripts/{index}/findRegex"
            yield Finding(
                "invalid-regex", f"SillyTavern skips this script: {fault}", "error", place
            )


def fixed(card: Json, codes: Collection[str], rules: Sequence[Rule]) -> Json:
    """A copy of the card, after the fixes for these codes."""
    card = deepcopy(card)
    for rule in rules:
        if rule.fix and rule.code in codes:
            rule.fix(card)
    return card


def _entries(package: Package) -> Iterator[tuple[str, Json]]:
    return ((f"{ENTRIES}/{n}", entry) for n, entry in enumerate(fields.entries(package.card)))


def _once(places: list[str], message: str) -> Faults:
    """One finding for a fault that a whole book tends to share."""
    if places:
        yield places[0], message + (f" ({len(places)} entries)" if len(places) > 1 else "")


def _missing_fields(package: Package) -> Faults:
    if (spec := spec_of(package.document)) == "v1":
        return
    is_v3 = spec == fields.V3["spec"]
    data = package.document["data"]
    book = at(data, "character_book")
    message = f"is missing, though {'V3' if is_v3 else 'V2'} requires it"

    def required(shape: repair.Shape) -> list[str]:
        keys = (key for key, field in shape.items() if field.is_required)
        return [key for key in keys if is_v3 or key not in fields.V3_ONLY]

    yield from ((f"/data/{key}", message) for key in required(repair.DATA) if key not in data)
    if isinstance(book, dict):
        absent = (key for key in required(repair.BOOK) if key not in book)
        yield from ((f"/data/character_book/{key}", message) for key in absent)
        entries = list(enumerate(objects(book.get("entries"))))
        for key in required(repair.ENTRY) + ["use_regex"] * is_v3:
            yield from _once([f"{ENTRIES}/{n}/{key}" for n, e in entries if key not in e], message)


def invalid_values(card: Json) -> Faults:
    holders = [("/data", card["data"], _DATA_TYPES)]
    holders += [(f"{ENTRIES}/{n}", row, _ENTRY_TYPES) for n, row in enumerate(fields.entries(card))]
    for place, holder, types in holders:
        for key, kinds in types.items():
            if holder.get(key) is not None and type(holder[key]) not in kinds:
                yield f"{place}/{key}", f"must be {describe(kinds[-1]())}"
    for index, asset in enumerate(card["data"].get("assets", ())):
        for key in ("type", "uri", "name", "ext"):
            if not isinstance(asset.get(key), str):
                yield f"/data/assets/{index}/{key}", "must be text"


def _missing_order(package: Package) -> Faults:
    places = [place for place, entry in _entries(package) if entry.get("insertion_order") is None]
    return _once(places, "lacks `insertion_order`, so its place in the prompt is left to chance")


def _setting(key: str, value: Any) -> Callable[[Json], None]:
    def fix(card: Json) -> None:
        for entry in fields.entries(card):
            if entry.get(key) is None:
                entry[key] = value

    return fix


def _clashes(card: Json) -> Iterator[tuple[int, int]]:
    """(earlier, later) for entries with one id. SillyTavern takes the index for a missing id."""
    last: dict[str, int] = {}
    for index, entry in enumerate(fields.entries(card)):
        if (uid := str(entry.get("id", index))) in last:
            yield last[uid], index
        last[uid] = index


def _duplicate_ids(package: Package) -> Faults:
    for earlier, later in _clashes(package.card):
        message = f"has the id of entry {earlier}, which SillyTavern will overwrite with it"
        yield f"{ENTRIES}/{later}/id", message


def _renumber(card: Json) -> None:
    entries = fields.entries(card)
    taken = {str(entry.get("id", index)) for index, entry in enumerate(entries)}
    free = (number for number in range(2 * len(entries)) if str(number) not in taken)
    for _, later in list(_clashes(card)):
        entries[later]["id"] = next(free)


def _plain_regexes(package: Package) -> Faults:
    for place, entry in _entries(package):
        for index, key in enumerate(entry["keys"] if entry["use_regex"] else ()):
            if re.search(r"\\[bdsw]|\.[*+]|\w\|\w|^\^", key) and not re.fullmatch(r"/.+/\w*", key):
                message = "SillyTavern takes this for plain text; write it as /pattern/"
                yield f"{place}/keys/{index}", message


def _is_case_ignored(entry: Json) -> bool:
    return entry.get("case_sensitive") is True and entry["extensions"].get("case_sensitive") is None


def _ignored_case(package: Package) -> Faults:
    places = [f"{at}/case_sensitive" for at, entry in _entries(package) if _is_case_ignored(entry)]
    return _once(places, "SillyTavern reads only `extensions.case_sensitive`")


def _copy_case(card: Json) -> None:
    for entry in filter(_is_case_ignored, fields.entries(card)):
        entry["extensions"]["case_sensitive"] = True


def _ignored_secondary_keys(package: Package) -> Faults:
    places = [
        f"{place}/secondary_keys"
        for place, entry in _entries(package)
        if entry.get("secondary_keys") and not (entry.get("selective") or entry.get("constant"))
    ]
    return _once(places, "SillyTavern ignores these, because `selective` is not true")


def _ignored_decorators(package: Package) -> Faults:
    for place, entry in _entries(package):
        lines = re.match(r"(?:@@.*\n?)*", entry["content"])
        names = re.findall(r"(?m)^@@(\w+)", lines[0] if lines else "")
        if unknown := [f"@@{name}" for name in names if name not in ("activate", "dont_activate")]:
            yield f"{place}/content", f"SillyTavern itself ignores {', '.join(unknown)}"


def _ignored_book_settings(package: Package) -> Faults:
    for key in ("scan_depth", "token_budget", "recursive_scanning"):
        if at(package.card, "data", "character_book", key):
            yield f"/data/character_book/{key}", "SillyTavern uses its global setting instead"


def _missing_book(package: Package) -> Faults:
    data = package.card["data"]
    if data["extensions"].get("world") and "character_book" not in data:
        yield "/data/extensions/world", "links a lorebook that the card does not hold"


def _changed_name(package: Package) -> Faults:
    if unfit := dict.fromkeys(re.findall(r'[/?<>\\:*|"]|[. ]$', package.card["data"]["name"])):
        yield "/data/name", f"SillyTavern removes {' '.join(map(repr, unfit))} from the name"


def _broken_macros(package: Package) -> Faults:
    pattern = r"(?i)\{\{(?:char|user)\}(?!\})|(?<!\{)\{(?:char|user)\}\}"
    for place, text in fields.strings(
        fields.without(package.card["data"], ["extensions"]), "/data"
    ):
        if found := re.search(pattern, text):
            yield place, f"{found[0]} lacks a brace, and will be sent as it is"


def _dates_in_milliseconds(card: Json) -> list[str]:
    dates = ((key, card["data"].get(key)) for key in _DATES)
    return [key for key, date in dates if type(date) in NUMBER and date > _SECONDS_UNTIL_YEAR_5000]


def _wrong_dates(package: Package) -> Faults:
    for key in _dates_in_milliseconds(package.card):
        yield f"/data/{key}", "counts milliseconds, where V3 wants seconds"


def _to_seconds(card: Json) -> None:
    for key in _dates_in_milliseconds(card):
        card["data"][key] = int(card["data"][key] // 1000)


def _missing_assets(package: Package) -> Faults:
    for index, name in package.missing().items():
        yield f"/data/assets/{index}", f"the card does not hold {name}"


def _unsafe_paths(package: Package) -> Faults:
    for name in package.files:
        if ".." in name.split("/"):
            yield "", f"the member {name} points outside the archive"


def _by_writing(card: Json) -> None:
    """The fix for what reading has repaired, or writing does right: there is no more to do."""


RULES = (
    Rule("chunk-kind", "error", fix=_by_writing),
    Rule("after-end", "error", fix=_by_writing),
    Rule("raw-chunk", "error", fix=_by_writing),
    Rule("bad-crc", "error", fix=_by_writing),
    Rule("broken-chunk", "error", fix=_by_writing),
    Rule("not-utf8", "warning", fix=_by_writing),
    Rule("truncated-image", "error"),
    Rule("repeated-chunk", "warning", fix=_by_writing),
    Rule("chunks-disagree", "warning", fix=_by_writing),
    Rule("wrong-extension", "warning"),
    Rule("unused-text", "warning"),
    Rule("wrong-spec", "warning", fix=_by_writing),
    Rule("wrong-type", "warning", fix=_by_writing),
    Rule("wrong-position", "warning", fix=_by_writing),
    Rule("stale-copy", "warning", fix=_by_writing),
    Rule("flat-field", "warning", fix=_by_writing),
    Rule("empty-name", "error"),
    Rule("missing-enabled", "error", fix=_setting("enabled", True)),
    Rule("missing-order", "warning", _missing_order, _setting("insertion_order", 100)),
    Rule("missing-field", "warning", _missing_fields, _by_writing),
    Rule("invalid-field", "error", lambda package: invalid_values(package.card)),
    Rule("duplicate-id", "error", _duplicate_ids, _renumber),
    Rule("plain-regex", "warning", _plain_regexes),
    Rule("ignored-case", "warning", _ignored_case, _copy_case),
    Rule("ignored-secondary-keys", "warning", _ignored_secondary_keys),
    Rule("ignored-decorator", "info", _ignored_decorators),
    Rule("ignored-book-setting", "info", _ignored_book_settings),
    Rule("missing-book", "warning", _missing_book),
    Rule("changed-name", "warning", _changed_name),
    Rule("broken-macro", "warning", _broken_macros),
    Rule("date-in-milliseconds", "warning", _wrong_dates, _to_seconds),
    Rule("missing-asset", "warning", _missing_assets),
    Rule("unsafe-path", "error", _unsafe_paths),
)
