"""The `lore` commands that work on files."""

import click

COMMANDS: list[click.Command] = []
