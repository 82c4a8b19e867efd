"""What templates may ask about the scene. They could ask anything, so each question is checked.

The sandbox cannot stop an answer that has begun, so none may take long.
"""

from collections.abc import Callable, Sequence
from typing import Any

from tavkit.base import limits, shapes
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.lore.entries import Entry
from tavkit.scene import Scene
from tavkit.templates import stored
from tavkit.templates.entries import Scripted, books_by_name


def role_of(message: Json) -> str:
    return (
        "user" if message.get("is_user") else "system" if message.get("is_system") else "assistant"
    )


class Host:
    def __init__(self, scene: Scene, chat: Sequence[Json]) -> None:
        self.scene, self.chat, self.books = scene, chat, books_by_name(scene)
        self.activated: dict[tuple[str, str], bool] = {}  # By book and slot: whether by force.
        self._by_role: dict[str, Sequence[int]] = {"": range(len(chat))}
        self.questions: dict[str, tuple[Callable[..., Any], Sequence[Any]]] = {
            "messageIds": (self.message_ids, [str, int, (int, type(None))]),
            "messageTexts": (self.message_texts, [[int]]),
            "messageVariables": (self.message_variables, [int]),
            "books": (lambda: [[scope, name] for scope, name, _ in self.books.values()], []),
            "titles": (self.titles, [str]),
            "entries": (self.entries, [str, (str, type(None))]),
            "select": (self.select, [[dict], str]),
            "activate": (self.activate, [str, str, bool]),
            "card": (lambda: scene.card["data"], []),
            "prompts": (lambda: scene.preset.get("prompts") or [], []),
            "patch": (_patched, [object, [dict]]),
            "parse": (_parsed, [str]),
        }

    def __call__(self, name: Any = None, *arguments: Any) -> Json:
        """The answer, or an error for the template to throw."""
        try:
            function, wanted = self.questions.get(str(name), (None, ()))
            if not function or len(arguments) != len(wanted):
                raise TavError("there is no such call")
            for argument, shape in zip(arguments, wanted, strict=True):
                if shape is not object:
                    shapes.check(argument, shape)
                if shape is str and len(argument) > limits.TEMPLATE_ARGUMENT_BYTES:
                    most = limits.TEMPLATE_ARGUMENT_BYTES // limits.MB
                    raise TavError(f"a text given to this call may have at most {most} MB")
            return {"value": function(*arguments)}
        except TavError as error:
            return {"error": str(error)}

    def constants(self) -> Json:
        scene, chat, name = self.scene, self.chat, self.scene.card["data"]["name"]
        books = {scope: name for scope, name, _ in reversed(scene.books)}
        found: Json = {}
        for role, who in (("user", "User"), ("assistant", "Char")):
            at = next((at for at in reversed(range(len(chat))) if role_of(chat[at]) == role), -1)
            found[f"last{who}MessageId"] = at
            found[f"last{who}Message"] = (chat[at].get("mes") or "") if at >= 0 else ""
        return found | {
            "userName": scene.persona["name"],
            "charName": name,
            "assistantName": name,
            "chatId": str(scene.record.get("story") or ""),
            "characterId": 0,
            "groupId": None,
            "groups": [],
            "model": scene.model,
            "generateType": scene.type,
            "lastMessageId": len(chat) - 1,
            "charLoreBook": books.get("character"),
            "userLoreBook": books.get("persona"),
            "chatLoreBook": books.get("chat"),
            "charAvatar": f"characters/{name}.png",
            "userAvatar": f"User Avatars/{scene.persona.get('avatar') or 'user-default.png'}",
        }

    def message_ids(self, role: str, start: int, end: int | None) -> list[int]:
        if role not in self._by_role:
            self._by_role[role] = [n for n, m in enumerate(self.chat) if role_of(m) == role]
        return list(self._by_role[role][start:end])

    def message_texts(self, ids: list[int]) -> list[str]:
        chat = self.chat
        return [chat[at].get("mes") or "" for at in ids if 0 <= at < len(chat)]

    def message_variables(self, index: int) -> Json:
        known = 0 <= index < len(self.scene.chat)
        return stored.message_variables(self.scene, index) if known else {}

    def titles(self, book: str) -> list[list[Any]]:
        rows = self._rows(book).items()
        return [[slot, data["uid"], str(data.get("comment") or "")] for slot, data in rows]

    def entries(self, book: str, slot: str | None) -> list[Json]:
        """A book's entries, or one of them, without their decorators."""
        rows = self._rows(book)
        found = []
        for one in rows if slot is None else rows.keys() & {slot}:
            scripted = Scripted(Entry(self.books[book].scope, book, one, rows[one]), book)
            label, content, line = scripted.source
            data = rows[one] | {"world": book, "content": content, "decorators": scripted.head}
            found.append({"data": data, "slot": one, "label": label, "line": line})
        return found

    def select(self, entries: list[Json], text: str) -> list[int]:
        from tavkit.templates.books import matching

        if len(entries) > limits.TEMPLATE_MATCHED_ENTRIES:
            raise TavError(f"at most {limits.TEMPLATE_MATCHED_ENTRIES:,} entries can be matched")
        return matching(self.scene, entries, text)

    def activate(self, book: str, slot: str, force: bool) -> None:
        if slot in self._rows(book):
            self.activated[book, slot] = force or self.activated.get((book, slot), False)

    def _rows(self, book: str) -> Json:
        return self.books[book].book["entries"] if book in self.books else {}


def _patched(document: Any, operations: list[Json]) -> Any:
    from tavkit.base.patching import apply_patch, read_patch

    if len(operations) > limits.TEMPLATE_PATCH_OPERATIONS:
        raise TavError(f"a patch may have at most {limits.TEMPLATE_PATCH_OPERATIONS} operations")
    return apply_patch(document, read_patch(operations), limits.TEMPLATE_ARGUMENT_BYTES)


def _parsed(text: str) -> Any:
    from tavkit.templates.mvu.commands import unfenced
    from tavkit.templates.mvu.literals import loads

    return loads(unfenced(text))
