"""tav mcp: the tools for any MCP client."""

from datetime import UTC, datetime

import click

from tavkit.base.errors import needing_extra
from tavkit.config import STORY, WORKSPACE, Config

from . import mount_options
from .command import Command


@click.command(cls=Command, formats=())
@mount_options.scope
@mount_options.story
def mcp(story: str | None, **named: str | None) -> None:
    """Serve the model tools over MCP on stdio.

    The model cannot choose the scope. It is the project that the server starts in, or under
    `tav dsh install` that of the calling session, unless an option names another.

    $ tav mcp --workspace ~/project
    """
    from tavkit.workflows.mount.rows import TICKET_VARIABLE

    with needing_extra("mcp"):
        from tavkit.workflows.tools.server import serve

    config = Config()
    ticket = config.env.get(TICKET_VARIABLE, "")
    # In dsh, a story that is set for the shell's sake would join the memories of all folders.
    story = config.get(STORY, story or ("" if named["workspace"] or ticket else None))
    serve(
        lambda folder: mount_options.caller_in(folder, story, datetime.now(UTC), **named),
        ticket=ticket,
        is_named=bool(config.get(WORKSPACE, named["workspace"])),
    )
