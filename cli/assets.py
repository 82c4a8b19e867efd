"""tav asset"""

from collections.abc import Iterator
from functools import partial

import click

from tavkit import assets, files
from tavkit.base.errors import surviving
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.workflows import library

from . import editing, options
from .command import group
from .messages import report
from .output import emit

COLUMNS = ("kind", "name", "default", "path")

kind_argument = click.argument("kind", type=click.Choice(assets.KINDS))


@group
def asset() -> None:
    """Keep named cards, books, presets, personas and scripts.

    They are plain files under $TAV_HOME/assets. A name works wherever a path does.

    $ tav asset add card mira.png && tav prompt build --card mira --text Hello
    """


@asset.command()
@kind_argument
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[PATH]...")
@click.option("--name", help="The name to keep it under. The default is the file's.")
@click.option("--description", help="Make a persona from --name and this text, without a file.")
@click.option("--book", help="With --description: the book asset that comes with the persona.")
@click.option("--force", is_flag=True, help="Replace an asset of the same name.")
def add(
    kind: str,
    paths: tuple[str, ...],
    name: str | None,
    description: str | None,
    book: str | None,
    force: bool,
) -> None:
    """Keep a copy of each file under a name.

    A persona file is {name, description}, or SillyTavern's export of all its personas.

    $ tav asset add preset preset.json --name plain
    $ tav asset add persona --name Sam --description "A clerk from Skerrow."
    """
    config = Config()
    if name and len(paths) > 1:
        raise click.UsageError("--name takes one file.")
    if description is not None or book:
        if kind != "persona" or paths or not name:
            raise click.UsageError("--description and --book make a persona: give --name, no file.")
        persona = {"name": name, "description": description or ""}
        persona |= {"lorebook": library.describe("book", book, config)["name"]} if book else {}
        added = library.add_personas([persona], config, report, name=name, replace=force)
        emit(added, columns=COLUMNS)
        return

    def each() -> Iterator[Json]:
        for path in options.or_stdin(paths):
            with surviving(report, files.display_name(path)):
                yield from library.add(kind, path, config, report, name=name, replace=force)

    emit(each(), columns=COLUMNS)


@asset.command("list")
@click.argument("kind", type=click.Choice(assets.KINDS), required=False)
def list_(kind: str | None) -> None:
    """List the assets of one kind, or of all.

    $ tav asset list card
    """
    emit(library.listing([kind] if kind else assets.KINDS, Config()), columns=COLUMNS)


@asset.command()
@kind_argument
@click.argument("name")
def show(kind: str, name: str) -> None:
    """Print an asset as its `import` command would.

    $ tav asset show persona Sam
    """
    found = library.contents(kind, name, Config(), report)
    emit(found if kind == "script" else [found])


@asset.command(formats=())
@kind_argument
@click.argument("name")
@editing.discard_draft
def edit(kind: str, name: str, discard: bool) -> None:
    """Edit an asset as YAML in $EDITOR.

    An invalid or interrupted edit stays as a draft, and is offered next time.

    $ tav asset edit persona Sam
    """
    path = assets.path_of(Config(), kind, name)
    if kind == "card":
        from .cards_change import edit_card

        edit_card(str(path), discard)
        return
    read = partial(library.as_text, str(path))
    save = partial(library.save_text, kind, str(path), report=report)
    editing.edit(str(path), read, save, discard=discard, guard=partial(files.locked, path.parent))


@asset.command()
@kind_argument
@click.argument("name")
def remove(kind: str, name: str) -> None:
    """Delete an asset.

    $ tav asset remove preset plain
    """
    config = Config()
    removed = library.describe(kind, name, config)
    assets.remove(config, kind, name)
    emit([removed], columns=COLUMNS)


@asset.command()
@kind_argument
@click.argument("name", required=False)
@click.option("--clear", is_flag=True, help="Have no default of this kind.")
def default(kind: str, name: str | None, clear: bool) -> None:
    """Show or choose the asset that is used when a command names none.

    $ tav asset default persona Sam
    """
    config = Config()
    if name and clear:
        raise click.UsageError("Give a name or --clear, not both.")
    if name or clear:
        assets.set_default(config, kind, name)
    emit((row for row in library.listing([kind], config) if row["default"]), columns=COLUMNS)
