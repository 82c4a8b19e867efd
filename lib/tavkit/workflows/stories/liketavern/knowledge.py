"""The memories and world deltas of one folder, each put on the floor being written at its time."""

import io
from bisect import bisect_left
from collections.abc import Iterator

from tavkit.base import jsonio
from tavkit.base.errors import Finding, Report, in_file, surviving
from tavkit.base.jsonio import Json
from tavkit.base.text import decode
from tavkit.recall.records import key_for
from tavkit.store import story as stories
from tavkit.store import story_floors, story_state
from tavkit.story import state
from tavkit.story.liketavern import state as theirs
from tavkit.workflows.memory import list_items
from tavkit.workflows.stories import facts, memories
from tavkit.workflows.stories.liketavern.source import Source
from tavkit.workflows.stories.session import Session

_DELTAS = "state/world-delta.jsonl"
_ORPHAN = "archived"
_UNDATED = "~"  # Sorts after every time.


class Knowledge:
    def __init__(self, source: Source, folder: str, report: Report) -> None:
        self.source, self.folder, self.report = source, folder, report
        self.notes = sorted(self._notes(), key=lambda note: note["time"] or _UNDATED)
        self._mark_orphans()

    def __bool__(self) -> bool:
        return bool(self.notes) or self.folder + _DELTAS in self.source

    def write(self, session: Session) -> Json:
        """Add what the story does not have yet, in the caller's transaction, and count it."""
        db, view = session.db, session.view()
        times = [str(floor.message["send_date"]) for floor in story_floors.each(db, view.floors)]
        layers: dict[int, int] = {}

        def layer_at(time: str | None) -> int:
            floor = view.floors[min(bisect_left(times, time or _UNDATED), len(times) - 1)]
            if floor not in layers:
                by_hand = floor == view.floors[0]  # The initial state outlives a greeting's edit.
                layers[floor] = stories.add_layer(db, view._replace(head=floor), by_hand=by_hand)
            return layers[floor]

        known = {item["ref"] for item in list_items(memories.memory(session, view), merged=True)}
        notes = [note for note in self.notes if note["id"] not in known]
        ids = {note["id"]: f"{key_for('liketavern', note['id']):016x}" for note in self.notes}
        records = []
        for note in notes:
            sources = [ids[source] for source in note.get("sources", ()) if source in ids]
            ours = {"kind": "note", "_key": ids[note["id"]], "sources": sources}
            records.append(note | ours | {"layer": layer_at(note["time"])})
        memories.load(session, records)

        held = story_state.read(db, view, state.WORLD)
        changes = [one for one in self._changes(session) if (state.WORLD, one["id"]) not in held]
        for one in changes:
            story_state.write(db, view.tree, layer_at(one["time"]), {(state.WORLD, one["id"]): one})
        return {"memories": len(notes), "facts": len(changes)}

    def _notes(self) -> Iterator[Json]:
        seen = set()
        pattern = r"(?:memory/(?:archive/)?|(?=journal\.md))([^/]+)\.md"
        # A crash may leave a memory both active and archived. The shorter path is the active one.
        for path, name in sorted(
            self.source.matching(self.folder, pattern), key=lambda p: len(p[0])
        ):
            with surviving(self.report, self.source.where(path)):
                text = decode(self.source.read(path))
                note = theirs.journal(text) if name == "journal" else theirs.memory(text)
                if note["text"] and name not in seen:
                    seen.add(name)
                    yield note | {"id": name}

    def _mark_orphans(self) -> None:
        """The plugin no longer found what it had archived for a summary since edited or deleted."""
        merged = {source for note in self.notes for source in note.get("sources", ())}
        for note in self.notes:
            active = f"{self.folder}memory/{note['id']}.md" in self.source
            path = f"{self.folder}memory/archive/{note['id']}.md"
            if path in self.source and not active and note["id"] not in merged:
                note["tags"] = [*note["tags"], _ORPHAN]
                message = f"no summary holds this memory, so it is a note with the tag {_ORPHAN}"
                self.report(Finding("archived", message, file=self.source.where(path)))

    def _changes(self, session: Session) -> list[Json]:
        if (path := self.folder + _DELTAS) not in self.source:
            return []
        changes: list[Json] = []
        books = sorted(facts.books(session), key=lambda book: book.scope != "character")
        report = in_file(self.report, self.source.where(path))
        with surviving(report):
            for place, delta in jsonio.records(io.BytesIO(self.source.read(path)), report):
                with surviving(report, place=place):
                    if change := theirs.change(delta, changes, books, session.now, report):
                        changes.append(change)
        return changes
