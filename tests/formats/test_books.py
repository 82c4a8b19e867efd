import json
import shutil

import pytest

import card_making as made
from running import EXAMPLES
from tavkit.base.errors import TavError, ignore
from tavkit.formats import book_changes, books
from tavkit.formats.character_book import split_keys

BOOK = {
    "name": "Harbour",
    "scan_depth": 3,
    "entries": [
        {
            "id": 7,
            "keys": ["buoy"],
            "content": "It is red.",
            "enabled": True,
            "insertion_order": 5,
            "position": "before_char",
            "priority": 9,
            "probability": 1,
            "extensions": {"depth": 2, "site": {"a": 1}},
        },
        {"id": 7, "keys": ["gull"], "content": "It is loud.", "extensions": {"position": 4}},
    ],
}
FOREIGN = {
    "novelai": {
        "lorebookVersion": 6,
        "settings": {"orderByKeyLocations": False},
        "categories": [],
        "entries": [
            {
                "text": "It is red.",
                "displayName": "Buoy",
                "keys": ["buoy", "/bell,?s/"],
                "enabled": True,
                "forceActivation": True,
                "searchRange": 500,
                "contextConfig": {"budgetPriority": 5, "suffix": "\n"},
            }
        ],
    },
    "agnai": {
        "kind": "memory",
        "name": "Harbour",
        "entries": [
            {
                "name": "Buoy",
                "entry": "It is red.",
                "keywords": ["buoy", "/bell,?s/"],
                "priority": 1,
                "weight": 5,
                "enabled": True,
            }
        ],
    },
    "risu": {
        "type": "risu",
        "ver": 1,
        "data": [
            {"mode": "folder", "key": "folder:1", "comment": "Sea", "insertorder": 0},
            {
                "key": "buoy, /bell,?s/",
                "secondkey": "",
                "comment": "Buoy",
                "content": "It is red.",
                "insertorder": 5,
                "alwaysActive": False,
                "selective": False,
                "activationPercent": 100,
                "mode": "normal",
                "folder": "folder:1",
            },
        ],
    },
}


def test_a_character_book_maps_as_in_sillytavern_but_keeps_namesakes():
    findings = []
    entries = books.to_world_info(BOOK, findings.append)["entries"]
    picked = ("uid", "key", "disable", "position", "depth", "probability")
    assert [[entry[key] for key in picked] for entry in entries.values()] == [
        [7, ["buoy"], False, 0, 2, 100],
        [0, ["gull"], True, 4, 4, 100],
    ]
    assert [finding.code for finding in findings] == ["duplicate-id", "missing-enabled"]
    [last] = books.from_character_book(BOOK, ignore, as_tavern=True)["entries"].values()
    assert last["key"] == ["gull"]


def test_what_sillytavern_drops_comes_back():
    back = books.to_character_book(books.to_world_info(BOOK, ignore))
    first = back["entries"][0]
    assert (back["scan_depth"], first["priority"], first["probability"]) == (3, 9, 1)
    assert first["extensions"]["site"] == {"a": 1}
    entry = {"uid": 1, "key": ["a"], "characterFilter": {"names": ["Mira"]}, "x": 1}
    there = books.to_character_book({"entries": {"1": entry}})
    assert entry.items() <= books.to_world_info(there, ignore)["entries"]["1"].items()


@pytest.mark.parametrize("dialect", FOREIGN)
def test_foreign_dialects_go_both_ways(tav, dialect):
    [book] = tav("lore", "import", stdin=FOREIGN[dialect])
    [entry] = book["entries"].values()
    assert [entry[key] for key in ("key", "comment", "content", "order", "disable")] == [
        ["buoy", "/bell,?s/"],
        "Buoy",
        "It is red.",
        5,
        False,
    ]
    assert entry["constant"] == (dialect == "novelai")
    assert tav("lore", "export", "--to", dialect, stdin=book) == [FOREIGN[dialect]]


def test_export_lists_what_a_dialect_cannot_hold(tav):
    done = tav.run("lore", "export", EXAMPLES / "mira.png", "--to", "agnai", "-o", "a.json")
    assert "cannot hold `keysecondary`" in done.stderr.decode()
    assert "--force" in tav.fails("lore", "export", EXAMPLES / "mira.png", "-o", "a.json")


def test_keys_in_one_text():
    assert split_keys("a, /b{1,2}/i ,, c/d, e/f", "") == ["a", "/b{1,2}/i", "c/d", "e/f"]


@pytest.mark.parametrize(
    ("filters", "uids"),
    [
        (["key=gull"], [0]),
        (["content~RED"], [7]),
        (["content!~red", "disable=true"], [0]),
        (["order<=5"], [7]),
        (["keysecondary=[]"], [7, 0]),
        (["uid!=7", "position>4"], []),
    ],
)
def test_filters(filters, uids):
    book = book_changes.patch(books.to_world_info(BOOK, ignore), filters, [], ["sticky=2"])
    assert [entry["uid"] for entry in book["entries"].values() if entry["sticky"]] == uids


