"""The plugin's shared assets become named ones. An asset that is already here is never replaced."""

import io
import itertools
from collections.abc import Iterator

from tavkit import assets
from tavkit.base import jsonio, shapes
from tavkit.base.errors import Report, in_file, surviving
from tavkit.base.jsonio import Json
from tavkit.cards import images, placing, writing
from tavkit.cards.package import Package
from tavkit.config import Config
from tavkit.formats import books, personas
from tavkit.formats.scripts import SCRIPT_SHAPE
from tavkit.story.liketavern import assets as theirs
from tavkit.workflows.stories.liketavern.source import Source

RULES = "liketavern"  # The name of its regex rules, which apply to every story.

_PERSONA = ("name", "description")
# In this order, since a persona names a book.
_FILES = {
    "book": r"library/lorebooks/([^/]+)\.json",
    "preset": r"library/presets/([^/]+)\.json",
    "persona": r"personas/([^/]+)\.json",
    "script": r"regex/(rules)\.json",
    "card": r"characters/([^./][^/]*)/card\.json",
}


class Library:
    """`names` maps a kind and the plugin's id to the asset's name here."""

    def __init__(self, source: Source, config: Config, report: Report) -> None:
        self.source, self.config, self.report = source, config, report
        self.names: dict[tuple[str, str], str] = {}

    def bring(self) -> Iterator[Json]:
        for kind, pattern in _FILES.items():
            for path, their_id in self.source.matching("", pattern):
                report = in_file(self.report, self.source.where(path))
                with surviving(report):
                    name, suffix, data = self._converted(kind, their_id, path, report)
                    self.names[kind, their_id] = kept = self._store(kind, name, suffix, data)
                    yield {"kind": kind, "name": kept}

    def _converted(self, kind: str, name: str, path: str, report: Report) -> tuple[str, str, bytes]:
        document = self.source.json(path)
        if kind == "card":
            return self._card(document, path.removesuffix("card.json"), report)
        if kind == "book":
            document = books.to_world_info(document, report)
        elif kind == "preset":
            converted = theirs.preset(document)
            name, document = str(document.get("name") or name), converted
        elif kind == "script":
            name, document = RULES, list(theirs.scripts(document))
            shapes.check(document, [SCRIPT_SHAPE])
        else:
            persona = personas.read_personas(document)[0]
            book = self.names.get(("book", str(persona.get("lorebookId"))))
            name, document = persona["name"], {key: persona.get(key, "") for key in _PERSONA}
            document |= {"lorebook": book} if book else {}
        return name, ".json", jsonio.dumps(document, indent=True) + b"\n"

    def _card(self, stored: Json, folder: str, report: Report) -> tuple[str, str, bytes]:
        card = theirs.card(stored, self.source.json(f"{folder}assets/character-book.json"), report)
        package, container = Package(card, card, "json", None, {}), "json"
        if (portrait := f"{folder}card.png") in self.source:
            with surviving(report, self.source.where(portrait)):
                package = placing.with_portrait(package, images.avatar(self.source.read(portrait)))
                container = "png"
        writing.write(out := io.BytesIO(), package, container, "v3", report)
        return card["data"]["name"], f".{container}", out.getvalue()

    def _store(self, kind: str, name: str, suffix: str, data: bytes) -> str:
        name = name.replace("/", "-").replace("\\", "-").lstrip(".")[:60]
        name = name if assets.is_valid_name(name) else kind
        taken = assets.paths(self.config, kind)
        numbered = itertools.chain([name], (f"{name}-{n}" for n in itertools.count(2)))
        free = next(one for one in numbered if one not in taken or taken[one].read_bytes() == data)
        assets.store(self.config, kind, free, suffix, data, replace=False)
        return free
