import io
import json
import re

import pytest
import zstandard

from mock_model import reply
from running import EXAMPLES, Tav, parse_lines, to_bytes
from tavkit.base.errors import TavError
from tavkit.workflows.stories import archives, chats, facts, importing, moves, reading, setup, turns

HEADER = {
    "user_name": "Sam",
    "character_name": "Mira",
    "chat_metadata": {"note_prompt": "Keep it tense.", "variables": {"gold": 3}, "custom": [1]},
}
CHAT = [
    {"name": "Mira", "is_user": False, "mes": "Hello {{user}}", "send_date": "not a date"},
    {"name": "Sam", "is_user": True, "mes": "Hi", "send_date": "2023-5-12 @14h 03m 22s 123ms"},
    {"name": "Sam", "is_user": True, "is_system": True, "mes": "A hidden aside"},
    {
        "name": "Mira",
        "is_user": False,
        "mes": "Second, edited",
        "mine": {"kept": True},
        "extra": {"model": "b"},
        "swipes": ["First", "Second"],
        "swipe_id": 1,
        "swipe_info": [{"extra": {"model": "a"}}, {"extra": {"model": "b"}}],
        "variables": [{"hp": 1}, {"hp": 2}],
    },
]


@pytest.fixture
def played(mock, game):
    """A story with two branches, an updated note, facts, variables and requests."""
    mock.script(reply(tool_calls=[("memory_write", {"text": "Sam hates gulls."})]), "First.")
    turns.say(game.session, "one {{setvar::gold::3}}")
    [note] = [item for item in game.items if item["kind"] == "note"]
    mock.script(reply(tool_calls=[("memory_update", {"id": note["id"], "text": "Likes gulls."})]))
    turns.say(game.session, "two")
    facts.change(game.session, "update", "The lamp is dark.", "coast.2")
    turns.edit(game.session, "2", "Second.")
    game.note("By hand.")
    return game


def archive_of(game):
    archives.export(game.session, stream := io.BytesIO())
    return stream.getvalue()


def records_of(archive):
    return parse_lines(zstandard.ZstdDecompressor().decompressobj().decompress(archive))


def imported(game, path):
    now = game.session.now
    return list(importing.import_(str(path), setup.Changes(), game.config, [].append, now=now))


def everything(game):
    """What is known on each floor, without the ids of floors."""
    head, known = game.session.story.head, []
    for floor in list(reading.tree(game.session)):
        moves.checkout(game.session, floor["id"])
        turns_known = [item["text"] for item in game.items]
        known.append((floor["swipe"], game.texts, turns_known, game.facts, game.variables))
    moves.checkout(game.session, f"f{head}")
    return known


def test_an_archive_moves_a_whole_story(tmp_path, mock, played):
    played.tav("asset", "add", "persona", played.tav.write("sam.json", {"name": "Sam"}))
    played("story", "set", "--persona", "Sam")
    fork = played.other(moves.fork(played.session)["story"])
    fork.note("The fork's own secret.")
    played("story", "export", "-o", "mira.story.zst")
    path = played.tav.cwd / "mira.story.zst"
    assert "secret" not in str(records_of(path.read_bytes()))
    assert "already exists" in played.fails("story", "export", "-o", path)

    (tmp_path / "elsewhere").mkdir()
    mock.configure(there := Tav(tmp_path / "elsewhere"))
    [made] = there("story", "import", stdin=path.read_bytes())
    copy = type(played)(there, made["story"], played.stack)
    assert (copy.id, everything(copy)) == (played.id, everything(played))
    moves.swipe(copy.session)
    assert reading.requests(copy.session) == mock.requests[2:4]
    moves.swipe(copy.session, "2", "2")
    turns.regen(copy.session)
    assert copy.notes == ["By hand."]
    for _ in range(6):
        assert turns.say(copy.session, "I am {{user}}")["text"] == "ok"
    assert copy.texts[-2] == "I am Sam"
    assert len({item["id"] for item in copy.items}) == len(copy.items)


def test_an_archive_beside_its_original_is_another_story(played):
    [made] = imported(played, played.tav.write("a.zst", archive_of(played)))
    assert made["story"] == "mira-2"
    assert everything(played.other("mira-2")) == everything(played)


