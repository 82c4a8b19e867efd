"""tav model: talk to a model."""

import sys
import time
from collections.abc import Iterator
from typing import Any

import click

from tavkit import files
from tavkit.base import jsonio
from tavkit.base.errors import Finding, TavError, surviving
from tavkit.base.jsonio import Json
from tavkit.base.text import printable
from tavkit.config import Config
from tavkit.workflows.model import open_model, request_parts

from . import messages, options
from .command import FORMATS, group
from .model_options import model_options, profile
from .output import chosen_format, emit, styled, write, write_styled


@group
def model() -> None:
    """Talk to a model.

    These commands use the network, to reach the channel that `tav prefs` names.

    $ tav model send "Name three kinds of fog."
    """


def _params(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> Json:
    params = {}
    for key, equals, value in (pair.partition("=") for pair in pairs):
        if not (key and equals):
            raise click.BadParameter("give KEY=VALUE.")
        try:
            params[key] = jsonio.loads(value)
        except TavError:
            params[key] = value
    return params


@model.command(formats=(*FORMATS, "text"))
@click.argument("text", required=False)
@model_options
@click.option("--system", metavar="TEXT", help="A system message to put first.")
@click.option("--max-tokens", type=click.IntRange(1), help="The most tokens for the answer.")
@click.option(
    "--set",
    "params",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_params,
    help="A field of the request, such as temperature=0.7. The value is JSON or text.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Give up on an answer after this long, retries included.",
)
@profile
@click.option("--dry-run", is_flag=True, help="Print the request, and send nothing.")
def send(
    text: str | None,
    system: str | None,
    max_tokens: int | None,
    params: Json,
    timeout: float | None,
    dry_run: bool,
    **which: Any,
) -> None:
    """Send TEXT, or each {messages} record on standard input, to a model.

    A record may also have params, tools and an id, which is echoed. The result is {text,
    finish_reason, usage}, with reasoning and tool_calls if there are any. On a terminal the
    answer is shown as it comes.

    $ tav model send "Name three kinds of fog." --format text
    $ tav prompt build --card mira.png --text "Hello" | tav model send --effort low
    """
    records = _records(text)
    live = _Live(chosen_format() == "table" and sys.stdout.isatty() and not dry_run)
    client = open_model(Config(), live.report, dry_run=dry_run, **which)
    params = params | ({"max_tokens": max_tokens} if max_tokens else {})

    def results() -> Iterator[Json]:
        for file, place, record in records:
            live.place = [part for part in (file, place) if part]
            with surviving(live.report):
                said, tools, fields = request_parts(record, system)
                if dry_run:
                    yield client.body(said, tools=tools, params=fields | params)
                    continue
                reply = client.send(
                    said,
                    tools=tools,
                    params=fields | params,
                    deadline=timeout and time.monotonic() + timeout,
                    on_text=live.text,
                    on_reasoning=live.reasoning,
                    allow_cut=True,
                )
                live.end_line()
                if reply.is_cut:
                    live.report(
                        Finding("cut-off", f"the answer is cut off ({reply.finish_reason})")
                    )
                yield ({"id": record["id"]} if "id" in record else {}) | reply.to_json()

    if not dry_run and (live.shown or chosen_format() == "text"):
        for result in results():
            write("" if live.shown else result["text"] + "\n")
            emit(result.get("tool_calls", ()))
    else:
        emit(results())


def _records(text: str | None) -> Iterator[tuple[str, str, Any]]:
    if text not in (None, "-"):
        return iter([("", "", {"messages": [{"role": "user", "content": text}]})])
    return files.read_records(options.or_stdin(["-"] if text else []), _report_input)


def _report_input(finding: Finding) -> None:
    if finding.severity == "error" and finding.pointer.startswith("line 1,"):
        hint = "Pipe in {messages} records, and give plain text as the argument"
        finding = finding._replace(message=f"{finding.message}. {hint}")
    messages.report(finding)


class _Live:
    """An answer on a terminal as it comes, with its reasoning dimmed and on lines of its own."""

    def __init__(self, shown: bool) -> None:
        self.shown = shown
        self.place: list[str] = []  # Of the record that is being answered.
        self.open_line: str | None = None  # The kind of text that the cursor stands after.

    def text(self, piece: str) -> None:
        self._write("text", printable(piece))

    def reasoning(self, piece: str) -> None:
        self._write("reasoning", styled(piece, dim=True))

    def report(self, finding: Finding) -> None:
        self.end_line()
        where = ": ".join(filter(None, [*self.place, finding.file]))
        messages.report(finding._replace(file=where))

    def end_line(self) -> None:
        if self.open_line:
            write("\n\n" if self.open_line == "reasoning" else "\n")
        self.open_line = None

    def _write(self, kind: str, safe: str) -> None:
        if self.shown:
            if kind != self.open_line:
                self.end_line()
            self.open_line = kind
            write_styled(safe)
