import json
import sys

import pytest

import card_making as make
from card_making import book, card, cards_in, entry, members_of
from tavkit.base import patching
from tavkit.base.errors import TavError
from tavkit.cards.fields import V2
from tavkit.workflows.drafts import merged


@pytest.mark.parametrize(
    ("assignment", "key", "wanted"),
    [
        ("text=1.10", "text", "1.10"),
        ('text="a\\nb"', "text", "a\nb"),
        ("text+= b=c", "text", "a b=c"),
        ("number=2", "number", 2),
        ("list+=7", "list", ["x", "7"]),
        ('list+=["y"]', "list", ["x", "y"]),
        ("list[0]=y", "list", ["y"]),
        ("/list/-=y", "list", ["x", "y"]),
        ("new.deep=true", "new", {"deep": True}),
        ("/a.b~1c=", "a.b/c", ""),
    ],
)
def test_assignments(assignment, key, wanted):
    assert (
        patching.patched({"text": "a", "number": 1, "list": ["x"]}, [], [assignment])[key] == wanted
    )


@pytest.mark.parametrize("assignment", ["text", "=1", "list.3=x", "text.a=1", "number+=1"])
def test_bad_assignments(assignment):
    with pytest.raises(TavError):
        patching.patched({"text": "a", "number": 1, "list": ["x"]}, [], [assignment])


def test_a_diff_is_a_patch_that_leads_to_the_other_card(tav):
    tav.write("a.png", make.png_card(card(character_book=book(entry("a"), entry("b")))))
    new = card(name="New", character_book=book(entry("z"), entry("a"), entry("b")))
    done = tav.run("card", "diff", "a.png", tav.write("b.json", new))
    assert (done.returncode, json.loads(done.stdout)) == (
        1,
        [
            {"op": "replace", "path": "/data/name", "value": "New"},
            {"op": "add", "path": "/data/character_book/entries/0", "value": entry("z")},
        ],
    )
    assert (
        tav("card", "patch", "a.png", "--patch", "-", stdin=done.stdout)[0]["data"] == new["data"]
    )


def test_containers_make_no_difference_and_pictures_do(tav):
    tav("card", "export", tav.write("a.charx", make.rich_charx()), "-o", "a.png")
    assert tav("card", "diff", "a.charx", "a.png") == [[]]
    tav("card", "export", "a.png", "-o", "b.png", "--avatar", tav.write("face", make.image(8)))
    done = tav.run("card", "diff", "a.png", "b.png")
    assert (done.returncode, done.stderr) == (1, b"tav: b.png: has another portrait\n")


def test_a_terminal_gets_a_word_diff(tav):
    tav.write("a.json", card(first_mes="Mind the steps, 你好。"))
    tav.write("b.json", card(first_mes="Mind the \x1bgap, 你早。"))
    shown = tav.on_terminal("card", "diff", "a.json", "b.json", env={"NO_COLOR": "1"})
    assert shown == "/data/first_mes\n  Mind the [-steps-]{+\\u001bgap+}, 你[-好-]{+早+}。\n"


def test_in_place_keeps_every_container(tav):
    preview = make.image(kind="JPEG")
    v2 = card() | {"spec": "chara_card_v2", "spec_version": "2.0", "name": "Mira"}
    del v2["data"]["group_only_greetings"]
    sources = {
        "a.png": make.png(make.text("chara", v2)),
        "b.charx": preview + make.rich_charx(),
        "c.webp": make.webp('{"name": "Mira"}'),
        "d.json": '{\r\n    "char_name": "Mira",\r\n    "x": [\r\n        1\r\n    ]\r\n}\r\n',
        "e.yaml": "# mine\nname: Mira  # short\ngreeting: Hi\n",
    }
    paths = {name: tav.write(f"lib/{name}", content) for name, content in sources.items()}
    rows = tav("card", "patch", "lib", "--set", "name=Vera", "--in-place")
    assert [row["changed"] for row in rows] == [["/data/name"]] * 5
    assert {row["data"]["name"] for row in tav("card", "import", "lib")} == {"Vera"}
    now = {name: path.read_bytes() for name, path in paths.items()}
    assert cards_in(now["a.png"]) == {
        "chara": json.loads(json.dumps(v2).replace('"Mira"', '"Vera"'))
    }
    assert now["b.charx"].startswith(preview)
    assert members_of(now["b.charx"][len(preview) :])["a/joy.png"] == make.image(2)
    assert make.pixels(now["c.webp"]) == make.pixels(sources["c.webp"])
    for name in ("d.json", "e.yaml"):
        assert now[name].decode() == sources[name].replace("Mira", "Vera")


