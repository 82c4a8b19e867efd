"""The options that give a command its scenes: files and names, a story, or a stream of records."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import click

from tavkit import files
from tavkit.base import jsonio
from tavkit.base.errors import TavError, in_file, surviving
from tavkit.base.jsonio import Json
from tavkit.base.text import decode
from tavkit.config import Config
from tavkit.scene import TYPES, Scene
from tavkit.workflows import scenes as building

from . import options
from .messages import report

set_option = click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="KEY=VALUE",
    help="A setting (world_info_depth=4) or a field (max_context=8192, persona.name=Sam).",
)
_SOURCES = options.together(
    click.option("--card", help="A card: a file or an asset's name."),
    click.option(
        "--book",
        "books",
        multiple=True,
        metavar="[SCOPE:]BOOK",
        help="A lorebook. The scope is global, character, chat or persona. Repeatable.",
    ),
    click.option("--preset", help="A Chat Completion preset."),
    click.option("--persona", help="A persona, for {{user}}."),
    click.option("--script", "scripts", multiple=True, help="Global regex scripts. Repeatable."),
    click.option("--chat", type=options.PATH, help="A SillyTavern chat."),
    click.option("--story", metavar="ID", help="Take the scene from the head of this story."),
    click.option("--scene", type=options.PATH, help="Scene records. Each gives one result."),
    click.option("--type", type=click.Choice(TYPES), help="The kind of generation."),
    set_option,
    click.option("--model", help="The model, which chooses the tokenizer."),
    click.option("--tokenizer", metavar="NAME", help="cl100k, o200k or a tokenizer.json."),
    options.seed,
    click.option("--now", type=options.Time(), help="Use this time as the clock."),
)
_SOURCE_NAMES = ("card", "books", "preset", "persona", "scripts", "chat", "story", "scene", "text")
_FIELD_NAMES = ("type", "model", "tokenizer", "seed", "now")

AnyCommand = Callable[..., None]


def scene_options(command: AnyCommand) -> AnyCommand:
    """Give a command `scenes`. --text is the user's next message."""
    return _with_scenes(command, "Add this message from the user to the chat.", is_subject=False)


def text_scene_options(command: AnyCommand) -> AnyCommand:
    """Give a command `scenes` whose record has a `text` to work on."""
    return _with_scenes(command, "The text to work on. The default is stdin.", is_subject=True)


def each_scene(scenes: Iterable[Scene], work: Callable[[Scene], Json]) -> Iterator[Json]:
    """One result for each scene, with its `id`. A scene that fails does not stop the rest."""
    for scene in scenes:
        with surviving(scene.report):
            echo = {"id": scene.record["id"]} if "id" in scene.record else {}
            yield echo | work(scene)


def _with_scenes(command: AnyCommand, text_help: str, *, is_subject: bool) -> AnyCommand:
    @functools.wraps(command)
    def run(**params: Any) -> None:
        given = {name: params.pop(name) for name in (*_SOURCE_NAMES, *_FIELD_NAMES, "changes")}
        command(scenes=_scenes(given, is_subject), **params)

    return options.together(_SOURCES, click.option("--text", help=text_help))(run)


def _scenes(given: Json, is_subject: bool) -> Iterator[Scene]:
    config = Config()
    if given["story"] and given["scene"]:
        raise click.UsageError("Give --story or --scene, not both.")
    if not is_subject and all(given[name] in (None, ()) for name in _SOURCE_NAMES):
        [given["scene"]] = options.or_stdin([])
    if is_subject and given["text"] is None and not given["scene"]:
        given["text"] = decode(files.read_bytes(*options.or_stdin([])))
    fields = {name: given[name] for name in _FIELD_NAMES if given[name] is not None}
    if "now" in fields:
        fields["now"] = fields["now"].isoformat()
    if is_subject and given["text"] is not None:
        fields["text"], given["text"] = given["text"], None
    over = _named_parts(given, fields, config)
    for name, record in _base_records(given, config):
        named_report = in_file(report, name)
        with surviving(named_report):
            record = building.overlay(record, over)
            for change in given["changes"]:
                record = changed(record, change)
            if given["text"] is not None and not given["story"]:
                record = building.with_user_message(record, given["text"])
            yield building.make_scene(record, config, named_report)


def _named_parts(given: Json, fields: Json, config: Config) -> Json:
    def default(kind: str) -> str | None:
        # A scene record or a story is complete as it stands.
        return None if given["scene"] or given["story"] else building.default_ref(config, kind)

    return building.gather(
        fields,
        config,
        report,
        card=given["card"] or default("card"),
        preset=given["preset"] or default("preset"),
        persona=given["persona"] or default("persona"),
        chat=given["chat"],
        book_refs=given["books"] or [*filter(None, [default("book")])],
        script_refs=given["scripts"] or [*filter(None, [default("script")])],
    )


def _base_records(given: Json, config: Config) -> Iterator[tuple[str, Any]]:
    if given["story"]:
        from tavkit.workflows.story_scene import scene_record

        turn = {name: given[name] for name in ("text", "now", "seed")}
        yield "", scene_record(given["story"], config, report, **turn)
    elif given["scene"]:
        for file, place, record in files.read_records([given["scene"]], report):
            yield f"{file}: {place}", record
    else:
        yield "", {}


def changed(record: Json, change: str) -> Json:
    """A scene record after one --set."""
    key, equals, text = change.partition("=")
    if not equals or not key:
        raise click.BadParameter(f"{change!r} is not KEY=VALUE.", param_hint="--set")
    try:
        value = jsonio.loads(text)
    except TavError:
        value = text
    path = key.split(".")
    if path[0] in building.FIELDS:
        return _with_value(record, path, value)
    if path[0] not in (names := building.setting_names()):
        import difflib

        like = difflib.get_close_matches(path[0], [*names, *building.FIELDS], n=1, cutoff=0.45)
        hint = f" Did you mean {like[0]}?" if like else ""
        raise click.BadParameter(f"{path[0]!r} is no setting or field.{hint}", param_hint="--set")
    return _with_value(record, ["settings", *path], value)


def _with_value(holder: Any, path: list[str], value: Any) -> Json:
    holder = holder if isinstance(holder, dict) else {}
    inner = _with_value(holder.get(path[0]), path[1:], value) if path[1:] else value
    return {**holder, path[0]: inner}
