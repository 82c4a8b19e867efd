"""Runs a YAML file of lore tests. Its paths are relative to the file, and its dice are seeded."""

import os
from collections.abc import Iterator
from typing import Any

from tavkit import files
from tavkit.base import jsonio, shapes, yamlio
from tavkit.base.errors import Report, TavError, ignore, in_file, naming
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.lore import generation, settings
from tavkit.lore.expectations import EXPECTATIONS, Examiner, messages_of, refuse_unknown
from tavkit.scene import SCOPES, Scene
from tavkit.workflows import scenes

_FIXED = {"seed": 0, "now": "2025-01-01T12:00:00Z"}
_FILES = ("card", "preset", "persona")
# Scene fields that the file may set for all its tests, and each test for itself.
_FIELDS = (*_FIXED, "settings", "type", "max_context", "model", "authors_note", "variables")
_FIELDS += ("character_tags",)
_FILE_SHAPE = dict.fromkeys(_FILES, str) | {"books": [str], "scripts": [str], "tests": [dict]}
_TEST_SHAPE = {"name": (str, int), "text": str, "chat": list}


def run_file(path: str, given: Json, config: Config, report: Report) -> Iterator[Json]:
    """A result for each test. `given` holds fields of the file that the command line overrides.

    A test or a file that cannot be run has a result too, so that no report of it looks clean.
    """
    name = files.display_name(path)
    try:
        yield from _results(path, name, given, config, report)
    except TavError as error:
        yield _broken(name, name, error, report)


def _broken(file: str, title: str, error: TavError, report: Report) -> Json:
    report(error.finding())
    return {"file": file, "name": title, "passed": False, "failures": [str(error)], "error": True}


def _results(path: str, name: str, given: Json, config: Config, report: Report) -> Iterator[Json]:
    with naming(name):
        suite = _read(path) | given
        record = scenes.gather(
            _fields(_FIXED, suite),
            config,
            report,
            **{kind: suite.get(kind) for kind in _FILES},
            book_refs=suite["books"],
            script_refs=suite["scripts"],
        )
        base = scenes.make_scene(record, config, in_file(report, name))
    examiners: dict[bytes, Examiner] = {}
    for number, test in enumerate(suite["tests"], 1):
        title = str(test.get("name") or test.get("text") or f"test {number}")
        try:
            with naming(f"{name}: test {number}"):
                scene = _scene_of(test, base, given, config)
                # Indexing the books is most of the work, and only the settings bear on it.
                if (key := jsonio.dumps(scene.settings)) not in examiners:
                    examiners[key] = Examiner(scene)
                failures = examiners[key].failures(scene, test)
        except TavError as error:
            yield _broken(name, title, error, report)
        else:
            yield {"file": name, "name": title, "passed": not failures, "failures": failures}


def _read(path: str) -> Json:
    suite = yamlio.loads(files.read_bytes(path))
    refuse_unknown(suite, [*_FILE_SHAPE, *_FIELDS])
    suite = shapes.without_nulls(suite)
    for field in ("books", "scripts"):
        refs = suite.get(field, [])
        suite[field] = [refs] if isinstance(refs, str) else refs
    shapes.check(suite, _FILE_SHAPE)
    if not suite.get("tests"):
        raise TavError("has no `tests`")
    folder = os.path.dirname(path)
    near = {kind: _beside(folder, suite[kind]) for kind in _FILES if kind in suite}
    lists = {kind: [_beside(folder, ref) for ref in suite[kind]] for kind in ("books", "scripts")}
    return dict(suite, **near, **lists)


def _beside(folder: str, ref: str) -> str:
    """The file beside the tests, if there is one. Otherwise the ref may be an asset's name."""
    scope, colon, rest = ref.partition(":")
    if colon and scope in SCOPES:
        return f"{scope}:{_beside(folder, rest)}"
    path = os.path.join(folder, ref)
    return path if os.path.exists(path) else ref


def _fields(record: Json, source: Any) -> Json:
    """Lay the scene fields of a file or a test over a record."""
    own = {field: source[field] for field in _FIELDS if source.get(field) is not None}
    refuse_unknown(own.get("settings", {}), settings.DEFAULTS | generation.DEFAULTS, "settings")
    return record | own | {"settings": record.get("settings", {}) | own.get("settings", {})}


def _scene_of(test: Json, base: Scene, given: Json, config: Config) -> Scene:
    refuse_unknown(test, [*_TEST_SHAPE, *EXPECTATIONS, *_FIELDS])
    shapes.check(test, _TEST_SHAPE)
    said = (test.get("chat") or []) + [test.get("text")] * (test.get("text") is not None)
    chat = messages_of(said, base.persona["name"], base.card["data"]["name"])
    record = _fields(_fields(base.record, test), given) | {"chat": chat, "books": [], "typed": True}
    scene = scenes.make_scene(record, config, ignore)  # The base scene has said it all once.
    scene.books = base.books
    return scene
