import json
from datetime import UTC, datetime

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_logs import SessionLog
from running import EXAMPLES, Tav
from tavkit.base.errors import ignore
from tavkit.config import Config
from tavkit.engines.tokens import tokenizer_for
from tavkit.recall.items import Scope
from tavkit.workflows.tools import registry
from tavkit.workflows.tools.tool import Caller

TOOLS = {tool.name: tool for tool in registry.TOOLS}
DREAM = {"reflection": "Tests matter.", "lessons": ["Test first."]}


def calling(tav, folder=None, story=None, workspace=None):
    folder = str(folder or tav.cwd)
    scope = Scope(workspace=workspace or folder)
    caller = Caller(Config(tav.env), ignore, datetime.now(UTC), scope, story, folder)

    def call(tool, /, **arguments):
        reply = registry.answer(tool, arguments, caller)
        text = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
        assert tokenizer_for("").count(text) <= TOOLS[tool].budget
        return reply

    return call


@pytest.fixture
def call(tav):
    return calling(tav)


def test_the_schemas_are_valid_and_none_names_a_scope(tav):
    listed = tav("tool", "list")
    assert [tool["name"] for tool in listed] == list(TOOLS) and len(listed) == 15
    for tool in listed:
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        assert not {"workspace", "cwd", "user", "agent", "story"} & {
            *TOOLS[tool["name"]].parameters
        }
    assert [tool["function"]["name"] for tool in tav("tool", "list", "--openai")] == list(TOOLS)
    assert "memory_search(query, k?)" in tav.on_terminal("tool", "list", env={"NO_COLOR": "1"})


def test_a_call_shares_its_scope_with_the_commands(tav):
    fact = '{"text": "The pump runs at dawn"}'
    [note] = tav("tool", "call", "memory_write", fact, "--workspace", "farm", "--user", "ann")
    assert tav("memory", "list", "--workspace", "farm", "--user", "ann")[0]["id"] == note["id"]
    query = '{"query": "pump"}'.encode("utf-16")
    assert tav("tool", "call", "memory_search", "-", stdin=query) == [{"ok": True, "hits": []}]
    assert "invalid JSON" in tav.fails("tool", "call", "memory_search", "{query}")
    assert "The tools are: memory_search" in tav.fails("tool", "call", "search")


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("memory_search", {}, "'query' is required. Words that"),
        ("memory_search", {"query": " "}, "'query' is required"),
        ("memory_search", {"q": "a"}, "no argument 'q'. memory_search takes: query, k"),
        ("memory_search", {"query": "a", "k": True}, "/k: must be a whole number"),
        ("memory_search", {"query": "a", "k": 99}, "/k: must be at most 20"),
        ("memory_search_raw", {"query": "a", "since": "soon"}, "/since: 'soon' is not a time"),
        ("memory_write", {"text": "a", "tags": [1]}, "/tags/0: must be text"),
        ("memory_write", {"text": "a" * 4001}, "at most 4000 characters"),
        ("memory_update", {"id": "x"}, "Give text, tags or keys"),
        ("memory_expand", {"id": "x"}, "memory_search gives the ids"),
        ("asset_list", {"kind": "file"}, "must be one of ['card', "),
        ("lore_read", {}, "Only the user can name one"),
        ("worldstate_update", {"type": "update", "text": "a"}, "update needs a ref"),
        ("dream_save", DREAM | {"lessons": []}, "/lessons: must have at least 1"),
        ("dream_save", DREAM | {"sessions": ["x"]}, "dream_digest gives the ids"),
        ("dream_bridge", {}, "Call dream_save first"),
    ],
)
def test_a_bad_argument_gets_advice(call, tool, arguments, advice):
    reply = call(tool, **arguments)
    assert reply["ok"] is False and advice in reply["error"]


@pytest.fixture(scope="module")
def in_story(tmp_path_factory):
    tav = Tav(tmp_path_factory.mktemp("tools"))
    tav("asset", "add", "card", EXAMPLES / "mira.png", "--name", "mira")
    return calling(tav, story=tav("story", "new", "--card", "mira")[0]["story"])


TEXTS = st.sampled_from(["", "mira", "/", "/data/tags/-", "a\0b", "\ud800", "9999w", "world.1"])
TEXTS |= st.text(max_size=9)
BY_TYPE = {"string": TEXTS, "array": st.lists(TEXTS, max_size=3), "boolean": st.booleans()}
ANYTHING = st.sampled_from([None, 1.5, 2.0, -1, 2**70, {}, [[]], "x", True])


@pytest.mark.parametrize("name", TOOLS)
@given(data=st.data())
def test_any_arguments_get_a_reply(in_story, name, data):
    values = {
        key: st.sampled_from(schema["enum"])
        if "enum" in schema
        else BY_TYPE.get(schema["type"], st.integers(0, 9))
        for key, schema in TOOLS[name].parameters.items()
    }
    required = {key: values.pop(key) for key in TOOLS[name].required}
    arguments = data.draw(st.fixed_dictionaries(required, optional=values))
    assert in_story(name, **arguments)["ok"] in (True, False)
    for key in arguments:
        assert in_story(name, **arguments | {key: data.draw(ANYTHING)})["ok"] in (True, False)


@pytest.mark.parametrize("filler", ["hums and rattles ", "水泵在黎明时分运转"])
def test_long_replies_are_cut_and_say_so(tav, call, filler):
    turns = [{"id": f"t{n}", "text": f"pump {n} {filler * 150}"} for n in range(20)]
    tav("memory", "ingest", stdin=[*turns, {"text": f"kiln {filler * 9000}"}])
    many = call("memory_search", query="pump", k=20)
    assert many["truncated"] and len(many["hits"]) + many["left_out"] == 20
    assert call("memory_search", query="kiln", k=1)["hits"][0]["text"].endswith("…")
    assert "pump 10 " in str(call("memory_expand", id="t10", around=10)["items"])


