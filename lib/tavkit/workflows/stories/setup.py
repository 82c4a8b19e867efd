"""What a story is played with. A named asset is read anew at each use; a file is copied once."""

from collections.abc import Sequence
from copy import deepcopy
from sqlite3 import Connection
from typing import Any, NamedTuple

from tavkit import assets
from tavkit.base import patching, shapes
from tavkit.base.errors import Report, TavError, ignore
from tavkit.base.jsonio import Json
from tavkit.cards.convert import to_v3
from tavkit.config import Config
from tavkit.formats.personas import PERSONA_SHAPE
from tavkit.prompt.preset import DEFAULT, with_defaults
from tavkit.scene import SCOPES
from tavkit.store import story_state
from tavkit.store.story import Story
from tavkit.story import state
from tavkit.story.state import State
from tavkit.workflows import inputs, library, scenes
from tavkit.workflows.stories.session import with_model

_SINGLE = ("card", "preset", "persona")
_SCENE_FIELDS = ("authors_note", "settings", "chat_metadata")
_SECTIONS = (*_SCENE_FIELDS, "sampling", "model", "turn")
SHAPE = dict.fromkeys(_SECTIONS, dict) | {
    "character": str,
    "assets": [dict.fromkeys(("kind", "name", "scope", "copy"), str)],
    "model": dict.fromkeys(("provider", "model", "effort"), str),
    "turn": {"layout": str, "tool_steps": int},
}


class Changes(NamedTuple):
    """`unset` names kinds of assets and sections; they are cleared before the rest applies."""

    assets: Sequence[Json] = ()  # From `asset`.
    sections: Json = {}  # noqa: RUF012 (never changed)
    variables: dict[str, Json] = {}  # noqa: RUF012
    assignments: Sequence[tuple[str, str]] = ()  # To variables: a scope, and PATH=VALUE.
    unset: Sequence[str] = ()


def asset(kind: str, ref: str, config: Config, report: Report) -> Json:
    """Load an asset's name or a file. A book may come as SCOPE:BOOK."""
    scope, colon, rest = ref.partition(":")
    scope, ref = (scope, rest) if kind == "book" and colon and scope in SCOPES else ("global", ref)
    if assets.is_name(config, kind, ref):
        return by_name(kind, ref, config, report, scope)
    return given(kind, inputs.stem(ref) or kind, _loaded(kind, ref, config, report), scope)


def distinct(loaded: Sequence[Json]) -> tuple[Json, ...]:
    """Books and scripts are known by name, so namesakes from other folders are numbered."""
    kept: dict[object, Json] = {}
    for one in loaded:
        name, number = one["name"], 1
        while kept.setdefault(_slot(one), one)["value"] != one["value"]:
            one = one | {"name": f"{name}-{(number := number + 1)}", "named": False}
    return tuple(kept.values())


def by_name(kind: str, name: str, config: Config, report: Report, scope: str = "global") -> Json:
    return given(kind, name, named(kind, name, config, report), scope) | {"named": True}


def given(kind: str, name: str, value: Any, scope: str = "global") -> Json:
    """An asset that is already at hand, of which the story keeps a copy."""
    scoped = {"scope": scope} if kind == "book" else {}
    return {"kind": kind, "name": name, "value": value} | scoped


def section_of(key: str) -> str:
    """Where in the setup a key of `--set` belongs."""
    from tavkit.prompt.outgoing import SAMPLERS

    if key in (*SAMPLERS, *DEFAULT, "stop"):
        return "sampling"
    if key.startswith("note_") or key in ("allowWIScan", "chara"):
        return "authors_note"
    if key in ("scenario", "system_prompt", "mes_example"):
        return "chat_metadata"
    if key not in scenes.setting_names():
        raise TavError(f"{key!r} is no sampler or setting", hint="See `tav story set --help`")
    return "settings"


def checked(kind: str, value: Any, report: Report) -> Any:
    """An asset from outside, in the form in which its loader would give it."""
    if kind == "card":
        return to_v3(value, report)
    if kind not in assets.KINDS:
        raise TavError(f"{kind!r:.40} is not a kind of asset")
    shapes.check(value, {"persona": PERSONA_SHAPE, "script": list}.get(kind, dict), "value")
    return value


