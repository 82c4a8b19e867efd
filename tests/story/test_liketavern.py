"""The files here are invented, in the layout of dsh-liketavern 0.5."""

import base64
import hashlib
import json

import pytest

from card_making import book, card, entry, image
from dsh_logs import START, SessionLog
from running import parse_lines, to_bytes
from tavkit.base.errors import TavError
from tavkit.base.times import from_millis, iso
from tavkit.config import Config
from tavkit.workflows import memory
from tavkit.workflows.stories import importing, memories, moves, setup, turns

CARD = "characters/mira-1a2b3c4d/"
STORY = f"{CARD}stories/story-1/"
BINDING = {
    "sessionId": "session-1",
    "cardId": "mira-1a2b3c4d",
    "storyId": "story-1",
    "presetId": "p1",
    "personaId": "me",
    "lorebookIds": ["inland"],
    "authorNote": "Keep it tense.",
    "greetingIndex": 0,
    "worldInfo": {"scanDepth": 1},
}
LAMP = entry("lamp", id=2, content="The lamp burns whale oil.")


def note(text, time, source=""):
    head = f'created: {time}\nupdated: {time}\nsource_range: {source}\ntags: ["t"]\nkeys: []'
    return f"---\n{head}\n---\n\n{text}\n"


def prompt(name, order, **more):
    plain = {"identifier": name, "enabled": True, "role": "system", "position": "relative"}
    return plain | {"order": order, "content": "", "marker": "content" not in more} | more


def blocks(variables):
    """A template.json that points into blocks, as a large one does."""
    held = {}

    def stored(*block):
        digest = hashlib.sha256(text := json.dumps(block).encode()).hexdigest()
        held[f"{STORY}state/template-data/{digest[:2]}/{digest}.json"] = text
        return {"ref": digest}

    pages = [stored("array", [{"json": str(number)}]) for number in (1, 2)]
    local = [stored("object", [["gold", stored("json", "3")]])]
    local += [stored("object", [["bag", stored("array-pages", pages)]])]
    scopes = stored("object", [["local", stored("object-pages", local)]])
    root = stored("object", [["variables", scopes], ["messageVariables", {"json": variables}]])
    pointer = {"version": 2, "storage": "tavern-template", "root": root["ref"], "bytes": 70000}
    return held | {f"{STORY}state/template.json": pointer}


@pytest.fixture
def log(tav):
    log = SessionLog(tav.dsh, version=4)
    log.write(log.assistant("Mind the steps, Sam."))
    log.turn("I hate gulls.", "Noted.", tools=["tavern_memory_write"])
    log.turn("Put out the lamp.", "It goes")
    return log.turn("【Tavern 续写】go on", "dark.")


@pytest.fixture
def files(log):
    replies = [row for row in log.rows if row["type"] == "assistant/message"]
    early, late = (iso(from_millis(row["time"] - 500)) for row in replies[1:3])
    first, last = (replies[n]["data"]["message"]["id"] for n in (1, 3))
    pages = [{"message": text, "data": {"mood": text}} for text in ("Other page.", "Noted.")]
    stored = {"name": "Mira", "description": "Edited since.", "firstMes": "Mind the steps."}
    stored |= {"alternateGreetings": ["Tea first."], "raw": card(nickname="Mi")}
    entries = [prompt("chatHistory", 50), prompt("main", 10, content="Be terse.")]
    entries += [prompt("worldInfoBefore", 20), prompt("charDescription", 30)]
    entries += [prompt("personaDescription", 40), prompt("off", 5, content="Off.", enabled=False)]
    ferry = {"uid": 2, "key": ["ferry"], "position": 0, "content": "The ferry is slow."}
    rule = {"name": "r", "find": "gulls", "replace": "birds", "scopes": ["prompt"], "enabled": True}
    delta = {"type": "add", "ts": late, "ref": None, "keys": [], "expires": None}
    return blocks(json.dumps({"snapshots": {last: {"values": {"hp": 5}}}})) | {
        "library/lorebooks/inland.json": {"entries": {"2": ferry}},
        "library/presets/p1.json": {"name": "terse", "entries": entries, "sampling": {"topP": 0.5}},
        "personas/me.json": {"id": "me", "name": "Sam", "description": "Sam is a clerk."},
        "regex/rules.json": json.dumps([rule]),
        f"{CARD}card.json": stored | {"characterBook": book(LAMP) | {"name": "coast"}},
        f"{CARD}card.png": image(),
        f"{STORY}story.json": {"version": 1, "id": "story-1", "sessionId": "session-1"},
        f"{STORY}journal.md": "Day one: rain.\n",
        f"{STORY}memory/archive/m-1.md": note("Sam hates gulls.", early),
        f"{STORY}memory/archive/m-2.md": note("Sam wants darkness.", late),
        f"{STORY}memory/m-3.md": note("Sam: no gulls, no light.", late, "compress:m-1,m-2"),
        f"{STORY}state/world-delta.jsonl": [
            delta | {"id": "d-1", "type": "update", "ref": "2", "content": "The lamp is dark."},
            delta | {"id": "d-2", "content": "Taken back.", "revoked": True},
            delta | {"id": "d-3", "content": "It is winter.", "ts": early},
        ],
        f"{STORY}state/helper.json": {
            "scopes": {'["chat",""]': {"seen": True}},
            "swipes": {first: {"active": 1, "pages": pages}},
        },
        f"{STORY}state/wal/session-1#t1/meta.json": {"committed": True},
    }


