"""tav doctor: the configuration in force, and what is wrong with the installation."""

import click

from tavkit.base.errors import Finding
from tavkit.base.jsonio import Json
from tavkit.base.text import printable
from tavkit.config import Config

from .command import Command
from .output import emit, styled

_COLOURS = {"ok": "green", "info": "cyan", "warning": "yellow", "error": "red"}


@click.command(cls=Command)
def doctor() -> None:
    """Show the configuration and check the installation.

    Prints each setting with its origin, and then checks the store, dsh's logs and model settings,
    the mounts and the extras. Each finding says how to mend it, and no secret is printed. The
    exit status is 1 after a warning or an error.

    $ tav doctor
    $ tav doctor | jq -c 'select(.setting and .origin != "default")'
    """
    from tavkit.workflows.doctor import examine

    records = list(examine(Config()))
    emit(records, view=lambda record: _check(record) if "check" in record else _setting(record))
    if any(record.get("status", "ok") != "ok" for record in records):
        click.get_current_context().exit(1)


def _setting(record: Json) -> str:
    value = record["value"]
    shown = str(value).lower() if isinstance(value, bool) else str(value) or "-"
    if record["origin"] == "default":
        return styled(f"{record['setting']:20} {shown}", dim=True)
    return f"{record['setting']:20} {styled(shown, bold=True)}  ({printable(record['origin'])})"


def _check(record: Json) -> str:
    status = styled(f"{record['status']:8}", fg=_COLOURS[record["status"]])
    lines = [status + styled(f"{record['check']:8}", bold=True) + printable(record["summary"])]
    for found in record["findings"]:
        severity = styled(found["severity"], fg=_COLOURS[found["severity"]])
        lines.append(f"{'':16}{severity}: {printable(str(Finding(**found)))}")
    return "\n".join(["", *lines] if record["check"] == "config" else lines)