def test_a_flat_card_that_outgrows_its_dialect_becomes_v3(tav):
    path = tav.write("a.json", {"name": "Mira"})
    done = tav.run("card", "patch", path, "--set", "system_prompt=Be brief", "--in-place")
    assert b"V3" in done.stderr
    assert json.loads(path.read_bytes())["data"]["system_prompt"] == "Be brief"


@pytest.mark.parametrize(
    "options",
    [
        ["--set", "name=Vera", "--dry-run"],
        ["--set", "name=Mira"],
        ["--set", "name=Vera", "--set", "extensions=3"],
        ["--set", "/data=null"],
        ["--patch", "-"],
    ],
)
def test_a_dry_idle_or_failed_patch_leaves_the_file_alone(tav, options):
    path = tav.write("a.png", make.png_card())
    failing = [{"op": "remove", "path": "/data/tags"}, {"op": "test", "path": "/spec", "value": 1}]
    tav.run("card", "patch", path, "--in-place", *options, stdin=failing)
    assert path.read_bytes() == make.png_card()


def test_eight_patches_at_once_all_land(tav):
    path = tav.write("a.png", make.png_card())
    jobs = [
        tav.start("card", "patch", path, "--set", f"tags+=t{n}", "--in-place") for n in range(8)
    ]
    for job in jobs:
        job.communicate()
    assert sorted(cards_in(path.read_bytes())["ccv3"]["data"]["tags"]) == [
        f"t{n}" for n in range(8)
    ]


def editor(tav, old="", new="", then=""):
    """The environment for an editor that replaces some text, and then runs more Python."""
    script = (
        "import os, pathlib, sys\npath = pathlib.Path(sys.argv[1])\n"
        f"path.write_text(path.read_text().replace({old!r}, {new!r}, 1))\n{then}"
    )
    return {"VISUAL": f"{sys.executable} {tav.write('editor.py', script)}"}


def data_of(path):
    return cards_in(path.read_bytes())["ccv3"]["data"]


def test_an_edit_is_saved_and_leaves_no_draft(tav):
    path = tav.write("a.png", make.png_card())
    tav("card", "edit", path, env=editor(tav, "name: Mira", "name: No"))
    assert data_of(path) == card(name="No")["data"]
    assert not list(tav.home.rglob("*.yaml"))


def test_an_invalid_edit_is_offered_again(tav):
    path = tav.write("a.png", make.png_card())
    said = tav.fails("card", "edit", path, env=editor(tav, "name: Mira", "name: [Vera"))
    assert "invalid YAML" in said and "draft is kept" in said
    assert path.read_bytes() == make.png_card()
    tav("card", "edit", path, env=editor(tav, "[Vera", "Vera"))
    assert data_of(path)["name"] == "Vera"


