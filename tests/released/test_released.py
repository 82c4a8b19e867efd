"""What each release wrote, with make.py, opens whole and can be carried on."""

import shutil
from pathlib import Path

import pytest

RELEASES = ["0.1.0"]
ORCHARD = ("--workspace", "orchard")


@pytest.fixture(params=RELEASES)
def release(request):
    return Path(__file__).parent / request.param


def texts(records):
    return [record["text"] for record in records]


def restore(tav, release):
    tav.home.mkdir(mode=0o700)
    shutil.copyfile(release / "store.db", tav.home / "store.db")


def known(tav, story):
    """The messages, notes, facts and variables at a story's head."""
    [scene] = tav("story", "scene", "--story", story)
    return (
        [message["mes"] for message in scene["chat"]],
        texts(tav("memory", "list", "--kind", "note", "--story", story)),
        texts(tav("world", "list", "--story", story)),
        {name: str(value) for name, value in scene["variables"]["local"].items()},
    )


PAID = (
    ["Mind the steps, User.", "I pay the ferryman."],
    ["Mira has learnt to swim."],
    ["The ferry is sunk."],
    {"gold": "7"},
)
GULLS = (
    ["Mind the steps, User.", "I hate gulls.", "Noted."],
    ["Mira fears deep water.", "Sam hates gulls."],
    ["It is winter.", "The lamp is dark."],
    {"gold": "10", "mood": "sour"},
)


def check_harbour(tav, mock):
    story = ("--story", "harbour")
    assert known(tav, "harbour") == PAID
    assert texts(tav("memory", "search", "ferryman", "-k", 1, *story)) == ["I pay the ferryman."]
    floors = {floor["text"]: floor["id"] for floor in tav("story", "tree", *story)}
    assert floors.keys() == {*PAID[0], *GULLS[0], "Tea first."}

    tav("story", "checkout", floors["Noted."], *story)
    assert known(tav, "harbour") == GULLS
    first, second = tav("story", "request", *story)
    assert "I hate gulls." in str(first) and second["messages"][-1]["role"] == "tool"

    mock.configure(tav)
    assert tav("story", "say", "The lamp, and the gulls?", *story)[0]["floor"] == 4
    sent = str(mock.requests[-1])
    assert all(text in sent for text in ("lamp is dark", "Sam hates gulls.", "Keep it tense."))
    assert "whale oil" not in sent


def test_the_store_keeps_its_memory(tav, release):
    restore(tav, release)
    items = tav("memory", "list", *ORCHARD)
    assert [(item["kind"], item["ref"], item["speaker"], item["text"]) for item in items] == [
        ("turn", "t1", "Ada", "The east valve leaks."),
        ("turn", "t2", "Ben", "I will fit a gasket."),
        ("turn", "t3", "Ada", "水泵在黎明启动。"),
        ("note", None, None, "Pears ripen late."),
        ("episode", None, None, "Ada and Ben planned a repair."),
    ]
    assert (items[0]["time"], items[3]["tags"]) == ("2026-01-01T10:01:00.000Z", ["crop"])
    for query, item in zip(
        ("leaking", "gaskets", "水泵", "harvest", "repairs"), items, strict=True
    ):
        assert tav("memory", "search", query, *ORCHARD)[0]["id"] == item["id"]
    assert texts(tav("memory", "expand", items[4]["id"], *ORCHARD)) == texts(items[:3])

    first = {"id": "t1"} | {key: items[0][key] for key in ("speaker", "time", "text")}
    more = [{"id": "t4", "text": "A passing remark."}, {"id": "t5", "text": "Done."}]
    turns = [turn | {"session": "s1"} for turn in (first, *more)]
    [counts] = tav("memory", "ingest", "-", *ORCHARD, stdin=turns)
    assert (counts["unchanged"], counts["forgotten"], counts["added"]) == (1, 1, 1)


def test_the_store_keeps_its_stories(tav, mock, release):
    restore(tav, release)
    listed = [(story["story"], story["from"]) for story in tav("story", "list")]
    assert listed == [("harbour", None), ("what-if", "harbour")]
    check_harbour(tav, mock)
    assert known(tav, "what-if") == GULLS
    mira = tav.write("mira.json", {"name": "Mira", "first_mes": "Again."})
    [made] = tav("story", "new", "--card", mira)
    assert texts(tav("world", "list", "--story", made["story"])) == ["It is winter."]


def test_the_archive_keeps_its_story(tav, mock, release):
    tav("story", "import", release / "harbour.story.zst")
    check_harbour(tav, mock)
