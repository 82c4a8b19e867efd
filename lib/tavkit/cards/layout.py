"""A text file that is rewritten keeps its looks, so that a diff shows only what changed."""

import re
from contextlib import suppress

from tavkit.base import jsonio
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.base.text import decode


def json_like(old: bytes, document: Json) -> bytes:
    """JSON with the indentation and line ends of `old`."""
    found = re.search(r"(\r?\n)([ \t]*)\S", decode(old).strip())
    if not found:
        return jsonio.dumps(document) + b"\n"
    newline, unit = (part.encode() for part in found.groups())
    fresh = jsonio.dumps(document, indent=True) + b"\n"
    return re.sub(rb"\n( *)", lambda line: newline + unit * (len(line[1]) // 2), fresh)


def yaml_like(old: bytes, document: Json, report: Report) -> bytes:
    """YAML with the comments of `old`, if it has any."""
    from tavkit.base import yamlio
    from tavkit.prefs import splice

    fresh = yamlio.dumps(document)
    if "#" not in (text := decode(old)) or text == yamlio.dumps(yamlio.loads(text)):
        return fresh.encode()
    with suppress(TavError, UnicodeError):
        if yamlio.loads(spliced := splice.rewrite(text, document)) == document:
            return spliced.encode()
    report(Finding("not-held", "the YAML was written afresh, without any comments that it had"))
    return fresh.encode()
