"""What is wrong with a card's or a book's scripts, found without running them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

from tavkit.base.errors import Finding, TavError
from tavkit.base.jsonio import Json, pointer
from tavkit.base.protocols import JavaScript, Sandbox
from tavkit.lore.entries import Entry
from tavkit.macros.card import dig
from tavkit.templates.entries import GENERATE, INITIAL, INITVAR, INJECT, RENDER, Scripted, Source

_FIELDS = (
    *("description", "personality", "scenario", "first_mes", "mes_example", "system_prompt"),
    "post_history_instructions",
)
_BROWSER = {
    *("$", "jQuery", "SillyTavern", "document", "localStorage", "sessionStorage", "parent", "top"),
    *("Intl", "crypto", "navigator", "location", "process"),
}
_KEYWORDS = "if for while switch catch function return await async typeof void delete in of new"
_KEYWORDS += " else case do throw yield with instanceof super const let var"
_NAME = r"(?<![\w$.])((?:(?:TavernHelper|Mvu)\.)?[^\W\d][\w$]*+|\$[\w$]*+)\s*+([.(]?)"
_MACRO = r"\{\{[A-Za-z.$/][^{}\n]*\}\}"


def card_findings(card: Json, js: JavaScript) -> Iterator[Finding]:
    data = card.get("data")
    texts = {pointer("data", name): dig(data, name) for name in _FIELDS}
    texts["/data/extensions/depth_prompt/prompt"] = dig(
        data, "extensions", "depth_prompt", "prompt"
    )
    for name in ("alternate_greetings", "group_only_greetings"):
        texts |= {
            pointer("data", name, at): text for at, text in enumerate(_listed(dig(data, name)))
        }
    entries = {}
    for at, entry in enumerate(_listed(dig(data, "character_book", "entries"))):
        if isinstance(dig(entry, "content"), str):
            fields = {"comment": entry.get("comment") or entry.get("name"), "uid": at}
            fields |= {"content": entry["content"], "disable": not entry.get("enabled", True)}
            entries[pointer("data", "character_book", "entries", at)] = fields
    sources = [Source(place, text) for place, text in texts.items() if isinstance(text, str)]
    return _findings(js, sources, entries)


def book_findings(book: Json, js: JavaScript) -> Iterator[Finding]:
    return _findings(js, [], {pointer("entries", at): row for at, row in book["entries"].items()})


def syntax_errors(js: JavaScript, sources: Sequence[Source]) -> list[tuple[Source, TavError]]:
    with closing(_sandbox(js)) as sandbox:
        return list(_syntax_errors(sandbox, sources))


def _findings(js: JavaScript, sources: list[Source], entries: Json) -> Iterator[Finding]:
    for place, data in entries.items():
        scripted, label = Scripted(Entry("", "", "", data), ""), f"{place}/content"
        sources.append(Source(label, scripted.body, len(scripted.head) + 1))
        if "@@if" in scripted.decorators and (test := scripted.condition):
            sources.append(test._replace(label=label))
        if scripted.job:
            yield from _entry_findings(scripted, place)
    templates = [
        one._replace(text=_without_macros(one.text)) for one in sources if "<%" in one.text
    ]
    if not templates:
        return
    try:
        with closing(_sandbox(js)) as sandbox:
            errors, known = list(_syntax_errors(sandbox, templates)), set(sandbox.call("names"))
    except TavError as error:
        yield Finding("template-syntax", f"checking the templates {error.cause}", "error")
        return
    for source, fault in errors:
        line = fault.place.removeprefix(f"{source.label}: ")
        yield Finding("template-syntax", f"{line}: {fault.cause}", "error", source.label)
    yield from _unsupported(templates, known)


def _entry_findings(scripted: Scripted, place: str) -> Iterator[Finding]:
    from tavkit.templates import inject
    from tavkit.templates.mvu import initial

    if scripted.job in (INITIAL, INITVAR) and "<%" not in scripted.body:
        try:
            initial.values(_without_macros(scripted.body))
        except TavError as error:
            yield Finding("template-variables", str(error), "error", f"{place}/content")
    if scripted.job in (GENERATE, RENDER, INJECT) and not scripted.runs("disabled"):
        message = "it does its job only while disabled, or with @@always_enabled"
        yield Finding("template-entry", message, pointer=place)
    if (
        scripted.job == INJECT
        and not {"pos", "target", "regex"} & inject.parameters(scripted).keys()
    ):
        yield Finding("template-entry", "its title has no pos, target or regex", pointer=place)


def _sandbox(js: JavaScript) -> Sandbox:
    from tavkit.templates.runner import PROGRAMS

    return js.sandbox(PROGRAMS, lambda *_: {"error": "not now"}, lambda _: "")


def _syntax_errors(
    sandbox: Sandbox, sources: Sequence[Source]
) -> Iterator[tuple[Source, TavError]]:
    from tavkit.templates.compiler import LINES, compiled
    from tavkit.templates.places import Template

    parsed, codes = [], []
    for source in sources:
        try:
            codes.append({"number": 1, "source": compiled(Template([source]).pieces(), 1)})
            parsed.append(source)
        except TavError as error:
            yield source, error
    for source, fault in zip(parsed, sandbox.call("check", codes, LINES), strict=False):
        if fault:
            yield source, TavError(fault[0], place=Template([source]).place(fault[1] % LINES))


def _unsupported(sources: Iterable[Source], known: set[str]) -> Iterator[Finding]:
    """A name is the card's own if it is declared, defined or tested anywhere."""
    from tavkit.templates import syntax
    from tavkit.templates.code import bare

    known = known | set(_KEYWORDS.split())
    used: dict[tuple[str, str], int] = {}
    for source in sources:
        pieces = []
        with suppress(TavError):
            pieces = [
                p for p in syntax.parse(source.text) if p.kind not in (syntax.TEXT, syntax.COMMENT)
            ]
        for piece in pieces:
            code, line, at = bare(piece.text), source.line + piece.line - 1, 0
            known.update(re.findall(r"""\bdefine\s*\(\s*['"`]([\w$]+)""", piece.text))
            known.update(re.findall(r"\b(?:function|class|typeof)[\s*]+([\w$.]+)", code))
            known.update(re.findall(r"(?<![\w$])([\w$]++)\s*\([\w$\s,=]{0,200}\)\s*\{", code))
            for found in re.finditer(_NAME, code):
                name, line, at = found[1], line + code.count("\n", at, found.start()), found.start()
                if found[2] == "(" or (found[2] and name in _BROWSER):
                    used.setdefault((source.label, name), line)
                elif not found[2]:
                    known.add(name)
    for (label, name), line in used.items():
        if name not in known:
            message = f"line {line}: {name} is not available to templates"
            yield Finding("template-unsupported", message, pointer=label)


def _without_macros(text: str) -> str:
    """Macros run first, so they may stand in code. A name can take the place of most."""
    for _ in range(3 if "{{" in text else 0):
        text = re.sub(_MACRO, "macro", text)
    return text


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
