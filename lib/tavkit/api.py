"""The public API: the commands' main jobs as functions of plain JSON values.

Trouble raises `TavError`, and what a command would warn of is a `TavWarning`. Settings and named
assets come from the environment and `$TAV_HOME`, as for the commands. Other modules may change.
"""

import io
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from tavkit.base import jsonio
from tavkit.base.errors import Finding, TavError, fail_on_errors, naming
from tavkit.base.jsonio import Json
from tavkit.cards import reading
from tavkit.config import Config
from tavkit.engines.tokens import tokenizer_for
from tavkit.files import StrPath
from tavkit.lore import scan
from tavkit.macros.engine import Macros
from tavkit.masking import mask
from tavkit.prompt import build
from tavkit.scene import Scene
from tavkit.scripts import request
from tavkit.workflows import (
    card_export,
    card_files,
    card_lint,
    dream_digests,
    inputs,
    memory,
    memory_ingest,
    memory_search,
    scenes,
    sessions,
    templates,
)

__all__ = [
    "Finding",
    "Memory",
    "TavError",
    "TavWarning",
    "apply_scripts",
    "build_prompt",
    "count_tokens",
    "digests",
    "expand_macros",
    "lint_card",
    "mask",
    "read_book",
    "read_card",
    "read_cards",
    "read_chat",
    "read_preset",
    "render_template",
    "trigger_lore",
    "write_card",
]


class TavWarning(UserWarning):
    """Something was repaired or left out. The argument is the `Finding`."""


_report = fail_on_errors(lambda finding: warnings.warn(TavWarning(finding), stacklevel=1))


def read_card(path: StrPath) -> Json:
    return inputs.load_card(os.fspath(path), Config(), _report)


def read_cards(path: StrPath) -> Iterator[Json]:
    """The cards of a file or a folder. A bad file among them is a warning."""
    return card_files.read_cards(os.fspath(path), lambda f: _report(f._replace(severity="warning")))


def write_card(card: Json, path: StrPath, *, spec: str = "v3", replace: bool = False) -> None:
    """Write PNG, JSON, YAML or CHARX, by the extension, with the portrait of the card's source."""
    path = os.fspath(path)
    with naming(path):
        [package] = reading.read_json(io.BytesIO(jsonio.dumps(card)), _report)
        target = card_export.Target(card_export.container_for(path), spec)
        card_export.export_file(package, path, target, _report, replace=replace)


def lint_card(path: StrPath) -> list[Finding]:
    return list(card_lint.findings(os.fspath(path)))


def read_book(path: StrPath) -> Json:
    return inputs.load_book(os.fspath(path), Config(), _report)[1]


def read_preset(path: StrPath) -> Json:
    return inputs.load_preset(os.fspath(path), Config(), _report)


def read_chat(path: StrPath) -> list[Json]:
    return inputs.load_chat(os.fspath(path), Config(), _report)


def trigger_lore(scene: Json, *, explain: bool = False) -> Json:
    return scan.trigger(_scene(scene), explain)


def expand_macros(text: str, scene: Json | None = None) -> Json:
    made = _scene(scene or {})
    return {"text": Macros(made).expand(text), "variables": made.variables}


def apply_scripts(text: str, scene: Json) -> Json:
    return request.apply_scripts(_scene(scene), {"text": text})


def render_template(text: str, scene: Json | None = None) -> Json:
    return templates.render(_scene(scene or {}), text)


def build_prompt(scene: Json, *, layout: str | None = None, explain: bool = False) -> Json:
    return build.build_prompt(_scene(scene), layout=layout, explained=explain).to_json()


def count_tokens(text: str, model: str = "") -> int:
    return tokenizer_for(model).count(text)


def digests(*, mode: str = "full", new: bool = False) -> Iterator[Json]:
    """A digest of each dsh session, last written first."""
    config = Config()
    selection = sessions.Selection(sessions.named_workspace(config, None))
    return dream_digests.digests(config, selection, _report, mode=mode, new=new)


class Memory:
    """The memory of one scope. What is left out is as for `tav memory`."""

    def __init__(
        self, workspace: str | None = None, *, user: str | None = None, agent: str | None = None
    ) -> None:
        self._config = Config()
        self._scope = memory.scope_of(self._config, user, agent, workspace)

    def add(self, text: str, *, tags: Sequence[str] = (), keys: Sequence[str] = ()) -> Json:
        with memory.open_memory(self._config, self._scope, write=True) as store:
            return memory.add_note(store, self._config, text, now=_now(), tags=tags, keys=keys)

    def ingest(self, turns: Iterable[Json]) -> Json:
        with memory.open_memory(self._config, self._scope, write=True) as store:
            return dict(memory_ingest.ingest_records(store, self._config, turns, _report))

    def search(self, query: str, k: int = 10) -> list[Json]:
        with memory.open_memory(self._config, self._scope) as store:
            return memory_search.search(store, self._config, query, now=_now(), report=_report, k=k)


def _scene(record: Json) -> Scene:
    return scenes.make_scene(record, Config(), _report)


def _now() -> datetime:
    return datetime.now(UTC)
