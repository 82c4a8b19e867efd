"""What every `edit` command does: open $VISUAL or $EDITOR on a draft, and offer a kept one."""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import click

from tavkit.base.errors import TavError

from . import messages

discard_draft = click.option(
    "--discard-draft", "discard", is_flag=True, help="Start afresh, without an earlier draft."
)


def edit(
    key: str,
    read: Callable[[], str],
    save: Callable[[str], object],
    *,
    suffix: str = ".yaml",
    discard: bool = False,
    guard: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> bool:
    """Let the user edit the text that `read` gives. `key` names the thing, and so its draft.

    `save` raises TavError for a text that it cannot take. True if something was saved.
    """
    from tavkit.config import Config
    from tavkit.workflows.drafts import draft_of

    with draft_of(Config(), key, suffix) as draft:
        if discard or (draft.is_waiting() and not _resumes(draft.path)):
            draft.discard()
        changed = draft.edit(read, _run_editor, save, guard)
    if not changed:
        messages.say("nothing was changed")
    return changed


def _resumes(path: Path) -> bool:
    if sys.stdin.isatty() and sys.stderr.isatty():
        return click.confirm("An earlier edit left a draft. Go on with it?", True, err=True)
    messages.say(f"going on with the draft in {path}; --discard-draft starts afresh")
    return True


def _run_editor(path: Path) -> None:
    import subprocess

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    # As git does it: the variable is shell code, and the path is only ever an argument.
    if status := subprocess.call(["sh", "-c", f'{editor} "$@"', "sh", path]):
        raise TavError(f"the editor ({editor}) ended with status {status}")
