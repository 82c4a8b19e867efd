"""A binding says what one of the plugin's sessions is played with."""

from tavkit.base import shapes
from tavkit.base.errors import Finding, Report, TavError, in_file, surviving
from tavkit.base.jsonio import Json
from tavkit.formats.books import to_world_info
from tavkit.story.liketavern.assets import lore_settings
from tavkit.workflows.stories import setup
from tavkit.workflows.stories.liketavern.library import Library
from tavkit.workflows.stories.liketavern.source import Source

_IDS = ("sessionId", "cardId", "storyId", "presetId", "personaId", "characterLorebookId")
_SHAPE = dict.fromkeys((*_IDS, "authorNote"), str) | {
    "lorebookIds": [str],
    "characterLorebookIds": [str],
    "worldInfo": dict,
    "greetingIndex": int,
}
_IDLE_BOOKS = "dsh_tavern_chat_books"  # Chat books that are kept but switched off.


def by_story(source: Source, report: Report) -> dict[str, Json]:
    """By the story's folder, with #SESSION if that is shared. A lost session leaves the card."""
    found: dict[str, Json] = {}
    for path, _ in source.matching("characters/", r"([^./][^/]*/stories/[^./][^/]*)/.*"):
        parts = path.split("/")
        found["/".join(parts[:4]) + "/"] = {"cardId": parts[1], "storyId": parts[3]}
    for path, session in source.matching("sessions/", r"([^/]+)\.json"):
        with surviving(report, source.where(path)):
            shapes.check(binding := source.json(path), _SHAPE)
            binding = {"sessionId": session} | shapes.without_nulls(binding)
            if binding.get("cardId"):
                # Before stories had folders, every session shared the character's state.
                inner = (
                    f"stories/{binding['storyId']}/" if binding.get("storyId") else f"#{session}"
                )
                found[f"characters/{binding['cardId']}/{inner}"] = binding
    return found


def changes(binding: Json, folder: str, library: Library) -> setup.Changes:
    """The setup of a story, from assets that the library has brought."""
    report = in_file(library.report, library.source.where(folder))
    found = []
    for kind, their_id, scope in _wanted(binding, library):
        if name := library.names.get((kind, their_id)):
            found.append(setup.by_name(kind, name, library.config, report, scope))
        elif kind == "card":
            raise TavError(f"its card {their_id!r} is missing or unreadable")
        else:
            report(Finding("not-imported", f"its {kind} {their_id!r} is missing"))
    if binding.get("characterLorebookId") or binding.get("useEmbeddedLorebook") is False:
        card = found[0]["value"]
        data = {key: value for key, value in card["data"].items() if key != "character_book"}
        found[0] = setup.given("card", found[0]["name"], card | {"data": data})
    with surviving(report):
        found += _chat_book(library.source, f"{folder}assets/chat-lorebook.json", report)
    sections = {"settings": lore_settings(binding.get("worldInfo", {}))}
    if note := binding.get("authorNote"):
        sections["authors_note"] = {"note_prompt": note, "note_depth": 0}
    return setup.Changes(found, sections)


def _wanted(binding: Json, library: Library) -> list[tuple[str, str, str]]:
    """The kind, id and scope of each asset, the card first."""
    personas = [their_id for kind, their_id in library.names if kind == "persona"]
    own_books = [binding.get("characterLorebookId"), *binding.get("characterLorebookIds", ())]
    wanted = [
        ("card", binding["cardId"], ""),
        ("preset", binding.get("presetId"), ""),
        ("persona", binding.get("personaId") or (personas[0] if len(personas) == 1 else ""), ""),
        ("script", "rules" if ("script", "rules") in library.names else "", ""),
        *(("book", one, "global") for one in binding.get("lorebookIds", ())),
        *(("book", one, "character") for one in own_books),
    ]
    return [(kind, their_id, scope) for kind, their_id, scope in wanted if their_id]


def _chat_book(source: Source, path: str, report: Report) -> list[Json]:
    shapes.check(book := source.json(path) or {}, {_IDLE_BOOKS: {"books": dict}})
    if idle := (book.pop(_IDLE_BOOKS, None) or {}).get("books"):
        report(Finding("not-imported", f"left behind: the idle chat books {', '.join(idle)}"))
    if not book.get("entries"):
        return []
    return [setup.given("book", "chat", to_world_info(book, report), "chat")]