def with_default_assets(changes: Changes, config: Config, report: Report) -> Changes:
    """Add the default asset of each kind that a new story was not given."""
    kinds = {one["kind"] for one in changes.assets} | set(changes.unset)
    defaults = [
        by_name(kind, name, config, report)
        for kind in assets.KINDS
        if kind not in kinds and (name := assets.default(config, kind))
    ]
    return changes._replace(assets=[*defaults, *changes.assets])


def head_writes(changes: Changes, before: State) -> State:
    """The part of the changes that belongs to a floor: variables, and the chat's own book."""
    variables = deepcopy(state.variables(before) | changes.variables)
    for scope, assignment in changes.assignments:
        patching.assign(variables.setdefault(scope, {}), assignment)
    writes = state.variable_writes(state.variables(before), variables)
    if "chat_book" in changes.unset:
        writes[state.BOOK] = state.REMOVED
    for one in changes.assets:
        if one.get("scope") == "chat":
            writes[state.BOOK] = {"scope": "chat", "name": one["name"], "book": one["value"]}
    return writes


def apply(db: Connection, story: Story, changes: Changes) -> Story:
    """A story with the rest of the changes."""
    setup = {key: value for key, value in story.setup.items() if key not in changes.unset}
    kept = [one for one in setup.get("assets", ()) if one["kind"] not in changes.unset]
    for one in changes.assets:
        if one.get("scope") == "chat":
            continue
        ref: Json = {key: one[key] for key in ("kind", "name", "scope") if key in one}
        if not one.get("named"):
            ref["copy"] = story_state.keep_copy(db, story.tree, one["value"])
        if one["kind"] == "card":
            setup["character"] = one["value"]["data"]["name"]
        kept = [old for old in kept if _slot(old) != _slot(ref)] + [ref]
    for section, values in changes.sections.items():
        old = setup.get(section, {})
        merged = with_model(old, values) if section == "model" else old | values
        if merged := shapes.without_nulls(merged):
            setup[section] = merged
        else:
            setup.pop(section, None)
    return story._replace(setup=setup | {"assets": kept})


def scene_fields(db: Connection, story: Story, config: Config, report: Report) -> Json:
    """The part of a scene record that does not depend on the floor."""
    record: Json = {key: story.setup[key] for key in _SCENE_FIELDS if key in story.setup}
    record |= {"books": [], "scripts": []}
    for ref in story.setup["assets"]:
        value = value_of(db, story, ref, config, ignore)
        if ref["kind"] == "book":
            record["books"].append({"scope": ref["scope"], "name": ref["name"], "book": value})
        elif ref["kind"] == "script":
            record["scripts"] += value
        else:
            record[ref["kind"]] = value
    record["books"] += scenes.persona_books(record.get("persona", {}), config, report)
    record["preset"] = with_defaults(record.get("preset", {})) | story.setup.get("sampling", {})
    return record


def value_of(db: Connection, story: Story, ref: Json, config: Config, report: Report) -> Any:
    if "copy" in ref:
        return story_state.copy(db, story.tree, ref["copy"])
    return named(ref["kind"], ref["name"], config, report)


def named(kind: str, name: str, config: Config, report: Report) -> Any:
    if path := assets.paths(config, kind).get(name):
        return _loaded(kind, str(path), config, report)
    hint = f"Add it again with `tav asset add`, or change it with `tav story set --{kind}`"
    raise TavError(f"the story's {kind} {name!r} is no longer among the assets", hint=hint)


def _loaded(kind: str, path: str, config: Config, report: Report) -> Any:
    value = library.LOADERS[kind](path, config, report)
    if kind == "card":
        value.pop("_source", None)  # A path of this machine has no place in a story.
    return value


def _slot(ref: Json) -> object:
    return ref["kind"] if ref["kind"] in _SINGLE else (ref["kind"], ref["name"])
