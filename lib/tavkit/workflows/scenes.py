"""The one place where a scene is built: from a JSON record, or from files and names."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from tavkit import assets
from tavkit.base import jsonio, shapes
from tavkit.base.errors import Finding, Report, TavError, ignore, naming
from tavkit.base.jsonio import Json
from tavkit.cards.convert import to_v3
from tavkit.config import TOKENIZER, Config
from tavkit.engines.js import shared_engine
from tavkit.engines.tokens import tokenizer_for
from tavkit.formats import books, chats, personas, presets, scripts
from tavkit.scene import SCOPES, TYPES, Scene, ScopedBook
from tavkit.workflows import inputs

_BLANK_CARD = {"name": "Character"}
_MODEL = "gpt-4-turbo"
_NOTE = {
    "note_prompt": "",
    "note_interval": 1,
    "note_position": 1,
    "note_depth": 4,
    "note_role": 0,
    "allowWIScan": False,
}
_SHAPE = {
    "card": dict,
    "persona": personas.PERSONA_SHAPE,
    "chat": [chats.MESSAGE_SHAPE],
    "books": [{"scope": str, "name": str, "book": (dict, list)}],
    "settings": dict,
    "preset": dict,
    "type": str,
    "authors_note": {key: type(value) for key, value in _NOTE.items()} | {"chara": {"prompt": str}},
    "variables": {"local": dict, "global": dict},
    "scripts": [scripts.SCRIPT_SHAPE],
    "chat_metadata": dict.fromkeys(("scenario", "system_prompt", "mes_example"), str),
    "character_tags": [str],
    "model": str,
    "max_context": int,
    "memories": list,
    "world": list,
    "seed": int,
    "tokenizer": str,
    "text": str,
}
# The rest are checked by the one command that reads them.
FIELDS = frozenset(_SHAPE) | {"now", "timers", "turns", "layout", "quiet_prompt"}


def make_scene(
    record: Any, config: Config, report: Report, *, chat: Sequence[Json] | None = None
) -> Scene:
    """Check a scene record, convert what it holds, and fill in the defaults.

    `chat` stands in for the record's. It is not read here, so it may load its messages lazily.
    """
    shapes.check(record, _SHAPE)
    given = shapes.without_nulls(record)
    card = given.get("card", _BLANK_CARD)
    # The faults of a card with a `_source` were reported when it was read.
    card = _as_imported(to_v3(card, ignore if "_source" in card else report))
    model = given.get("model", _MODEL)
    variables: Json = {"local": {}, "global": {}} | shapes.without_nulls(given.get("variables", {}))
    return Scene(
        card=card,
        persona=personas.DEFAULT_PERSONA | shapes.without_nulls(given.get("persona", {})),
        chat=given.get("chat", []) if chat is None else chat,
        books=_books(card, given.get("books", []), report),
        settings=shapes.without_nulls(given.get("settings", {})),
        preset=presets.checked(given.get("preset", {})),
        type=_one_of(TYPES, given.get("type", "normal"), "/type"),
        authors_note=_note(given.get("authors_note", {})),
        variables=jsonio.copied(variables),  # Macros write to it.
        scripts=given.get("scripts", []),
        chat_metadata=given.get("chat_metadata", {}),
        character_tags=given.get("character_tags", []),
        model=model,
        max_context=given.get("max_context"),
        memories=_facts(given, "memories"),
        world=_facts(given, "world"),
        record=record,
        now=_clock(given.get("now")),
        seed=given.get("seed"),
        tokenizer=tokenizer_for(model, config.get(TOKENIZER, given.get("tokenizer"))),
        js=shared_engine(),
        report=report,
    )


def gather(
    base: Json,
    config: Config,
    report: Report,
    *,
    card: str | None = None,
    preset: str | None = None,
    persona: str | None = None,
    chat: str | None = None,
    book_refs: Sequence[str] = (),
    script_refs: Sequence[str] = (),
) -> Json:
    """Lay files and named assets over a scene record. Books and scripts add to its own."""
    record = dict(base)
    extra_books = [_scoped_book(ref, config, report) for ref in book_refs]
    for ref, book in zip(book_refs, extra_books, strict=True):
        # Books are known by name, so one would hide its namesake from another folder.
        first = next(other for other in extra_books if other["name"] == book["name"])
        if first["book"] != book["book"]:
            book["name"] = ref
    if chat:
        record["chat"] = inputs.load_chat(chat, config, report)
        with naming(chat):
            record = chats.scene_fields(record["chat"]) | record
    if card:
        record["card"] = inputs.load_card(card, config, report)
    if preset:
        record["preset"] = inputs.load_preset(preset, config, report)
    if persona:
        record["persona"] = inputs.load_persona(persona, config, report)
        extra_books += persona_books(record["persona"], config, report)
    extra_scripts = [one for ref in script_refs for one in inputs.load_scripts(ref, config, report)]
    return overlay(record, {"books": extra_books, "scripts": extra_scripts})


def overlay(record: Any, over: Json) -> Json:
    """Lay fields over a scene record: books and scripts are added, and the rest replaces."""
    shapes.check(record, {"books": list, "scripts": list})
    added = {key: (record.get(key) or []) + over.get(key, []) for key in ("books", "scripts")}
    return {**record, **over, **added}


def setting_names() -> set[str]:
    """The keys of a scene's `settings` that something reads."""
    from tavkit.lore import generation
    from tavkit.lore import settings as lore
    from tavkit.macros import settings as macros
    from tavkit.prompt import settings as prompt
    from tavkit.templates import settings as templates

    return {
        *lore.DEFAULTS,
        *generation.DEFAULTS,
        *macros.DEFAULTS,
        *prompt.DEFAULTS,
        *templates.DEFAULTS,
    }