def test_nothing_of_another_workspace_can_be_named(tav, call, tmp_path):
    other = calling(tav, tmp_path / "work-too")
    SessionLog(tav.dsh, cwd=tav.cwd).turn("The pump is Bartholomew.", "Noted.")
    note = call("memory_write", text="The pump is Bartholomew.")["id"]
    call("dream_save", **DREAM)
    assert not other("memory_expand", id=note)["ok"]
    assert not other("memory_update", id=note, text="Changed.")["ok"]
    assert not other("dream_save", **DREAM, sessions=["session-1"])["ok"]
    assert other("dream_digest")["sessions"] == other("dream_journal")["dreams"] == []
    assert [other("dream_health")[key] for key in ("sessions", "dreams")] == [0, 0]
    assert call("dream_health")["new_sessions"] == 1


def test_a_saved_dream_covers_the_sessions_that_it_names(tav, call):
    logs = [SessionLog(tav.dsh, name, tav.cwd).turn("Hello", "Hi") for name in ("s1", "s2")]
    saved = call("dream_save", **DREAM | {"lessons": ["Use sk-" + "Zx81Qw" * 6]}, sessions=["s1"])
    assert saved["sessions"] == ["s1"] and saved["lessons"][0].startswith("Use [masked")
    assert [digest["id"] for digest in tav("dream", "digest", "--new")] == ["s2"]
    logs[0].turn("And more", "Yes")
    assert "And more" in call("dream_digest", new=True, max_sessions=1)["sessions"][0]["text"]


def test_a_workspace_with_a_plain_name_dreams_in_the_callers_folder(tav):
    call = calling(tav, workspace="farm")
    SessionLog(tav.dsh, cwd=tav.cwd).turn("Hello", "Hi")
    call("dream_save", **DREAM, sessions=[call("dream_digest")["sessions"][0]["id"]])
    assert tav("dream", "journal", "--workspace", "farm") and not tav("dream", "journal")
    assert call("dream_bridge")["path"] == str(tav.cwd / "AGENTS.md")


def test_the_bridge_writes_only_instructions_within_the_workspace(tav, call, tmp_path):
    call("dream_save", **DREAM)
    for folder in ("docs", "nested/.git", "linked", "aliased", "pair"):
        (tav.cwd / folder).mkdir(parents=True)
    (tav.cwd / "out").symlink_to(tmp_path)
    (tav.cwd / "linked/AGENTS.md").symlink_to(tmp_path / "AGENTS.md")
    (tav.cwd / "aliased/AGENTS.md").symlink_to(tav.write("Makefile", "all:\n"))
    (tav.cwd / "pair/CLAUDE.md").symlink_to(tav.write("pair/AGENTS.md", "# Ours\n"))
    before = set(tmp_path.rglob("*"))
    inside = ["README.md", "Makefile", "AGENTS.md/", "a\0/AGENTS.md", "missing/AGENTS.md"]
    outside = ["..", tmp_path, "out", "linked", "aliased", "nested", f"{tav.cwd}-too"]
    for path in (*inside, *(f"{folder}/AGENTS.md" for folder in outside)):
        assert call("dream_bridge", path=path)["ok"] is False, path
    assert set(tmp_path.rglob("*")) == before and (tav.cwd / "Makefile").read_text() == "all:\n"

    assert call("dream_bridge", path="docs/CLAUDE.md")["action"] == "created"
    assert call("dream_bridge", path="pair/CLAUDE.md")["action"] == "appended"
    assert (tav.cwd / "pair/AGENTS.md").read_text().startswith("# Ours\n")

    at_home = calling(tav, tmp_path)
    at_home("dream_save", **DREAM)
    assert "outside this workspace" in at_home("dream_bridge", path="dsh/AGENTS.md")["error"]


def test_reading_stays_inside_the_assets(tav, call, monkeypatch):
    private = tav.write("private.json", {"entries": {"0": {"uid": 0, "content": "PRIVATE"}}})
    tav("asset", "add", "preset", EXAMPLES / "preset.json", "--name", "plain")
    preset = tav.home / "assets/presets/plain.json"
    preset.write_text(json.dumps(json.loads(preset.read_text()) | {"proxy_password": "PRIVATE"}))
    (tav.home / "assets/books").mkdir()
    (tav.home / "assets/books/link.json").symlink_to(private)
    monkeypatch.chdir(tav.cwd)
    for name in (str(private), "private.json", "../../../work/private", "link", "-"):
        assert "asset_list gives the names" in call("asset_read", kind="book", name=name)["error"]
    assert call("asset_list")["assets"] == [{"kind": "preset", "name": "plain"}]
    assert not call("asset_read", kind="preset", name="plain", pointer="/proxy_password")["ok"]


def test_a_long_asset_comes_whole_in_pages(tav, call):
    about = "灯塔 and the sea. " * 3000
    tav("asset", "add", "card", tav.write("long.json", {"name": "Long", "description": about}))
    where = {"kind": "card", "name": "long", "pointer": "/data/description"}
    pages = [call("asset_read", **where)]
    while "next_offset" in pages[-1]:
        pages.append(call("asset_read", **where, offset=pages[-1]["next_offset"]))
    assert len(pages) > 2 and "".join(page["text"] for page in pages) == about
