"""The commands of `tav memory` that change what is kept."""

from datetime import datetime
from typing import Any

import click

from tavkit import files
from tavkit.base.errors import Finding
from tavkit.base.text import decode
from tavkit.config import Config
from tavkit.store.database import open_store
from tavkit.store.memory import Memory
from tavkit.workflows import memory as items

from . import messages, options
from .command import Command
from .memory_options import Where, label_options, scope_options
from .output import emit


@click.command(cls=Command)
@click.argument("text")
@label_options
@click.option("--force", is_flag=True, help="Store it even if it repeats a note.")
@options.now
@scope_options
def add(text: str, where: Where, **choices: Any) -> None:
    """Keep a fact as a note. A near-duplicate is reported instead.

    $ tav memory add "Mira keeps the lighthouse" --tag people --key keeper
    $ tav memory add --initial mira.png "The lamp has been dark since autumn"
    """
    text = _text(text)
    with where.open(write=True) as here:
        note = items.add_note(here, where.config, text, **choices)
    if note["status"] == "duplicate":
        message = f"not stored: it repeats note {note['id']}. Update that one, or use --force"
        messages.report(Finding("duplicate", message))
    emit([note])


@click.command(cls=Command)
@click.argument("id")
@click.argument("text", required=False)
@label_options
@click.option("--replace", is_flag=True, help="Drop the tags and keys that it had.")
@options.now
@scope_options
def update(id: str, text: str | None, where: Where, **choices: Any) -> None:
    """Change a note's text, tags or keys. It keeps its id.

    $ tav memory update 3f9c2a71d04b58e6 "The pump runs at dusk" --tag changed
    """
    if text is None and not any(choices[name] for name in ("tags", "keys", "replace")):
        raise click.UsageError("Nothing to change: give a text, --tag, --key or --replace.")
    text = text and _text(text)
    with where.open(write=True) as here:
        note = items.update_note(here, where.config, id, text=text, **choices)
    emit([note])


@click.command(cls=Command)
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[PATH]...")
@click.option("--dsh", is_flag=True, help="Take in what is new in dsh's own logs.")
@scope_options
def ingest(paths: tuple[str, ...], dsh: bool, where: Where) -> None:
    """Take in turn records, SillyTavern chats, dsh logs or an export.

    What is already there, or was forgotten, is left out. A record with a `workspace` goes to that
    workspace, and a dsh turn to its session's.

    $ tav memory ingest chat.jsonl turns.jsonl
    $ tav memory ingest --dsh
    """
    from tavkit.workflows.memory_ingest import Intake
    from tavkit.workflows.memory_inputs import read_inputs

    if dsh and where.story:
        raise click.UsageError("dsh's turns go to their workspaces, not to a story.")
    given = list(paths) if dsh else options.or_stdin(paths)
    inputs = read_inputs(given, where.config, messages.report)
    if where.story:  # The store stays locked while a story is written, so read first.
        inputs = iter([(name, iter(list(rows))) for name, rows in inputs])
    with where.open(write=True) as here:
        intake = Intake(here, where.config, messages.report)
        for name, rows in inputs:
            intake.take(messages.progress(rows, name), name)
        intake.flush()
        if dsh:
            from tavkit.workflows.memory_logs import ingest_logs

            intake.counts.update(ingest_logs(here, where.config, messages.report))
    emit([dict(intake.counts)])


@click.command(cls=Command)
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--session", metavar="NAME", help="Forget this session's items.")
@click.option("--containing", metavar="TEXT", help="Forget the items that hold this text.")
@click.option("--all", "everything", is_flag=True, help="Forget all of this scope.")
@options.dry_run
@scope_options
def forget(ids: tuple[str, ...], where: Where, **choices: Any) -> None:
    """Remove items from the disk, with all that was made from them.

    A later ingest does not bring them back. A story's floor is blanked with its turn. The store
    is rewritten, which takes a while when it is large, so name many at once.

    $ tav memory forget 3f9c2a71d04b58e6
    $ tav memory forget --containing "Elm Street" --dry-run
    """
    from tavkit.workflows.memory_forget import forget

    if not (ids or choices["session"] or choices["containing"] or choices["everything"]):
        raise click.UsageError("Name what to forget: ids, --session, --containing or --all.")
    with open_store(where.config, write=True) as db:
        here = items.story_memory(db, where.story) if where.story else Memory(db, where.scope)
        gone = forget(here, messages.report, ids, story=where.story, **choices)
    emit(gone, columns=("id", "ref", "kind", "derived"))


@click.command(cls=Command)
@click.option("--max-calls", "calls", type=click.IntRange(0), help="Most summaries to ask for.")
@click.option("--provider", metavar="NAME", help="Use this channel. Needs --model.")
@click.option("--model", metavar="NAME", help="Use this model. Needs --provider.")
@click.option("--story", metavar="ID", help="Visit only this story.")
@click.option("--flush", is_flag=True, help="Do not wait for live sessions to fall silent.")
@options.dry_run
@options.now
def compress(**choices: Any) -> None:
    """Summarise turns into episodes, and merge old notes. Uses the network.

    Every scope is visited, one at a time. The model is the one that the conversation last used,
    else the default. Sources stay searchable, and a failed answer changes nothing.

    $ tav memory compress --max-calls 20
    $ tav memory compress --provider my-gateway --model small
    """
    from tavkit.workflows.memory_compress import compress

    config = Config()
    with open_store(config, write=not choices["dry_run"]) as db:
        emit(compress(db, config, messages.report, **choices), columns=("id", "kind", "text"))


@click.command(cls=Command)
@click.option("--limit", type=click.IntRange(0), help="Most texts to embed in this run.")
@click.option("--force", is_flag=True, help="Do not wait out the pause after a failure.")
@click.option("--rebuild", is_flag=True, help="First drop all vectors, of every model.")
@options.now
def embed(now: datetime, **choices: Any) -> None:
    """Fill in the vectors of hybrid search, in every scope. May use the network.

    The setting embed_model names a local ONNX model, which is downloaded once. With embed_url it
    names a model of that OpenAI-compatible endpoint, which is sent the texts.

    $ TAV_EMBED_MODEL=Xenova/all-MiniLM-L6-v2 tav memory embed --limit 5000
    """
    from tavkit.workflows.memory_embed import embed

    config = Config()
    with open_store(config, write=True) as db:
        emit([embed(db, config, messages.report, now=now, **choices)])


def _text(argument: str) -> str:
    return decode(files.read_bytes("-")) if argument == "-" else argument


COMMANDS = (add, ingest, update, forget, compress, embed)
