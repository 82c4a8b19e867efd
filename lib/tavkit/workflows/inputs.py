"""Cards, books, presets, personas, scripts and chats from a path, "-" or an asset's name."""

import os
from collections.abc import Iterator
from typing import Any, TypeVar

from tavkit import assets, files
from tavkit.base import jsonio
from tavkit.base.errors import Report, TavError, fail_on_errors, in_file, naming
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.formats import books, chats, personas, presets, scripts

T = TypeVar("T")


def load_card(ref: str, config: Config, report: Report) -> Json:
    from tavkit.workflows.card_files import read_cards

    path = assets.resolve(config, "card", ref)
    return _only(read_cards(path, fail_on_errors(report)), "card", path)


def load_book(ref: str, config: Config, report: Report) -> tuple[str, Json]:
    """A book's name and its World Info."""
    return _only(read_books(ref, config, report), "lorebook", ref)


def read_books(ref: str, config: Config, report: Report) -> Iterator[tuple[str, Json]]:
    """Every book of a file, with its name. As in SillyTavern, that is the file's."""
    path = locate(ref, config, "book", "card")
    with naming(files.display_name(path)):
        report = in_file(report, files.display_name(path))
        documents = list(_documents(path, report))
        if documents and isinstance(documents[0], dict) and "insertorder" in documents[0]:
            documents = [documents]  # Risu's rows, without their envelope.
        for document in documents:
            book = books.to_world_info(document, report)
            yield stem(path) or str(book.get("name") or "stdin"), book


def load_preset(ref: str, config: Config, report: Report, *, secrets: bool = False) -> Json:
    preset = _only(read_presets(ref, config, report), "preset", ref)
    return preset if secrets else presets.without_secrets(preset)


def read_presets(ref: str, config: Config, report: Report) -> Iterator[Json]:
    """Every preset of a file, connection secrets included."""
    path = locate(ref, config, "preset")
    with naming(files.display_name(path)):
        yield from map(presets.read_preset, _records(path, report))


def load_persona(ref: str, config: Config, report: Report) -> Json:
    found = read_personas(ref, config, report)
    if len(found) > 1 and not found[0].get("default"):
        hint = "Add them with `tav asset add persona`, then name one"
        raise TavError("holds several personas and no default", file=ref, hint=hint)
    return _only(iter(found[:1]), "persona", ref)


def read_personas(ref: str, config: Config, report: Report) -> list[Json]:
    path = locate(ref, config, "persona")
    with naming(files.display_name(path)):
        return [one for record in _records(path, report) for one in personas.read_personas(record)]


def load_scripts(ref: str, config: Config, report: Report) -> list[Json]:
    path = locate(ref, config, "script", "card", "preset")
    with naming(files.display_name(path)):
        report = in_file(report, files.display_name(path))
        return [
            one for row in _documents(path, report) for one in scripts.read_scripts(row, report)
        ]


def load_chat(ref: str, config: Config, report: Report) -> list[Json]:
    return list(read_chat(ref, fail_on_errors(report)))


def read_chat(path: str, report: Report) -> Iterator[Json]:
    report = in_file(report, files.display_name(path))
    with files.reading(path) as stream:
        yield from chats.read_chat(jsonio.records(stream, report), report)


def stem(path: str) -> str:
    """A file's name without its extension. Standard input has none."""
    return "" if path == "-" else os.path.splitext(os.path.basename(os.path.abspath(path)))[0]


def holds_json(path: str) -> bool:
    """Whether a file is JSON text. Otherwise it can only be a card in another container."""
    if os.path.isdir(path):
        return False
    if path != "-" and not os.path.isfile(path):
        return True  # A named pipe cannot be opened twice.
    with files.reading(path) as stream:
        head: bytes = stream.peek(64)  # type: ignore[attr-defined]
    return head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"{", b"[", b"")


def locate(ref: str, config: Config, *kinds: str) -> str:
    """The path that `ref` stands for: itself, or an asset of one of these kinds."""
    for kind in kinds:
        if assets.is_name(config, kind, ref):
            return assets.resolve(config, kind, ref)
    if ref != "-" and not os.path.exists(ref):
        raise TavError(f"is neither a file nor the name of a {kinds[0]}", file=ref)
    return ref


def _records(path: str, report: Report) -> Iterator[Any]:
    empty = path != "-"  # An empty stream is no fault.
    for _, _, record in files.read_records([path], fail_on_errors(report)):
        empty = False
        yield record
    if empty:
        raise TavError("is empty")


def _documents(path: str, report: Report) -> Iterator[Any]:
    if holds_json(path):
        return _records(path, report)
    from tavkit.cards import png, reading
    from tavkit.workflows.card_files import read_cards

    if os.path.isfile(path):
        with files.reading(path) as stream:
            if reading.container_of(stream) == "png" and (book := png.novelai_book(stream)):
                return iter([book])
    return read_cards(path, fail_on_errors(report))


def _only(found: Iterator[T], what: str, ref: str) -> T:
    first, second = next(found, None), next(found, None)
    if first is None or second is not None:
        cause = f"holds no {what}" if first is None else f"holds more than one {what}"
        raise TavError(cause, file=files.display_name(ref))
    return first
