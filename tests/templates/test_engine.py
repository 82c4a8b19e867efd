"""The JavaScript engine: batches in this process, and users' code in a child."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tavkit.base import javascript as js
from tavkit.base.errors import TavError
from tavkit.engines.js import Engine, shared_engine
from tavkit.scripts.regexes import Regex, errors, search
from values import json_values

PROGRAM = str(Path(__file__).with_name("sandbox_program.js"))
ENGINE = shared_engine()


def opened(host=None, engine=ENGINE):
    return closing(engine.sandbox([PROGRAM], host or (lambda: None), "line {}".format))


def run(source, host=None, engine=ENGINE):
    with opened(host, engine) as sandbox:
        return sandbox.call("run", source)


def test_search_gives_python_offsets_and_keeps_odd_characters():
    regexes = [Regex("b.", "gi", ""), Regex("(", "", ""), Regex(r"\ud83d", "", "")]
    assert search(ENGINE, regexes, ["😀aB\0"]) == [(2, "B\0"), None, (0, "\ud83d")]
    pairs = [(0, 1), (0, 0), (0, 1)]
    assert search(ENGINE, regexes, ["no", "bx"], pairs) == [(0, "bx"), None, (0, "bx")]


def test_errors_names_the_invalid_regexes_only():
    found = errors(ENGINE, [Regex("(", "", ""), Regex("(?<=a)b", "u", ""), Regex("a", "gg", "")])
    assert [bool(error) for error in found] == [True, False, True]


def test_a_runaway_regex_is_named_and_the_engine_goes_on():
    regexes = [Regex("a", "", "entry 1"), Regex("(a+)+$", "", "entry 2")]
    with pytest.raises(TavError, match=r"^entry 2: was stopped"):
        search(ENGINE, regexes, ["a" * 60 + "b"])
    assert search(ENGINE, regexes, ["a"]) == [(0, "a"), (0, "a")]


def test_many_slow_regexes_are_stopped_like_one():
    regexes = [Regex("(a+)+$", "", "slow")] * 10_000
    with pytest.raises(TavError, match=r"^slow: was stopped"):
        search(ENGINE, regexes, ["a" * 23 + "b"])


def test_threads_can_share_the_engine():
    def offset(size):
        return search(ENGINE, [Regex("b", "", "")], ["a" * size + "b"])[0][0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(offset, range(200))) == list(range(200))


def test_a_sandbox_keeps_its_globals_and_the_next_has_none():
    with opened() as sandbox:
        sandbox.call("run", "globalThis.kept = '\\0\\ud800é'")
        assert sandbox.call("run", "return await kept") == "\0\ud800é"
    assert run("return typeof kept") == "undefined"


def test_the_host_answers_at_once():
    assert run("return [host(1), host('é\\0')]", lambda value: 2 * value) == [2, "é\0é\0"]


def test_a_sandbox_has_no_way_out():
    names = ["std", "os", "require", "process", "fetch", "setTimeout", "scriptArgs"]
    names += ["ask", "bundle", "host", "library", "calls", "Atomics"]
    assert run(f"return {names}.filter(name => name in globalThis)") == []
    with pytest.raises(TavError, match="could not load module"):
        run("await import('os')")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("for (;;) try { for (;;); } catch {}", "line 3: was stopped"),
        ("for (;;) await 1", "line 3: was stopped"),
        ("for (;;) host()", "line 3: was stopped"),
        ("/(a+)+$/.test('a'.repeat(99) + 'b')", "line 3: was stopped"),
        ("Array.prototype.indexOf.call({length: 2 ** 53}, 1)", "line 3: was stopped"),
        ("const a = []; for (;;) a.push(new Uint8Array(1e8))", "line 3: needs more than"),
        ("const a = []; for (;;) a.push([1, 2, 3].fill({}))", "line 3: (needs more|was stopped)"),
        ("(function f() { f() })()", "line 3: RangeError"),
        ("await new Promise(() => {})", "line 3: waits for a promise"),
        ("return 'x'.repeat(7e7)", "gives more than"),
        ("throw new Error('no')", "line 3: Error: no"),
        ("throw Object.create(null)", "line 3: an error that cannot be shown"),
        ("const a = []; a.push(a); return a", "line 3: TypeError"),
        ("let a = []; for (let n = 0; n < 300; n++) a = [a]; return a", "nested more than"),
        ("__position = {}; throw 1", "line 0: 1"),
    ],
)
def test_bad_code_ends_in_one_error_and_harms_nothing(source, message, monkeypatch):
    if "was stopped" in message:
        monkeypatch.setattr("tavkit.base.limits.SANDBOX_SECONDS", 0.3)
    monkeypatch.setattr("tavkit.base.limits.JS_MEMORY_BYTES", 2**28)
    engine = Engine()
    with pytest.raises(TavError, match=message):
        run(source, engine=engine)
    assert run("return 1", engine=engine) == 1


def test_the_line_is_known_even_if_time_is_up_during_garbage_collection(monkeypatch):
    monkeypatch.setattr("tavkit.base.limits.SANDBOX_SECONDS", 0.1)
    for _ in range(12):  # About one stop in four comes at such a moment.
        with pytest.raises(TavError, match="line 3: was stopped"):
            run("const a = []; for (;;) a.push([{}])", engine=Engine())


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | json_values, max_size=20))
def test_values_print_as_in_javascript(values):
    parsed = f"JSON.parse({json.dumps(json.dumps(values))})"
    theirs = run(f"return {parsed}.map(v => [JSON.stringify(v), String(Number(v)), !!v])")
    assert [[js.stringify(v), js.string(js.number(v)), js.truthy(v)] for v in values] == theirs


@given(st.lists(st.text("01.eE+-xXbo_ \n\x1c\ufeff٣fInity😀", max_size=6), max_size=40))
def test_texts_are_read_as_in_javascript(texts):
    theirs = run(f"return {json.dumps(texts)}.map(t => [String(Number(t)), t.trim(), t.length])")
    assert [[js.string(js.number(t)), js.trim(t), js.length(t)] for t in texts] == theirs