def default_ref(config: Config, kind: str) -> str | None:
    """The path of the default asset of a kind, if there is one."""
    name = assets.default(config, kind)
    return str(assets.path_of(config, kind, name)) if name else None


def persona_books(persona: Json, config: Config, report: Report) -> list[Json]:
    """The book asset that a persona names, as a scene's `books`."""
    if not (name := persona.get("lorebook")):
        return []
    if name not in assets.names(config, "book"):
        message = f"the persona's lorebook {name!r} is missing. Add it with `tav asset add book`"
        report(Finding("missing-book", message))
        return []
    return [_scoped_book(f"persona:{assets.path_of(config, 'book', name)}", config, report)]


def with_user_message(record: Json, text: str) -> Json:
    shapes.check(record, {"persona": dict, "chat": list})
    name = (record.get("persona") or {}).get("name") or personas.DEFAULT_PERSONA["name"]
    message = {"name": name, "is_user": True, "is_system": False, "mes": text}
    return record | {"chat": [*(record.get("chat") or []), message], "typed": True}


def _scoped_book(ref: str, config: Config, report: Report) -> Json:
    scope, colon, rest = ref.partition(":")
    scope, ref = (scope, rest) if colon and scope in SCOPES else ("global", ref)
    name, book = inputs.load_book(ref, config, report)
    return {"scope": scope, "name": name, "book": book}


def _as_imported(card: Json) -> Json:
    """SillyTavern strips from a card's name what a file name cannot hold."""
    scripts.embedded_scripts(card["data"])
    name = re.sub(r'[/?<>\\:*|"\x00-\x1f\x80-\x9f]', "", card["data"]["name"]).rstrip(". ")
    return card | {"data": card["data"] | {"name": name}}


def _books(card: Json, given: list[Json], report: Report) -> list[ScopedBook]:
    found = []
    if embedded := card["data"].get("character_book"):
        name = str(embedded.get("name") or f"{card['data']['name']}'s Lorebook")
        book = books.from_character_book(embedded, report, as_tavern=True)
        found.append(ScopedBook("character", name, book))
    for index, item in enumerate(given):
        with naming(place=f"/books/{index}"):
            scope = _one_of(SCOPES, item.get("scope") or "global", f"/books/{index}/scope")
            book = books.to_world_info(item.get("book"), report)
        found.append(ScopedBook(scope, item.get("name") or f"book {index + 1}", book))
    return found


def _note(given: Json) -> Json:
    """SillyTavern reads the note from a text box, which has one kind of line end."""
    note = _NOTE | shapes.without_nulls(given)
    return note | {"note_prompt": re.sub(r"\r\n?", "\n", str(note["note_prompt"]))}


def _facts(record: Json, field: str) -> list[Json]:
    facts = [{"text": fact} if isinstance(fact, str) else fact for fact in record.get(field, [])]
    shapes.check(facts, [{"keys": [str]}], field)
    for index, fact in enumerate(facts):
        shapes.check(fact.get("text"), str, field, index, "text")
    return facts


def _one_of(choices: Sequence[str], value: str, place: str) -> str:
    if value not in choices:
        raise TavError(f"must be one of {', '.join(choices)}, not {value!r}", place=place)
    return value


def _clock(now: object) -> datetime:
    if now is None:
        return datetime.now(UTC)
    from tavkit.base.times import parse_time

    with naming(place="/now"):
        return parse_time(now)
