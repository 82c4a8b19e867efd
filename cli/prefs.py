"""tav prefs: models, effort and retries in dsh's settings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from tavkit.base.errors import TavError
from tavkit.config import Config
from tavkit.prefs.channels import APIS, LEVELS
from tavkit.workflows.prefs import Preferences, check_files

from . import options
from .command import group
from .findings import LINT_FORMATS, emit_findings, lint_options
from .messages import report
from .model_options import profile
from .output import chosen_format, emit, write

if TYPE_CHECKING:
    from tavkit.workflows.prefs_edit import Editor, Outcome


def _complete(ctx: click.Context, param: click.Parameter, begun: str) -> list[str]:
    """The channels, or the models of the channel that has been typed."""
    try:
        listed = list(Preferences.read(Config(), ctx.params.get("profile")).listing())
    except TavError:
        return []
    provider = ctx.params.get("provider")
    names = (row[str(param.name)] or "" for row in listed if provider in (None, row["provider"]))
    return sorted({name for name in names if name.startswith(begun)} - {""})


edit_options = options.together(profile, options.dry_run)
some_provider = click.argument("provider", shell_complete=_complete)
any_provider = click.argument("provider", required=False, shell_complete=_complete)
any_model = click.argument("model", required=False, shell_complete=_complete)


@group
def prefs() -> None:
    """Set models, effort and retries in dsh's settings.

    A channel is one provider in dsh's settings. Each remembers its own model and effort, and
    has its own retries. Edits change no other byte of the file.

    $ tav prefs add local --base-url http://127.0.0.1:8080/v1 --model qwen3-8b
    $ tav prefs set my-gateway big --effort max --retries 10
    $ tav prefs use my-gateway
    """


@prefs.command()
@some_provider
@click.option("--base-url", metavar="URL", help="The server's address, which often ends in /v1.")
@click.option("--key-env", metavar="VARIABLE", help="The name of the variable that holds the key.")
@click.option(
    "--model", "models", multiple=True, metavar="MODEL", help="A model's id. Repeat it for more."
)
@click.option("--context-window", type=click.IntRange(1), help="The context of these models.")
@click.option("--api", type=click.Choice(APIS), help=f"The protocol, if not {APIS[0]}.")
@click.option("--force", is_flag=True, help="Replace the fields of an existing channel.")
@edit_options
def add(
    provider: str,
    base_url: str | None,
    key_env: str | None,
    models: tuple[str, ...],
    context_window: int | None,
    api: str | None,
    force: bool,
    **where: Any,
) -> None:
    """Declare a channel, or give one more models.

    The first channel becomes the default. dsh need not be installed.

    $ tav prefs add my-gateway --base-url https://llm.example.com/v1 --key-env MY_KEY --model big
    """
    from tavkit.base.shapes import without_nulls

    if context_window and not models:
        raise click.UsageError("--context-window needs the --model that it is for.")
    fields = without_nulls({"api": api, "baseURL": base_url, "apiKeyEnv": key_env})
    entries = [without_nulls({"id": model, "contextWindow": context_window}) for model in models]
    _show(_editor(**where).add(provider, fields, entries, replace=force))


def _retries(ctx: click.Context, param: click.Parameter, value: str | None) -> int | str | None:
    if value in (None, "default", "unlimited"):
        return value
    if value and value.isdecimal() and len(value) < 16:
        return int(value)
    raise click.BadParameter("give default, unlimited or a count.")


@prefs.command("set")
@some_provider
@any_model
@click.option("--effort", type=click.Choice(LEVELS), help="Choose this effort for the model.")
@click.option(
    "--efforts",
    metavar="LIST|none",
    help="Declare the model's tiers, such as off,low,high,max=xhigh. After = is the word to send.",
)
@click.option(
    "--retries",
    metavar="default|unlimited|N",
    callback=_retries,
    help="Set the channel's retries. 0 is none.",
)
@edit_options
def set_(
    provider: str,
    model: str | None,
    effort: str | None,
    efforts: str | None,
    retries: int | str | None,
    **where: Any,
) -> None:
    """Choose a channel's model and effort, declare tiers, or set retries.

    A choice is remembered for its channel, and changes dsh's default if that is on the same
    channel. With only --efforts or --retries, nothing is chosen.

    $ tav prefs set my-gateway big --efforts low,high,max=xhigh
    $ tav prefs set my-gateway big --effort max --retries 10
    $ tav prefs set my-gateway --retries unlimited --dry-run
    """
    if (model, effort, efforts, retries) == (None,) * 4:
        raise click.UsageError("Name a model, or give --effort, --efforts or --retries.")
    _show(_editor(**where).set(provider, model, effort=effort, efforts=efforts, retries=retries))


@prefs.command()
@any_provider
@any_model
@profile
def get(provider: str | None, model: str | None, profile: str | None) -> None:
    """Show the model, effort and retries of a channel, or of the default one.

    $ tav prefs get
    $ tav prefs get my-gateway big | jq -r .effort
    """
    emit([Preferences.read(Config(), profile).get(provider, model)])


@prefs.command()
@some_provider
@any_model
@edit_options
def use(provider: str, model: str | None, **where: Any) -> None:
    """Make a channel dsh's default, with its remembered model and effort.

    The choices made inside dsh are learned first.

    $ tav prefs use my-gateway
    """
    _show(_editor(**where).use(provider, model))


@prefs.command("list")
@profile
def list_(profile: str | None) -> None:
    """List the models of every channel.

    In the table, * marks dsh's default, and + the model that another channel would use.

    $ tav prefs list
    """
    rows = Preferences.read(Config(), profile).listing()
    if chosen_format() == "table":
        rows = (row | {"": "*" if row["default"] else "+" * row["selected"]} for row in rows)
    emit(rows, columns=("", "provider", "model", "effort", "efforts", "retries"))


@prefs.command()
@edit_options
def learn(**where: Any) -> None:
    """Remember the models and efforts that were chosen inside dsh.

    It reads dsh's logs, and prints the choices that are newer than what was remembered.

    $ tav prefs learn
    """
    _show(_editor(**where).learn(), ("provider", "model", "effort", "time"))


@prefs.command()
@any_provider
@click.option("--all", "everything", is_flag=True, help="Forget every channel.")
@edit_options
def reset(provider: str | None, everything: bool, **where: Any) -> None:
    """Forget a channel's remembered model and efforts. dsh's settings stay as they are.

    $ tav prefs reset my-gateway
    """
    if (provider is not None) == everything:
        raise click.UsageError("Name a channel, or give --all.")
    _show(_editor(**where).reset(provider), ("provider",))


@prefs.command(formats=LINT_FORMATS)
@profile
@lint_options
def check(profile: str | None, strict: bool, ignore: tuple[str, ...]) -> None:
    """Find the mistakes that make dsh drop its providers or fall back to another model.

    $ tav prefs check
    """
    emit_findings(check_files(Config(), profile), strict=strict, ignore=ignore)


def _editor(profile: str | None, dry_run: bool) -> "Editor":
    from tavkit.workflows.prefs_edit import Editor

    return Editor(Config(), report, profile=profile, dry_run=dry_run)


def _show(outcome: "Outcome", columns: Sequence[str] = ()) -> None:
    if outcome.diff is None:
        emit(outcome.records, columns=columns)
    else:
        write(outcome.diff)
