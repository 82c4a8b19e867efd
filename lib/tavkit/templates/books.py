"""The books as the lore scan should see them, once decorators and `activewi` have had their say."""

from collections.abc import Iterable
from dataclasses import replace

from tavkit.base.errors import ignore
from tavkit.base.jsonio import Json
from tavkit.formats.books import to_world_info
from tavkit.lore.scan import activate
from tavkit.scene import Scene, ScopedBook
from tavkit.templates.entries import INITVAR, Scripted, Source, Survey, in_order
from tavkit.templates.runner import Runner

# What `activewi` lifts when it is told to force an entry.
_FORCED: Json = {"useProbability": False, "cooldown": 0, "delay": 0, "delayUntilRecursion": False}
_FORCED |= {"group": "", "triggers": [], "ignoreBudget": True}
_MATCHING = (
    "key",
    "keysecondary",
    "selective",
    "selectiveLogic",
    "constant",
    "caseSensitive",
    "matchWholeWords",
    "probability",
    "useProbability",
)

Wanted = dict[tuple[str, str], bool]  # By book and slot: whether by force.


class Prepared:
    def __init__(self, runner: Runner, survey: Survey, wanted: Wanted) -> None:
        self.runner = runner
        self.unmet: list[Scripted] = []  # Entries whose `@@if` is false.
        self._changes: dict[str, dict[str, Json]] = {}
        for scripted in in_order(survey.entries):
            is_wanted = (scripted.book, scripted.entry.slot) in wanted
            if scripted.job not in ("", INITVAR) and scripted.runs(survey.which):
                self._change(scripted.book, scripted.entry.slot, {"disable": True})
            elif is_wanted or not scripted.entry.disabled:
                self._change(scripted.book, scripted.entry.slot, self._decorated(scripted))
        self.forced = []
        rows = {name: book["entries"] for _, name, book in runner.scene.books}
        for (book, slot), force in wanted.items():
            barred = self._changes.get(book, {}).get(slot, {}).get("disable")
            if (data := rows.get(book, {}).get(slot)) and not barred:
                self._change(book, slot, _FORCED if force else {})
                self._change(book, slot, {"disable": False} if data.get("disable") else {})
                self.forced.append((data.get("world", book), data["uid"]))
        self.books = [self._changed(book) for book in runner.scene.books]

    def _decorated(self, scripted: Scripted) -> Json:
        runner, decorators, data = self.runner, scripted.decorators, scripted.entry.data
        if "@@only_preload" in decorators:
            return {"disable": True}
        about = {"world_info": data | {"world": scripted.book}}
        if not runner.holds(scripted, about):
            self.unmet.append(scripted)
            return {"disable": True}
        body, changes = scripted.body, {}
        if "@@preprocessing" in decorators:
            # What it prints is text, though it goes through the templates again.
            body = runner.render(runner.expand(scripted.source), about).replace("<%", "<%%")
            label = f"a key of {scripted.entry.label}"
            for field in ("key", "keysecondary"):
                keys = (Source(label, key) for key in data.get(field) or ())
                changes[field] = [runner.render(key, about) for key in keys]
        elif "@@private" in decorators and "<%" in body:
            body = f"<% await (async () => {{ %>{body}<% }})() %>"
        if body == scripted.body and not changes:
            return {}
        return changes | {"content": "\n".join([*scripted.head, body])}

    def _change(self, book: str, slot: str, fields: Json) -> None:
        if fields:
            self._changes.setdefault(book, {}).setdefault(slot, {}).update(fields)

    def _changed(self, scoped: ScopedBook) -> ScopedBook:
        if not (changes := self._changes.get(scoped.name)):
            return scoped
        rows = scoped.book["entries"]
        changed = {slot: rows[slot] | fields for slot, fields in changes.items() if slot in rows}
        return scoped._replace(book=scoped.book | {"entries": rows | changed})


def matching(scene: Scene, entries: Iterable[Json], text: str) -> list[int]:
    """Which of some entries a text fires, by their keys and their chance alone."""
    rows = {
        str(uid): {field: entry[field] for field in _MATCHING if field in entry}
        | {"uid": uid, "content": "-", "position": 0, "ignoreBudget": True}
        for uid, entry in enumerate(entries)
    }
    names = ("world_info_case_sensitive", "world_info_match_whole_words")
    alone = replace(
        scene,
        card={"data": {"name": scene.card["data"]["name"]}},
        chat=[{"mes": text}],
        books=[ScopedBook("global", "entries", to_world_info({"entries": rows}, ignore))],
        settings={name: scene.settings[name] for name in names if name in scene.settings},
        variables={"local": {}, "global": {}},
        type="normal",
        preset={},
        scripts=[],
        world=[],
        chat_metadata={},
        record={},
    )
    return sorted(entry.uid for entry in activate(alone).contents)


def firing(scene: Scene, entries: list[Scripted], text: str) -> list[Scripted]:
    """The special entries that run for a text, lowest order first. One without keys always may."""
    entries = [one for one in entries if "@@dont_activate" not in one.decorators]
    plain = [one.entry for one in entries]
    if any(one.keys or one.chance < 100 for one in plain):
        rows = [one.data | {"constant": one.constant or not one.keys} for one in plain]
        entries = [entries[at] for at in matching(scene, rows, text)]
    return in_order(entries)
