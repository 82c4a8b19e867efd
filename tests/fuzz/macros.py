"""The macro parser and engine on any text. Bytes after a first 0x1E are the card's description."""

from contextlib import suppress

from tavkit.base import jsonio
from tavkit.base.errors import TavError, ignore
from tavkit.config import Config
from tavkit.macros.engine import Macros, is_plain
from tavkit.workflows.scenes import make_scene

SEEDS = [
    b"Hello, {{user}}. I am <BOT>, and \\{\\{this\\}\\} stays.",
    b"{{if !.list}}\n  a\n{{else}}\n  {{#if description}} b {{/if}}\n{{/if}}\n{{trim}}\n",
    b"{{.n += 2.5}}{{.n++}}{{$g ??= {{char}}}}{{.n >= 1e3}}{{.text || 0x10}}{{.n -= -1}}",
    b"{{setvar::a::[1]}}{{addvar::a::x}}{{getvar a}}{{hasvar:a}}{{deletevar::a}}{{decvar::n}}",
    b"{{setvarkey::map::2::x}}{{getvarkey::list::length}}{{getglobalvarindex::g::0}}",
    b"{{setglobalvar g}}\n\tblock\n{{/setglobalvar}}{{// note}}{{//}}hidden{{///}}",
    b"{{random::a::b}}{{pick:a,b\\,c}}{{roll::2d6+1}}{{roll 20}}{{reverse::\xf0\x9f\x98\x80a}}",
    b"{{time::UTC+2}}{{time_UTC-3}}{{datetimeformat::dddd [the] Do, LLLL gggg ww SSS}}",
    b"{{timeDiff::2025-01-01 24:00::March 3, 2024 10:00 +01:00}}{{idleDuration}}",
    b"{{space::3}}{{newline}}{{greeting::1}}{{mesExamples}}{{lastMessage}}{{outlet::a}}",
    b"{{description}}{{original}}\x1e{{char}} counts {{incvar::n}}.",
    b"{{{user}}} {{user {{.a = {{b}} {{/if}} {{ }} }}",
    b"{{$g??{{.n --1}}",
]

_SCENE = {
    "chat": [
        {"name": "Sam", "is_user": True, "mes": "Hello.", "send_date": "2024-12-31T09:00:00Z"},
        {"name": "Mira", "mes": "Come in.", "swipes": ["Come in."], "swipe_id": 0},
    ],
    "variables": {"local": {"n": 1, "text": "x", "list": [1], "map": '{"a": null}'}},
    "now": "2025-01-01T12:00:00Z",
    "seed": 0,
    "tokenizer": "cl100k",
}


def run(data: bytes) -> None:
    text, _, description = data.decode(errors="replace").partition("\x1e")
    card = {"name": "Mira", "description": description, "mes_example": "<START>\nHi."}
    scene = make_scene(_SCENE | {"card": card}, Config(), ignore)
    with suppress(TavError):
        macros, before = Macros(scene), jsonio.dumps(scene.variables)
        usage, result = macros.usage(text), macros.expand(text)
        assert result == text or not is_plain(text)
        # Regex scripts are batched, and prompts cached, on the strength of this promise.
        assert usage.written or usage.varies or jsonio.dumps(scene.variables) == before
        jsonio.dumps([result, scene.variables])
