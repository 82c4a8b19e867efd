"""The user's library of named assets: adding, listing, showing and editing them.

A card is kept in its own container, portrait and all. The rest is kept as indented JSON.
"""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tavkit import assets, files
from tavkit.base import jsonio
from tavkit.base.errors import Finding, Report, TavError, naming, surviving
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.formats import books, personas, presets, scripts
from tavkit.workflows import inputs

LOADERS: dict[str, Callable[[str, Config, Report], Any]] = {
    "card": inputs.load_card,
    "book": lambda ref, config, report: inputs.load_book(ref, config, report)[1],
    "preset": inputs.load_preset,
    "persona": inputs.load_persona,
    "script": inputs.load_scripts,
}
# Each refuses an edit that would leave an asset unreadable.
_CHECKS: dict[str, Callable[[Any, Report], object]] = {
    "book": books.to_world_info,
    "preset": lambda document, report: presets.read_preset(document),
    "persona": lambda document, report: personas.read_personas(document),
    "script": lambda document, report: scripts.embedded_scripts(
        {"extensions": {"regex_scripts": document}}
    ),
}


def add(
    kind: str, ref: str, config: Config, report: Report, *, name: str | None, replace: bool
) -> Iterator[Json]:
    """Keep what a file holds, under `name`, else under its own name or the file's."""
    if kind == "persona":
        found = inputs.read_personas(ref, config, report)
        if name and len(found) > 1:
            raise TavError("holds several personas, which cannot share --name", file=ref)
        yield from add_personas(found, config, report, name=name, replace=replace)
        return
    if kind == "card":
        own_name, suffix, data = _card_file(assets.resolve(config, kind, ref), report)
    else:
        own_name, suffix, data = "", ".json", _as_file(_loaded(kind, ref, config, report))
    if not (name := name or inputs.stem(ref) or own_name):
        raise TavError("has no name of its own", file="stdin", hint="Give --name")
    assets.store(config, kind, name, suffix, data, replace=replace)
    yield describe(kind, name, config)


def add_personas(
    found: Sequence[Json], config: Config, report: Report, *, name: str | None, replace: bool
) -> Iterator[Json]:
    """Keep personas. Namesakes are numbered. An export's default becomes ours if none is set."""
    had_default = assets.default(config, "persona") is not None
    taken: set[str] = set()
    for persona in found:
        with surviving(report):
            own = name or _unused(persona["name"].replace("/", "-").lstrip("."), taken)
            kept = {key: value for key, value in persona.items() if key != "default"}
            assets.store(config, "persona", own, ".json", _as_file(kept), replace=replace)
            if persona.get("default") and not had_default:
                assets.set_default(config, "persona", own)
            yield describe("persona", own, config)


def listing(kinds: Sequence[str], config: Config) -> Iterator[Json]:
    for kind in kinds:
        default = assets.default(config, kind)
        for name, path in assets.paths(config, kind).items():
            yield {"kind": kind, "name": name, "default": name == default, "path": str(path)}


def describe(kind: str, name: str, config: Config) -> Json:
    assets.path_of(config, kind, name)
    return next(row for row in listing([kind], config) if row["name"] == name)


def contents(kind: str, name: str, config: Config, report: Report) -> Any:
    return LOADERS[kind](str(assets.path_of(config, kind, name)), config, report)


def as_text(path: str) -> str:
    """An asset other than a card as YAML, for an editor."""
    from tavkit.base import yamlio

    with naming(path):
        return yamlio.dumps(jsonio.loads(files.read_bytes(path)))


def save_text(kind: str, path: str, text: str, report: Report) -> None:
    from tavkit.base import yamlio

    if (document := yamlio.loads(text)) is None:
        raise TavError("is empty")
    _CHECKS[kind](document, report)
    files.write_json(path, document, replace=True)


def _loaded(kind: str, ref: str, config: Config, report: Report) -> Any:
    if kind != "preset":
        return LOADERS[kind](ref, config, report)
    preset = inputs.load_preset(ref, config, report, secrets=True)
    if secrets := presets.secrets_in(preset):
        report(Finding("connection-secret", f"{', '.join(secrets)} left out of the copy", file=ref))
    return presets.without_secrets(preset)


def _card_file(path: str, report: Report) -> tuple[str, str, bytes]:
    """A card's name, and the extension and bytes of a file that holds all of it."""
    from tavkit.workflows.card_export import Target, export
    from tavkit.workflows.card_files import opened

    with opened(path, report) as package:
        name = package.card["data"]["name"]
        if os.path.isfile(path) and "_source" not in package.document:
            with open(path, "rb") as file:
                return name, f".{package.container}", file.read()
        export(package, out := io.BytesIO(), Target("charx"), report)
        return name, ".charx", out.getvalue()


def _as_file(document: Any) -> bytes:
    return jsonio.dumps(document, indent=True) + b"\n"


def _unused(name: str, taken: set[str]) -> str:
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name}-{number}"
    taken.add(free)
    return free
