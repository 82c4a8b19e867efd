"""What both ways of running JavaScript share: limits, their messages, and where programs are."""

import os

from tavkit.base.limits import MB

# CPU time for one regex over one text.
JS_SECONDS = 2
# CPU time that each text adds to the allowance of a batch of regexes.
JS_ITEM_SECONDS = 0.05
# CPU time for all the templates of one prompt or one message.
SANDBOX_SECONDS = 3
# Memory of one JavaScript context.
JS_MEMORY_BYTES = 512 * MB
# One result from JavaScript, as JSON.
JS_OUTPUT_BYTES = 64 * MB

INTERRUPTED = "InternalError: interrupted"
TOO_LONG = f"gives more than {JS_OUTPUT_BYTES // MB} MB"


def cause(message: str, seconds: int) -> str:
    """The engine's words for a limit, in ours."""
    return {
        INTERRUPTED: f"was stopped after {seconds} seconds",
        "InternalError: out of memory": f"needs more than {JS_MEMORY_BYTES // MB} MB of memory",
    }.get(message, message)


def path_of(program: str) -> str:
    return os.path.join(os.path.dirname(os.path.dirname(__file__)), program)


def source_of(program: str) -> str:
    with open(path_of(program), encoding="utf-8") as file:
        return file.read()