def test_a_damaged_archive_imports_nothing(played):
    whole, before = archive_of(played), played.rows
    records = records_of(whole)
    broken = [whole[: len(whole) // 2], whole[:-40] + bytes(40), zstandard.compress(b"hello")]
    broken += [zstandard.compress(to_bytes(some)) for some in (records[:-1], records[::2])]
    for data in broken:
        with pytest.raises(TavError):
            imported(played, played.tav.write("a.zst", data))
        assert played.rows == before


def test_a_field_of_the_wrong_type_is_refused_or_harmless(played):
    records = records_of(archive_of(played))
    kinds = {(one.get("type"), one.get("kind")): at for at, one in enumerate(records)}
    for at in kinds.values():
        for key in records[at]:
            for wrong in (None, "x", -7, [[]], {"x": 1}):
                changed = [*records[:at], records[at] | {key: wrong}, *records[at + 1 :]]
                path = played.tav.write("a.zst", zstandard.compress(to_bytes(changed)))
                try:
                    copy = played.other(imported(played, path)[0]["story"])
                except TavError:
                    continue
                assert everything(copy) and list(chats.export(copy.session))


def test_a_chat_comes_in_with_its_swipes_and_goes_out_the_same(tav, mock, games, sent):
    mock.configure(tav)
    [made] = tav("story", "import", tav.write("chat.jsonl", [HEADER, *CHAT]), "--card", "mira.json")
    game = games(made["story"])
    assert (made["floor"], made["swipe"]) == (3, "2/2")
    assert game.variables == {"local": {"gold": 3}, "global": {}, "message": {"hp": 2}}

    game("story", "export", "-o", "out.jsonl")
    header, *messages = parse_lines((tav.cwd / "out.jsonl").read_bytes())
    assert header["chat_metadata"].items() >= HEADER["chat_metadata"].items()
    assert messages == [*CHAT[:3], CHAT[3] | {"swipes": ["First", "Second, edited"]}]
    assert len(tav("chat", "import", "out.jsonl")) == 4

    moves.swipe(game.session)
    assert game.variables["message"] == {"hp": 1}
    turns.say(game.session, "{{getvar::gold}} coins")
    assert all(text in sent() for text in ("Hello Sam", "Keep it tense.", "First", "3 coins"))
    assert "aside" not in sent() and "aside" not in str(game.items)


def test_a_played_branch_exports_its_siblings_as_swipes(played):
    _, greeting, asked, answer = played("story", "export", "--to", "chat")
    assert (greeting["swipe_id"], len(greeting["swipes"]), asked["is_user"]) == (0, 2, True)
    assert (answer["swipes"], answer["swipe_id"]) == (["First.", "Second."], 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_chat_as_people_save_it(game, encoding):
    text = "\r\n\r\n".join(json.dumps(row) for row in [HEADER, *CHAT])
    [made] = imported(game, game.tav.write("chat.jsonl", text.encode(encoding)))
    assert game.other(made["story"]).texts == [message["mes"] for message in CHAT]


def test_a_chat_with_fields_of_the_wrong_type(game):
    for wrong in (None, "x", 7, [[]], {"x": 1}):
        chats_ = [[HEADER, CHAT[3] | {key: wrong}] for key in (*CHAT[3], "send_date", "is_system")]
        chats_ += [[HEADER, CHAT[3] | {"swipe_info": [{"extra": wrong}], "swipes": [wrong, "b"]}]]
        keys = ("note_prompt", "note_depth", "variables", "timedWorldInfo", "scenario")
        chats_ += [[{"chat_metadata": {key: wrong}}, *CHAT] for key in keys]
        for chat in chats_:
            try:
                [made] = imported(game, game.tav.write("chat.jsonl", chat))
            except TavError:
                continue
            assert turns.say(game.other(made["story"]).session, "Hi")["text"] == "ok"


def test_a_batch_goes_on_past_a_bad_file(tav):
    tav.write("bad.jsonl", [HEADER, CHAT[0], {"mes": 5}])
    tav.write("card.json", {"name": "Mira"})
    tav.write("good.jsonl", [HEADER, *CHAT])
    done = tav.run("story", "import", "bad.jsonl", "card.json", "good.jsonl")
    assert done.returncode == 2
    assert re.search(r"bad.jsonl.*/mes.*\n.*card.json: is not a chat", done.stderr.decode())
    assert [row["floor"] for row in tav("story", "list")] == [3]
    assert tav("story", "import") == []


def test_a_chat_finds_its_card_among_the_assets(tav, games):
    path = tav.write("chat.jsonl", [HEADER, *CHAT])
    assert b"holds no card" in tav.run("story", "import", path).stderr
    tav("asset", "add", "card", "mira.json")
    [made] = tav("story", "import", path)
    assert {"kind": "card", "name": "mira"} in games(made["story"]).session.story.setup["assets"]


def test_an_edit_keeps_what_else_a_message_holds(game):
    [made] = imported(game, game.tav.write("chat.jsonl", [HEADER, *CHAT]))
    session = game.other(made["story"]).session
    assert "model" not in turns.edit(session, None, "Third")
    assert session.floor().message["mine"] == {"kept": True}
    turns.edit(session, "2", "Still hidden", None)
    assert session.floor().is_hidden


def test_a_chat_names_its_own_book(tav, mock, games, sent):
    mock.configure(tav)
    tav.write("chat.jsonl", [{"chat_metadata": {"world_info": "diary"}}, *CHAT])
    command = ("story", "import", "chat.jsonl", "--card", "mira.json")
    assert b"book 'diary' is no asset" in tav.run(*command).stderr

    entry = {"uid": 0, "key": ["diary"], "position": 0, "content": "It is bound in sealskin."}
    tav("asset", "add", "book", tav.write("diary.json", {"entries": {"0": entry}}))
    game = games(tav(*command)[0]["story"])
    turns.say(game.session, "The diary?")
    assert "sealskin" in sent()
    assert next(chats.export(game.session))["chat_metadata"]["world_info"] == "diary"


def test_an_imported_greeting_is_shown_with_its_names(tav, games):
    [made] = tav("story", "import", tav.write("chat.jsonl", CHAT), "--card", "mira.json")
    assert "Hello Sam" in tav.on_terminal("story", "show", "--story", made["story"])


def test_a_card_is_no_story(tav):
    assert "story new --card" in tav.fails("story", "import", EXAMPLES / "mira.png")
