"""Seeded templates give what stock ejs gives. An editable install fetches that."""

import json
import random

import pytest
import quickjs

from running import ROOT
from tavkit.base.errors import TavError
from template_scenes import render

TEXTS = [
    "a",
    " ",
    "\t ",
    "\n",
    "\r\n",
    "\n\n",
    "é灯😀",
    '"',
    "'",
    "\\",
    "`${x}`",
    "-",
    "_",
    "<",
    ">",
]
TEXTS += ["% ", "<b>&", "\u2028", "// ", "<%% x %>", " %%> ", " %> ", "<%%= y -%>\n", "\0"]
VALUES = ["1", "0", "''", "null", "undefined", "false", "'<&>'", "[1, [2]]", "({})", "n", "++n"]
VALUES += [
    "await 3",
    "`${n}\n`",
    "n;",
    "n // note",
    "1, 2",
    "/[/]/.source",
    "'a'\n  + n",
    "0.1 + 0.2",
]
STATEMENTS = [
    "n += 2",
    "var v = n // note",
    "\n  var w = 1;\n  if (w) n++;\n  for (let i = 0; i < 2; i++) n++\n",
    "\ndo {\n n++;\n}\nwhile (n % 3)\n",
    "\nn = `;\nconst kept = 1`.length;\nwhile (n > 9) n--\n",
    "n = `${`{\nif (x)`}`.length",
    "\nif (n > 1) // note;\n  for (const i of [1]) n = 0\n",
    "n = 'define(a)'.length /* {\nlet x */",
    "await null",
]
BLOCKS = [
    ["if (n % 2) {", "}"],
    ["if (n > 3) {", "} else if (n) {", "} else {", "}"],
    ["for (const item of [1, 2]) {", "}"],
    ["for await (const item of [1]) {", "}"],
    ["try { if (n % 2) throw 1", "} catch {", "}"],
    ["await (async () => {", "})()"],
]


def generated(rng, depth=0):
    def tag(opening, code):
        return f"{opening} {code} {rng.choice(['%>', '%>', '-%>', '_%>'])}"

    def code(text):
        return tag(rng.choice(["<%", "<%_"]), text)

    def block():
        *starts, end = rng.choice(BLOCKS)
        return "".join(code(start) + generated(rng, depth + 1) for start in starts) + code(end)

    makers = [
        *[lambda: rng.choice(TEXTS)] * 5,
        lambda: tag(rng.choice(["<%=", "<%-"]), rng.choice(VALUES)),
        lambda: tag("<%#", "a note\nit's"),
        lambda: code(rng.choice(STATEMENTS)),
        *[block] * (depth < 3),
    ]
    return "".join(rng.choice(makers)() for _ in range(rng.randint(1, 9)))


@pytest.fixture(scope="module")
def stock():
    context = quickjs.Context()
    context.eval("var window = globalThis;" + (ROOT / "node_modules/ejs/ejs.js").read_text())

    def run(template):
        # In a prompt `<%=` does not escape.
        context.eval(f"""(async () => ejs.render({json.dumps(template)}, {{}},
            {{async: true, escape: (value) => value}}))()
            .then((text) => result = JSON.stringify(text), () => result = 'null')""")
        while context.execute_pending_job():
            pass
        return json.loads(context.get("result"))

    return run


def ours(template):
    try:
        return render(template)
    except TavError:
        return None


@pytest.mark.parametrize("seed", range(4))
def test_generated_templates_agree(stock, seed):
    rng = random.Random(seed)
    templates = ["<% let n = 0 %>" + generated(rng) for _ in range(100)]
    expected = list(map(stock, templates))
    assert sum(text is not None for text in expected) > 90
    for template, text in zip(templates, expected, strict=True):
        assert ours(template) == text, template


@pytest.mark.parametrize(
    "template",
    ["<% a", "<%= 1 <% 2 %>", "<% if (1) { %>", "<% } %>", "<%= nothing %>", "<%= 1 + %>"],
)
def test_both_refuse(stock, template):
    assert stock(template) is ours(template) is None
