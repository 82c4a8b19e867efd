"""The tools that read assets. One is found by kind and name, so no path comes from the model."""

from typing import Any

from tavkit import assets
from tavkit.base import jsonio
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.workflows.tools import budget
from tavkit.workflows.tools.tool import Caller, Tool, integer, string

_READ_TOKENS = 3000


def _list(caller: Caller, kind: str = "") -> Json:
    own = []
    if caller.story:
        with caller.session() as session:
            own = [(ref["kind"], ref["name"]) for ref in session.story.setup["assets"]]
    named = [(each, name) for each in assets.KINDS for name in _names(caller, each)]
    return {
        "assets": [
            {"kind": pair[0], "name": pair[1]} | ({"in_story": True} if pair in own else {})
            for pair in dict.fromkeys(own + named)
            if kind in ("", pair[0])
        ]
    }


def _read(caller: Caller, kind: str, name: str, pointer: str = "", offset: int = 0) -> Json:
    import jsonpointer

    try:
        value = jsonpointer.resolve_pointer(_value(caller, kind, name), pointer)
    except (jsonpointer.JsonPointerException, TypeError):
        hint = "Give a JSON Pointer such as /data/description, or none for the whole"
        raise TavError(f"the {kind} has nothing at {pointer!r:.80}", hint=hint) from None
    if isinstance(value, jsonpointer.EndOfList):
        value = value.list_[-1:]
    text = value if isinstance(value, str) else jsonio.dumps(value).decode()

    def page(length: int) -> Json:
        more = {"next_offset": offset + length} if offset + length < len(text) else {}
        return {"ok": True, "text": text[offset : offset + length], "length": len(text)} | more

    return page(budget.most(len(text) - offset, page, _READ_TOKENS, caller.config))


def _value(caller: Caller, kind: str, name: str) -> Any:
    from tavkit.workflows.stories import setup

    config, report = caller.config, caller.report
    if caller.story:
        with caller.session() as session:
            story = session.story
            for ref in story.setup["assets"]:
                if (ref["kind"], ref["name"]) == (kind, name):
                    return setup.value_of(session.db, story, ref, config, report)
    if name not in _names(caller, kind):
        raise TavError(f"there is no {kind} named {name!r:.80}", hint="asset_list gives the names")
    return setup.named(kind, name, config, report)


def _names(caller: Caller, kind: str) -> list[str]:
    """A link may lead out of the assets, so it is not offered."""
    paths = assets.paths(caller.config, kind)
    return [name for name, path in paths.items() if not path.is_symlink()]


_KIND = string("The kind of asset.", enum=list(assets.KINDS))

TOOLS = (
    Tool(
        "asset_list",
        "List the character cards, lorebooks, presets, personas and scripts that can be read.",
        _list,
        {"kind": _KIND},
        budget=2500,
        in_turns=True,
    ),
    Tool(
        "asset_read",
        "Read an asset as JSON, or one part of it. A long one comes in pages.",
        _read,
        {
            "kind": _KIND,
            "name": string("Its name, from asset_list."),
            "pointer": string("A JSON Pointer to one part, such as /data/description."),
            "offset": integer("The next_offset of the page before.", 0, 2**31),
        },
        required=("kind", "name"),
        budget=_READ_TOKENS,
        in_turns=True,
    ),
)
