"""tav tool: the tools that a model can use, from the shell."""

from datetime import datetime

import click

from tavkit import files
from tavkit.base.jsonio import Json
from tavkit.base.text import decode
from tavkit.config import STORY, Config
from tavkit.workflows.tools import registry

from . import mount_options, options
from .command import group
from .output import emit, styled


@group
def tool() -> None:
    """List and call the tools that a model can use.

    They are the same in a story's turn, here, and over MCP.

    $ tav tool list
    $ tav tool call memory_search '{"query": "irrigation"}'
    """


@tool.command("list")
@click.option("--openai", is_flag=True, help="As the `tools` of a Chat Completions request.")
def list_(openai: bool) -> None:
    """Print each tool with the JSON Schema of its arguments.

    $ tav tool list | jq -r .name
    $ tav tool list --openai --format json
    """
    if openai:
        emit(tool.to_openai() for tool in registry.TOOLS)
    else:
        emit((tool.to_json() for tool in registry.TOOLS), view=_usage)


@tool.command()
@click.argument("name")
@click.argument("arguments", metavar="[JSON]", default="{}")
@mount_options.scope
@mount_options.story
@options.now
def call(name: str, arguments: str, story: str | None, now: datetime, **named: str | None) -> None:
    """Run one tool, and print the reply that a model would get.

    JSON is an object of arguments, or - to read one from standard input. The lore and world
    tools need a story.

    $ tav tool call memory_write '{"text": "The pump runs at dawn"}'
    $ echo '{"query": "lighthouse"}' | tav tool call lore_read - --story mira-1
    """
    if arguments == "-":
        arguments = decode(files.read_bytes("-"))
    story = Config().get(STORY, story or ("" if named["workspace"] else None))
    emit([registry.call(name, arguments, mount_options.caller_in(".", story, now, **named))])


def _usage(record: Json) -> str:
    schema = record["inputSchema"]
    names = [name + "?" * (name not in schema.get("required", ())) for name in schema["properties"]]
    about = click.wrap_text(record["description"], initial_indent="  ", subsequent_indent="  ")
    return f"{styled(record['name'], bold=True)}({', '.join(names)})\n{about}"
