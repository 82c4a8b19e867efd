"""`tav mcp` as the official SDK's client meets it."""

import json
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from dsh_logs import SessionLog
from running import EXAMPLES, TAV, parse_lines


@contextmanager
def connected(tav, *options, env=None, **client_options):
    """Gives the listed tools, and `call(name, **arguments)`, which gives the reply."""
    env = tav.env | (env or {})
    server = StdioServerParameters(command=TAV, args=["mcp", *options], env=env, cwd=tav.cwd)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **client_options)) as client,
    ):

        def call(tool, /, **arguments):
            result = portal.call(client.call_tool, tool, arguments)
            reply = json.loads(result.content[0].text)
            assert result.is_error == (not reply["ok"])
            return reply

        yield portal.call(client.list_tools).tools, call


def test_the_client_calls_all_fifteen_tools(tav):
    tav("asset", "add", "card", EXAMPLES / "mira.png", "--name", "mira")
    [story] = tav("story", "new", "--card", "mira")
    tav("story", "add", "--story", story["story"], "--role", "user", "I brought a barometer.")
    SessionLog(tav.dsh, cwd=tav.cwd).turn("Always test first.", "I will.")
    replies = {}
    with connected(tav, "--story", story["story"]) as (tools, call):

        def use(tool, /, **arguments):
            replies[tool] = call(tool, **arguments)
            assert replies[tool]["ok"], replies[tool]
            return replies[tool]

        note = use("memory_write", text="The lamp burns whale oil.")["id"]
        assert use("memory_update", id=note, text="The lamp burns 煤油.")["id"] == note
        assert use("memory_search", query="lamp burns")["hits"][0]["text"] == "The lamp burns 煤油."
        turn = use("memory_search_raw", query="barometer")["hits"][0]
        assert turn in use("memory_expand", id=turn["id"])["items"]
        use("worldstate_update", type="add", text="The pier has collapsed.", keys=["pier"])
        assert use("lore_read", query="pier")["entries"][0]["content"] == "The pier has collapsed."
        assert use("asset_list")["assets"] == [{"kind": "card", "name": "mira", "in_story": True}]
        assert "Mira" in use("asset_read", kind="card", name="mira", pointer="/data/name")["text"]
        assert "Always test first." in use("dream_digest", new=True)["sessions"][0]["text"]
        use(
            "dream_save",
            reflection="Tests matter.",
            lessons=["Test first."],
            sessions=["session-1"],
        )
        assert use("dream_journal")["top_lessons"][0]["lesson"] == "Test first."
        assert use("dream_recall", query="tests")["dreams"][0]["reflection"] == "Tests matter."
        assert use("dream_bridge")["action"] == "created"
        assert use("dream_health")["new_sessions"] == 0

    assert len(replies) == 15 and set(replies) == {tool.name for tool in tools}
    assert [tool.input_schema for tool in tools] == [t["inputSchema"] for t in tav("tool", "list")]
    assert "- Test first." in (tav.cwd / "AGENTS.md").read_text()


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_mistakes_are_replies_and_the_server_goes_on(tav, tmp_path, mode):
    with connected(tav, mode=mode) as (_, call):
        assert "memory_search" in call("memory_serch")["error"]
        assert "--story" in call("lore_read")["error"]
        for argument in ("workspace", "_session"):
            refused = call("memory_search", query="pump", **{argument: {"cwd": str(tmp_path)}})
            assert f"no argument '{argument}'" in refused["error"]
        assert call("memory_search", query="pump")["hits"] == []
        tav("memory", "add", "The pump runs at dawn")
        assert len(call("memory_search", query="pump")["hits"]) == 1


def test_with_a_ticket_each_call_has_its_sessions_folder(tav, tmp_path):
    tav("memory", "add", "The pump runs at dawn")
    env = {"TAV_SESSION_TICKET": "t1", "TAV_STORY": "set-for-the-shell"}
    with connected(tav, env=env) as (_, call):

        def search(session):
            return call("memory_search", query="pump", _session=session)

        assert search({"cwd": str(tav.cwd), "ticket": "t1"})["hits"]
        assert search({"cwd": str(tmp_path / "other"), "ticket": "t1"})["hits"] == []
        for claim in (None, "t1", {"cwd": str(tav.cwd)}, {"cwd": str(tav.cwd), "ticket": "té"}):
            assert "not known which folder" in search(claim)["error"]
        for cwd in (None, ".", 7):
            assert "has no folder" in search({"cwd": cwd, "ticket": "t1"})["error"]


def test_stdout_holds_only_the_protocol_and_the_end_of_stdin_ends_it(tav):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    with tav.start("mcp") as server:
        server.stdin.write(b"not JSON\n" + json.dumps(request).encode() + b"\n")
        server.stdin.flush()
        answer = next(row for row in map(json.loads, server.stdout) if row.get("id") == 1)
        rest, errors = server.communicate(timeout=60)
    assert answer["result"]["serverInfo"]["name"] == "tav"
    assert (server.returncode, parse_lines(rest)) == (0, []) and b"Traceback" not in errors


def test_a_missing_extra_gets_a_hint(tav):
    tav.write("hide/sitecustomize.py", "import sys; sys.modules['mcp'] = None")
    for command in (["mcp"], ["dsh", "install"]):
        assert "pip install '.[mcp]'" in tav.fails(*command, env={"PYTHONPATH": "hide"})
    assert not list(tav.dsh.iterdir())
