"""Whatever is done to some stories, each knows just what a replay of its head's ancestors gives.

The reference copies a whole story to fork it, and keeps each floor's writes in a list.
"""

import random
from copy import deepcopy
from itertools import count

import pytest

from mock_model import dropped, reply
from tavkit.base.errors import TavError
from tavkit.workflows import memory
from tavkit.workflows.memory_search import search
from tavkit.workflows.stories import facts, keeping, memories, moves, reading, setup, stage, turns


class Reference:
    def __init__(self):
        self.floors, self.head = {}, None

    def grow(self, id, parent, role, text, writes=()):
        self.floors[id] = {"parent": parent, "role": role, "text": text, "writes": list(writes)}
        self.head = id

    def line(self, id):
        return [*self.line(self.floors[id]["parent"]), id] if id else []

    def by_hand(self, id):
        return [write for write in self.floors[id]["writes"] if write[0] == "hand"]

    def replay(self):
        known = {"note": {}, "fact": {}, "variable": {}}
        for id in self.line(self.head):
            for _, kind, key, value in self.floors[id]["writes"]:
                known[kind][key] = value
        return {kind: {k: v for k, v in held.items() if v} for kind, held in known.items()}


class Machine:
    """Each step acts on one story and on its reference."""

    def __init__(self, game, mock, seed):
        self.mock, self.random = mock, random.Random(seed)
        self.words = (f"word{n}x" for n in count())
        reference = Reference()
        for floor in reading.tree(game.session):
            reference.grow(floor["id"], None, "assistant", floor["text"])
        self.stories = [(game, reference)]

    def step(self):
        self.game, self.model = self.random.choice(self.stories)
        self.session = self.game.session
        names = "add add note note fact fact variable say edit regen go_on fail"
        name = self.random.choice([*names.split(), "rollback", "checkout", "fork", "remove"])
        getattr(self, name)()
        for game, reference in self.stories:
            self.check(game, reference)

    def check(self, game, reference):
        known = reference.replay()
        texts = [reference.floors[id]["text"] for id in reference.line(reference.head)]
        assert game.texts == texts
        assert sorted(i["text"] for i in game.items if i["kind"] == "turn") == sorted(texts)
        assert sorted(game.notes) == sorted(known["note"].values())
        assert sorted(game.facts) == sorted(known["fact"].values())
        assert game.variables["local"] == known["variable"]
        word, session = f"word{self.random.randrange(40)}x", game.session
        seen = memories.memory(session, session.view())
        hits = search(seen, game.config, word, now=session.now, report=print)
        assert any(hit["text"] == word for hit in hits) == (word in texts + game.notes)

    def write(self, *write):
        self.model.floors[self.model.head]["writes"].append(("hand", *write))

    def on_line(self):
        return self.random.choice(self.model.line(self.model.head))

    def add(self):
        role, word, value = self.random.choice(("user", "assistant")), *self.some(2)
        made = stage.add(self.session, role, word + "{{setvar::a::" + value + "}}")
        self.model.grow(made["id"], self.model.head, role, word, [("text", "variable", "a", value)])

    def note(self):
        word, old = next(self.words), list(self.model.replay()["note"].items())
        if not old or self.random.random() < 0.6:
            return self.write("note", word, self.game.note(word)["text"])
        key, text = self.random.choice(old)
        id = next(item["id"] for item in self.game.items if item["text"] == text)
        with self.session.writing() as (view, layer):
            held = memories.memory(self.session, view, layer)
            memory.update_note(held, self.game.config, id, now=self.session.now, text=word)
        return self.write("note", key, word)

    def fact(self):
        word, old = next(self.words), list(self.model.replay()["fact"].items())
        kind = self.random.choice(("add", "update", "invalidate")) if old else "add"
        key, text = (word, None) if kind == "add" else self.random.choice(old)
        ref = next((one["id"] for one in facts.listed(self.session) if one["text"] == text), None)
        facts.change(self.session, kind, word, ref)
        self.write("fact", key, None if kind == "invalidate" else word)

    def variable(self):
        name, word = self.random.choice("bc"), next(self.words)
        keeping.configure(self.session, setup.Changes(assignments=[("local", f"{name}={word}")]))
        self.write("variable", name, word)

    def some(self, number):
        return [next(self.words) for _ in range(number)]

    def answer(self, ending=reply):
        """Script a reply that writes with tools. Returns its text and its writes."""
        text, note, fact = self.some(3)
        calls = [("memory_write", {"text": note})]
        calls += [("worldstate_update", {"type": "add", "text": fact})]
        self.mock.script(reply(tool_calls=calls), ending(text))
        return text, [("model", "note", note, note), ("model", "fact", fact, fact)]

    def grow_turn(self, made, parent, word, writes, answer):
        asked = f"f{self.session.floor().parent}"
        self.model.grow(asked, parent, "user", word, writes)
        self.model.grow(made["id"], asked, "assistant", *answer)

    def say(self):
        word, answer = next(self.words), self.answer()
        self.grow_turn(turns.say(self.session, word), self.model.head, word, [], answer)

    def fail(self):
        self.answer(dropped)
        with pytest.raises(TavError):
            turns.say(self.session, "lost")

    def edit(self):
        id, word = self.on_line(), next(self.words)
        old, carried = self.model.floors[id], self.model.by_hand(id)
        if old["role"] == "user":
            answer = self.answer()
            self.grow_turn(turns.edit(self.session, id, word), old["parent"], word, carried, answer)
        else:
            made = turns.edit(self.session, id, word)
            self.model.grow(made["id"], old["parent"], "assistant", word, carried)

    def regen(self):
        old = self.model.floors[id := self.on_line()]
        if old["parent"]:
            text, writes = self.answer()
            beside = old["role"] == "assistant"
            parent, carried = (old["parent"], self.model.by_hand(id)) if beside else (id, [])
            made = turns.regen(self.session, id)
            self.model.grow(made["id"], parent, "assistant", text, carried + writes)

    def go_on(self):
        old = self.model.floors[self.model.head]
        if old["parent"] and old["role"] == "assistant":
            text, writes = self.answer()
            made, text = turns.continue_(self.session), f"{old['text']} {text}"
            self.model.grow(made["id"], old["parent"], "assistant", text, old["writes"] + writes)

    def rollback(self):
        self.model.head = id = self.on_line()
        moves.rollback(self.session, str(len(self.model.line(id)) - 1))

    def checkout(self):
        self.model.head = self.random.choice(list(self.model.floors))
        moves.checkout(self.session, self.model.head)

    def fork(self):
        if len(self.stories) < 4:
            copy = deepcopy(self.model)
            copy.head = self.on_line()
            made = moves.fork(self.session, copy.head)
            self.stories.append((self.game.other(made["story"]), copy))

    def remove(self):
        """The others may lose side branches that they never wrote on."""
        if len(self.stories) > 2:
            self.stories.remove((self.game, self.model))
            keeping.remove(self.session)
            for game, reference in self.stories:
                left = [floor["id"] for floor in reading.tree(game.session)]
                reference.floors = {id: reference.floors[id] for id in left}


@pytest.mark.parametrize("seed", range(6))
def test_what_is_visible_is_a_replay_of_the_ancestors(game, mock, seed):
    machine = Machine(game, mock, seed)
    for _ in range(70):
        machine.step()
