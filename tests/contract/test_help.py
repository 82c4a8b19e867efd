"""Every command explains itself, and the generated pages say the same."""

import runpy
import shlex
import subprocess

import click
import pytest

from running import ROOT
from tavkit_cli.main import COMMANDS, tav

DOCS = runpy.run_path(str(ROOT / "scripts" / "make_docs.py"))
TOP = click.Context(tav, info_name="tav")
LEAVES = DOCS["leaves"](TOP)
each_command = pytest.mark.parametrize("ctx", LEAVES, ids=lambda ctx: ctx.command_path)


@each_command
def test_a_command_has_an_example_of_itself_with_options_that_exist(ctx):
    words = ctx.command_path.split()
    calls = [
        call[len(words) :]
        for example in ctx.command.examples
        for call in tav_calls(example)
        if call[: len(words)] == words
    ]
    known = {name for param in ctx.command.params for name in (*param.opts, *param.secondary_opts)}
    assert calls
    assert {word.split("=")[0] for call in calls for word in call if word[:2] == "--"} <= known


def tav_calls(line):
    calls = [[]]
    for word in shlex.shlex(line, posix=True, punctuation_chars=True):
        calls += [[]] if word in ("tav", "|", "&&", ";", ")") else []
        calls[-1].append(word)
    return calls


@each_command
def test_every_option_is_explained(ctx):
    options = [param for param in ctx.command.params if isinstance(param, click.Option)]
    assert [option.name for option in options if not option.help and not option.hidden] == []


def test_the_overview_repeats_each_groups_summary():
    summaries = {top.info_name: DOCS["summary"](top) for top in DOCS["children"](TOP)}
    assert summaries == {name: summary for name, (_, summary) in COMMANDS.items()}


def test_the_generated_pages_are_current():
    pages = DOCS["pages"]()
    stale = [path for path, text in pages.items() if (ROOT / path).read_text("utf-8") != text]
    assert not stale, "Run `make docs`"
    assert {f"man/{path.name}" for path in (ROOT / "man").iterdir()} <= pages.keys()


def completions(tav, line):
    words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    done = tav.run(env={"_TAV_COMPLETE": "bash_complete", **words})
    return [row.partition(",")[2] for row in done.stdout.decode().splitlines()]


def test_the_shell_completes_groups_commands_options_and_choices(tav):
    assert completions(tav, "tav me") == ["memory"]
    assert completions(tav, "tav card un") == ["unpack"]
    assert completions(tav, "tav lore trigger --expl") == ["--explain"]
    assert completions(tav, "tav asset list pe") == ["persona"]


def test_bash_loads_the_completion_script(tav):
    script = tav.run(env={"_TAV_COMPLETE": "bash_source"}).stdout
    done = subprocess.run(["bash"], input=script + b"\ncomplete -p tav", capture_output=True)
    assert b"_tav_completion" in done.stdout
