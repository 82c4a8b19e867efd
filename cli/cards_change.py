"""`card patch` and `card edit`."""

import os
from collections.abc import Iterator
from functools import partial

import click

from tavkit.base.errors import Report, in_file, naming
from tavkit.base.jsonio import Json
from tavkit.workflows import card_changes

from . import editing, messages, options
from .cards_input import each_card, each_file, listed, resolved
from .command import Command
from .output import emit


@click.command(cls=Command)
@options.paths
@options.patch_file
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="PATH=VALUE",
    help="Set a field of `data`, or one at a JSON Pointer. PATH+=VALUE appends.",
)
@options.in_place
@options.dry_run
def patch(
    paths: list[str],
    patch_file: str | None,
    assignments: tuple[str, ...],
    in_place: bool,
    dry_run: bool,
) -> None:
    """Change cards with a JSON Patch or with --set, and print them.

    With --in-place each file keeps its container, spec, portrait and assets, and the changes are
    printed instead. A value that replaces text is text; any other is read as JSON if it can be.

    $ tav card patch mira.png --set character_version=1.1 --set tags+=noir --in-place
    $ tav card diff old.png new.png | tav card patch other.png --patch - --in-place
    """
    operations = options.read_patch(patch_file, assignments, paths)
    change = partial(card_changes.patch, operations=operations, assignments=assignments)
    if not in_place:
        emit(each_card(listed(paths), lambda package, report: change(package.card, report=report)))
        return

    def rewritten(path: str, report: Report) -> Iterator[Json]:
        report = in_file(report, path)
        with naming(path):
            done = card_changes.rewrite(
                path, partial(change, report=report), report, dry_run=dry_run
            )
        yield {"path": path, "changed": [item.path for item in done]}

    emit(each_file(listed(paths), rewritten, writes=True), columns=("path", "changed"))


@click.command(cls=Command, formats=())
@click.argument("source", type=click.Path(readable=False), metavar="CARD")
@editing.discard_draft
def edit(source: str, discard: bool) -> None:
    """Edit a card as YAML in $EDITOR.

    It is written back in its own container. An invalid or interrupted edit stays as a draft, and is
    offered next time. A file that changed meanwhile is not overwritten.

    $ tav card edit mira.png
    """
    edit_card(resolved(source), discard)


def edit_card(path: str, discard: bool) -> None:
    card_changes.as_text(path)  # Refuse what cannot be edited before a draft is offered.
    editing.edit(
        os.path.realpath(path),
        partial(card_changes.as_text, path),
        partial(card_changes.save_text, path, report=in_file(messages.report, path)),
        discard=discard,
        guard=partial(card_changes.locked, path),
    )
