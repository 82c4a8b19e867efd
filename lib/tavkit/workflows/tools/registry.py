"""Every tool, and the one way to call it. To add one, list it in its own file's `TOOLS`."""

from collections.abc import Sequence
from typing import Any

from tavkit.base.errors import TavError, naming
from tavkit.base.jsonio import Json
from tavkit.base.text import clip
from tavkit.workflows.tools import arguments, assets, budget, dreams, lore, memory
from tavkit.workflows.tools.tool import Caller, Tool

TOOLS: Sequence[Tool] = (*memory.TOOLS, *lore.TOOLS, *assets.TOOLS, *dreams.TOOLS)
TURN_TOOLS: Sequence[Tool] = tuple(tool for tool in TOOLS if tool.in_turns)

_ERROR_WIDTH = 600


def call(name: str, given: Any, caller: Caller, tools: Sequence[Tool] = TOOLS) -> Json:
    """Run a tool on an object or its JSON text. Trouble is raised."""
    tool = next((tool for tool in tools if tool.name == name), None)
    if tool is None:
        hint = f"The tools are: {', '.join(tool.name for tool in tools)}"
        raise TavError(f"there is no tool {name!r:.60}", hint=hint)
    with naming():
        reply = tool.run(caller, **arguments.checked(tool, given))
    return budget.fitted({"ok": True} | reply, tool.budget, caller.config)


def answer(name: str, given: Any, caller: Caller, tools: Sequence[Tool] = TOOLS) -> Json:
    """What the model is told: the reply, or `{ok: false, error}`."""
    try:
        return call(name, given, caller, tools)
    except TavError as error:
        return refusal(error)


def refusal(error: TavError) -> Json:
    return {"ok": False, "error": clip(str(error), _ERROR_WIDTH)}