@pytest.mark.parametrize("change", [(["keys=a"], ["order=1"]), ([], ["enabled=true"])])
def test_a_misnamed_field_is_refused(change):
    with pytest.raises(TavError, match="no field"):
        book_changes.patch(books.to_world_info(BOOK, ignore), change[0], [], change[1])


def test_patching_in_place_changes_only_what_was_asked(tav):
    path = tav.write("book.json", BOOK)
    change = ("lore", "patch", path, "--where", "key=gull", "--set", "disable=false", "--in-place")
    assert tav(*change, "--dry-run")[0]["changed"] == ["/entries/1/enabled"]
    assert json.loads(path.read_text()) == BOOK
    tav(*change)
    first, second = BOOK["entries"]
    assert json.loads(path.read_text()) == BOOK | {"entries": [first, second | {"enabled": True}]}


def test_a_book_leaves_a_card_and_goes_back_in(tav):
    shutil.copy(EXAMPLES / "mira.png", tav.cwd)
    change = ("--where", "comment=Storms", "--set", "key+=squall", "--in-place")
    [done] = tav("lore", "patch", "mira.png", *change)
    assert done["changed"] == ["/data/character_book/entries/4/keys/2"]
    [book] = tav("lore", "patch", "mira.png", "--set", "order=1")
    assert "--force" in tav.fails("lore", "export", "--into", "mira.png", stdin=book)
    tav("lore", "export", "--into", "mira.png", "--force", stdin=book)
    assert tav("lore", "import", "mira.png")[0]["entries"] == book["entries"]


def test_a_batch_goes_on_past_a_bad_book(tav):
    tav.write("bad.json", {"entries": {"0": {"content": 5}}})
    done = tav.run("lore", "import", "bad.json", "missing.json", EXAMPLES / "mira.png")
    assert (done.returncode, done.stdout.count(b"\n")) == (2, 1)
    assert "bad.json: /entries/0/content: must be text" in done.stderr.decode()


def test_a_whole_number_may_have_a_point(tav):
    [book] = tav("lore", "import", stdin='{"entries": {"3": {"uid": 3.0, "key": ["lamp"]}}}')
    assert repr(book["entries"]["3"]["uid"]) == "3"


def test_a_missing_enabled_is_reported_once(tav):
    book = {"entries": [{"keys": ["lamp"], "content": "Lit."}]}
    tav.write("book.json", book)
    tav.write("card.json", {"spec": "chara_card_v2", "data": {"name": "A", "character_book": book}})
    for args in (["import", "book.json"], ["import", "card.json"], ["trigger", "--card=card.json"]):
        assert tav.run("lore", *args).stderr.count(b"`enabled`") == 1, args


def test_novelais_book_is_read_from_its_picture(tav):
    entry = {"keys": ["lamp"], "text": "Lit.", "enabled": True}
    tav.write(
        "book.png", made.png(made.text("naidata", {"lorebookVersion": 4, "entries": [entry]}))
    )
    [book] = tav("lore", "import", "book.png")
    assert [(row["key"], row["content"]) for row in book["entries"].values()] == [
        (["lamp"], "Lit.")
    ]


@pytest.mark.parametrize("assignment", ["disable=False", "order=five", "sticky=yes"])
def test_a_value_of_the_wrong_type_is_refused(assignment):
    with pytest.raises(TavError, match=f"entry 7: /{assignment.partition('=')[0]}: must be"):
        book_changes.patch(books.to_world_info(BOOK, ignore), [], [], [assignment])


def test_filters_and_texts_are_taken_as_they_are_meant():
    book = {"entries": {"0": {"uid": 0}}}
    changed = book_changes.patch(book, ["constant=False"], [], ["group=1.10"])
    assert changed["entries"] == {"0": {"uid": 0, "group": "1.10"}}


@pytest.mark.parametrize("indent", [4, "\t"])
def test_a_patched_file_keeps_its_layout(tav, indent):
    rows = books.from_world_info(books.to_world_info(BOOK, ignore), "risu", ignore)["data"]
    for document in (BOOK, rows):
        text = json.dumps(document, indent=indent) + "\n"
        path = tav.write("book.json", text)
        tav("lore", "patch", path, "--where", "key=gull", "--set", "content=Shy.", "--in-place")
        assert path.read_text() == text.replace("It is loud.", "Shy.")


def test_a_folder_of_books_is_searched(tav):
    tav.write("lib/a.json", BOOK)
    tav.write("lib/deep/b.lorebook", FOREIGN["novelai"])
    tav.write("lib/notes.txt", "Not a book.")
    assert len(tav("lore", "import", "lib")) == 2
    done = tav("lore", "patch", "lib", "--set", "order=7", "--in-place")
    assert [row["path"] for row in done if row["changed"]] == ["lib/a.json", "lib/deep/b.lorebook"]


def test_one_entry_is_counted_in_the_singular():
    noted = []
    books.from_world_info({"entries": {"0": {"uid": 0, "sticky": 2}}}, "agnai", noted.append)
    assert [finding.message for finding in noted] == ["agnai cannot hold `sticky`, set in 1 entry"]
