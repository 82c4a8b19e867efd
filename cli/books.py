"""The `lore` commands that work on files: import, export and patch."""

import os
from collections.abc import Iterator

import click

from tavkit import files
from tavkit.base.errors import naming, surviving
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.formats import books
from tavkit.workflows import inputs

from . import options
from .command import Command
from .messages import report
from .output import emit, emit_or_save


@click.command("import", cls=Command)
@options.paths
def import_(paths: list[str]) -> None:
    """Print lorebooks as SillyTavern World Info.

    Reads World Info, character_book, lorebook_v3, NovelAI, Agnai and Risu, and the book in a card.
    Folders are searched.

    $ tav lore import mira.png | jq '.entries[].comment'
    """
    emit(_each_book(paths))


@click.command(cls=Command)
@options.path
@options.output
@click.option("--to", type=click.Choice(books.DIALECTS), default="world-info", help="The dialect.")
@click.option("--into", metavar="CARD", help="Make it the book of this card, in place.")
def export(path: str, output: str | None, force: bool, to: str, into: str | None) -> None:
    """Write a lorebook in any dialect, or into a card.

    What a dialect cannot hold is listed on stderr.

    $ tav lore export mira.png -o gannet-rock.json
    $ tav lore export gannet-rock.json --into mira.png --force
    """
    config = Config()
    if into and output:
        raise click.UsageError("Give --into or --output, not both.")
    name, book = inputs.load_book(path, config, report)
    if into:
        from tavkit.workflows.books import embed

        embed({"name": name} | book, inputs.locate(into, config, "card"), report, replace=force)
    else:
        with naming(files.display_name(path)):
            emit_or_save(books.from_world_info(book, to, report), output, force)


@click.command(cls=Command)
@options.paths
@click.option(
    "--where",
    "filters",
    multiple=True,
    metavar="FILTER",
    help="Only entries where FIELD=VALUE, FIELD~TEXT or FIELD<N; also != !~ > <= >=. Repeatable.",
)
@click.option("--set", "assignments", multiple=True, metavar="FIELD=VALUE", help="Set, or += add.")
@options.patch_file
@options.in_place
@options.dry_run
def patch(
    paths: list[str],
    filters: tuple[str, ...],
    assignments: tuple[str, ...],
    patch_file: str | None,
    in_place: bool,
    dry_run: bool,
) -> None:
    """Change every entry that matches a filter, and print the book.

    A JSON Patch applies to each matching entry, or without --where to the whole book. With
    --in-place a file keeps its dialect, a card's book stays in it, and the changes are printed.

    $ tav lore patch mira.png --where 'comment~storm' --set sticky=3 --set key+=squall --in-place
    """
    from tavkit.formats import book_changes
    from tavkit.workflows.books import rewrite

    operations = options.read_patch(patch_file, assignments, paths)

    def change(book: Json) -> Json:
        return book_changes.patch(book, filters, operations, assignments)

    def rewritten() -> Iterator[Json]:
        for ref in _listed(paths):
            with surviving(report):
                path = inputs.locate(ref, Config(), "book", "card")
                yield {"path": path, "changed": rewrite(path, change, report, dry_run=dry_run)}

    if in_place:
        emit(rewritten(), columns=("path", "changed"))
    else:
        emit(map(change, _each_book(paths)))


def _listed(paths: list[str]) -> list[str]:
    """The paths, with each folder replaced by the books and cards in it."""
    if not any(map(os.path.isdir, paths)):
        return paths
    from tavkit.workflows.card_files import card_paths

    return card_paths(paths, report, also=["lorebook"])


def _each_book(paths: list[str]) -> Iterator[Json]:
    config = Config()
    for path in _listed(paths):
        with surviving(report):
            yield from (book for _, book in inputs.read_books(path, config, report))


COMMANDS = (import_, export, patch)
