"""Regex scripts in batches, and `tav regex`."""

import pytest

from lore_scenes import scene, script
from running import parse_lines
from tavkit.macros.engine import Macros
from tavkit.scripts.runner import AI_OUTPUT, Scripts


@pytest.mark.parametrize(
    "scripts",
    [
        [script("/a/g", "b"), script("/b+/", "[$0]", maxDepth=1)],
        [script("/a/g", "{{incvar::n}}"), script("/b/", "{{.n}}")],
        [script("/b/", "{{.k=c}}"), script("/{{.k??a}}/g", "-", substituteRegex=1)],
        [script("/.+/", "$0", trimStrings=["{{incvar::n}}"]), script("/c/", "{{roll::99}}")],
    ],
)
def test_a_batch_gives_what_one_text_after_another_gives(scripts):
    texts = ["a1c", "ba2", "", "ca3", "{{incvar::n}}b"]
    together, in_turn = (Scripts(Macros(scene({"scripts": scripts, "seed": 1}))) for _ in range(2))
    wanted = [in_turn.apply(text, AI_OUTPUT, depth=at) for at, text in enumerate(texts)]
    assert wanted != texts
    assert together.apply_all((text, AI_OUTPUT, at) for at, text in enumerate(texts)) == wanted


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ((), "xse"),
        (("--edit",), "xe"),
        (("--prompt",), "xp"),
        (("--prompt", "--depth", 0), "x"),
        (("--display",), "xd"),
        (("--placement", "input"), "xi"),
    ],
)
def test_options_choose_the_scripts(tav, options, text):
    flags = {
        "s": {},
        "e": {"runOnEdit": True},
        "p": {"promptOnly": True, "minDepth": 1},
        "d": {"markdownOnly": True},
        "i": {"placement": [1]},
    }
    tav.write("s.json", [script("/$/", mark, **fields) for mark, fields in flags.items()])
    assert tav("regex", "apply", "--script", "s.json", *options, stdin="x") == [{"text": text}]


@pytest.mark.parametrize(
    ("runaway", "text"),
    [(script("/(a+)+$/", ""), "a" * 50 + "!"), (script("/()/g", "$3" * 99), "a" * 9_999)],
    ids=["matching", "replacing"],
)
def test_a_runaway_is_stopped_by_name(tav, runaway, text):
    tav.write("s.json", [script("/b/", ""), runaway | {"scriptName": "Trap"}])
    message = tav.fails("regex", "apply", "--script", "s.json", stdin=text)
    assert message.startswith('tav: regex script "Trap": was stopped')


def test_an_invalid_pattern_is_a_warning_and_the_rest_run(tav):
    tav.write("s.json", [script("/(a/", "", scriptName="Open"), script("/a/", "b")])
    done = tav.run("regex", "apply", "--script", "s.json", "--text", "a")
    assert (done.returncode, parse_lines(done.stdout)) == (0, [{"text": "b"}])
    assert done.stderr.startswith(b'tav: warning: regex script "Open": never runs')


def test_import_reads_files_cards_and_presets(tav):
    def holding(name):
        return {"extensions": {"regex_scripts": [script("/a/", "b", scriptName=name)]}}

    tav.write("s.json", script("/a/", "b", scriptName="file", promptOnly=True))
    tav.write("card.json", {"spec": "chara_card_v2", "data": {"name": "Mira"} | holding("card")})
    tav.write("preset.json", {"prompts": []} | holding("preset"))
    rows = tav("regex", "import", "s.json", "card.json", "preset.json")
    assert [row["scriptName"] for row in rows] == ["file", "card", "preset"]
    shown = tav.on_terminal("regex", "import", "s.json", env={"NO_COLOR": "1"})
    assert shown == "file (output; for prompts)\n  find  /a/\n  put   b\n"
