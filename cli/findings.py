"""How every checking command prints its findings and ends."""

from collections.abc import Collection, Iterable

import click

from tavkit.base.errors import Finding
from tavkit.base.text import printable

from .command import FORMATS
from .options import together
from .output import chosen_format, emit, styled, write

LINT_FORMATS = (*FORMATS, "github")

lint_options = together(
    click.option("--strict", is_flag=True, help="Fail on warnings too."),
    click.option("--ignore", multiple=True, metavar="CODE", help="Leave out this kind of finding."),
)

_COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}
_GITHUB_TEXT = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_TEXT | str.maketrans({":": "%3A", ",": "%2C"})


def emit_findings(
    findings: Iterable[Finding], *, strict: bool = False, ignore: Collection[str] = ()
) -> None:
    """Print findings, then exit with 1 if there was an error or, when strict, a warning."""
    ignored = {code.strip() for codes in ignore for code in codes.split(",")}
    kept = [finding for finding in findings if finding.code not in ignored]
    if chosen_format() == "github":
        write("".join(map(_annotation, kept)))
    else:
        records = (finding.to_json() for finding in kept)
        emit(records, columns=Finding._fields, view=lambda record: _line(Finding(**record)))
    failing = ("error", "warning") if strict else ("error",)
    if any(finding.severity in failing for finding in kept):
        click.get_current_context().exit(1)


def _line(finding: Finding) -> str:
    severity = styled(finding.severity, fg=_COLOURS[finding.severity])
    return f"{severity}: {printable(str(finding))} {styled(f'[{finding.code}]', dim=True)}"


def _annotation(finding: Finding) -> str:
    level = "notice" if finding.severity == "info" else finding.severity
    file, title = (text.translate(_GITHUB_PROPERTY) for text in (finding.file, finding.code))
    message = str(finding._replace(file="")).translate(_GITHUB_TEXT)
    return f"::{level} file={file},title={title}::{message}\n"