@pytest.mark.parametrize("end", ["sys.exit(1)", "os.kill(int(pathlib.Path('pid').read_text()), 9)"])
@pytest.mark.parametrize(("options", "name"), [([], "Vera"), (["--discard-draft"], "Mira")])
def test_an_interrupted_edit_is_offered_again(tav, end, options, name):
    path = tav.write("a.png", make.png_card())
    env = editor(tav, "name: Mira", "name: Vera", f"sys.stdin.read(); {end}")
    with tav.start("card", "edit", path, env=env) as process:
        tav.write("pid", str(process.pid))
        process.communicate()
    assert process.returncode in (2, -9) and data_of(path)["name"] == "Mira"
    tav("card", "edit", path, *options, env=editor(tav))
    assert data_of(path)["name"] == name


def test_a_file_changed_meanwhile_is_not_overwritten_and_is_merged_next_time(tav):
    path = tav.write("a.png", make.png_card())
    tav.write("theirs.png", make.png_card(card(creator="Them")))
    env = editor(tav, "name: Mira", "name: Vera", "os.replace('theirs.png', 'a.png')")
    assert "changed meanwhile" in tav.fails("card", "edit", path, env=env)
    assert data_of(path) == card(creator="Them")["data"]
    tav("card", "edit", path, env=editor(tav))
    assert data_of(path) == card(name="Vera", creator="Them")["data"]


@pytest.mark.parametrize(
    ("ours", "theirs", "wanted"),
    [
        ("A\nb\nc\n", "a\nB\nc\nd\n", "A\nB\nc\nd\n"),
        ("a\nc\n", "a\nc\n", "a\nc\n"),
        (
            "a\n1\nc\n",
            "a\n2\nc\n",
            "a\n<<<<<<< your draft\n1\n=======\n2\n>>>>>>> changed meanwhile\nc\n",
        ),
    ],
)
def test_merging(ours, theirs, wanted):
    assert merged("a\nb\nc\n", ours, theirs) == wanted


def test_a_v2_card_keeps_the_v3_defaults_that_it_had_and_gains_none(tav):
    with_them = card(character_book=make.book(make.entry())) | V2
    without = json.loads(tav.run("card", "export", "--spec", "v2", stdin=with_them).stdout)
    assert without != with_them
    for document in (with_them, without):
        path = tav.write("a.json", document)
        tav("card", "patch", path, "--set", "name=Vera", "--in-place")
        document["data"]["name"] = "Vera"
        assert json.loads(path.read_bytes()) == document


def test_a_converted_portrait_is_the_same_portrait(tav):
    tav("card", "export", tav.write("a.webp", make.webp('{"name": "Mira"}')), "-o", "a.png")
    assert tav("card", "diff", "a.webp", "a.png") == [[]]


def test_set_takes_text_as_it_is_typed_and_names_an_unknown_field(tav):
    sets = ("nickname=1.10", "tags+=007", "tags+=1e3", "descripton=x", "extensions.x=1.10")
    done = tav.run("card", "patch", *(f"--set={text}" for text in sets), stdin=card())
    wanted = card(nickname="1.10", tags=["007", "1e3"], descripton="x", extensions={"x": 1.1})
    assert json.loads(done.stdout)["data"] == wanted["data"]
    assert done.stderr.count(b"\n") == 1 and b"/data/descripton" in done.stderr


def test_a_change_may_not_bring_a_value_of_the_wrong_type(tav):
    data = make.png_card(card(character_book=book(entry(insertion_order="5"))))
    path = tav.write("a.png", data)
    change = ("card", "patch", path, "--in-place", "--set")
    fault = "/entries/0/enabled: must be true or false"
    assert fault in tav.fails(*change, "character_book.entries.0.enabled=False")
    assert fault in tav.fails("card", "edit", path, env=editor(tav, "enabled: true", "enabled: no"))
    assert path.read_bytes() == data
    assert tav(*change, "name=Vera")[0]["changed"] == ["/data/name"]


def test_a_slip_in_an_address_costs_no_picture(tav):
    path = tav.write("a.charx", make.rich_charx())
    tav("card", "patch", path, "--set", "assets.1.uri=embeded://a/jyo.png", "--in-place")
    assert members_of(path.read_bytes())["a/joy.png"] == make.image(2)
