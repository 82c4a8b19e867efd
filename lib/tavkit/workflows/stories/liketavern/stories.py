"""The plugin's stories and initial states. A second run adds only what the first did not."""

import hashlib
from collections.abc import Iterator
from datetime import datetime

from tavkit import assets
from tavkit.base import shapes
from tavkit.base.errors import Finding, Report, surviving
from tavkit.base.jsonio import Json
from tavkit.base.times import iso
from tavkit.config import Config
from tavkit.store import story as stories
from tavkit.store.database import open_store, transaction
from tavkit.story.liketavern import chat as their_chat
from tavkit.story.liketavern.state import Blocks, Variables, variables
from tavkit.workflows.stories import chats, keeping, moves
from tavkit.workflows.stories.liketavern import bindings
from tavkit.workflows.stories.liketavern.knowledge import Knowledge
from tavkit.workflows.stories.liketavern.library import Library
from tavkit.workflows.stories.liketavern.source import Source
from tavkit.workflows.stories.session import opened
from tavkit.workflows.story_initial import initial_story


class Importer:
    def __init__(self, source: Source, config: Config, report: Report, now: datetime) -> None:
        self.source, self.config, self.report, self.now = source, config, report, now
        self.library = Library(source, config, report)

    def run(self, name: str | None = None) -> Iterator[Json]:
        """Yield what was brought, then report what was not."""
        yield from self.library.bring()
        for (kind, their_id), card in self.library.names.items():
            folder = f"characters/{their_id}/"
            if kind == "card" and (knowledge := Knowledge(self.source, folder, self.report)):
                with surviving(self.report, self.source.where(folder)):
                    yield self._initial(card, knowledge)
        for origin, binding in bindings.by_story(self.source, self.report).items():
            with surviving(self.report, self.source.where(origin)):
                yield self._story(origin, binding, name)
        for finding in self.source.left_behind():
            self.report(finding)

    def _initial(self, card: str, knowledge: Knowledge) -> Json:
        path = str(assets.path_of(self.config, "card", card))
        story_id = initial_story(path, self.config, self.report)
        opening = opened(story_id, self.config, self.report, write=True, now=self.now)
        with opening as session, transaction(session.db):
            return {"kind": "initial", "name": card} | knowledge.write(session)

    def _story(self, origin: str, binding: Json, name: str | None) -> Json:
        folder = origin.partition("#")[0]
        changes = bindings.changes(binding, folder, self.library)
        card = keeping.card_of(changes)["data"]
        digest = hashlib.sha256(ascii(origin).encode()).hexdigest()[:8]
        name = name or f"{moves.stem_of(card['name'])}-{digest}"
        with open_store(self.config) as db:
            known = stories.find(db, name)
        if known and known.setup.get("origin") == origin:
            self.source.pass_over(folder)
            message = f"is already here as {name}. To bring it afresh, remove that or give --name"
            self.report(Finding("known", message, "info", file=self.source.where(folder)))
            return {"kind": "story", "story": name, "name": card["name"], "status": "unchanged"}
        user = next((a["value"]["name"] for a in changes.assets if a["kind"] == "persona"), "User")
        held = self._variables(folder)
        chat = self._chat(folder, binding, {"user": user, "assistant": card["name"]})
        chat = their_chat.with_greetings(chat, card, binding.get("greetingIndex", 0), iso(self.now))
        chat = their_chat.with_variables(chat, held)
        knowledge = Knowledge(self.source, folder, self.report)
        changes = changes._replace(variables=held.scopes)
        starting = keeping.starting(changes, self.config, self.report, now=self.now, name=name)
        with starting as (session, pins):
            head = chats.add_line(session, chat, pins)
            story = session.story
            stories.save(session.db, story._replace(setup=story.setup | {"origin": origin}))
            made = {"kind": "story"} | session.describe(head) | {"name": card["name"]}
            return made | knowledge.write(session)

    def _chat(self, folder: str, binding: Json, names: dict[str, str]) -> list[Json]:
        meta = binding if "sessionId" in binding else self.source.json(f"{folder}story.json", {})
        shapes.check(meta, {"sessionId": str})
        messages = self.source.messages(meta.get("sessionId") or "")
        if messages is None:
            message = "its chat is left behind, since dsh's log of the session was not found"
            self.report(Finding("not-imported", message, file=self.source.where(folder)))
        return their_chat.messages(messages or (), names)

    def _variables(self, folder: str) -> Variables:
        source, at = self.source, f"{folder}state/"
        blocks = Blocks(lambda path: source.read(f"{at}template-data/{path}"))
        with surviving(self.report, source.where(at)):
            template = blocks.document(source.json(f"{at}template.json", {}))
            source.pass_over(f"{at}template-")  # Older blocks, and the plans of past turns.
            return variables(template, source.json(f"{at}helper.json", {}))
        return variables({}, {})
