import base64
import json
import zlib

import pytest

import card_making as make
from card_making import asset, book, card, cards_in, chunk, chunks_of, entry, members_of


def exported(tav, source, name, *options):
    """The bytes that are written, and the messages."""
    done = tav.run("card", "export", source, "-o", name, *options)
    assert done.returncode == 0, done.stderr
    return (tav.cwd / name).read_bytes(), done.stderr.decode()


def idat(data):
    return [body for kind, body in chunks_of(data) if kind == b"IDAT"]


def test_an_edit_in_a_pipe_keeps_the_pixels_and_leaves_nothing_stale(tav):
    stale = chunk(b"zTXt", b"CCV3\0\0" + zlib.compress(make.encoded(card(name="Stale"))))
    title = chunk(b"tEXt", b"Title\0Mine")
    source = make.png(make.text("ccv3", card() | {"name": "Mira"}), stale, title)
    [record] = tav("card", "import", tav.write("in.png", source))
    record["data"]["name"] = "Edited"
    done = tav.run("card", "export", "-o", "out.png", stdin=record)
    assert (done.returncode, done.stderr) == (0, b"")
    written = (tav.cwd / "out.png").read_bytes()
    wanted = card(name="Edited") | {"name": "Edited"}
    older = wanted | {"spec": "chara_card_v2", "spec_version": "2.0"}
    assert cards_in(written) == {"ccv3": wanted, "chara": older}
    assert idat(written) == idat(source)
    assert title in written and b"zTXt" not in written


@pytest.mark.parametrize("between", ["x.charx", "x.png"])
def test_assets_and_unknown_members_survive(tav, between):
    exported(tav, tav.write("in.charx", make.rich_charx()), between)
    members = members_of(exported(tav, between, "out.charx")[0])
    assets = json.loads(members.pop("card.json"))["data"]["assets"]
    held = {row["name"]: members.pop(row["uri"].removeprefix("embeded://")) for row in assets}
    assert held == {"main": make.image(1), "joy": make.image(2)}
    assert members == {"module.risum": b"\x6f\0scripts"}


def test_json_holds_assets_inline_and_lists_the_rest(tav):
    data, said = exported(tav, tav.write("in.charx", make.rich_charx()), "x.json")
    uri = json.loads(data)["data"]["assets"][1]["uri"]
    assert uri == "data:image/png;base64," + base64.b64encode(make.image(2)).decode()
    assert "JSON cannot hold module.risum" in said
    assert idat(exported(tav, "x.json", "x.png")[0]) == idat(make.image(1))
    assert make.image(2) in members_of(exported(tav, "x.json", "x.charx")[0]).values()


def test_risu_asset_chunks_become_named_members(tav):
    assets = [asset("main", "ccdefault:", "icon"), asset("joy", "__asset:1")]
    sprite = chunk(b"tEXt", b"chara-ext-asset_1\0" + base64.encodebytes(make.image(2)))
    tav.write("in.png", make.png(sprite, make.text("ccv3", card(assets=assets))))
    members = members_of(exported(tav, "in.png", "out.charx")[0])
    assert members["assets/emotion/image/joy.png"] == make.image(2)
    assert members["assets/icon/image/main.png"] == make.image()


def test_an_icon_that_is_not_a_png_is_shown_converted_and_kept_as_it_is(tav):
    icon = make.image(5, "WEBP", lossless=True)
    document = card(assets=[asset("main", "embeded://灯.webp", "icon", "webp")])
    tav.write("in.charx", make.archive({"card.json": document, "灯.webp": icon}))
    assert make.pixels(exported(tav, "in.charx", "x.png")[0]) == make.pixels(icon)
    assert list(members_of(exported(tav, "x.png", "out.charx")[0]).values())[1:] == [icon]


def test_older_specs_list_what_they_cannot_hold(tav):
    tav.write(
        "in.charx", make.rich_charx(nickname="Mi", character_book=book(entry()), creator="Me")
    )
    data, said = exported(tav, "in.charx", "v2.png", "--spec", "v2")
    [document] = cards_in(data).values()
    assert document["spec"] == "chara_card_v2" and "nickname" not in document["data"]
    assert idat(data) == idat(make.image(1))
    assert all(lost in said for lost in ("/data/nickname", "a/joy.png", "module.risum"))
    data, said = exported(tav, "in.charx", "v1.json", "--spec", "v1")
    assert (json.loads(data)["creator"], "data" in json.loads(data)) == ("Me", False)
    assert "/data/character_book" in said
    assert "a/me.png" in members_of(exported(tav, "in.charx", "v2.charx", "--spec", "v2")[0])
    assert "V1" in tav.fails("card", "export", "in.charx", "-o", "v1.charx", "--spec", "v1")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP", "TIFF", "GIF"])
def test_any_image_can_be_the_avatar(tav, kind):
    tav.write("face", picture := make.image(9, kind))
    data, _ = exported(tav, tav.write("in.charx", make.rich_charx()), "x.png", "--avatar", "face")
    assert make.pixels(data) == make.pixels(picture)
    assert b"a/me.png" not in data and b"a/joy.png" in data


def test_an_avatar_brings_no_card_of_its_own_and_must_be_an_image(tav):
    tav.write("in.json", card())
    tav.write(
        "other.png", make.png(make.text("ccv3", card(name="O")), chunk(b"tEXt", b"risuai\0x"))
    )
    data, _ = exported(tav, "in.json", "x.png", "--avatar", "other.png")
    assert cards_in(data)["ccv3"] == card() and b"risuai" not in data
    said = tav.fails("card", "export", "in.json", "-o", "y.png", "--avatar", "in.json")
    assert said == "tav: in.json: the image cannot be read\n"


