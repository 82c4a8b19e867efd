"""tav chat"""

from collections.abc import Iterator

from tavkit.base.errors import surviving
from tavkit.base.jsonio import Json
from tavkit.workflows.inputs import read_chat

from . import options
from .command import group
from .messages import report
from .output import emit


@group
def chat() -> None:
    """Read SillyTavern chats.

    $ tav chat import log.jsonl
    """


@chat.command("import")
@options.paths
def import_(paths: list[str]) -> None:
    """Print the messages of SillyTavern or TavernAI chats, one to a line.

    A chat's header rides on its first message as `_chat`.

    $ tav chat import log.jsonl | jq -r 'select(.is_user) | .mes'
    """

    def messages() -> Iterator[Json]:
        for path in paths:
            with surviving(report):
                yield from read_chat(path, report)

    emit(messages(), columns=("name", "send_date", "mes"))
