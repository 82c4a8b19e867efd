"""Lore tests: "this text fires these entries and not those". A test that cannot fail is refused."""

import difflib
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from tavkit.base import shapes
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json, pointer
from tavkit.lore.entries import Entry
from tavkit.lore.library import Library
from tavkit.lore.scan import activate, replay
from tavkit.lore.stats import from_the_start, turns_of
from tavkit.lore.verdicts import Verdict
from tavkit.scene import Scene

EXPECTATIONS = ("fires", "not", "only")


def refuse_unknown(record: Any, known: Collection[str], *path: object) -> None:
    """A misspelt key would leave a test passing without testing."""
    shapes.check(record, dict, *path)
    for key in record:
        if key not in known:
            hint = f"Use one of {', '.join(sorted(known))}"
            raise TavError("is not a known key", place=pointer(*path, key), hint=hint)


def messages_of(items: Iterable[Any], user: str, char: str) -> list[Json]:
    """A test's chat: `user: text` or `char: text`; plain text is the user's."""
    messages = []
    for index, item in enumerate(items):
        said = item if isinstance(item, dict) else {"user": item}
        refuse_unknown(said, ("user", "char"), "chat", index)
        for role, text in said.items():
            shapes.check(text, str, "chat", index)
            is_user = role == "user"
            messages.append({"name": user if is_user else char, "is_user": is_user, "mes": text})
    return messages


def _failure(entry: Entry, verdict: Verdict) -> str:
    outcome = "fired" if verdict.fired else "did not fire"
    return f"{entry.name} {outcome}: {verdict.to_json()['why']}"


class Examiner:
    def __init__(self, scene: Scene) -> None:
        self.library = Library(scene)

    def failures(self, scene: Scene, test: Json) -> list[str]:
        """Play the chat turn by turn, so that timers run, and judge the scan at its end."""
        fires, quiet, only = (self._entries(test, field) for field in EXPECTATIONS)
        if not (fires or quiet or "only" in test):
            raise TavError("expects nothing", hint="Give it `fires`, `not` or `only`")
        scene = from_the_start(scene)
        earlier = [length for length in turns_of(scene.chat) if length < len(scene.chat)]
        for activation in replay(scene, earlier, library=self.library):
            scene.record["timers"] = activation.timers
        last = activate(scene, library=self.library)
        wanted = dict.fromkeys(fires + only)
        # `only` is about what the text fires, so it passes over entries that always do.
        others = [e for e in last.contents if "only" in test and e not in wanted and not e.constant]
        wrong = [entry for entry in wanted if entry not in last.contents]
        wrong += [entry for entry in dict.fromkeys(quiet + others) if entry in last.contents]
        if wrong:
            last.explain()
        return [_failure(entry, last.verdicts[entry]) for entry in wrong]

    def _entries(self, test: Json, field: str) -> list[Entry]:
        names = test.get(field)
        names = names if isinstance(names, list) else [names] * (names is not None)
        return [self._entry(name, pointer(field)) for name in names]

    def _entry(self, name: Any, place: str) -> Entry:
        found = self._by_name.get(str(name), [])
        if not found:
            like = difflib.get_close_matches(str(name), self._by_name, n=1)
            hint = f"Did you mean {like[0]!r}?" if like else "Give its title, its uid or BOOK.UID"
            raise TavError(f"no entry is called {name!r}", place=place, hint=hint)
        if len(found) > 1:
            hint = f"Name one as BOOK.UID, such as {found[0].id}"
            raise TavError(f"{len(found)} entries are called {name!r}", place=place, hint=hint)
        return found[0]

    @cached_property
    def _by_name(self) -> dict[str, list[Entry]]:
        names: dict[str, list[Entry]] = {}
        for entry in self.library.entries:
            for name in {str(entry.uid), entry.id, str(entry.data.get("comment") or "").strip()}:
                names.setdefault(name, []).append(entry)
        return names
