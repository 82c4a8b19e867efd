"""What the lore commands read beside a scene: books on their own, timers, and more chats."""

from collections.abc import Iterator

from tavkit import files
from tavkit.base import jsonio, shapes
from tavkit.base.errors import Finding, Report, TavError, ignore, naming
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.formats import chats
from tavkit.scene import Scene, ScopedBook
from tavkit.workflows import inputs, scenes


def read_books(ref: str, config: Config, report: Report) -> Iterator[ScopedBook]:
    return (ScopedBook("global", *named) for named in inputs.read_books(ref, config, report))


def scene_of_books(books: list[ScopedBook], record: Json, config: Config, report: Report) -> Scene:
    scene = scenes.make_scene(record, config, report)
    scene.books = books
    return scene


def read_timers(path: str) -> Json:
    """Timers from a file: alone, or in the result of a scan or of its last turn."""
    with naming(files.display_name(path)):
        document = jsonio.loads(files.read_bytes(path))
        shapes.check(document, {"timers": dict, "turns": [{"timers": dict}]})
        last = shapes.without_nulls((document.get("turns") or [document])[-1])
        timers: Json = last.get("timers", last)
        if not timers.keys() <= {"sticky", "cooldown"}:
            raise TavError("holds no timers", hint="Give it the result of `tav lore trigger`")
        return timers


def with_chat(scene: Scene, path: str, config: Config, report: Report) -> Scene:
    """The scene with a file's chat. The chat's header fills in what the scene does not say."""
    chat = inputs.load_chat(path, config, report)
    if not chat:
        report(Finding("empty-chat", "holds no messages", file=files.display_name(path)))
    with naming(files.display_name(path)):
        record = chats.scene_fields(chat) | scene.record | {"chat": chat, "books": []}
        return scene_of_books(scene.books, record, config, ignore)