def folder_of(tav, files):
    more = {"sessions/session-1.json": BINDING, f"{CARD}journal.md": "", "siblings.json": "[]"}
    more[f"{CARD}memory/m-0.md"] = note("Mira fears deep water.", iso(from_millis(START)))
    for path, content in (more | files).items():
        tav.write(tav.dsh / "dsh-tavern" / path, content)
    return tav.dsh / "dsh-tavern"


def export_of(log, files):
    listed = []
    for path, content in files.items():
        areas = {"story": STORY, "card": CARD, "global": ""}
        area = next(area for area, start in areas.items() if path.startswith(start))
        data = to_bytes(content)
        sums = {"sha256": hashlib.sha256(data).hexdigest(), "data": base64.b64encode(data).decode()}
        listed.append({"area": area, "path": path.removeprefix(areas[area])} | sums)
    session = {"header": log.header, "events": log.rows}
    parts = {"binding": BINDING, "session": session, "files": listed, "attachments": [{}]}
    return {"format": "dsh-tavern-session", "version": 1} | parts


def imported(tav, path):
    findings, now = [], from_millis(START)
    made = importing.import_(str(path), setup.Changes(), Config(tav.env), findings.append, now=now)
    return list(made), [str(finding) for finding in findings]


def on_disk(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("form", ["folder", "export"])
def test_a_story_comes_whole_and_goes_on(tav, mock, games, sent, log, files, form):
    mock.configure(tav)
    path = folder_of(tav, files) if form == "folder" else tav.write("s.json", export_of(log, files))
    before = on_disk(tav.dsh)
    done = tav.run("story", "import", path)
    assert (done.returncode, on_disk(tav.dsh)) == (0, before)
    left = done.stderr.decode().splitlines()
    assert len(left) == 2 and "undo log" in str(left)
    assert ("links between forks" if form == "folder" else "1 attachments") in str(left)
    assert {(row["kind"], row["name"]) for row in tav("asset", "list")} == {
        *(("card", "Mira"), ("book", "inland"), ("preset", "terse")),
        *(("persona", "Sam"), ("script", "liketavern")),
    }
    assert tav("asset", "show", "card", "Mira")[0]["data"]["nickname"] == "Mi"

    game = games(parse_lines(done.stdout)[-1]["story"])
    said = ["I hate gulls.", "Noted.", "Put out the lamp.", "It goes\n\ndark."]
    assert game.texts == ["Mind the steps, Sam.", *said]
    assert game.notes == ["Sam: no gulls, no light.", "Day one: rain."]
    sources = memory.expand(memories.memory(game.session, game.session.view()), "m-3")
    assert [one["text"] for one in sources] == ["Sam hates gulls.", "Sam wants darkness."]
    assert game.variables["local"] == {"gold": 3, "bag": [1, 2], "seen": True}
    assert game.variables["message"] == {"hp": 5}

    turns.say(game.session, "The lamp, and the ferry?")
    wanted = ["Be terse.", "Edited since.", "Sam is a clerk.", "The ferry is slow.", "tense"]
    for text in [*wanted, "The lamp is dark.", "It is winter.", "I hate birds."]:
        assert text in sent()
    assert not any(text in sent() for text in ("whale", "Off.", "Taken back.", "UNSAID"))
    assert mock.requests[0]["top_p"] == 0.5

    moves.rollback(game.session, "2")
    assert (game.notes, game.facts) == (["Sam hates gulls."], ["It is winter."])
    assert moves.swipe(game.session)["text"] == game.variables["message"]["mood"] == "Other page."
    assert moves.swipe(game.session, "next", "0")["text"] == "Tea first."


def test_the_initial_state_comes_once(tav, games, files):
    imported(tav, folder_of(tav, files))
    [made] = tav("story", "new", "--card", "Mira")
    game = games(made["story"])
    before = game.rows
    again, _ = imported(tav, tav.dsh)
    assert (again[-1]["status"], game.rows) == ("unchanged", before)
    assert game.notes == ["Mira fears deep water."]


def test_a_fork_keeps_the_floors_of_its_facts(tav, games, log, files):
    log.fork("session-2").turn("Later.", "Indeed.")
    files["sessions/session-1.json"] = BINDING | {"sessionId": "session-2"}
    made, _ = imported(tav, folder_of(tav, files))
    game = games(made[-1]["story"])
    assert game.texts[-2:] == ["Later.", "Indeed."]
    moves.rollback(game.session, "2")
    assert game.notes == ["Sam hates gulls."]


def test_an_asset_that_is_here_is_not_replaced(tav, files):
    tav("asset", "add", "persona", tav.write("Sam.json", {"name": "Sam", "description": "Mine."}))
    made, _ = imported(tav, folder_of(tav, files))
    assert {"kind": "persona", "name": "Sam-2"} in made
    assert tav("asset", "show", "persona", "Sam")[0]["description"] == "Mine."


def test_what_cannot_be_brought_is_listed_and_the_rest_comes(tav, games, log, files):
    log.path.unlink()
    files |= {f"{STORY}memory/m-9.md": "---\ntags: [oops\n---\nx", "library/presets/p1.json": "{"}
    files |= {f"{STORY}novel.bin": b"?"}
    made, findings = imported(tav, folder_of(tav, files))
    for part in ("m-9.md", "p1.json", "preset 'p1' is missing", "log of the session", "novel.bin"):
        assert part in str(findings)
    game = games(made[-1]["story"])
    assert (game.texts, len(game.notes), len(game.facts)) == (["Mind the steps."], 2, 2)


def test_a_damaged_export_brings_nothing(tav, log, files):
    export = export_of(log, files)
    export["files"][-1]["data"] = "AAAA"
    assert "checksum" in tav.fails("story", "import", tav.write("s.json", export))
    assert "not a data folder" in tav.fails("story", "import", tav.cwd)
    assert not tav.home.exists()


def test_fields_of_the_wrong_type(tav, log, files):
    """Each ends in a finding or an error of ours, or does no harm."""
    documents = {path: held for path, held in files.items() if isinstance(held, dict)}
    del files[f"{CARD}card.png"]  # It only takes time.
    whole = export_of(log, files)
    for wrong in (7, [[]]):
        exports = [whole | {key: wrong} for key in whole]
        exports += [whole | {"binding": BINDING | {key: wrong}} for key in BINDING]
        for path, held in documents.items():
            changed = [json.dumps(wrong), *(held | {key: wrong} for key in held)]
            exports += [export_of(log, files | {path: one}) for one in changed]
        for number, export in enumerate(exports):
            tav.env["TAV_HOME"] = str(tav.cwd / f"{wrong}{number}")
            try:
                made, findings = imported(tav, tav.write("s.json", export))
            except TavError:
                continue
            assert made or findings


def test_an_archived_memory_that_lost_its_summary_is_marked(tav, games, files):
    files[f"{STORY}memory/archive/m-4.md"] = note("Sam is tall.", iso(from_millis(START)))
    made, findings = imported(tav, folder_of(tav, files))
    assert len([one for one in findings if "no summary holds" in one]) == 1
    tagged = [item for item in games(made[-1]["story"]).items if "archived" in item.get("tags", ())]
    assert [item["text"] for item in tagged] == ["Sam is tall."]


def test_an_empty_greeting_does_not_cost_the_others(tav, games, files):
    files[f"{CARD}card.json"]["alternateGreetings"] = ["", "Tea first."]
    game = games(imported(tav, folder_of(tav, files))[0][-1]["story"])
    assert moves.swipe(game.session, "next", "0")["text"] == "Tea first."


def test_a_memory_with_a_bad_date_still_comes(tav, games, files):
    files[f"{STORY}memory/m-4.md"] = note("Sam is tall.", "last week").replace("\n", "\r\n")
    assert "Sam is tall." in games(imported(tav, folder_of(tav, files))[0][-1]["story"]).notes