def test_a_card_without_a_portrait_gets_a_placeholder(tav):
    data, _ = exported(tav, tav.write("in.json", card()), "x.png")
    assert len(set(make.pixels(data))) > 1 and cards_in(data)["ccv3"] == card()


def test_source_is_followed_only_to_the_card_that_it_came_from(tav):
    [record] = tav("card", "import", tav.write("in.png", make.png_card()))
    private = tav.write("private.png", make.png_card(card(name="Private"), picture=make.image(7)))
    for path in (str(private), "/", "gone.png", "\0", 7):
        forged = record | {"_source": record["_source"] | {"path": path}}
        assert "--no-assets" in tav.fails("card", "export", "-o", "x.png", stdin=forged)
    assert not (tav.cwd / "x.png").exists()
    tav("card", "export", "-o", "x.png", "--no-assets", stdin=forged)
    tav("card", "export", "-o", "y.png", "--avatar", "in.png", stdin=forged)
    assert idat((tav.cwd / "y.png").read_bytes()) == idat(make.image())


def test_an_asset_that_a_filter_removed_is_gone(tav):
    [record] = tav("card", "import", tav.write("in.charx", make.rich_charx()))
    del record["data"]["assets"][1]
    tav("card", "export", "-o", "x.charx", stdin=record)
    assert list(members_of((tav.cwd / "x.charx").read_bytes())) == [
        "card.json",
        "a/me.png",
        "module.risum",
    ]


def test_an_existing_file_needs_force_and_one_file_takes_one_card(tav):
    tav.write("x.json", "mine")
    assert "--force" in tav.fails("card", "export", "-o", "x.json", stdin=card())
    assert "more than one" in tav.fails("card", "export", "-o", "y.json", stdin=[card(), card()])
    assert sorted(path.name for path in tav.cwd.iterdir()) == ["x.json"]
    assert json.loads(tav.run("card", "export", stdin=card()).stdout) == card()


def test_a_folder_keeps_names_apart_and_a_rerun_changes_nothing(tav):
    for name, path in (("A", "a/x.png"), ("B", "b/x.png"), ("C", "b/X.png")):
        tav.write(f"lib/{path}", make.png_card(card(name=name)))
    tav.write("lib/out/x.json", "someone else's")

    def run():
        rows = tav("card", "export", "lib", "--to", "json", "-d", "lib/out")
        return [(row["name"], row["path"], row["status"]) for row in rows]

    placed = [("A", "lib/out/x-2.json"), ("C", "lib/out/X-3.json"), ("B", "lib/out/x-4.json")]
    assert run() == [(*row, "written") for row in placed]
    assert run() == [(*row, "unchanged") for row in placed]
    assert (tav.cwd / "lib/out/x.json").read_text() == "someone else's"
    assert len(list((tav.cwd / "lib/out").iterdir())) == 4


def test_no_name_leaves_the_folder(tav):
    names = ["../../up", "/etc/x", "..", "", "a\\b\0", "CON", "灯" * 300]
    rows = tav("card", "export", "--to", "json", "-d", "out", stdin=[card(name=n) for n in names])
    assert sorted(row["path"] for row in rows) == sorted(
        str(path.relative_to(tav.cwd)) for path in tav.cwd.parent.rglob("*.json")
    )
    assert len(list((tav.cwd / "out").glob("[!.]*.json"))) == len(names)


def test_eight_writers_into_one_folder_lose_no_card(tav):
    paths = [tav.write(f"{n}/same.json", card(name=str(n))) for n in range(8)]
    for process in [tav.start("card", "export", p, "--to", "json", "-d", "out") for p in paths]:
        process.communicate()
    assert sorted(row["data"]["name"] for row in tav("card", "import", "out")) == list("01234567")


def test_force_never_replaces_a_card_that_is_still_to_be_read(tav):
    tav.write("lib/x.json", card(name="Text"))
    tav.write("lib/x.png", make.png_card(card(name="Picture")))
    written = tav("card", "export", "lib", "--to", "png", "-d", "lib", "--force")
    names = {row["path"]: tav("card", "import", row["path"])[0]["data"]["name"] for row in written}
    assert names == {"lib/x-2.png": "Text", "lib/x.png": "Picture"}


def test_a_rerun_in_the_folder_of_its_sources_adds_nothing(tav):
    tav.write("lib/x.json", card())
    tav("card", "export", "lib", "--to", "png", "-d", "lib")
    again = tav("card", "export", "lib", "--to", "png", "-d", "lib")
    assert {(row["path"], row["status"]) for row in again} == {("lib/x.png", "unchanged")}


def test_members_keep_names_that_only_a_file_system_would_mind(tav):
    members = {".meta": b"1", "x_meta/a: b?.json": b"2", "A.txt": b"3", "a.txt": b"4"}
    source = tav.write("a.charx", make.archive({"card.json": card(), "C:/x": b"5"} | members))
    written = members_of(exported(tav, source, "b.charx")[0])
    del written["card.json"]
    assert written == members | {"C_/x": b"5"}


def test_a_v2_png_keeps_the_files_that_risus_extension_names(tav):
    document = card(extensions={"risuai": {"emotions": [["joy", "__asset:1"]]}})
    joy = b"chara-ext-asset_:1\0aGk="
    source = tav.write("a.png", make.png(make.text("chara", document), chunk(b"tEXt", joy)))
    data, said = exported(tav, source, "b.png", "--spec", "v2")
    assert (b"tEXt", joy) in chunks_of(data) and not said


def test_a_portrait_that_is_no_image_is_named(tav):
    document = card(assets=[asset("main", "embeded://me.png", "icon")])
    source = tav.write("a.charx", make.archive({"card.json": document, "me.png": b"text"}))
    said = tav.fails("card", "export", source, "-o", "a.png")
    assert "the portrait: the image cannot be read" in said and "--avatar" in said
