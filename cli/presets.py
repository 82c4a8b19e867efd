"""tav preset"""

from collections.abc import Iterator

import click

from tavkit import files
from tavkit.base.errors import Finding, in_file, surviving
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.formats import presets
from tavkit.workflows.inputs import load_preset, read_presets

from . import options
from .command import group
from .findings import LINT_FORMATS, emit_findings, lint_options
from .messages import report
from .output import emit, emit_or_save

with_secrets = click.option(
    "--with-secrets", is_flag=True, help="Keep proxy passwords and other connection secrets."
)


@group
def preset() -> None:
    """Read, check and share Chat Completion presets.

    $ tav preset export mine.json -o shareable.json
    """


@preset.command("import")
@options.paths
@with_secrets
def import_(paths: list[str], with_secrets: bool) -> None:
    """Print presets, without their connection secrets.

    $ tav preset import mine.json | jq '.prompts[].name'
    """

    def imported() -> Iterator[Json]:
        for path, found in _each_preset(paths):
            for finding in presets.lint_order(found):
                if finding.severity == "error":
                    report(finding._replace(file=path, severity="warning"))
            yield found if with_secrets else _shareable(found, path)

    emit(imported())


@preset.command()
@options.path
@options.output
@with_secrets
def export(path: str, output: str | None, force: bool, with_secrets: bool) -> None:
    """Write a preset that SillyTavern imports and that is safe to share.

    $ tav preset import mine.json | jq '.temperature = 0.8' | tav preset export -o cooler.json
    """
    found = load_preset(path, Config(), report, secrets=True)
    emit_or_save(found if with_secrets else _shareable(found, path), output, force)


@preset.command(formats=LINT_FORMATS)
@options.paths
@lint_options
def lint(paths: list[str], strict: bool, ignore: tuple[str, ...]) -> None:
    """Find dangling, unordered and duplicate prompts, and connection secrets.

    $ tav preset lint --strict presets/*.json
    """
    findings = (
        finding._replace(file=path)
        for path, found in _each_preset(paths)
        for finding in presets.lint(found)
    )
    emit_findings(findings, strict=strict, ignore=ignore)


def _each_preset(paths: list[str]) -> Iterator[tuple[str, Json]]:
    config = Config()
    for path in paths:
        with surviving(report):
            for found in read_presets(path, config, report):
                yield files.display_name(path), found


def _shareable(found: Json, path: str) -> Json:
    if secrets := presets.secrets_in(found):
        message = f"left out {', '.join(secrets)}. Use --with-secrets to keep them"
        in_file(report, files.display_name(path))(Finding("connection-secret", message))
    return presets.without_secrets(found)
