"""Every macro, by each of its names. To add some, add a row here or the `ROWS` of a module."""

import re
from typing import TYPE_CHECKING

from tavkit.base import javascript as js
from tavkit.macros import blocks, card, clock, dice, state, variables
from tavkit.macros.engine import ELSE_MARK
from tavkit.macros.macro import Macro, Misuse
from tavkit.macros.tokens import VARIABLE

if TYPE_CHECKING:
    from tavkit.macros.expansion import Expansion


def _integer(text: str) -> float:
    if not re.fullmatch(r"-?[0-9]+", js.trim(text)):
        raise Misuse
    return js.number(text)


def _repeated(character: str) -> Macro:
    def run(expansion: "Expansion", times: str = "1") -> str:
        if (count := _integer(times)) < 0:
            raise Misuse
        expansion.macros.budget.spend(count)
        return character * int(count)

    return Macro(run, 0, 1)


def _field(name: str) -> Macro:
    return Macro(lambda expansion: expansion.field(name), quotes=name)


def _examples(expansion: "Expansion") -> str:
    return "".join(card.example_blocks(expansion.field("mes_examples")))


def _greeting(expansion: "Expansion", number: str = "0") -> str:
    if not (index := _integer(number)):
        return expansion.field("first_message")
    others = expansion.alternate_greetings
    return others[int(index) - 1] if 0 < index <= len(others) else ""


def _original(expansion: "Expansion") -> str:
    if expansion.original is None:
        raise Misuse
    text, expansion.original = expansion.original, ""
    return text


def _if(expansion: "Expansion", condition: str, body: str) -> str:
    """The condition may be text, a variable in short form, or the bare name of a macro."""
    flags, origin = expansion.call.flags, expansion.origin
    negated = condition.startswith("!")
    condition = expansion.evaluate(js.trim(condition[negated:]), origin)
    if re.fullmatch(f"[.$]{VARIABLE}", condition):
        infix = "global" * condition.startswith("$")
        condition = expansion.evaluate(f"{{{{get{infix}var::{condition[1:]}}}}}", origin)
    elif (named := MACROS.get(js.trim(condition).lower())) and not named.least:
        condition = expansion.evaluate("{{" + condition + "}}", origin)
    branch = blocks.branches(body, expansion.macros.budget)[variables.is_off(condition) != negated]
    text = expansion.evaluate(branch, origin)
    return text if "#" in flags else blocks.dedent(text)


_ROWS = {
    "user": Macro(lambda x: x.name("user")),
    "char": Macro(lambda x: x.name("char")),
    "group groupNotMuted charIfNotGroup": Macro(lambda x: x.name("group", x.name("char"))),
    "notChar": Macro(lambda x: x.name("group", x.name("user"))),
    "description charDescription": _field("description"),
    "personality charPersonality": _field("personality"),
    "scenario charScenario": _field("scenario"),
    "persona": _field("persona"),
    "charPrompt": _field("system"),
    "charInstruction": _field("jailbreak"),
    "charDepthPrompt": _field("depth_prompt"),
    "creatorNotes charCreatorNotes": _field("creator_notes"),
    "version charVersion char_version": _field("version"),
    "mesExamplesRaw": _field("mes_examples"),
    "mesExamples": Macro(_examples, quotes="mes_examples"),
    "greeting charFirstMessage": Macro(_greeting, 0, 1, quotes="first_message"),
    "original": Macro(_original),
    "outlet": Macro(lambda x, name: name and x.macros.outlets.get(name, ""), 1, varies=True),
    "if": Macro(_if, 2, lazy=True),
    "else": Macro(lambda _: ELSE_MARK),
    "space": _repeated(" "),
    "newline": _repeated("\n"),
    "trim": Macro(lambda x, body="": body if x.in_block else "{{trim}}", 0, 1),
    "reverse": Macro(lambda _, text: text[::-1], 1),
    "// comment banned": Macro(lambda _, text: "", 1),
    "noop input defaultAuthorsNote": Macro(lambda _: ""),
    "isMobile": Macro(lambda _: "false"),
    "hasExtension": Macro(lambda _, name: js.string(name.lower() == "regex"), 1),
    **variables.ROWS,
    **state.ROWS,
    **clock.ROWS,
    **dice.ROWS,
}
MACROS = {name: macro for names, macro in _ROWS.items() for name in names.lower().split()}
