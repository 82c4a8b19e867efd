"""Puts the page together. Every text of the card goes through `escape` or `Prose` on its way in."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from string import Template
from typing import Any, NamedTuple

from tavkit.base import jsonio
from tavkit.base.errors import Report
from tavkit.base.jsonio import Json
from tavkit.base.text import well_formed
from tavkit.cards import fields
from tavkit.cards.package import Package
from tavkit.cards.page.network import Network, without_early_connections
from tavkit.cards.page.pictures import Pictures
from tavkit.cards.page.prose import Prose
from tavkit.cards.page.splitting import split
from tavkit.cards.summary import uses

# Forms are allowed for their submit events. The page's policy lets none be sent.
_SANDBOX = "allow-scripts allow-forms"
# The libraries that covers expect to find: the pattern that shows a use of each.
_LIBRARIES = {"lodash": r"(?<![\w$.])_[.(]", "jquery": r"(?<![\w$.])(?:\$|jQuery)(?:\(|\.[a-z])"}
_DEFINITION = {
    "description": "Description",
    "personality": "Personality",
    "scenario": "Scenario",
    "mes_example": "Example dialogue",
    "system_prompt": "System prompt",
    "post_history_instructions": "Post-history instructions",
}


class Greeting(NamedTuple):
    label: str
    message: str  # As the chat would hold it.
    shown: str  # After the display scripts.
    variables: dict[str, Json]  # By the scopes of a frame: chat, global, character, message.


class Page:
    def __init__(self, package: Package, network: Network, report: Report) -> None:
        self._package, self._network = package, network
        self._pictures = Pictures(package, report)
        self._prose = Prose(lambda uri: uri if network.allows(uri) else self._pictures.address(uri))
        self._libraries: set[str] = set()

    def html(
        self,
        greetings: Sequence[Greeting],
        user: str,
        read: Callable[[str], str],
        library: Callable[[str], str],
    ) -> bytes:
        """`read` gives the text of a file of this package, and `library` that of a library."""
        data = self._package.card["data"]
        name = data["name"].strip() or "Unnamed card"
        sections = {
            "greetings": "".join(map(self._greeting, greetings)),
            "notes": _section("Creator's notes", self._message(data["creator_notes"])),
            "definition": _section("Definition", "".join(_definition(data))),
            "lore": _section("Lorebook", "".join(map(_entry, fields.entries(self._package.card)))),
        }
        state = {
            "char": name,
            "user": user,
            "greetings": [{"message": g.message, "variables": g.variables} for g in greetings],
        }
        # A browser keeps the variables for this card alone, and only until the card changes.
        state["id"] = hashlib.sha256(jsonio.dumps(state)).hexdigest()[:16]
        state["libraries"] = {name: library(name) for name in sorted(self._libraries)}
        state["frameScript"] = read("variables.js") + read("frame.js") + read("helper.js")
        page = Template(read("page.html")).substitute(
            sections,
            policy=self._network.policy(),
            name=escape(name),
            hue=self._pictures.hue,
            portrait=self._pictures.portrait,
            byline=_byline(data),
            tags="".join(f"<li>{escape(tag)}</li>" for tag in data["tags"] if tag.strip()),
            facts="".join(_facts(self._package, len(greetings))),
            prose_style=read("prose.css"),
            style=read("page.css"),
            state=_for_script(state),
            script=read("variables.js") + read("page.js"),
        )
        return well_formed(page).encode()

    def markdown(self, text: str) -> str:
        """HTML that is fit for a frame only."""
        return self._prose.render(text, tags=True)

    def _greeting(self, greeting: Greeting) -> str:
        body = self._message(greeting.shown) or '<p class="empty">This greeting is empty.</p>'
        return f'<article class="greeting" aria-label="{escape(greeting.label)}">{body}</article>\n'

    def _message(self, text: str) -> str:
        html = []
        for part in split(self._pictures.without_macros(text)):
            is_framed = part.kind != "markdown"
            body = "".join(
                text if is_html else self._prose.render(text, tags=is_framed)
                for text, is_html in part.pieces
            )
            if part.kind == "mixed":
                body = f'<div class="prose mes_text">{body}</div>'
            body = self._frame(body) if is_framed else f'<div class="prose">{body}</div>'
            if part.title:
                summary = f'<summary><span dir="auto">{escape(part.title)}</span></summary>'
                body = f'<details class="fold">{summary}{body}</details>'
            html.append(body)
        return "".join(html)

    def _frame(self, html: str) -> str:
        """The page's script starts a frame when its greeting is shown."""
        needed = [name for name, mark in _LIBRARIES.items() if re.search(mark, html)]
        self._libraries.update(needed)
        source = escape(without_early_connections(self._pictures.inlined(html)))
        return (
            f'<iframe class="cover" title="HTML from the card" sandbox="{_SANDBOX}" '
            f'data-libraries="{" ".join(needed)}" data-html="{source}"></iframe>'
        )


def _section(title: str, body: str) -> str:
    return f'<section><h2>{title}</h2><div class="panel">{body}</div></section>' if body else ""


def _folded(summary: str, note: str, text: str, *, is_open: bool = False) -> str:
    """A text exactly as the card has it, since that is what a model gets."""
    return (
        f"<details{' open' * is_open}><summary>"
        f'<span dir="auto">{escape(summary)}</span><small>{escape(note)}</small>'
        f'</summary><div class="source" dir="auto">{escape(text.strip())}</div></details>\n'
    )


def _definition(data: Json) -> Iterator[str]:
    for key, title in _DEFINITION.items():
        if data[key].strip():
            size = f"{len(data[key]):,} characters"
            yield _folded(title, size, data[key], is_open=key == "description")


def _entry(entry: Json) -> str:
    trigger = "always" if entry.get("constant") else ", ".join(entry["keys"])
    note = trigger if entry.get("enabled") else "disabled"
    return _folded(fields.entry_label(entry) or "Untitled", note, entry["content"])


def _byline(data: Json) -> str:
    labelled = (("by", data["creator"]), ("version", data["character_version"].lstrip("vV")))
    return escape(" · ".join(f"{label}\xa0{text}" for label, text in labelled if text.strip()))


def _facts(package: Package, greetings: int) -> Iterator[str]:
    facts = {
        "Greetings": greetings,
        "Lore entries": len(fields.entries(package.card)),
        "Assets": len(package.assets),
        "Uses": ", ".join(uses(package)),
    }
    return (f"<dt>{name}</dt><dd>{fact}</dd>" for name, fact in facts.items() if fact)


def _for_script(value: Any) -> str:
    """JSON that cannot end the element that it stands in."""
    return jsonio.dumps(value).decode().replace("<", "\\u003c")
