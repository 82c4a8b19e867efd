"""`card show`, `lint`, `diff` and `dedupe`."""

from collections.abc import Iterator

import click

from tavkit import files
from tavkit.base.errors import Finding, Report, surviving
from tavkit.base.jsonio import Json
from tavkit.cards.package import Package
from tavkit.workflows.card_files import is_plain_picture, opened, with_files

from . import cards_views as views
from . import messages, options
from .cards_input import each_card, each_file, listed, resolved
from .command import Command
from .findings import LINT_FORMATS, emit_findings, lint_options
from .output import chosen_format, emit, write, write_styled


@click.command(cls=Command)
@options.paths
@click.option("--full", is_flag=True, help="Print every value as text, also into a pipe.")
def show(paths: list[str], full: bool) -> None:
    """Summarise cards: the size of each field, and what they use.

    With --full it serves as git's textconv, so that `git diff` shows what changed in a PNG.

    $ tav card show mira.png
    $ git config diff.card.textconv "tav card show --full"
    """
    from tavkit.cards.summary import in_full, short_digest, summary

    def describe(package: Package, _: Report) -> Json | str:
        with with_files(package, if_reachable=True) as whole:
            return in_full(whole) if full else summary(whole)

    if not full:
        emit(each_card(listed(paths), describe), view=views.summary)
    elif len(paths) == 1 and is_plain_picture(paths[0]):
        # Git gives up a whole diff or log if its textconv fails on one picture.
        write(f"a picture without a card: {short_digest(lambda: [files.read_bytes(paths[0])])}\n")
    else:
        for text in each_card(listed(paths), describe):
            write(str(text))


@click.command(cls=Command, formats=LINT_FORMATS)
@options.paths
@lint_options
@click.option("--fix", is_flag=True, help="Mend in place what can be mended, then lint.")
@options.dry_run
@click.option("--cards-only", is_flag=True, help="Pass over the files that are not cards.")
def lint(
    paths: list[str],
    strict: bool,
    ignore: tuple[str, ...],
    fix: bool,
    dry_run: bool,
    cards_only: bool,
) -> None:
    """Check cards, their lorebooks and their templates.

    It finds what is invalid, and what SillyTavern will silently do, such as importing entries
    disabled. The exit status is 1 on an error.

    $ tav card lint mira.png
    $ tav card lint cards/ --strict --ignore changed-name --format github
    $ tav card lint mira.png --fix
    """
    from tavkit.workflows import card_lint

    ignored = {code.strip() for codes in ignore for code in codes.split(",")}
    found = card_lint.only_cards(listed(paths)) if cards_only else listed(paths)

    def findings(path: str, report: Report) -> Iterator[Finding]:
        if fix:
            with surviving(report):
                card_lint.fix(path, ignored, report, dry_run=dry_run)
        for finding in card_lint.findings(path):
            # A file that cannot be read is trouble. A terminal need not be told so twice.
            is_trouble = finding.code == card_lint.UNREADABLE and finding.code not in ignored
            if is_trouble:
                report(finding)
            if chosen_format() == "github":
                yield card_lint.in_one_file(finding)
            elif not (is_trouble and chosen_format() == "table"):
                yield finding

    emit_findings(each_file(found, findings, writes=fix), strict=strict, ignore=ignored)


@click.command(cls=Command)
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
def diff(old: str, new: str) -> None:
    """Show how two cards differ, whatever their containers.

    A terminal gets the changed words, and a pipe gets a JSON Patch. Differences in portraits and
    assets go to standard error. The exit status is 1 if the cards differ.

    $ tav card diff mira.png mira.charx
    $ tav card diff old.png new.png > changes.json
    """
    from tavkit.cards.compare import differences

    with (
        opened(resolved(old), messages.report) as first,
        opened(resolved(new), messages.report) as second,
        with_files(first, if_reachable=True) as before,
        with_files(second, if_reachable=True) as after,
    ):
        changes, in_files = differences(before, after)
    if chosen_format() == "table":
        write_styled("".join(map(views.change, changes)))
    else:
        emit([[change.to_json() for change in changes]])
    for difference in in_files:
        messages.say(f"{new}: {difference}")
    if changes or in_files:
        click.get_current_context().exit(1)


@click.command(cls=Command)
@options.paths
@click.option("--unique", is_flag=True, help="Print the cards to keep, for `export`.")
@click.option("--newest", is_flag=True, help="With --unique, leave out older versions too.")
@click.option(
    "--similarity",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    help="The share of their prose that two versions of a card have in common.",
)
def dedupe(paths: list[str], unique: bool, newest: bool, similarity: float) -> None:
    """Find duplicates and versions, and name the copy to keep.

    Duplicates have the same authored content, whatever their containers. Nothing is deleted.

    $ tav card dedupe library/
    $ tav card dedupe library/ --unique | tav card export --to png -d tidy/
    """
    from tavkit.workflows.card_dedupe import distinct, surveyed, traits_of

    if newest and not unique:
        raise click.UsageError("--newest goes with --unique.")
    cards = each_file(distinct(listed(paths)), traits_of)
    with surveyed(cards, similarity, messages.report) as library:
        if unique:
            emit(library.keepers(newest=newest))
        else:
            emit(library.groups(), view=views.group)
