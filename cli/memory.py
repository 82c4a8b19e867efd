"""`tav memory`: finding what is kept. The commands that change it are in memory_writes."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import click

from tavkit import files
from tavkit.base import limits
from tavkit.base.errors import TavError, surviving
from tavkit.base.jsonio import Json
from tavkit.base.text import printable
from tavkit.recall.items import Filters
from tavkit.workflows import memory as items

from . import memory_writes, messages, options
from .command import FORMATS, group
from .memory_options import Where, filter_options, scope_options
from .output import emit

_HITS = click.IntRange(1, limits.SEARCH_HITS)
_ITEM_COLUMNS = ("id", "kind", "time", "speaker", "text")

_search_options = options.together(
    filter_options,
    click.option(
        "--half-life",
        type=click.FloatRange(0),
        metavar="DAYS",
        help="Halve a score for every so many days of age.",
    ),
    click.option("--explain", is_flag=True, help="Show the terms and the parts of each score."),
    click.option("--words-only", is_flag=True, help="Leave out the embedding model."),
    options.now,
    scope_options,
)


@group
def memory() -> None:
    """Store and search long-term memory.

    Memory holds turns (what was said), notes (facts) and episodes (summaries). Each belongs to
    one user, agent and workspace, or to one story, and is never seen from another.

    $ tav memory add "The pump runs at dawn" --tag irrigation
    $ tav session cat --all | tav memory ingest -
    $ tav memory search "when does the pump run"
    """


for command in memory_writes.COMMANDS:
    memory.add_command(command)


@memory.command()
@click.argument("query", required=False)
@click.option(
    "--queries", type=options.PATH, help="Answer each {query} line of this file with its hits."
)
@click.option("-k", type=_HITS, default=10, show_default=True, help="Most hits.")
@_search_options
@options.all_workspaces
def search(
    query: str | None,
    queries: str | None,
    k: int,
    words_only: bool,
    all_workspaces: bool,
    where: Where,
    **choices: Any,
) -> None:
    """Find the turns, notes and episodes that best answer a query.

    Any text is a query. A turn is also found by the turns around it, by its speaker's name and by
    its date. Nothing leaves the machine unless an embedding endpoint is configured.

    $ tav memory search "what did Mira say about the lighthouse in May" -k 5
    $ tav memory search --queries questions.jsonl --kind turn --since 30d
    """
    from tavkit.workflows.memory_search import Searcher

    if (query is None) == (queries is None):
        raise click.UsageError("Give a query, or --queries.")
    searcher = Searcher(where.config, messages.report, hybrid=not words_only, **choices)
    with where.open() as here:

        def hits(text: str) -> list[Json]:
            if all_workspaces:
                return searcher.search_all(items.in_all_workspaces(here), text, k)
            return searcher.search(here, text, k)

        if queries is not None:
            emit(asked | {"hits": hits(asked["query"])} for asked in _queries(queries))
            return
        found = hits(query or "")
        columns = ("score", *_ITEM_COLUMNS, *["workspace"] * all_workspaces)
        emit(found, columns=columns, view=_explained if choices["explain"] else None)
        if not found and not all_workspaces:
            others = (other.scope != here.scope for other in items.in_all_workspaces(here))
            if any(others):
                messages.say("nothing found in this workspace. Try --all-workspaces")


@memory.command(formats=(*FORMATS, "text"))
@click.argument("query")
@click.option("--budget", type=click.IntRange(0), default=1200, show_default=True, help="Tokens.")
@click.option("-k", type=_HITS, default=5, show_default=True, help="Most hits.")
@_search_options
def recall(query: str, budget: int, k: int, words_only: bool, where: Where, **choices: Any) -> None:
    """Quote the relevant memories as a block for a prompt.

    Prints {text, hits, tokens}, or nothing when nothing is relevant.

    $ tav memory recall "Which valve did we replace?" --budget 400 --format text
    """
    from tavkit.workflows.memory_search import Searcher

    searcher = Searcher(where.config, messages.report, hybrid=not words_only, **choices)
    with where.open() as here:
        block = searcher.recall(here, query, k, budget)
    emit([block] if block["text"] else [], view=lambda record: printable(record["text"]))


@memory.command()
@click.argument("id")
@click.option(
    "--around",
    type=click.IntRange(0, limits.SEARCH_HITS),
    default=2,
    show_default=True,
    help="Turns on each side.",
)
@scope_options
def expand(id: str, around: int, where: Where) -> None:
    """Show a summary's sources, or a turn with its neighbours.

    $ tav memory expand 3f9c2a71d04b58e6 --around 5
    """
    with where.open() as here:
        emit(items.expand(here, id, around), columns=_ITEM_COLUMNS)


@memory.command("list")
@filter_options
@click.option("--merged", is_flag=True, help="Also the notes that were merged into another.")
@options.now
@scope_options
@options.all_workspaces
def list_(
    filters: Filters, merged: bool, now: datetime, all_workspaces: bool, where: Where
) -> None:
    """List what is kept, in order of writing.

    $ tav memory list --kind note --tag irrigation
    """
    records = where.each(all_workspaces, lambda one: items.list_items(one, filters, merged=merged))
    emit(records, columns=(*_ITEM_COLUMNS, "tags", *["workspace"] * all_workspaces))


@memory.command()
@click.argument("query")
@options.paths
@click.option("-k", type=click.IntRange(1), help="Most records. The default is all that match.")
@click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="NAME",
    help="Read this field. The default is `text`, or all of a record that has none.",
)
@click.option("--all", "everything", is_flag=True, help="Also print the rest, with score 0.")
def rank(
    query: str, paths: list[str], k: int | None, fields: tuple[str, ...], everything: bool
) -> None:
    """Order any JSON Lines by how well they match a query, with no store.

    $ tav dream journal | tav memory rank "flaky tests" -k 3
    """
    from tavkit.recall.rank import rank_records

    records = [record for _, _, record in files.read_records(paths, messages.report)]
    emit(rank_records(query, records, fields, everything=everything)[:k])


@memory.command()
@scope_options
@options.all_workspaces
def status(all_workspaces: bool, where: Where) -> None:
    """Show counts, what upkeep has yet to do, and its last failures.

    $ tav memory status --all-workspaces
    """
    from tavkit.workflows.memory_status import status

    emit(where.each(all_workspaces, lambda one: [status(one, where.config, where.story)]))


@memory.command()
@scope_options
@options.all_workspaces
def export(all_workspaces: bool, where: Where) -> None:
    """Print everything as records that `ingest` takes back.

    $ tav memory export --all-workspaces > memory.jsonl
    """
    from tavkit.workflows.memory_transfer import export

    emit(where.each(all_workspaces, export), columns=_ITEM_COLUMNS)


def _queries(path: str) -> Iterator[Json]:
    for file, place, record in files.read_records([path], messages.report):
        with surviving(messages.report, file, place):
            if not isinstance(record, dict) or not isinstance(record.get("query"), str):
                raise TavError("must be an object with text in `query`")
            yield record


def _explained(hit: Json) -> str:
    why = hit["explain"]
    parts = "  ".join(f"{name} {value:+.2f}" for name, value in why["parts"].items())
    terms = " ".join([*why["terms"], *(f"({term})" for term in why["nearby"])])
    heading = "  ".join(str(hit[name]) for name in _ITEM_COLUMNS[:-1] if hit[name])
    return printable(f"{hit['score']:.2f}  {heading}\n{hit['text']}\n  {parts}\n  {terms}\n")
