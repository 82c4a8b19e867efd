import json

import pytest

import card_making as make
from card_making import asset, book, card, entry, members_of

LORE = book(entry("buoy", comment="Red buoy"), entry("gull", content="Two\r\nlines"))


@pytest.fixture
def folder(tav):
    tav.write("mira.charx", make.rich_charx(character_book=LORE, alternate_greetings=["Again?"]))
    tav("card", "unpack", "mira.charx", "lib/mira")
    return tav.cwd / "lib/mira"


def listing(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_the_folder_has_a_file_for_each_text_and_picture(folder):
    files = listing(folder)
    assert sorted(files) == [
        "alternate_greetings/01.md",
        "card.yaml",
        "description.md",
        "files/a/joy.png",
        "files/a/me.png",
        "files/module.risum",
        "first_mes.md",
        "lore/gull.md",
        "lore/red-buoy.md",
    ]
    assert files["lore/gull.md"] == b"Two\nlines\n"


def test_packing_gives_the_same_card_and_bytes_also_after_git_changed_line_ends(tav, folder):
    tav("card", "pack", folder, "-o", "1.charx")
    for path in [*folder.rglob("*.md"), folder / "card.yaml"]:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    tav("card", "pack", folder, "-o", "2.charx")
    first, second, original = ((tav.cwd / f"{n}.charx").read_bytes() for n in (1, 2, "mira"))
    assert first == second
    packed, wanted = members_of(first), members_of(original)
    assert json.loads(packed.pop("card.json")) == json.loads(wanted.pop("card.json"))
    assert packed == wanted


def test_a_folder_is_one_card_in_every_command(tav, folder):
    (folder / "description.md").write_text("Rewritten.\n")
    [record] = tav("card", "import", "lib")
    assert (record["data"]["description"], record["_source"]["container"]) == (
        "Rewritten.",
        "folder",
    )
    assert tav("card", "lint", "lib") == []
    assert tav("card", "show", folder / "card.yaml")[0]["portrait"]
    [row] = tav("card", "export", "--to", "charx", "-d", "out", stdin=record)
    assert make.image(2) in members_of((tav.cwd / row["path"]).read_bytes()).values()
    assert row["path"] == "out/mira.charx"


def test_a_patch_touches_only_its_files_and_keeps_names_and_comments(tav, folder):
    index = folder / "card.yaml"
    (folder / "description.md").rename(folder / "about.md")
    index.write_text("# Mine\n" + index.read_text().replace("description.md", "about.md"))
    before = listing(folder)
    patch = [{"op": "remove", "path": "/data/character_book/entries/0"}]
    tav("card", "patch", folder, "--in-place", "-p", "-", "--set", "description=New", stdin=patch)
    after = listing(folder)
    assert {name for name in before if before[name] != after.get(name)} == {
        "about.md",
        "card.yaml",
        "lore/red-buoy.md",
    }
    assert after["card.yaml"].startswith(b"# Mine\n") and after["about.md"] == b"New\n"
    assert tav("card", "import", folder)[0]["data"]["character_book"] == book(LORE["entries"][1])


def test_unpacking_again_needs_force_and_spares_other_files(tav, folder):
    (folder / "README.md").write_text("Mine")
    tav.write("other.png", make.png_card())
    assert "--force" in tav.fails("card", "unpack", "other.png", folder)
    tav("card", "unpack", "other.png", folder, "--force")
    wanted = ["README.md", "card.yaml", "description.md", "first_mes.md", "portrait.png"]
    assert sorted(listing(folder)) == wanted
    assert (folder / "portrait.png").read_bytes() == make.image()


def test_members_never_land_outside_the_target(tav):
    names = ["../../up.png", "/root.png", "a\\..\\..\\..\\win.png", "b", "b/c", "B", ".hidden"]
    assets = [asset(str(n), f"embeded://{name}") for n, name in enumerate(names)]
    members = {name: bytes([n]) for n, name in enumerate(names)}
    tav.write("odd.charx", make.archive({"card.json": card(assets=assets)} | members))
    tav("card", "unpack", "odd.charx", "deep/er/odd")
    assert all(
        name.startswith(("work/deep/er/odd/", "work/odd.")) for name in listing(tav.cwd.parent)
    )
    for source in ("odd.charx", "deep/er/odd"):
        packed = members_of(tav.run("card", "export", source, "--to", "charx").stdout)
        rows = json.loads(packed["card.json"])["data"]["assets"]
        assert [packed[row["uri"].removeprefix("embeded://")] for row in rows] == list(
            members.values()
        )
        assert not any(".." in name.split("/") or name.startswith("/") for name in packed)


@pytest.mark.parametrize("how", ["path", "link", "linked asset"])
def test_a_folder_cannot_pull_in_a_file_from_outside(tav, folder, how):
    secret = tav.write("secret.txt", "hush")
    index = folder / "card.yaml"
    if how == "path":
        index.write_text(index.read_text().replace("description.md", "../../secret.txt"))
    else:
        path = folder / ("description.md" if how == "link" else "files/a/joy.png")
        path.unlink()
        path.symlink_to(secret)
    assert "outside the card's folder" in tav.fails("card", "pack", folder, "-o", "x.charx")


def test_a_version_typed_into_the_yaml_keeps_its_spelling(tav, folder):
    index = folder / "card.yaml"
    index.write_text(index.read_text().replace('character_version: ""', "character_version: 1.10"))
    tav("card", "patch", folder, "--set", "name=Vera", "--in-place")
    assert tav("card", "import", folder)[0]["data"]["character_version"] == "1.10"
