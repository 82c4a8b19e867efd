"""Cards, their differences and their duplicates as a terminal shows them."""

import textwrap
from typing import TYPE_CHECKING

from tavkit.base.jsonio import Json
from tavkit.base.text import amount, one_line, printable

from .output import has_colour, styled

if TYPE_CHECKING:
    from tavkit.base.patching import Change

_BAR = 30
_CONTEXT = 60  # Characters on each side of a change.
_MOST_DIFFERENCES = 5
# Sign: (colour, and git's brackets for when there is none).
_SIGNS = {"-": ("red", "[-{}-]"), "+": ("green", "{{+{}+}}")}


def summary(card: Json) -> str:
    byline = f"  by {card['creator']}" if card["creator"] else ""
    entries = amount(card["entries"], "entry", "entries")
    entries += f", {card['enabled_entries']} enabled, {card['constant_entries']} constant"
    pictures = ["portrait"] if card["portrait"] else []
    pictures += [amount(card["assets"], "asset")] if card["assets"] else []
    facts = {
        "file": f"{card['path']} ({card['container']}, {card['spec']})",
        "version": card["character_version"],
        "tags": ", ".join(card["tags"]),
        "greetings": str(card["greetings"]),
        "lorebook": card["entries"] and entries,
        "pictures": ", ".join(pictures),
        "uses": ", ".join(card["uses"]),
    }
    lines = [styled(one_line(card["name"]), bold=True) + printable(one_line(byline))]
    lines += [printable(f"  {key:<10} {one_line(fact)}") for key, fact in facts.items() if fact]
    lines += ["", styled(f"  {'field':<26}characters", dim=True)]
    for field, size in card["sizes"].items():
        bar = "▇" * max(1, round(_BAR * size / max(card["sizes"].values())))
        lines.append(f"  {field:<26}{size:>10,}  {styled(bar, fg='cyan')}")
    return "\n".join(lines) + "\n"


def change(change: "Change") -> str:
    from tavkit.cards.compare import as_text, word_diff

    old = "" if change.op == "add" else as_text(change.old)
    new = "" if change.op == "remove" else as_text(change.new)
    if old == new or old.replace("\r\n", "\n") == new.replace("\r\n", "\n"):
        old, new = (repr(value) for value in (change.old, change.new))  # Nothing else would show.
    parts = list(word_diff(old, new))
    body = "".join(
        _context(text, index > 0, index < len(parts) - 1) if sign == " " else _marked(sign, text)
        for index, (sign, text) in enumerate(parts)
    )
    return f"{styled(change.path, bold=True)}\n{textwrap.indent(body, '  ')}\n"


def group(group: Json) -> str:
    title = "duplicates" if group["kind"] == "duplicate" else "versions"
    lines = [f"{styled(one_line(group['name']), bold=True)}: {title}"]
    lines.append(f"  {styled('keep', fg='green')} {printable(group['keep'])}")
    for other in group["others"]:
        notes = other["differences"][:_MOST_DIFFERENCES]
        if more := len(other["differences"]) - len(notes):
            notes.append(f"and {more} more")
        said = styled("; ".join(notes) or "the same", dim=True)
        lines.append(f"       {printable(other['path'])}  {said}")
    return "\n".join(lines)


def _marked(sign: str, text: str) -> str:
    colour, brackets = _SIGNS[sign]
    if not has_colour():
        return printable(brackets.format(text))
    return styled(text, fg=colour, reverse=text.isspace(), strikethrough=sign == "-")


def _context(text: str, after_change: bool, before_change: bool) -> str:
    if len(text) > _CONTEXT * (after_change + before_change) + 3:
        text = f"{text[:_CONTEXT] * after_change} … {text[-_CONTEXT:] * before_change}".strip(" ")
    return printable(text)
