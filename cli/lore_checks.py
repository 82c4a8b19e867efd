"""The `lore` commands that study books: lint, test and graph."""

import functools
from collections.abc import Callable, Iterator

import click

from tavkit import files
from tavkit.base.errors import Finding, surviving
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.scene import Scene, ScopedBook

from . import options
from .command import FORMATS, Command
from .findings import LINT_FORMATS, emit_findings, lint_options
from .messages import report, say
from .output import chosen_format, emit, styled, write, write_bytes, write_styled
from .scene import changed, set_option


@click.command(cls=Command, formats=LINT_FORMATS)
@options.paths
@set_option
@lint_options
def lint(paths: list[str], changes: tuple[str, ...], strict: bool, ignore: tuple[str, ...]) -> None:
    """Find entries that never fire, bad keys and recursion avalanches.

    Each PATH is a book, a card or the name of one.

    $ tav lore lint mira.png
    $ tav lore lint mira.png --set max_context=8192 --strict --ignore whole-word
    """
    from tavkit.lore import lint as rules
    from tavkit.templates.lint import book_findings
    from tavkit.workflows.lore_inputs import read_books

    def findings() -> Iterator[Finding]:
        for path in paths:
            name = files.display_name(path)
            with surviving(report, name):
                found: list[Finding] = []  # What had to be mended on reading is a fault too.
                for book in read_books(path, Config(), found.append):
                    scene = _scene([book], changes)
                    found += [*rules.lint(scene), *book_findings(book.book, scene.js)]
                yield from (
                    finding._replace(file=name) for finding in found if finding.severity != "info"
                )

    emit_findings(findings(), strict=strict, ignore=ignore)


@click.command(cls=Command, formats=(*FORMATS, "junit"))
@options.paths
@click.option("--card", help="Test this card, in place of the file's.")
@click.option("--book", "books", multiple=True, help="Test these books, in place of the file's.")
@options.seed
def test(paths: list[str], card: str | None, books: tuple[str, ...], seed: int | None) -> None:
    """Run YAML tests: this text fires these entries, and not those.

    $ tav lore test lore-tests.yaml
    $ tav lore test lore-tests.yaml --format junit > report.xml
    """
    from tavkit.workflows.lore_tests import run_file

    named = {"card": card, "books": list(books) or None, "seed": seed}
    given = {field: value for field, value in named.items() if value is not None}
    results = [result for path in paths for result in run_file(path, given, Config(), report)]
    failed = sum(not result["passed"] for result in results)
    if chosen_format() == "junit":
        from tavkit.lore.junit import to_junit

        write(to_junit(results))
    else:
        emit(results, columns=("passed", "name"), view=view("test_result"))
        if chosen_format() == "table":
            write_styled(
                styled(f"{len(results) - failed} passed, {failed} failed", bold=True) + "\n"
            )
    if failed:
        click.get_current_context().exit(1)


@click.command(cls=Command, formats=())
@options.paths
@set_option
@click.option("--all", "everything", is_flag=True, help="Also draw entries that have no link.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["mermaid", "dot", "svg", *FORMATS]),
    default="mermaid",
    help="The default is Mermaid. SVG needs Graphviz. The last four list the links.",
)
def graph(paths: list[str], changes: tuple[str, ...], everything: bool, form: str) -> None:
    """Draw which entry pulls in which.

    Each PATH is a book, a card or the name of one. Links cross from book to book.

    $ tav lore graph mira.png
    $ tav lore graph mira.png --format svg > lore.svg
    """
    from tavkit.lore import drawing
    from tavkit.lore.library import Library
    from tavkit.lore.links import is_usable, links
    from tavkit.workflows.lore_inputs import read_books

    scene = _scene([book for path in paths for book in read_books(path, Config(), report)], changes)
    library = Library(scene)
    found = list(links(library, scene.js))
    linked = [entry for link in found for entry in (link.source, link.target)]
    entries = filter(is_usable, library.entries) if everything else linked
    if not (found or everything):
        say("no entry pulls in another. --all draws the entries anyway")
    if form in FORMATS:
        click.get_current_context().meta["format"] = form
        columns = ("from", "to", "key", "conditional")
        emit((link.to_json() for link in found), columns=columns, view=view("link"))
    elif form == "svg":
        from tavkit.engines.graphviz import to_svg

        write_bytes(to_svg(drawing.dot(entries, found)))
    else:
        write((drawing.dot if form == "dot" else drawing.mermaid)(entries, found))


def _scene(books: list[ScopedBook], changes: tuple[str, ...]) -> Scene:
    from tavkit.workflows.lore_inputs import scene_of_books

    return scene_of_books(books, functools.reduce(changed, changes, {}), Config(), report)


def view(name: str) -> Callable[[Json], str] | None:
    """A function of `lore_views`. Only output for a terminal pays for importing that."""
    if chosen_format() != "table":
        return None
    from . import lore_views

    function: Callable[[Json], str] = getattr(lore_views, name)
    return function


COMMANDS = [lint, test, graph]
