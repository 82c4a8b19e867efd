"""The EJS parser and compiler."""

from tavkit.base.errors import TavError
from tavkit.templates import compiler, syntax

SEEDS = [
    b"<% if (a) { -%>\n<%= a %> <%- b; %>\n  <%_ } _%>  \n<%# note %><%% x %%>",
    b"<%\nconst a = '<% b %>'; // c\nwhile (a) { /[/]/.test(`x${a}`) }\ndefine('f', () => a)\n%>",
    b"<#escape-ejs><% a %><#/escape-ejs> 5 %> 3",
]


def run(data: bytes) -> None:
    text = data.decode("utf-8", "replace")
    assert len(syntax.without_tags(text)) <= len(text)
    try:
        pieces = syntax.parse(text)
    except TavError:
        return
    lines = [piece.line for piece in pieces]
    assert lines == sorted(lines)
    assert all(1 <= line <= text.count("\n") + 1 for line in lines)
    compiler.compiled(pieces, 1)
