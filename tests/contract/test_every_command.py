"""What the manual promises of all commands, tried on each."""

import json
import os
import re
import runpy

import click
import pytest

from everyday import ESCAPE, READERS, WRITERS, call
from running import ROOT, parse_lines
from tavkit.base import yamlio
from tavkit_cli.main import tav as root

LINES = READERS | WRITERS
LEAVES = runpy.run_path(str(ROOT / "scripts" / "make_docs.py"))["leaves"]
COMMANDS = {ctx.command_path.strip(): ctx.command for ctx in LEAVES(click.Context(root, None, ""))}
NOW = "2026-04-01T12:00:00Z"


def choices_of_format(name):
    params = COMMANDS[name].params
    return next((param.type.choices for param in params if "--format" in param.opts), ())


def test_every_command_has_an_everyday_use():
    assert COMMANDS.keys() - LINES.keys() == {"mcp"}  # A server, which has tests of its own.


@pytest.mark.parametrize("name", LINES)
def test_it_works_in_the_c_locale_and_prints_json_lines(home, name):
    args, stdin = call(home, LINES[name])
    done = home.run(*args, stdin=stdin, env={"LC_ALL": "C"})
    assert done.returncode == (name == "card diff"), done.stderr.decode()
    assert ESCAPE.encode() not in done.stderr
    if "jsonl" in choices_of_format(name) and name != "lore graph":  # Mermaid, unless asked.
        assert all(isinstance(record, (dict, list)) for record in parse_lines(done.stdout))


@pytest.mark.parametrize("name", [name for name in READERS if "yaml" in choices_of_format(name)])
def test_every_format_holds_the_same_records(home, name):
    args, _ = call(home, READERS[name])
    args += ["--now", NOW] * any("--now" in param.opts for param in COMMANDS[name].params)
    lines, whole, yaml = (
        home.run(*args, f"--format={f}").stdout for f in ("jsonl", "json", "yaml")
    )
    records = parse_lines(lines)
    assert json.loads(whole) in (records, *records)
    assert [record for record in yamlio.load_all(yaml) if record is not None] == records


@pytest.mark.parametrize("name", [name for name, line in LINES.items() if " < " not in line])
def test_users_text_cannot_steer_a_terminal(home, name):
    shown = home.on_terminal(*call(home, LINES[name])[0], env={"NO_COLOR": "1"})
    assert "Traceback" not in shown
    # Our own cursor movements are allowed, but no colour.
    assert not re.search(r"\x07|\x1b(?!\[[?\d]*[AJKlh])", shown)


@pytest.mark.parametrize("name", LINES)
def test_a_closed_pipe_is_silent(home, name):
    args, stdin = call(home, LINES[name])
    reader, writer = os.pipe()
    os.close(reader)
    done = home.run(*args, stdin=stdin, stdout=writer)
    os.close(writer)
    assert done.returncode in (0, 141)
    assert b"pipe" not in done.stderr.lower()
