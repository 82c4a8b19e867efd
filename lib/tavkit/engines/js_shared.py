"""What both ways of running JavaScript share: the messages of limits, and where programs are."""

import os

from tavkit.base import limits
from tavkit.base.limits import MB

INTERRUPTED = "InternalError: interrupted"
TOO_LONG = f"gives more than {limits.JS_OUTPUT_BYTES // MB} MB"


def cause(message: str, seconds: int) -> str:
    """The engine's words for a limit, in ours."""
    if message == "InternalError: out of memory":
        return f"needs more than {limits.JS_MEMORY_BYTES // MB} MB of memory"
    return f"was stopped after {seconds} seconds" if message == INTERRUPTED else message


def path_of(program: str) -> str:
    return os.path.join(os.path.dirname(os.path.dirname(__file__)), program)


def source_of(program: str) -> str:
    with open(path_of(program), encoding="utf-8") as file:
        return file.read()
