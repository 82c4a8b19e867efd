"""MVU's commands, on closed and on open data, and its initial values."""

from contextlib import suppress

from tavkit.base import jsonio
from tavkit.base.errors import TavError, ignore
from tavkit.templates.mvu import initial
from tavkit.templates.mvu.commands import commands
from tavkit.templates.mvu.update import update

SEEDS = [
    b"_.set('a', 1, 2 * (3 + max(1, 2)));//why\n_.add(\"d\", 1e3); _.add('p', -0.5);",
    b"_.insert('l', 0, {x: [1, 'b',], y: null}); _.assign('o', 'k', `v`); _.remove('l', 'x');",
    b'<JSONPatch>```json\n[{"op":"add","path":"/l/-","value":1},{op:"move",from:"/l/0",to:"/o/z"},'
    b'{"op":"delta","path":"/a","value":2},{"op":"remove","path":"/o/b"}]\n```</JSONPatch>',
    b"<initvar>\n```yaml\na: {$meta: {extensible: true, template: [1]},"
    b" b: [$__META_EXTENSIBLE__$]}\n```</initvar>",
]
DATA = """
a: 1
d: 2025-01-01
p: [5, a pair]
n: null
l: [x, y, {z: 1}, $__META_EXTENSIBLE__$]
o: {$meta: {extensible: true, required: [a], template: {t: 1}}, a: 1, b: 2}
"""
_START = {}
initial.load(_START, "book", initial.values(DATA))


def run(data: bytes) -> None:
    text = data.decode("utf-8", "replace")
    found = list(commands(text))
    for validate in (None, lambda data: data):
        variables = jsonio.loads(jsonio.dumps(_START))
        update(variables, found, ignore, validate)
        assert isinstance(variables["stat_data"], dict)
        # What is stored must read back.
        assert jsonio.loads(jsonio.dumps(variables)).keys() == variables.keys()
    with suppress(TavError):
        initial.load({}, "book", initial.values(text))
