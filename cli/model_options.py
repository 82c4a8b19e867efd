"""The options that choose a model, for every command that calls one."""

import click

from .options import together

profile = click.option(
    "--profile", metavar="NAME", help="The dsh profile to use, where there are several."
)
model_options = together(
    click.option("--provider", metavar="CHANNEL", help="A channel other than the default."),
    click.option("--model", metavar="MODEL", help="A model other than the remembered one."),
    click.option("--effort", metavar="EFFORT", help="An effort other than the remembered one."),
)
